"""From what a person typed to the entity, or relation, that they mean."""

import textwrap
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance, process

from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.text_index import Sketches, TextIndex
from engine.wording import did_you_mean

ID, NAME, ALIAS = range(3)
MOST_GRADED, MOST_COMPARED = 5000, 20_000  # labels; those of the best-connected rows go first


def folded(text: pl.Series) -> pl.Series:
    """Text without the differences that people do not type: case, Latin accents and separators."""
    plain = text.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "").str.to_lowercase()
    return plain.str.replace_all(r"[\s_]+", " ").str.strip_chars()


class Finder:
    def __init__(self, catalog: Catalog, noun: str, weights: NDArray[Any]) -> None:
        """`noun` names a row in messages. Among equal matches, rows of greater weight come first."""
        self._catalog, self._noun = catalog, noun
        rows = catalog.table.select("id", "name", "aliases").with_row_index("number").with_columns(weight=weights)
        labels = pl.concat(
            part.select("number", "weight", label=column, source=pl.lit(source, pl.UInt8))
            for part, column, source in (
                (rows, "id", ID),
                (rows, "name", NAME),
                (rows.explode("aliases"), "aliases", ALIAS),
            )
        ).drop_nulls()
        labels = labels.with_columns(key=folded(labels["label"])).rechunk()
        self._labels = labels[np.argsort(-labels["weight"].to_numpy(), kind="stable")]

    def prepare(self) -> None:
        """Make now the indexes that the first searches would have to wait for."""
        _ = self._sketches, self._by_label, self._by_key

    def search(self, text: str, limit: int = 8) -> list[int]:
        """Best first: whole matches, beginnings, other parts, and then near misses."""
        key, column = folded(pl.Series([text]))[0], pl.col("key")
        if not key:
            return []
        grade = (
            pl.when((pl.col("label") == text.strip()) & (pl.col("source") == ID)).then(0)
            .when((column == key) & (pl.col("source") == NAME)).then(1)
            .when(column == key).then(2)
            .when(column.str.starts_with(key) & (pl.col("source") == NAME)).then(3)
            .when(column.str.starts_with(key)).then(4)
            .when(column.str.contains(" " + key, literal=True)).then(5)
            .otherwise(6)
        )  # fmt: skip
        found = self._labels.filter(column.str.starts_with(key))
        if found["number"].head(MOST_GRADED).n_unique() < limit:
            found = self._labels.filter(column.str.contains(key, literal=True))
        found = pl.concat([found.filter(column == key), found.head(MOST_GRADED)]).with_columns(grade=grade)
        if found["number"].n_unique() < limit:
            found = pl.concat([found, self._near_misses(key)], how="vertical_relaxed")
        ordered = found.sort("grade", "weight", "number", descending=[False, True, False])
        return ordered["number"].unique(maintain_order=True).head(limit).to_list()

    def matches(self, text: str) -> list[int]:
        """The rows that `text` names outright. An id beats a name, which beats a looser spelling or an alias."""
        numbers, sources, rows = self._labels["number"], self._labels["source"], self._by_label.rows(text)
        for source in (ID, NAME):
            if exact := sorted(numbers[row] for row in rows if sources[row] == source):
                return exact
        whole = self._labels[self._by_key.rows(folded(pl.Series([text]))[0])]
        own = whole.filter(pl.col("source") != ALIAS)
        return (own if own.height else whole)["number"].unique().sort().to_list()

    def resolve(self, text: str, suggest: bool = True) -> int:
        """The one row that `text` names."""
        matches = self.matches(text)
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = "; ".join(self._told_apart(number) for number in matches[:4])
            more = "; …" if len(matches) > 4 else ""
            raise LacunaError(f"“{text}” has {len(matches)} meanings. Use an id: {choices}{more}")
        near = dict.fromkeys(f"“{self._catalog.name(n)}”" for n in (self.search(text, 3) if suggest else []))
        raise LacunaError(f"No {self._noun} is called “{text}”.{did_you_mean(list(near))}")

    @cached_property
    def _by_label(self) -> TextIndex:
        return TextIndex(self._labels["label"])

    @cached_property
    def _by_key(self) -> TextIndex:
        return TextIndex(self._labels["key"])

    @cached_property
    def _sketches(self) -> Sketches:
        return Sketches(self._labels["key"])

    def _near_misses(self, key: str) -> pl.DataFrame:
        """Labels within a typo or two of `key`, whole or as far as it has been typed."""
        is_dense_script = len(key) > 1 and max(key) >= "\u3000"  # where whole names have two or three characters
        typos = min(max(len(key) // 4, int(is_dense_script)), 3)
        keys = (labels := self._labels[self._sketches.nearest(key, typos, MOST_COMPARED)])["key"]
        whole, begun = (
            process.cdist([key], choices.to_list(), scorer=distance.OSA.distance, score_cutoff=typos)[0]
            for choices in (keys, keys.str.head(len(key)))
        )
        graded = labels.with_columns(grade=7 + np.minimum(2 * whole, 2 * begun + 1))
        return graded.filter(np.minimum(whole, begun) <= typos)

    def _told_apart(self, number: int) -> str:
        description = textwrap.shorten(self._catalog.descriptions[number], 40, placeholder="…")
        detail = ": ".join(filter(None, (self._catalog.main_types[number], description)))
        return f"{self._catalog.id(number)} ({detail})" if detail else self._catalog.id(number)


def matching_text(table: pl.DataFrame, text: str) -> pl.DataFrame:
    """The rows that have every word of `text` somewhere."""
    if not text.strip() or table.is_empty():
        return table
    lines = folded(table.select(pl.concat_str(pl.col(pl.String), separator=" ", ignore_nulls=True)).to_series())
    return table.filter(*(lines.str.contains(word, literal=True) for word in folded(pl.Series([text]))[0].split()))
