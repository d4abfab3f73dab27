"""Files to a graph, with an account of every row that did not become part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from engine.arrays import Ints, int_rows
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.graph import SPLITS, Graph
from engine.graph.readers.descriptions import described_rows, merged, text_rows
from engine.graph.readers.rdf import read_rdf
from engine.graph.readers.sources import sort_sources
from engine.graph.readers.table import Problem, read_table
from engine.graph.readers.triples import PARTS, triple_rows
from engine.graph.split import hold_out


@dataclass
class ImportReport:
    problems: list[Problem] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    repeated_facts: int = 0
    doubts: list[str] = field(default_factory=list)


def read_graph(
    paths: Sequence[Path], entities: Path | None = None, relations: Path | None = None
) -> tuple[Graph, ImportReport]:
    files, passed_over = sort_sources(paths)
    for role, table in (("entities", entities), ("relations", relations)):
        if table:
            files["facts"] = [path for path in files["facts"] if path.resolve() != table.resolve()]
            files[role].insert(0, table)
    report = ImportReport(passed_over=[path for path in passed_over if path not in (entities, relations)])
    ontologies = [read_rdf(path, number) for number, path in enumerate(files["rdf"], start=1)]
    if complex_ := sum(ontology.passed_over for ontology in ontologies):
        report.doubts.append(f"Class expressions that are no simple restriction, and were not read: {complex_:,}.")
    rows = _triples(files, [ontology.facts for ontology in ontologies], report)
    of_entities = _described(files["entities"], report) + [ontology.entities for ontology in ontologies]
    of_entities += _texts(files["entity_descriptions"], "description") + _texts(files["entity_names"], "name")
    of_relations = _described(files["relations"], report) + [ontology.relations for ontology in ontologies]
    return assembled(rows, of_entities, of_relations + _texts(files["relation_names"], "name"), report), report


def assembled(
    rows: pl.DataFrame, of_entities: list[pl.DataFrame], of_relations: list[pl.DataFrame], report: ImportReport
) -> Graph:
    """From triples of ids with their splits, and from the tables that describe the ids."""
    entity_catalog, (heads, tails) = _catalog([rows["head"], rows["tail"]], of_entities)
    relation_catalog, (relation_numbers,) = _catalog([rows["relation"]], of_relations)
    rows = rows.with_columns(head=heads, relation=relation_numbers, tail=tails)
    distinct = rows.unique().sort(PARTS)
    report.repeated_facts += rows.height - distinct.height
    if twice := distinct.height - distinct.n_unique(list(PARTS)):
        report.doubts.append(
            f"Triples that stand in two splits, or as both true and false, and were kept so: {twice:,}."
        )
    splits = {name: int_rows(distinct.filter(split=name).select(PARTS).to_numpy(), 3) for name in SPLITS}
    return Graph(entity_catalog, relation_catalog, **_completed(splits))


def _triples(files: dict[str, list[Path]], from_rdf: list[pl.DataFrame], report: ImportReport) -> pl.DataFrame:
    """Every usable row with its split. False rows outside the test files help to set thresholds."""
    parts = [facts.with_columns(split=pl.lit("train")) for facts in from_rdf]
    for role in ("facts", *SPLITS):
        has_training_facts = files["facts"] or files["train"] or from_rdf
        true_split = "train" if role == "facts" or not has_training_facts else role
        false_split = "test_false" if true_split.startswith("test") else "valid_false"
        split = pl.when("true").then(pl.lit(true_split)).otherwise(pl.lit(false_split))
        for path in files[role]:
            read = triple_rows(read_table(path))
            report.problems += read.problems
            if role == "facts" and read.may_start_with_titles:
                report.doubts.append(
                    f"{read.source}: the first row was read as a fact. If it is a header, make it head,relation,tail."
                )
            parts.append(read.usable.select(*PARTS, split=split))
    if not any((part["split"] == "train").any() for part in parts):
        cause = f" ({report.problems[0]})" if report.problems else ""
        raise LacunaError(f"No row is a usable fact{cause}. Give one true triple a row: head, relation, tail.")
    return pl.concat(parts)


def _described(paths: list[Path], report: ImportReport) -> list[pl.DataFrame]:
    parts = []
    for path in paths:
        rows, problems = described_rows(read_table(path))
        parts.append(rows)
        report.problems += problems
    return parts


def _texts(paths: list[Path], role: str) -> list[pl.DataFrame]:
    return [text_rows(read_table(path, delimiters="\t"), role) for path in paths]


def _catalog(columns: list[pl.Series], descriptions: list[pl.DataFrame]) -> tuple[Catalog, list[Ints]]:
    """The catalog, and the columns as its numbers. Ids are numbered in order, so the order of rows changes nothing."""
    spellings = pl.concat([*columns, *(table["id"] for table in descriptions)]).unique().sort()
    twins = _invisible_twins(spellings)
    described = merged([table.with_columns(pl.col("id").replace(twins)) for table in descriptions])
    catalog = Catalog.of(spellings.replace(twins).unique().sort(), described)
    return catalog, [catalog.numbers(column.replace(twins)) for column in columns]


def _invisible_twins(spellings: pl.Series) -> dict[str, str]:
    """Ids that differ only in how an accent or a space is encoded, each with the spelling that stands for it."""
    clean = pl.col("id").str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    ids = spellings.to_frame("id").with_columns(clean=clean).filter(pl.col("clean").is_duplicated())
    return dict(ids.rows())


def _completed(splits: dict[str, Ints]) -> dict[str, Ints]:
    """The given splits; where there is no validation split, Lacuna holds facts out itself."""
    if len(splits["valid"]):
        return splits
    train, valid, test = hold_out(splits["train"], with_test=not len(splits["test"]))
    return splits | {"train": train, "valid": valid, "test": np.concatenate([splits["test"], test])}
