"""Pairs that an aligner finds while it trains, and then learns from. None contradicts what is known."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from engine.alignment.known import Known, no_pairs, pair_keys
from engine.arrays import Floats, Ints
from engine.vectors import nearest
from train.shared.joint import Vectors


def similar_pairs(vectors: Vectors, known: Known, threshold: float, each: int = 1) -> tuple[Ints, Floats]:
    """Each unsettled left entity's nearest unsettled right ones, where the cosine is above the threshold."""
    lefts, rights = (np.flatnonzero(~known.settled(side, len(vectors[side]))) for side in (0, 1))
    if not len(lefts) or not len(rights):
        return no_pairs(), np.zeros(0)
    cosines, found = nearest(vectors[0][lefts], vectors[1][rights], each)
    cells = np.nonzero((cosines > threshold) & (found >= 0))
    pairs = np.column_stack([lefts[cells[0]], rights[found[cells]]])
    is_allowed = ~np.isin(pair_keys(pairs), pair_keys(known.different))
    return pairs[is_allowed], cosines[cells][is_allowed]


def best_matching(pairs: Ints, weights: Floats) -> Ints:
    """The one-to-one choice among the pairs that has the greatest total weight."""
    if not len(pairs):
        return pairs
    (lefts, rows), (rights, columns) = (np.unique(side, return_inverse=True) for side in pairs.T)
    costs = sparse.csr_array((np.round(1000 * (2 - weights)), (rows, columns)))
    staying_alone = 2000 * sparse.eye_array(len(lefts))
    rows, columns = min_weight_full_bipartite_matching(sparse.hstack([costs, staying_alone], format="csr"))
    return np.column_stack([lefts[rows[columns < len(rights)]], rights[columns[columns < len(rights)]]])


def edited(pairs: Ints, vectors: Vectors) -> Ints:
    """Where pairs share an entity, the closer one stays."""
    pairs = pairs[np.argsort(-np.einsum("ij,ij->i", vectors[0][pairs[:, 0]], vectors[1][pairs[:, 1]]), kind="stable")]
    for side in (0, 1):
        pairs = pairs[np.sort(np.unique(pairs[:, side], return_index=True)[1])]
    return pairs


def relabelled(earlier: Ints, vectors: Vectors, known: Known, threshold: float) -> Ints:
    """BootEA's bootstrapping: this round's best matching joins the earlier labels, and conflicts are edited."""
    return edited(np.concatenate([earlier, best_matching(*similar_pairs(vectors, known, threshold, each=5))]), vectors)
