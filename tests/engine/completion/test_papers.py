"""Each paper's score and loss against a small worked example."""

import math
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import torch

from engine.arrays import int_rows
from engine.completion.decoding import Trie, beam_search, decode, sampling
from engine.completion.models.dkrl import Cbow, Cnn, keywords
from engine.completion.models.kg_bert import Classifier
from engine.completion.models.kgt5 import Writer
from engine.completion.models.lass import Translation
from engine.graph.catalog import Catalog
from engine.text.pruning import prune
from engine.text.tokens import PADDING, plain_tokenizer
from engine.text.verbalising import END, SEPARATOR, learn_vocabulary, mention_tokens, mentions
from train import dkrl
from train.shared.fine_tuning import logistic_loss

SPECIAL = {"begin": 1, "separator": 2, "padding": 0}


class Lookup(torch.nn.Module):
    """An encoder whose output for token n is (n, 0, 0, 0). It remembers what it was given."""

    device = torch.device("cpu")
    config = SimpleNamespace(hidden_size=4, type_vocab_size=2)

    def forward(self, **inputs):
        self.inputs = inputs
        return SimpleNamespace(last_hidden_state=inputs["input_ids"][..., None] * torch.eye(4)[0])


def test_lass_pools_each_span_and_scores_the_translation():
    heads, relations, tails = np.array([[10, 20], [10, PADDING]]), np.array([[5], [5]]), np.array([[24], [15]])
    logits = Translation(encoder := Lookup(), SPECIAL, 1)(heads, relations, tails)
    assert logits[:, 0].tolist() == [7 - (15 + 5 - 24) ** 2 / (2 * math.sqrt(4)), 7]
    assert encoder.inputs["input_ids"].tolist() == [[1, 10, 2, 5, 2, 15, 2, 0], [1, 10, 20, 2, 5, 2, 24, 2]]
    assert encoder.inputs["token_type_ids"][1].tolist() == [0, 0, 0, 0, 1, 1, 0, 0]
    assert encoder.inputs["attention_mask"].sum(1).tolist() == [7, 8]


def test_kg_bert_classifies_the_first_tokens_vector():
    reader = Classifier(Lookup(), SPECIAL, 1)
    reader.head.weight.data, reader.head.bias.data = torch.tensor([[3.0, 9, 9, 9]]), torch.tensor([0.5])
    assert reader(np.array([[10]]), np.array([[5]]), np.array([[24]])).item() == 3 * 1 + 0.5


@pytest.mark.parametrize("true_weight", [1, 3], ids=["kg-bert", "lass"])
def test_the_loss_is_the_negative_log_likelihood_of_the_labels(true_weight):
    logits = torch.logit(torch.tensor([0.8, 0.3, 0.1]))
    expected = -true_weight * math.log(0.8) - math.log(0.7) - math.log(0.9)
    assert logistic_loss(logits, torch.arange(len(logits)) < 1, true_weight).item() == pytest.approx(expected)


def test_pruning_keeps_the_words_round_the_name_and_the_commonest_phrases():
    text = "In biology, a virus is a tiny agent. It enters living cells, kills living cells, and spreads; spreads fast."
    assert prune("Virus", text, around=1, phrases=2) == "biology, tiny, living cells, spreads"
    assert prune("भारत", "भारत दक्षिण एशिया", around=2, phrases=0) == "दक्षिण एशिया"
    assert prune("Virus", "", around=1, phrases=2) == ""


def test_dkrl_sums_the_margin_loss_over_four_energies():
    structure, described = torch.tensor([[0.0], [1], [3]]), torch.tensor([[0.5], [2], [1]])
    pairs = torch.tensor([[0, 0, 1], [0, 0, 2]])
    true, corrupted = (0, 1, 0.5, 0.5), (2, 0, 1.5, 0.5)  # |h + 1 - t| for ss, sd, ds and dd
    expected = sum(max(0, 1.5 + own - other) for own, other in zip(true, corrupted, strict=True))
    assert dkrl.loss_of(structure, described, torch.ones(1, 1), pairs, torch.ones(1), margin=1.5).item() == expected


