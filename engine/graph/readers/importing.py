"""Files to a graph, with an account of every row that did not become part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from engine.arrays import Ints, sorted_distinct
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.graph import SPLITS, Graph
from engine.graph.readers.descriptions import described_rows, merged, text_rows
from engine.graph.readers.files import files_at
from engine.graph.readers.rdf import read_rdf
from engine.graph.readers.sources import OF_FACTS, UNUSED, Source, Sources, guess_sources
from engine.graph.readers.table import Problem, cell
from engine.graph.readers.triples import PARTS, triple_rows
from engine.graph.split import hold_out

SPLIT = pl.Enum(SPLITS)


@dataclass
class ImportReport:
    problems: list[Problem] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    repeated_facts: int = 0
    doubts: list[str] = field(default_factory=list)
    has_own_splits: bool = False

    @property
    def remarks(self) -> list[str]:
        repeats = [f"Repeated rows, each counted once: {self.repeated_facts:,}."] * bool(self.repeated_facts)
        return repeats + self.doubts + [f"Not read: {', '.join(self.passed_over)}"] * bool(self.passed_over)


def read_graph(
    paths: Sequence[Path], entities: Path | None = None, relations: Path | None = None
) -> tuple[Graph, ImportReport]:
    return graph_from(guess_sources(files_at(paths), entities, relations))


def graph_from(sources: Sources, language: str = "en", is_addition: bool = False) -> tuple[Graph, ImportReport]:
    """An addition to a graph may be a table of entities alone."""
    report = ImportReport(passed_over=sources.passed_over + [source.table.source for source in sources.of(UNUSED)])
    if not (sources.rdf or sources.of(*OF_FACTS) or (is_addition and sources.tables)):
        raise LacunaError("There is no table of facts. Give one with a triple a row: head, relation, tail.")
    ontologies = [read_rdf(file, number, language) for number, file in enumerate(sources.rdf, start=1)]
    if complex_ := sum(ontology.passed_over for ontology in ontologies):
        report.doubts.append(f"Class expressions that are no simple restriction, and were not read: {complex_:,}.")
    rows = _triples(sources, [ontology.facts for ontology in ontologies], report)
    if not (rows["split"] == "train").any() and not (is_addition and not report.problems):
        cause = f" ({report.problems[0]})" if report.problems else ""
        raise LacunaError(f"No row is a usable fact{cause}. Give one true triple a row: head, relation, tail.")
    report.has_own_splits = rows["split"].is_in(["valid", "test"]).any()
    of_entities = _described(sources.of("entities"), report) + [ontology.entities for ontology in ontologies]
    of_entities += _texts(sources.of("entity_descriptions"), "description") + _texts(sources.of("entity_names"), "name")
    of_relations = _described(sources.of("relations"), report) + [ontology.relations for ontology in ontologies]
    of_relations += _texts(sources.of("relation_names"), "name") + _relation_names(sources.of(*OF_FACTS))
    return assembled(rows, of_entities, of_relations, report), report


def assembled(
    rows: pl.DataFrame, of_entities: list[pl.DataFrame], of_relations: list[pl.DataFrame], report: ImportReport
) -> Graph:
    """From triples of ids with their splits, and from the tables that describe the ids."""
    entity_catalog, (heads, tails) = _catalog([rows["head"], rows["tail"]], of_entities)
    relation_catalog, (relation_numbers,) = _catalog([rows["relation"]], of_relations)
    shape = len(entity_catalog), len(relation_catalog), len(entity_catalog)
    keys = np.ravel_multi_index((heads, relation_numbers, tails), np.maximum(shape, 1))
    distinct = {name: sorted_distinct(keys[(rows["split"] == name).to_numpy()]) for name in SPLITS}
    report.repeated_facts += len(keys) - (kept := sum(map(len, distinct.values())))
    if twice := kept - len(sorted_distinct(keys)):
        report.doubts.append(
            f"Triples that stand in two splits, or as both true and false, and were kept so: {twice:,}."
        )
    splits = {name: _unravelled(own, shape) for name, own in distinct.items()}
    return Graph(entity_catalog, relation_catalog, **_completed(splits))


def _unravelled(keys: Ints, shape: tuple[int, int, int]) -> Ints:
    return np.stack(np.unravel_index(keys, shape), axis=1, dtype=np.int32)


def _triples(sources: Sources, from_rdf: list[pl.DataFrame], report: ImportReport) -> pl.DataFrame:
    """Every usable row with its split. False rows outside the test files help to set thresholds."""
    parts = [facts.with_columns(split=pl.lit("train", SPLIT)) for facts in from_rdf]
    has_training_facts = sources.of("facts", "train") or from_rdf
    for source in sources.of(*OF_FACTS):
        true_split = "train" if source.role == "facts" or not has_training_facts else source.role
        false_split = "test_false" if true_split.startswith("test") else "valid_false"
        read = triple_rows(source.table, source.layout())
        report.problems += read.problems
        if source.role == "facts" and read.may_start_with_titles:
            report.doubts.append(
                f"{read.source}: the first row was read as a fact. If it is a header, make it head,relation,tail, "
                "or choose it under Header on the Data page."
            )
        parts.append(
            read.usable.select(
                *PARTS, split=pl.when("true").then(pl.lit(true_split, SPLIT)).otherwise(pl.lit(false_split, SPLIT))
            )
        )
    return pl.concat([pl.DataFrame(schema={**dict.fromkeys(PARTS, pl.String), "split": SPLIT}), *parts])


def _described(sources: list[Source], report: ImportReport) -> list[pl.DataFrame]:
    parts = []
    for source in sources:
        rows, problems = described_rows(source.table, source.layout())
        parts.append(rows)
        report.problems += problems
    return parts


def _texts(sources: list[Source], role: str) -> list[pl.DataFrame]:
    return [text_rows(source.table, role) for source in sources]


def _relation_names(sources: list[Source]) -> list[pl.DataFrame]:
    """From a column `relation_name`, which Lacuna's own tables of facts have."""
    parts = []
    for source in sources:
        layout = source.layout()
        if layout.header and "relation_name" in layout.header.cells:
            columns = {"id": cell(layout.columns["relation"]), "name": cell(layout.header.cells.index("relation_name"))}
            named = source.table.below(layout.header).select(**columns).unique(maintain_order=True)
            parts.append(named.filter(pl.col("id") != pl.col("name")))
    return parts


