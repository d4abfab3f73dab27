"""Holding out facts for validation and test, for graphs that come without splits."""

import numpy as np
import polars as pl

from engine.arrays import Bools, Ints

FEWEST_HELD_OUT = 10  # below this a split measures nothing, so everything is kept for training
MOST_HELD_OUT = 10_000
MIRRORED_SHARE = 0.5


def hold_out(triples: Ints, with_test: bool = True) -> tuple[Ints, Ints, Ints]:
    """Train, validation and test facts. Every entity and relation keeps a training fact.

    A test fact leaves together with its mirror image, which would give it away. Half of the mirrored
    validation facts leave theirs behind, so that models still learn to use one.
    """
    groups = _mirror_groups(triples)
    order = np.random.default_rng(0).permutation(len(triples))[groups]
    spare = np.flatnonzero(~_needed_in_training(triples, order))
    spare = spare[np.argsort(order[spare], kind="stable")]
    share = 0.1 if len(triples) < 50_000 else 0.05
    size = min(int(share * len(triples)), MOST_HELD_OUT, len(spare) // 3)
    if size < FEWEST_HELD_OUT:
        return triples, triples[:0], triples[:0]
    test = np.isin(groups, groups[spare[: size if with_test else 0]])
    valid = np.isin(groups, groups[spare[size : 2 * size]]) & ~test
    valid &= (order % 2 == 0) | (groups == np.arange(len(triples)))
    return triples[~valid & ~test], triples[valid], triples[test]


def _mirror_groups(triples: Ints) -> Ints:
    """For each fact, the first among itself and its reverses under a symmetric or inverse relation."""
    facts = pl.DataFrame(triples, schema=["head", "relation", "tail"], orient="row").with_row_index()
    facts = facts.with_columns(size=pl.len().over("relation"))
    mirrors = facts.join(facts, left_on=["head", "tail"], right_on=["tail", "head"]).filter(
        pl.len().over("relation", "relation_right") >= MIRRORED_SHARE * pl.max_horizontal("size", "size_right")
    )
    first = mirrors.select(
        "index",
        pl.col("index")
        .min()
        .over(pl.min_horizontal("head", "tail").alias("low"), pl.max_horizontal("head", "tail").alias("high"))
        .alias("first"),
    )
    groups = np.arange(len(triples))
    groups[first["index"].to_numpy()] = first["first"].to_numpy()
    return groups


def _needed_in_training(triples: Ints, order: Ints) -> Bools:
    """The facts that come last, in `order`, for some entity or relation."""
    needed = np.zeros(len(triples), bool)
    for columns in (triples[:, [0, 2]], triples[:, [1]]):
        last = np.full(columns.max() + 1, -1)
        np.maximum.at(last, columns, order[:, None])
        needed |= (last[columns] == order[:, None]).any(axis=1)
    return needed
