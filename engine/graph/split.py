"""Holding out facts for validation and test, for graphs that come without splits."""

import numpy as np
import polars as pl

from engine.arrays import Bools, Ints, sorted_distinct

FEWEST_HELD_OUT = 10  # below this a split measures nothing, so everything is kept for training
MOST_HELD_OUT = 10_000
MIRRORED_SHARE, FEWEST_MIRRORED = 0.5, 5


def hold_out(triples: Ints, with_test: bool = True) -> tuple[Ints, Ints, Ints]:
    """Train, validation and test facts. Every entity and relation keeps a training fact.

    A test fact leaves together with its mirror image, which would give it away. Half of the mirrored
    validation facts leave theirs behind, so that models still learn to use one.
    """
    valid, test = _held_out(triples, with_test)
    return triples[~valid & ~test], triples[valid], triples[test]


def _held_out(triples: Ints, with_test: bool) -> tuple[Bools, Bools]:
    groups = _mirror_groups(triples)
    order = np.random.default_rng(0).permutation(len(triples))[groups]
    spare = np.flatnonzero(~_needed_in_training(triples, order))
    share = 0.1 if len(triples) < 50_000 else 0.05
    size = min(int(share * len(triples)), MOST_HELD_OUT, len(spare) // 3)
    if size < FEWEST_HELD_OUT:
        size = 0
    if size:  # only the first few are wanted, so only those are sorted
        spare = spare[order[spare] <= np.partition(order[spare], 2 * size)[2 * size]]
    spare = spare[np.argsort(order[spare], kind="stable")]
    test = np.isin(groups, groups[spare[: size if with_test else 0]])
    valid = np.isin(groups, groups[spare[size : 2 * size]]) & ~test
    valid &= (order % 2 == 0) | (groups == np.arange(len(triples)))
    return valid, test


def hold_out_more(triples: Ints, in_train: Bools, in_valid: Bools, in_test: Bools) -> tuple[Ints, Ints, Ints]:
    """Facts stay in their splits, and a new one joins its mirror image or is split like any other."""
    is_new = ~(in_train | in_valid | in_test)
    valid, test = in_valid & ~in_train, in_test & ~in_train & ~in_valid
    if is_new.any():
        valid[is_new], test[is_new] = _held_out(triples[is_new], with_test=True)
        groups = _mirror_groups(triples)
        joins, in_test_group = is_new & np.isin(groups, groups[~is_new]), np.isin(groups, groups[test & ~is_new])
        valid[joins], test[joins] = False, in_test_group[joins]
        test &= ~(np.isin(groups, groups[is_new]) & np.isin(groups, groups[~test]))  # given away
    return triples[~valid & ~test], triples[valid], triples[test]


def mirror_pairs(triples: Ints) -> pl.DataFrame:
    """Each fact beside each of its reverses under a symmetric or inverse relation, whose columns end in `_right`."""
    rows = np.flatnonzero(_has_reverse(triples))
    facts = pl.DataFrame(triples[rows], schema=["head", "relation", "tail"], orient="row")
    facts = facts.with_columns(index=rows, size=np.bincount(triples[:, 1])[triples[rows, 1]])
    count, sizes = pl.len().over("relation", "relation_right"), ("size", "size_right")
    is_part = (count >= MIRRORED_SHARE * pl.min_horizontal(sizes)) & (
        count >= FEWEST_MIRRORED
    )  # as father is of parent
    mirrors = facts.join(facts, left_on=["head", "tail"], right_on=["tail", "head"])
    return mirrors.filter(is_part | (count >= MIRRORED_SHARE * pl.max_horizontal(sizes)))


def _has_reverse(triples: Ints) -> Bools:
    """Whether any fact joins the two ends the other way round. Few do, and only those need the costly join."""
    heads, tails, size = triples[:, 0], triples[:, 2], np.int64(triples.max(initial=0) + 1)
    pairs = np.concatenate([sorted_distinct(heads * size + tails), sorted_distinct(tails * size + heads)])
    pairs.sort()
    return pl.Series(heads * size + tails).is_in(pl.Series(pairs[1:][pairs[1:] == pairs[:-1]]).implode()).to_numpy()


def _mirror_groups(triples: Ints) -> Ints:
    """For each fact, the first among itself and its mirror images."""
    first = mirror_pairs(triples).select(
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
    for columns in (triples.T[::2], triples.T[1:2]):
        last = np.full(columns.max() + 1, -1)
        for column in columns:
            np.maximum.at(last, column, order)
        for column in columns:
            needed |= last[column] == order
    return needed
