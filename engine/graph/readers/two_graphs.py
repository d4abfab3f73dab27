"""Benchmark folders of two graphs with their seeds and test pairs, in DBP15K's layout or OpenEA's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.descriptions import names_of_iris
from engine.graph.readers.files import File, unzipped
from engine.graph.readers.importing import ImportReport, assembled
from engine.graph.readers.numbered import Meanings, looked_up
from engine.graph.readers.table import parse_table
from engine.graph.readers.triples import PARTS

DBP15K, OPENEA = ("ent_ids_1", "ent_ids_2", "triples_1", "triples_2"), ("rel_triples_1", "rel_triples_2")
SEEDS = ("sup_ent_ids", "sup_pairs", "train_links", "ent_links")  # the first that is there counts
TEST_PAIRS = ("ref_ent_ids", "ref_pairs", "test_links")
TYPED_LITERAL = r'^"(.*)"(\^\^<.*>|@[\w-]+)?$'


@dataclass(frozen=True)
class TwoGraphs:
    left: Graph
    right: Graph
    seeds: pl.DataFrame  # left and right, as ids
    test: pl.DataFrame
    report: ImportReport


def holds_two_graphs(files: Sequence[File]) -> bool:
    return any(file.plain.name in DBP15K + OPENEA and len(file.location.parts) == 1 for file in unzipped(files))


def read_two_graphs(given: Sequence[File]) -> TwoGraphs:
    """Of OpenEA's folds, the first is taken."""
    files = {file.plain.name: file for file in sorted(unzipped(given), key=lambda file: file.name, reverse=True)}
    is_numbered, report = files.keys().isdisjoint(OPENEA), ImportReport()
    if missing := [name for name in (DBP15K if is_numbered else OPENEA) if name not in files]:
        raise LacunaError(f"A folder of two graphs needs {' and '.join(missing)} as well. Add what is missing.")

    def columns(name: str | None, wanted: Mapping[str, Meanings | None]) -> pl.DataFrame:
        if name not in files:
            return pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))
        rows = looked_up(parse_table(files[name].text(), files[name].name, "\t"), wanted)
        report.problems += rows.problems
        return rows.usable.select(list(wanted))

    def iris(name: str) -> Meanings | None:
        return dict(columns(name, {"number": None, "iri": None}).rows()) if is_numbered and name in files else None

    graphs, entities = [], {side: iris(f"ent_ids_{number}") for number, side in ((1, "left"), (2, "right"))}
    for number, listed in enumerate(entities.values(), start=1):
        name = f"triples_{number}" if is_numbered else f"rel_triples_{number}"
        facts = columns(name, dict(zip(PARTS, (listed, iris(f"rel_ids_{number}"), listed), strict=True)))
        if facts.is_empty():
            raise LacunaError(f"{name} has no usable row. Give a head, a relation and a tail in each, with tabs.")
        values = columns(f"attr_triples_{number}", dict.fromkeys(("id", "key", "value")))
        ids = pl.Series(list(listed.values())) if listed else pl.concat([facts["head"], facts["tail"], values["id"]])
        described = [names_of_iris(ids), *([_attributes(values)] if values.height and not is_numbered else [])]
        graphs.append(
            assembled(facts.with_columns(split=pl.lit("train")), described, [names_of_iris(facts["relation"])], report)
        )
    seeds, test = (columns(next(filter(files.get, names), None), entities) for names in (SEEDS, TEST_PAIRS))
    return TwoGraphs(graphs[0], graphs[1], seeds.join(test, on=test.columns, how="anti"), test, report)


def _attributes(values: pl.DataFrame) -> pl.DataFrame:
    key = pl.col("key").replace(dict(names_of_iris(values["key"]).drop_nulls().rows()))
    return values.select(
        "id", attributes=pl.concat_list(pl.struct(key, pl.col("value").str.replace(TYPED_LITERAL, "$1")))
    )
