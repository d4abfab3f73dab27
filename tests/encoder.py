"""A tiny BERT with random weights: texts that share words get similar vectors."""

import string

from tests import planted


def make_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = [*string.ascii_lowercase, *string.digits, *planted.CHINESE_CHARACTERS]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *planted.WORDS, *characters]
    tokens += [f"##{character}" for character in characters]
    vocabulary = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=64,
        num_hidden_layers=2,
        initializer_range=0.1,
        num_attention_heads=2,
        intermediate_size=64,
    )
    model = BertModel(config)
    for table in (model.embeddings.position_embeddings, model.embeddings.token_type_embeddings):
        torch.nn.init.zeros_(table.weight)
    model.save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder


def make_roberta(folder):
    import torch
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", *string.ascii_letters, *string.digits, ":"]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    RobertaModel(RobertaConfig(vocab_size=len(tokens), type_vocab_size=1, **sizes)).save_pretrained(folder)
    RobertaTokenizer(vocab={token: number for number, token in enumerate(tokens)}, merges=[]).save_pretrained(folder)
    return folder
