"""Benchmark folders of two graphs, in DBP15K's layout: numbered IRIs, triples, seeds and test pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.descriptions import names_of_iris
from engine.graph.readers.importing import ImportReport, assembled
from engine.graph.readers.table import Problem, cell, read_table
from engine.graph.readers.triples import PARTS

NEEDED = ("ent_ids_1", "ent_ids_2", "triples_1", "triples_2")


@dataclass(frozen=True)
class TwoGraphs:
    left: Graph
    right: Graph
    seeds: pl.DataFrame  # left and right, as ids
    test: pl.DataFrame
    report: ImportReport


def holds_two_graphs(paths: Sequence[Path]) -> bool:
    return not _files(paths).keys().isdisjoint(NEEDED)


def read_two_graphs(paths: Sequence[Path]) -> TwoGraphs:
    """From the folder, or from its files."""
    files, report, graphs, iris = _files(paths), ImportReport(), [], []
    if missing := [name for name in NEEDED if name not in files]:
        raise LacunaError(f"A folder of two graphs needs {' and '.join(missing)} as well. Add what is missing.")
    for side in "12":
        iris.append(entities := _iris(files[f"ent_ids_{side}"], report))
        relations = _iris(path, report) if (path := files.get(f"rel_ids_{side}")) else None
        columns = dict(zip(PARTS, (entities, relations, entities), strict=True))
        facts = _looked_up(files[f"triples_{side}"], columns, report).with_columns(split=pl.lit("train"))
        if facts.is_empty():
            raise LacunaError(f"triples_{side} has no usable row. Give the numbers of a head, a relation and a tail.")
        described = names_of_iris(pl.Series(list(entities.values()))), names_of_iris(facts["relation"])
        graphs.append(assembled(facts, [described[0]], [described[1]], report))
    seeds, test = (
        _looked_up(path, dict(zip(("left", "right"), iris, strict=True)), report)
        if (path := files.get(f"{name}_ent_ids"))
        else pl.DataFrame(schema={"left": pl.String, "right": pl.String})
        for name in ("sup", "ref")
    )
    return TwoGraphs(graphs[0], graphs[1], seeds, test, report)


def _files(paths: Sequence[Path]) -> dict[str, Path]:
    found = (file for path in paths for file in (path.iterdir() if path.is_dir() else [path]))
    return {file.name.removesuffix(".gz"): file for file in found}


def _iris(path: Path, report: ImportReport) -> dict[str, str]:
    return dict(_looked_up(path, {"number": None, "iri": None}, report).rows())


def _looked_up(path: Path, columns: dict[str, dict[str, str] | None], report: ImportReport) -> pl.DataFrame:
    """A file's columns, each through its table of numbers if it has one."""
    values = {
        name: cell(place) if iris is None else cell(place).replace_strict(iris, default=None, return_dtype=pl.String)
        for place, (name, iris) in enumerate(columns.items())
    }
    rows = read_table(path, delimiters="\t").rows.select("line", **values)
    for line in rows.filter(pl.any_horizontal(pl.all().is_null()))["line"]:
        report.problems.append(Problem(path.name, line, "a cell is missing, or holds a number that is not listed"))
    return rows.drop("line").drop_nulls()
