"""From each pair's log-odds to its probability, when an entity has one partner at most and may have none."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import kernel

SUREST = 25.0  # log-odds beyond this would lose the small terms of a sum
SWEEPS = 12


def odds_of(scores: Floats) -> Floats:
    return np.exp(np.minimum(scores, SUREST), dtype=np.float64)


def shares(odds: Floats) -> Floats:
    """Each candidate against the row's others, and against having no partner."""
    return odds / (1 + odds.sum(axis=1, keepdims=True))


def vacancies(candidates: Ints, odds: Floats, right_count: int) -> Floats:
    """For each pair, the chance that no other left entity takes its right one.

    This is belief propagation over matchings (Williams and Lau, 2014). Unlike Sinkhorn's scaling, it never
    counts a pair's own claim against it.
    """
    free = np.ones(odds.shape)
    _propagate(candidates, odds, free, right_count)
    return free


@kernel
def _propagate(candidates: Ints, odds: Floats, free: Floats, right_count: int) -> None:
    claims = np.zeros(odds.shape)
    for _ in range(SWEEPS):
        claimed = np.zeros(right_count + 1)  # empty places, which are -1, claim the spare one
        for left in range(len(odds)):
            options = (odds[left] * free[left]).sum()
            for place, right in enumerate(candidates[left]):
                own = odds[left, place]
                claims[left, place] = own / (1 + max(options - own * free[left, place], 0))
                claimed[right] += claims[left, place]
        for left in range(len(odds)):
            for place, right in enumerate(candidates[left]):
                free[left, place] = 1 / (1 + max(claimed[right] - claims[left, place], 0))
