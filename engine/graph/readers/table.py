"""Delimited text, as people save or paste it, to rows of exact strings."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet
import polars as pl

from engine.errors import LacunaError

MAX_BYTES = 2 * 1024**3
MAX_CELL_LENGTH = 100_000
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
WINDOWS_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949")
DELIMITERS = "\t,;|"
ROWS_ABOVE_HEADER = 20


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


@dataclass(frozen=True)
class Table:
    source: str
    rows: pl.DataFrame  # `line` and `cells`; cells are trimmed, and blank rows are gone

    @property
    def first_column(self) -> int:
        """The first that holds anything."""
        return self.rows.select(pl.col("cells").list.eval(pl.element() != "").list.arg_max().min()).item()

    def find_header(self, titles: Mapping[str, Sequence[str]], fewest: int) -> Header | None:
        """The first row that names `fewest` roles. `titles` gives each role's names, the best first."""
        for line, cells in self.rows.head(ROWS_ABOVE_HEADER).iter_rows():
            plain = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
            columns = {}
            for role, names in titles.items():
                if name := next((name for name in names if name in plain), None):
                    columns[role] = plain.index(name)
            if len(columns) >= fewest:
                return Header(line, cells, columns)
        return None

    def below(self, header: Header) -> pl.DataFrame:
        """The rows under the header, less any repeats of it."""
        return self.rows.filter(pl.col("line") > header.line, pl.col("cells") != header.cells)


def cell(column: int) -> pl.Expr:
    """One column of a table's rows; null where the cell is empty or missing."""
    return pl.col("cells").list.get(column, null_on_oob=True).replace("", None)


def filled_beyond(width: int) -> pl.Expr:
    return pl.col("cells").list.slice(width).list.join("") != ""


def read_table(path: Path, delimiters: str = DELIMITERS) -> Table:
    return decode_table(read_bytes(path), path.name, delimiters)


def read_bytes(path: Path) -> bytes:
    """Unpacked, if it is gzipped."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise LacunaError(f"Cannot read {path}: {cause}. Check the path and the file.") from error
    if data is None or len(data) > MAX_BYTES:
        raise LacunaError(f"{path.name} holds more than the limit of 2 GB. Split it into several files.")
    return data


def decode_table(data: bytes, source: str, delimiters: str = DELIMITERS) -> Table:
    return parse_table(decode(data, source), source, delimiters)


def decode(data: bytes, source: str) -> str:
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=UNICODE + WINDOWS_CODE_PAGES)
    try:
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        raise _not_text(source) from error


def _not_text(source: str) -> LacunaError:
    return LacunaError(f"{source} is not a text table. Save it as CSV or TSV, in UTF-8.")


def parse_table(text: str, source: str, delimiters: str = DELIMITERS) -> Table:
    if "\0" in text:
        raise _not_text(source)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    delimiter = _delimiter(text, delimiters)
    rows = _quoted_rows(text, delimiter, source) if _uses_quotes(text, delimiter) else _plain_rows(text, delimiter)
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


def _plain_rows(text: str, delimiter: str) -> pl.DataFrame:
    lines = pl.Series("cells", [text]).str.split("\n").explode()
    return lines.str.split(delimiter).to_frame().with_row_index("line", offset=1)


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