def _catalog(columns: list[pl.Series], descriptions: list[pl.DataFrame]) -> tuple[Catalog, list[Ints]]:
    """The catalog, and the columns as its numbers. Ids are numbered in order, so the order of rows changes nothing."""
    spellings = pl.concat(ids.unique() for ids in (*columns, *(table["id"] for table in descriptions))).unique().sort()
    twins = _invisible_twins(spellings)
    described = merged([table.with_columns(pl.col("id").replace(twins)) for table in descriptions])
    catalog = Catalog.of(spellings.replace(twins).unique().sort(), described)
    return catalog, [catalog.numbers(column.replace(twins) if twins else column) for column in columns]


def _invisible_twins(spellings: pl.Series) -> dict[str, str]:
    """Ids that differ only in how an accent or a space is encoded, each with the spelling that stands for it."""
    clean = pl.col("id").str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    ids = spellings.to_frame("id").with_columns(clean=clean).filter(pl.col("clean").is_duplicated())
    return dict(ids.rows())


def _completed(splits: dict[str, Ints]) -> dict[str, Ints]:
    """The given splits; where there is no validation split, Lacuna holds facts out itself."""
    if len(splits["valid"]) or not len(splits["train"]):
        return splits
    train, valid, test = hold_out(splits["train"], with_test=not len(splits["test"]))
    return splits | {"train": train, "valid": valid, "test": np.concatenate([splits["test"], test])}
