"""KGT5's view of a graph: a mention for each entity, a vocabulary of its own, and queries as token sequences."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from engine.arrays import Ints
from engine.graph.catalog import Catalog
from engine.text.tokens import joined, token_rows

SPECIAL = ("<pad>", "</s>", "<|>", "<predict tail:>", "<predict head:>", "<predict answer:>")
START, END, SEPARATOR, PREDICT_TAIL, PREDICT_HEAD, PREDICT_ANSWER = range(len(SPECIAL))
LONGEST_NAME, DESCRIPTION_WORDS, QUESTION_TOKENS = 80, 4, 96


def mentions(catalog: Catalog) -> list[str]:
    """One text a row, and no two alike: the name, then for namesakes a few words, then if need be a number."""
    mention = pl.col("mention")
    opening = pl.col("description").str.split(" ").list.head(DESCRIPTION_WORDS).list.join(" ").str.head(LONGEST_NAME)
    described = pl.when(mention.is_duplicated() & (opening != "")).then(mention + ", " + opening).otherwise(mention)
    table = catalog.table.with_columns(mention=pl.col("name").str.head(LONGEST_NAME)).select(mention=described)
    while table["mention"].is_duplicated().any():
        numbered = pl.format("{} {}", mention, pl.int_range(1, pl.len() + 1).over("mention"))
        table = table.select(mention=pl.when(mention.is_duplicated()).then(numbered).otherwise(mention))
    return table["mention"].to_list()


def learn_vocabulary(texts: Sequence[str], size: int) -> str:
    """A byte-level BPE tokenizer as JSON. It loses nothing, so distinct texts get distinct tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=list(SPECIAL), initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([f" {text}" for text in texts], trainer)
    return tokenizer.to_str()


def mention_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> Ints:
    """Whole, and with a space before, so that a word has the same tokens at the start as elsewhere."""
    return token_rows(tokenizer, [f" {text}" for text in texts], most=10_000)


def query_tokens(entities: Ints, relations: Ints, backwards: Ints) -> Ints:
    """`predict tail: entity | relation`. The bar is a token of its own, so a name may contain one."""
    return joined(np.where(backwards, PREDICT_HEAD, PREDICT_TAIL)[:, None], entities, SEPARATOR, relations, END)[0]


def without_brackets(question: str) -> str:
    """So that the entity in a question has the tokens that it has in a query."""
    return question.replace("[", "").replace("]", "")


def question_tokens(tokenizer: Tokenizer, questions: Sequence[str]) -> Ints:
    """`predict answer: question`."""
    words = mention_tokens(tokenizer, list(map(without_brackets, questions)))[:, :QUESTION_TOKENS]
    return joined(PREDICT_ANSWER, words, END)[0]
