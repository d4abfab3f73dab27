"""A question as words. Its wording is what is left when the entity is masked."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from engine.graph.search import folded
from engine.text.words import EMPTY_WORDS, STEM_LENGTH, WORD

MASK = "…"  # never a word
ASKING_WORDS = {"what", "who", "whom", "whose", "where", "when", "how", "do", "does", "did", "please", "tell", "me"}
ASKING_WORDS |= {"show", "give", "list", "name", "there", "had", "you", "i", *"什么哪些谁吗呢有"}
FILLERS = EMPTY_WORDS | ASKING_WORDS | {MASK}

Words = tuple[str, ...]


def words_of(texts: pl.Series) -> pl.Series:
    return folded(texts).str.extract_all(WORD)


def stem(word: str) -> str:
    """Rough, so that director meets directed, and writer meets written."""
    bare = re.sub(r"(?<=..)(ers?|ors?|ing|ed|en|es|s|e)$", "", re.sub(r"(?<=..)(ies|y)$", "i", word))
    return re.sub(r"(.)\1$", r"\1", bare)[: STEM_LENGTH + 1]


def content(words: Iterable[str]) -> set[str]:
    """The stems of the words that carry meaning."""
    return {stem(word) for word in words if word not in FILLERS}


def terms(wording: Sequence[str]) -> list[str]:
    """Stems, and pairs of them: the order of a long question decides the order of its steps."""
    stems = [stem(word) for word in wording if word not in ("a", "an", "the")]
    return stems + [f"{first} {second}" for first, second in pairwise(stems)]