def test_dkrls_cbow_sums_keywords_chosen_by_tf_idf():
    tokens = np.array([[*range(25), 0, 0, PADDING]])
    rarity = np.array([0.6, 0, 0, 0, 0, 0, *[1] * 19])
    assert keywords(tokens, rarity)[0].tolist() == [0, *range(6, 25)]
    cbow = Cbow(2, 2)
    cbow.words.weight.data = torch.tensor([[3.0, 0], [0, 4]])
    assert cbow(torch.tensor([[0, 1, PADDING]]))[0].tolist() == pytest.approx([0.6, 0.8])


def test_dkrls_cnn_pools_by_maximum_and_then_by_mean_whatever_the_padding():
    cnn = Cnn(3, 2)
    cnn.words.weight.data = torch.tensor([[0.1, 0.9], [0.5, 0.2], [0.3, 0.3]])
    for layer in (cnn.first, cnn.second):
        layer.weight.data, layer.bias.data = torch.eye(2, 4), torch.zeros(2)
    mean = torch.tensor([[0.5, 0.9], [0.3, 0.3]]).tanh().tanh().mean(0)
    for padding in (0, 9):
        described = cnn(torch.tensor([[0, 1, 0, 1, 2, *[PADDING] * padding]]))[0]
        assert described.tolist() == pytest.approx((mean / mean.norm()).tolist())


def test_kgt5s_score_is_t5s_own_log_likelihood():
    torch.manual_seed(0)
    writer = Writer({"vocab_size": 12, "num_layers": 1, "d_model": 8, "d_ff": 8, "num_heads": 2, "d_kv": 4}).eval()
    query, answer = np.array([[3, 7, 2, 8, END]]), np.array([[9, 10, END]])
    mean_loss = writer.t5(input_ids=torch.tensor(query), labels=torch.tensor(answer)).loss.item()
    padded = (np.pad(rows, ((0, 0), (0, 2)), constant_values=PADDING) for rows in (query, answer))
    assert writer(*padded).item() == pytest.approx(-3 * mean_loss, abs=1e-5)


def test_kgt5s_mentions_are_one_to_one_and_never_hold_the_separator():
    names = ["Paris", "Paris", "Paris", "Paris, a city 1", "a | b", "<|>", "北京"]
    table = pl.DataFrame(
        {"id": list("abcdefg"), "name": names, "description": ["a city", "a city", "a prince", *[""] * 4]}
    )
    texts = mentions(Catalog.of(table["id"], table))
    tokens = mention_tokens(plain_tokenizer(learn_vocabulary(texts, 300)), texts)
    assert texts[2] == "Paris, a prince" and len(np.unique(tokens, axis=0)) == len(names) and SEPARATOR not in tokens


def test_decoding_reaches_only_names_with_their_log_probabilities():
    trie = Trie.of(int_rows([[2, END, PADDING], [2, 3, END], [3, END, PADDING]], 3))
    chances = np.array([0.25, 0.4, 0.3, 0.05])  # of each token, whatever came before

    def found(choose):
        _, entities, scores = decode(trie, 1, lambda *given: np.log(chances[given[-1]]), choose)
        return dict(zip(entities.tolist(), np.exp(scores).tolist(), strict=True))

    every_name = {0: 0.3 * 0.4, 1: 0.3 * 0.05 * 0.4, 2: 0.05 * 0.4}
    assert found(beam_search(np.array([3]))) == pytest.approx(every_name)
    assert found(beam_search(np.array([1]))) == pytest.approx({0: 0.12})
    assert found(sampling(1, 10_000)) == pytest.approx(every_name)
    assert len(found(sampling(1, 10))) < 3
