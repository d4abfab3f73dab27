"""Benchmark files that hold numbers, which other files of the folder explain."""

from collections.abc import Mapping

import polars as pl

from engine.graph.readers.files import File
from engine.graph.readers.table import Rows, Table, cell, filled_beyond, parse_table

OPENKE_SPLITS = {"train2id": "train", "valid2id": "valid", "test2id": "test"}
OPENKE_NEEDS = {"train2id", "entity2id", "relation2id"}

Meanings = Mapping[str, str]


def looked_up(table: Table, columns: Mapping[str, Meanings | None]) -> Rows:
    """The table's columns in order, each through its meanings if it has any."""
    values = {
        name: cell(place) if known is None else cell(place).replace_strict(known, default=None, return_dtype=pl.String)
        for place, (name, known) in enumerate(columns.items())
    }
    is_short = pl.any_horizontal(value.is_null() for value in values.values())
    problem = pl.when(is_short).then(pl.lit("a cell is missing, or holds a number that is not listed"))
    return Rows(table.source, table.rows.select("line", **values, problem=problem))


def openke_tables(files: Mapping[str, File]) -> list[tuple[str, Table]]:
    """Each with its role. OpenKE's files start with their count of rows, and facts run head, tail, relation.

    A number that is not listed leaves its cell empty, so the row is reported.
    """
    entities, relations = (_listed(files[f"{kind}2id"]) for kind in ("entity", "relation"))
    ids = Table.of(files["entity2id"].name, [["id"], *([id_] for id_ in entities.values())], first_line=0)
    tables = [("entities", ids)]
    for stem in OPENKE_SPLITS.keys() & files.keys():
        numbers = _counted(parse_table(" ".join(files[stem].text().split("\t")), files[stem].name, " "))
        rows = looked_up(numbers, {"head": entities, "tail": entities, "relation": relations}).rows
        cells = rows.select("line", cells=pl.concat_list(pl.col("head", "relation", "tail").fill_null("")))
        header = Table.of("", [["head", "relation", "tail"]], first_line=0).rows
        tables.append((OPENKE_SPLITS[stem], Table(numbers.source, pl.concat([header, cells]))))
    return sorted(tables, key=lambda pair: pair[0])


def _listed(file: File) -> dict[str, str]:
    """Each line is an id, and then its number."""
    lines = (line.strip().rsplit(maxsplit=1) for line in file.text().split("\n"))
    return {parts[1]: parts[0] for parts in lines if len(parts) == 2}


def _counted(table: Table) -> Table:
    rows = table.rows.with_columns(pl.col("cells").list.filter(pl.element() != ""))
    return Table(table.source, rows.filter((pl.int_range(pl.len()) > 0) | filled_beyond(1)))
