"""Tables as rows of exact strings, and delimited text, as people save or paste it, to those."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.files import not_text

MAX_CELL_LENGTH = 100_000
LIST_SEPARATOR = "|"
DELIMITERS = "\t,;|"
ROWS_ABOVE_HEADER = 20
CHARACTERS_A_PART = 4_000_000


@dataclass(frozen=True, order=True)
class Problem:
    """A row that could not be used."""

    source: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.reason}"


@dataclass(frozen=True)
class Rows:
    """What a reader made of a table."""

    source: str
    rows: pl.DataFrame  # `line`, the reader's own columns, and `problem`, which is null on a usable row

    @property
    def usable(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("problem").is_null())

    @property
    def problems(self) -> list[Problem]:
        return [Problem(self.source, *row) for row in self.rows.select("line", "problem").drop_nulls().rows()]


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    columns: dict[str, int]  # where each recognised role stands

    def titled(self, titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """Where each role stands that has one of its titles here, the best first."""
        plain = list(map(plain_title, self.cells))
        found = {role: next((name for name in names if name in plain), None) for role, names in titles.items()}
        return {role: plain.index(name) for role, name in found.items() if name}


@dataclass(frozen=True)
class Table:
    source: str
    rows: pl.DataFrame  # `line` and `cells`; cells are trimmed, and blank rows are gone

    @classmethod
    def of(cls, source: str, cells: Sequence[Sequence[str]] | pl.Series, first_line: int = 1) -> "Table":
        rows = pl.Series("cells", cells, dtype=pl.List(pl.String)).to_frame().with_row_index("line", first_line)
        return _tidied(source, rows)

    @property
    def first_row(self) -> list[str]:
        return self.rows["cells"][0].to_list() if self.rows.height else []

    @property
    def width(self) -> int:
        """That of most rows."""
        return self.rows.select(pl.col("cells").list.len().mode().max()).item() or 0

    @property
    def first_column(self) -> int:
        """The first that holds anything."""
        return self.rows.select(pl.col("cells").list.eval(pl.element() != "").list.arg_max().min()).item()

    def find_header(self, titles: Mapping[str, Sequence[str]], fewest: int) -> Header | None:
        """The first row that names `fewest` roles. `titles` gives each role's names, the best first."""
        for line, cells in self.rows.head(ROWS_ABOVE_HEADER).iter_rows():
            if len(columns := Header(line, cells, {}).titled(titles)) >= fewest:
                return Header(line, cells, columns)
        return None

    def below(self, header: Header | None) -> pl.DataFrame:
        """The rows under the header, less any repeats of it."""
        if header is None:
            return self.rows
        rows = self.rows.slice(self.rows["line"].search_sorted(header.line, "right"))
        repeats = rows.filter(pl.col("cells").list.first() == header.cells[0]).filter(pl.col("cells") == header.cells)
        return rows.join(repeats, on="line", how="anti", maintain_order="left") if repeats.height else rows


@dataclass(frozen=True)
class Layout:
    """How to read a table."""

    header: Header | None
    columns: Mapping[str, int]  # where each role stands
    width: int  # a row with more cells has a separator in a name

    @classmethod
    def chosen(cls, table: Table, header: Header | None, columns: Mapping[str, int]) -> "Layout":
        return cls(
            header, columns, max(len(header.cells) if header else table.width, *(c + 1 for c in columns.values()))
        )


def plain_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def cell(column: int) -> pl.Expr:
    """One column of a table's rows; null where the cell is empty or missing."""
    return pl.col("cells").list.get(column, null_on_oob=True).replace("", None)


def filled_beyond(width: int) -> pl.Expr:
    return pl.col("cells").list.slice(width).list.join("") != ""


def parse_table(text: str, source: str, delimiters: str = DELIMITERS) -> Table:
    if "\0" in text:
        raise not_text(source)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    delimiter = _delimiter(text, delimiters)
    parts = [_quoted_rows(text, delimiter, source)] if _uses_quotes(text, delimiter) else _plain_rows(text, delimiter)
    return Table(source, pl.concat([_tidied(source, rows).rows for rows in parts]))


def _tidied(source: str, rows: pl.DataFrame) -> Table:
    rows = rows.with_columns(pl.col("cells").list.eval(pl.element().str.strip_chars()))
    longest = pl.col("cells").list.eval(pl.element().str.len_chars()).list.max()
    if overlong := rows.filter(longest > MAX_CELL_LENGTH)["line"].to_list():
        raise LacunaError(
            f"{source}, line {overlong[0]}: a cell is over the limit of {MAX_CELL_LENGTH:,} characters. Shorten it."
        )
    is_code_fence = (pl.col("cells").list.len() == 1) & pl.col("cells").list.first().str.contains(r"^```\w*$")
    return Table(source, rows.filter(filled_beyond(0), ~is_code_fence))


def _delimiter(text: str, delimiters: str) -> str:
    """The delimiter that cuts most rows into the same number of cells. Tabs are rarely there by chance."""
    lines = [line for line in re.sub(r'"[^"\t]*"', "x", text[:200_000]).split("\n")[:200] if line.strip()]

    def agreement(delimiter: str) -> tuple[bool, int, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        cuts, rows = max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
        return delimiter == "\t" and 2 * counts.total() > len(lines), rows, min(cuts, 2)

    return max(delimiters, key=agreement)


def _uses_quotes(text: str, delimiter: str) -> bool:
    """Whether quotation marks wrap cells or belong to them.

    CSV wraps. Tab-separated files mostly do not, so there the marks count only when all of them are
    well formed, and some cell needed them or a whole row has them.
    """
    if '"' not in text or delimiter in ",;":
        return '"' in text
    d = re.escape(delimiter)
    wrapped = re.compile(rf'(?<![^{d}\n])"((?:[^"{d}]|"")*+)"(?![^{d}\n])')
    rest = wrapped.sub("\0", text)
    needed = any('"' in inside or "\n" in inside for inside in wrapped.findall(text))
    return '"' not in rest and (needed or re.search(rf"^\0({d}\0)+$", rest, re.MULTILINE) is not None)


def _plain_rows(text: str, delimiter: str) -> Iterator[pl.DataFrame]:
    """In parts, so that no step holds a second copy of a large table."""
    start, line = 0, 1
    while start <= len(text):
        stop = found if (found := text.find("\n", start + CHARACTERS_A_PART)) >= 0 else len(text)
        lines = pl.Series("cells", [text[start:stop]]).str.split("\n").explode()
        yield lines.str.split(delimiter).to_frame().with_row_index("line", offset=line)
        start, line = stop + 1, line + len(lines)


def _quoted_rows(text: str, delimiter: str, source: str) -> pl.DataFrame:
    d = re.escape(delimiter)
    unpadded = re.sub(rf'(?<![^{d}\n]) *("(?:[^"]|"")*+") *(?![^{d}\n])', r"\1", text)
    reader = csv.reader(io.StringIO(unpadded), delimiter=delimiter, strict=True)
    lines, rows = [1], []
    try:
        for row in reader:
            rows.append("\0".join(row))
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise LacunaError(
            f"{source}, line {lines[-1]}: a quotation mark is not closed where its cell ends, or the cell is over "
            f'{MAX_CELL_LENGTH:,} characters. Write a mark inside a cell twice (""), and wrap that cell in marks.'
        ) from error
    cells = pl.Series(rows, dtype=pl.String).str.split("\0")
    return pl.DataFrame({"line": pl.Series(lines[:-1], dtype=pl.UInt32), "cells": cells})
