"""Which relations of the two graphs say the same, judged by the facts between paired entities."""

import numpy as np
import polars as pl

from engine.alignment.aligner import Pairing
from engine.alignment.known import NOBODY, partners_in
from engine.arrays import Ints
from engine.graph.facts import Facts

FEWEST_SHARED, LEAST_AGREEMENT = 2, 0.3


def agreeing_relations(pairing: Pairing, pairs: Ints) -> pl.DataFrame:
    """Columns: left, right, is_reversed, shared (facts), agreement and is_aligned; the most shared first.

    Agreement is the shared facts over the geometric mean of what each relation has between paired entities.
    A right relation is aligned with the left one that it agrees with best, if that is well enough.
    """
    left, right = pairing.left.facts, pairing.right.facts
    own = _edges(
        left, np.where(partners_in(pairs, 0, left.entity_count) == NOBODY, NOBODY, np.arange(left.entity_count))
    )
    own = own.filter(pl.col("relation") < left.relation_count)
    joined = own.join(_edges(right, partners_in(pairs, 1, right.entity_count)), on=["source", "target"])
    table = joined.group_by(left="relation", other="relation_right").agg(
        shared=pl.len(), agreement=pl.len() / (pl.col("total") * pl.col("total_right")).first().sqrt()
    )
    other, agreement = pl.col("other"), pl.col("agreement")
    table = table.with_columns(right=other % right.relation_count, is_reversed=other >= right.relation_count)
    table = table.sort(-agreement, "is_reversed", "left").unique(["left", "right"], keep="first", maintain_order=True)
    is_enough = (pl.col("shared") >= FEWEST_SHARED) & (agreement >= LEAST_AGREEMENT)
    table = table.with_columns(is_aligned=pl.col("right").is_first_distinct() & is_enough)
    return table.drop("other").sort("shared", "left", "right", descending=[True, False, False])


def _edges(facts: Facts, numbers: Ints) -> pl.DataFrame:
    """The edges between entities that have one of `numbers`, in those numbers, with each relation's total."""
    edges = pl.DataFrame(
        {"source": numbers[facts.sources], "relation": facts.relations, "target": numbers[facts.targets]}
    )
    edges = edges.cast(pl.Int32).filter(pl.col("source") != NOBODY, pl.col("target") != NOBODY)
    return edges.with_columns(total=pl.len().over("relation").cast(pl.Float64))
