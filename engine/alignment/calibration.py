"""From the probabilities that spreading gives to the chance that a pair is right.

A few small networks in a row read `BestPairs`, each with the trust that the one before has given. They come with
Lacuna, fitted by `python -m train.pair_calibration` on graphs of every overlap whose true pairs are known.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from engine.alignment.credibility import BestPairs
from engine.arrays import Floats

FILE = Path(__file__).with_name("calibration.safetensors")
FEW_SEEDS_MARGIN, UNANCHORED_MARGIN = 2, 10  # they divide the odds
MOST_WITH_UNLIKE_NAMES = 0.8


class Stage(NamedTuple):
    """The mean of several members, each a logistic regression with one hidden layer beside it."""

    bounds: Floats  # (2, features): inputs are clipped to the range that it was fitted on, and scaled to -1 to 1
    weights: Floats  # (members, features, 1 + hidden); the first column is the regression's
    biases: Floats  # (members, 1, 1 + hidden)
    outputs: Floats  # (members, hidden, 1)

    def trust(self, pairs: BestPairs, inputs: Floats) -> Floats:
        """The chance of each pair, shape (n,). It is never above the pair's share among its rivals."""
        sums = scaled(inputs, self.bounds) @ self.weights + self.biases
        chances = expit(sums[..., :1] + np.tanh(sums[..., 1:]) @ self.outputs).mean(axis=0)[:, 0]
        return np.where(pairs.is_seed, 1, chances * pairs.share)


def scaled(inputs: Floats, bounds: Floats) -> Floats:
    low, high = bounds
    return (2 * inputs.clip(low, high) - low - high) / np.maximum(high - low, 1e-3)


def calibrated(pairs: BestPairs) -> Floats:
    """Left entities by candidates."""
    trust = pairs.anchors
    for stage in _stages():
        trust = stage.trust(pairs, pairs.describe(trust))
    if pairs.rests_on_few_seeds:  # one early mistake then takes a whole region with it
        trust = _with_lower_odds(trust, FEW_SEEDS_MARGIN)
    if pairs.is_unanchored(trust):
        trust = _with_lower_odds(trust, UNANCHORED_MARGIN)
    trust = np.where(pairs.has_telling_difference, np.minimum(trust, MOST_WITH_UNLIKE_NAMES), trust)
    return pairs.spread_over_candidates(trust)


def _with_lower_odds(chances: Floats, divisor: float) -> Floats:
    return chances / (chances + divisor * (1 - chances))


def save_stages(stages: Sequence[Stage]) -> None:
    parts = zip(Stage._fields, zip(*stages, strict=True), strict=True)
    save_file({name: np.ascontiguousarray(np.stack(arrays), np.float32) for name, arrays in parts}, FILE)


@cache
def _stages() -> list[Stage]:
    tensors = load_file(FILE)
    return list(map(Stage._make, zip(*(tensors[name] for name in Stage._fields), strict=True)))
