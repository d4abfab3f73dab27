"""What is known about entities, or relations, apart from the facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from engine.arrays import Bools, Ints

SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "aliases": pl.List(pl.String),
        "description": pl.String(),
        "types": pl.List(pl.String),
        "attributes": pl.List(pl.Struct({"key": pl.String, "value": pl.String})),
    }
)


@dataclass(frozen=True, eq=False)
class Catalog:
    """A table in `SCHEMA`, without nulls. A row's position is the number that arrays use for it."""

    table: pl.DataFrame

    @classmethod
    def of(cls, ids: pl.Series, described: pl.DataFrame | None = None) -> "Catalog":
        """One row for each id, filled from `described` where that has something to say."""
        parts = [pl.DataFrame(schema=SCHEMA), *([] if described is None else [described])]
        table = ids.to_frame("id").join(
            pl.concat(parts, how="diagonal_relaxed"), on="id", how="left", maintain_order="left"
        )
        return cls(
            table.with_columns(
                pl.col("name").fill_null(pl.col("id")),
                pl.col("description").fill_null(""),
                pl.col("aliases", "types", "attributes").fill_null([]),
            )
        )

    def described(self, has_name: pl.Expr) -> pl.DataFrame:
        """The reverse of `of`: nulls in place of empty descriptions, and of the names that only stand in."""
        return self.table.with_columns(pl.when(has_name).then("name"), pl.col("description").replace("", None))

    def __len__(self) -> int:
        return self.table.height

    @property
    def ids(self) -> pl.Series:
        return self.table["id"]

    @property
    def names(self) -> pl.Series:
        return self.table["name"]

    @property
    def descriptions(self) -> pl.Series:
        return self.table["description"]

    def id(self, number: int) -> str:
        return self.ids[int(number)]

    def name(self, number: int) -> str:
        return self.names[int(number)]

    def number(self, id_: str) -> int | None:
        return self.ids.index_of(id_)

    def numbers(self, ids: Sequence[str] | pl.Series) -> Ints:
        """Each id's number, or -1 where there is no such id."""
        ids, own, numbers = pl.Series(ids, dtype=pl.String), self.ids, np.arange(len(self), dtype=np.int32)
        if ids.equals(own):
            return numbers
        if 20 * len(ids) < len(own):  # a table of the few that are wanted is quicker to make
            own = own[numbers := numbers[own.is_in(ids.implode()).to_numpy()]]
        found = ids.replace_strict(own, numbers, default=-1, return_dtype=pl.Int32)
        return found.to_numpy(writable=True)

    @cached_property
    def main_types(self) -> pl.Series:
        """Each row's first type, or an empty string."""
        return self.table["types"].list.first().fill_null("")

    @cached_property
    def type_names(self) -> list[str]:
        """All types, the commonest first."""
        counts = self.table["types"].explode().drop_nulls().value_counts()
        return counts.sort("count", "types", descending=[True, False])["types"].to_list()

    def some(self, most: int) -> "Catalog":
        """Evenly spread rows, for judging the whole."""
        return Catalog(self.table.gather_every(1 + len(self) // most))

    def has_type(self, type_name: str) -> Bools:
        return self.table["types"].list.contains(type_name).to_numpy(writable=True)
