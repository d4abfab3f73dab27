"""A graph's next version. Its facts keep their splits, so that nothing that a model has learned becomes its test."""

from dataclasses import replace

import polars as pl

from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.readers.descriptions import names_of_iris
from engine.graph.readers.importing import ImportReport, assembled
from engine.graph.readers.rdf import BLANK
from engine.graph.readers.triples import PARTS
from engine.graph.split import FEWEST_HELD_OUT, hold_out_more


def extended(graph: Graph, addition: Graph) -> Graph:
    """The facts of both. A name or a description in the addition takes the place of an earlier one."""
    own = pl.col("id").str.replace(f"^{BLANK}", f"{BLANK}{addition.fingerprint[:6]}-")  # blank nodes of another file
    addition = replace(addition, entities=Catalog(addition.entities.table.with_columns(own)))
    rows = pl.concat(
        part.table(triples).select(*PARTS, split=pl.lit(split if split.endswith("false") else "train"))
        for part in (graph, addition)
        for split, triples in part.splits.items()
    )
    entities, relations = (
        [_stated(new, old.ids), _stated(old, old.ids[:0])]
        for old, new in ((graph.entities, addition.entities), (graph.relations, addition.relations))
    )
    return assembled(rows, entities, relations, ImportReport())


def with_splits_of(graph: Graph, *earlier: Graph) -> Graph:
    """A fact that is in none of the earlier graphs may be held out. If too few are, `graph` stays as it is."""
    splits = [
        graph.index(*(graph.numbered(part.table(part.splits[split])) for part in earlier))
        for split in ("train", "valid", "test")
    ]
    triples = graph.facts.triples
    train, valid, test = hold_out_more(triples, *(facts.contains(triples) for facts in splits))
    is_usable = len(valid) >= FEWEST_HELD_OUT and len(train) >= len(valid)
    return replace(graph, train=train, valid=valid, test=test) if is_usable else graph


def _stated(catalog: Catalog, named_elsewhere: pl.Series) -> pl.DataFrame:
    """Without the names and descriptions that only stand in for missing ones."""
    derived = catalog.ids.replace_strict(*names_of_iris(catalog.ids), default=None)
    is_stand_in = (pl.col("name") == pl.col("id")) | (
        pl.col("name").eq_missing(derived)
        & pl.col("id").str.contains("://")
        & pl.col("id").is_in(named_elsewhere.implode())
    )
    return catalog.table.with_columns(pl.when(~is_stand_in).then("name"), pl.col("description").replace("", None))
