"""Evidence from what entities are called, in any script, and from the values of their attributes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from anyascii import anyascii

from engine.alignment.signals.surroundings import products
from engine.alignment.signals.terms import Terms
from engine.arrays import Floats, Ints, unit_rows
from engine.graph.catalog import Catalog
from engine.graph.search import folded
from engine.text.encoder import EncoderUnavailable, default_encoder, encode_once
from engine.text.words import EMPTY_WORDS, WORD, has_text, readable_names
from engine.vectors import nearest

MOST_LABELS = 12  # the name and the first aliases
NAME_TOKENS = 24
MOST_ENCODED = 150_000  # entities in all; larger graphs do without the text encoder


class Names:
    def __init__(self, left: Catalog, right: Catalog, cache: Path | None, read_only: bool = False) -> None:
        """The text encoder keeps its vectors in `cache`. With None, it is not used."""
        self.waiting = ""  # why the encoder is missing, if it is wanted
        self._counts, sides = (len(left), len(right)), (left, right)
        self._terms: dict[str, Terms] = {}
        self._vectors: tuple[Floats, Floats] | None = None
        self.chance_namesakes = 0.0  # how many pairs would share a name if the graphs were unrelated
        self._numbers = [_numbers(side) for side in sides]
        if all(has_text(side) or side.table["aliases"].list.len().sum() for side in sides):
            labels = [_labels(side) for side in sides]
            self.chance_namesakes = (
                float(np.mean(list(map(_namesake_rate, labels, self._counts)))) * len(left) * len(right)
            )
            texts = pl.concat(side["label"] for side in labels)
            self._terms["letters"] = self._indexed(*_trigrams(texts), labels)
            self._terms["words"] = self._indexed(*_numbered(_words(texts)), labels)
        if all(side.table["attributes"].list.len().sum() for side in sides):
            values = pl.concat(side.table["attributes"].list.eval(_plain_value()) for side in sides)
            owners = [pl.DataFrame({"entity": np.arange(count)}) for count in self._counts]
            self._terms["attributes"] = self._indexed(*_numbered(values), owners)
        if cache and has_text(left) and has_text(right) and sum(self._counts) <= MOST_ENCODED:
            self._encode(left, right, cache, read_only)

    @property
    def has_labels(self) -> bool:
        return "letters" in self._terms

    @property
    def has_meanings(self) -> bool:
        return self._vectors is not None

    def __bool__(self) -> bool:
        return bool(self._terms)

    def nominate(self, count: int) -> Ints:
        """Up to `count` from each kind of evidence."""
        parts = [terms.nominate(count) for terms in self._terms.values()]
        if self._vectors:
            parts.append(nearest(*self._vectors, count)[1])
        return np.stack(parts, axis=2, dtype=np.int32).reshape(self._counts[0], -1)

    def describe(self, candidates: Ints) -> dict[str, Floats]:
        features = {name: terms.cosines(candidates) for name, terms in self._terms.items()}
        if "letters" in features:
            own, other = self._numbers[0][:, None], self._numbers[1][candidates]
            features["equal"] = (np.maximum(features["letters"], features["words"]) > 0.999).astype(np.float32)
            features["close"] = np.maximum(features["letters"], features["words"]) ** 3
            features["other_number"] = ((own != other) & (own != 0) & (other != 0)).astype(np.float32)
        if self._vectors:
            features["meaning"] = products(*self._vectors, candidates).clip(0) ** 2
        return features

    def _indexed(self, texts: Ints, terms: Ints, sides: Sequence[pl.DataFrame]) -> Terms:
        left, right = (side["entity"].to_numpy() for side in sides)
        return Terms(texts, terms, (left, right), self._counts)

    def _encode(self, left: Catalog, right: Catalog, cache: Path, read_only: bool) -> None:
        try:
            texts, encoder = (readable_names(side).to_list() for side in (left, right)), default_encoder(left, right)
            own, other = (
                encode_once(names, encoder, NAME_TOKENS, cache, read_only).astype(np.float32) for names in texts
            )
        except EncoderUnavailable as error:
            self.waiting = str(error)
        else:
            self._vectors = _centred(own), _centred(other)


def _centred(vectors: Floats) -> Floats:
    """What all names of one graph share, such as their language, says nothing about any."""
    return unit_rows(vectors - vectors.mean(axis=0) * (len(vectors) > 100))


def _labels(catalog: Catalog) -> pl.DataFrame:
    labels = catalog.table.select(label=pl.concat_list(readable_names(catalog), "aliases").list.head(MOST_LABELS))
    return labels.with_row_index("entity").explode("label")


def _namesake_rate(labels: pl.DataFrame, count: int) -> float:
    """The share of one graph's pairs of entities that have a name or an alias in common."""
    holders = labels.with_columns(label=folded(labels["label"])).unique()["label"].unique_counts().cast(float)
    return float((holders * (holders - 1)).sum()) / max(count * (count - 1), 1)


def _trigrams(texts: pl.Series) -> tuple[Ints, Ints]:
    """Of each text in Latin letters and without spaces, so that 毛泽东 meets Mao Zedong."""
    plain = pl.Series([anyascii(text) for text in texts]).str.to_lowercase().str.replace_all("[^a-z0-9]", "")
    padded = " " + plain.str.head(200) + " "
    letters = np.unique(np.frombuffer(padded.str.join("").item().encode(), np.uint8), return_inverse=True)[1]
    owners = np.repeat(np.arange(len(texts)), padded.str.len_bytes().to_numpy())
    is_within = owners[:-2] == owners[2:]
    return owners[:-2][is_within], ((letters[:-2] * 37 + letters[1:-1]) * 37 + letters[2:])[is_within]


def _words(texts: pl.Series) -> pl.Series:
    word = pl.element()
    words = folded(texts).str.extract_all(WORD).list.filter(~word.is_in(list(EMPTY_WORDS - {"a", "s"})))
    return words.list.eval(word.str.replace(r"(...)s$", "$1"))


def _plain_value() -> pl.Expr:
    return pl.element().struct["value"].str.to_lowercase().str.replace(r"\.0+$", "")


def _numbered(lists: pl.Series) -> tuple[Ints, Ints]:
    pairs = lists.to_frame("term").with_row_index().explode("term").drop_nulls()
    return pairs["index"].to_numpy(), pairs["term"].rank("dense").to_numpy()


def _numbers(catalog: Catalog) -> Ints:
    """A hash of the numbers in each name, or 0. "Apollo 11" is near "Apollo 12" in every other way."""
    numbers = readable_names(catalog).str.extract_all(r"\d+").list.sort().list.join(" ")
    return np.where((numbers == "").to_numpy(), 0, numbers.hash().to_numpy())
