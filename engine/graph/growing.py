"""A graph's next version. Its facts keep their splits, so that nothing that a model has learned becomes its test."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.readers.descriptions import names_of_iris
from engine.graph.readers.importing import ImportReport, assembled
from engine.graph.readers.rdf import BLANK
from engine.graph.readers.triples import PARTS
from engine.graph.split import FEWEST_HELD_OUT, hold_out_more


def extended(graph: Graph, addition: Graph, report: ImportReport) -> Graph:
    """The facts of both. A name, a description or an attribute in the addition takes the place of an earlier one."""
    own = pl.col("id").str.replace(f"^{BLANK}", f"{BLANK}{addition.fingerprint[:6]}-")  # blank nodes of another file
    addition = replace(addition, entities=Catalog(addition.entities.table.with_columns(own)))
    rows = pl.concat(
        part.table(triples).select(*PARTS, split=pl.lit(split if split.endswith("false") else "train"))
        for part in (graph, addition)
        for split, triples in part.splits.items()
    )
    entities, relations = (
        [_stated(new, old.ids), _without_attributes(_stated(old, old.ids[:0]), new)]
        for old, new in ((graph.entities, addition.entities), (graph.relations, addition.relations))
    )
    whole = assembled(rows, entities, relations, ImportReport())
    if count := whole.facts.contains(
        whole.numbered(addition.table(np.concatenate([addition.valid_false, addition.test_false])))
    ).sum():
        report.doubts.append(f"Rows labelled false that are facts of the graph, and stay so: {count:,}.")
    return whole


def with_splits_of(graph: Graph, *earlier: Graph) -> Graph:
    """A fact that is in none of the earlier graphs may be held out. If too few are, `graph` stays as it is."""
    splits = [
        graph.index(*(graph.numbered(part.table(part.splits[split])) for part in earlier))
        for split in ("train", "valid", "test")
    ]
    triples = graph.facts.triples
    train, valid, test = hold_out_more(triples, *(facts.contains(triples) for facts in splits))
    is_usable = len(valid) >= min(FEWEST_HELD_OUT, len(earlier[0].valid) or FEWEST_HELD_OUT) and len(train) >= len(
        valid
    )
    return replace(graph, train=train, valid=valid, test=test) if is_usable else graph


def _stated(catalog: Catalog, named_elsewhere: pl.Series) -> pl.DataFrame:
    """Without the names and descriptions that only stand in for missing ones."""
    derived = catalog.ids.replace_strict(*names_of_iris(catalog.ids), default=None)
    is_stand_in = (pl.col("name") == pl.col("id")) | (
        pl.col("name").eq_missing(derived)
        & pl.col("id").str.contains("://")
        & pl.col("id").is_in(named_elsewhere.implode())
    )
    return catalog.described(~is_stand_in)


def _without_attributes(table: pl.DataFrame, newer: Catalog) -> pl.DataFrame:
    """Without those that `newer` gives the same ids."""
    old, new = (
        own.select("id", "attributes").explode("attributes").unnest("attributes") for own in (table, newer.table)
    )
    kept = old.drop_nulls().join(new, on=["id", "key"], how="anti", maintain_order="left")
    lists = kept.group_by("id").agg(attributes=pl.struct("key", "value"))
    return table.drop("attributes").join(lists, on="id", how="left")
