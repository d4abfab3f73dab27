"""Logistic regressions that are drawn towards a prior, so that a handful of cases cannot make them reckless."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from engine.arrays import Floats, Ints

# From the linear predictor (n,) and each group's own parameter to the loss, and its slopes by both.
Loss = Callable[[Floats, Floats], tuple[float, Floats, Floats]]

INTERCEPT_PRECISION = 0.1


class Precisions(NamedTuple):
    """Of the normal priors: one over each variance."""

    weight: float  # of a feature, scaled to a standard deviation of at most 1
    offset: float
    parameter: float = 1


class Coefficients(NamedTuple):
    weights: Floats
    intercept: float
    offsets: Floats  # one for each group
    parameters: Floats  # likewise; only the loss knows their meaning


def fit_linear(
    features: Floats,
    groups: Ints,
    group_count: int,
    loss: Loss,
    prior: tuple[Floats, float],
    floors: Floats,
    precision: Precisions,
    highest_parameters: Floats | float = np.inf,
) -> Coefficients:
    """`features` has shape (n, d). `prior` has the weights and the intercept. No weight falls below its floor."""
    width = features.shape[1]
    centre, spread = features.mean(axis=0, dtype=float), np.maximum(features.std(axis=0, dtype=float), 1)
    inputs = np.column_stack([(features - centre) / spread, np.ones(len(features))])
    start = np.concatenate([prior[0] * spread, [prior[1] + centre @ prior[0]], np.zeros(2 * group_count)])
    precisions = np.repeat(
        [precision.weight, INTERCEPT_PRECISION, precision.offset, precision.parameter],
        [width, 1, group_count, group_count],
    )

    def penalised(values: Floats) -> tuple[float, Floats]:
        shared, offsets, parameters = np.split(values, [width + 1, width + 1 + group_count])
        value, by_row, by_parameter = loss(inputs @ shared + offsets[groups], parameters)
        slopes = np.concatenate([by_row @ inputs, np.bincount(groups, by_row, group_count), by_parameter])
        drift = values - start
        return value + precisions @ drift**2 / 2, slopes + precisions * drift

    lowest = np.concatenate([floors * spread, np.full(1 + 2 * group_count, -np.inf)])
    highest = np.full(len(start), np.inf)
    highest[-group_count:] = highest_parameters
    values = optimize.minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=optimize.Bounds(lowest, highest)).x
    weights = values[:width] / spread
    offsets, parameters = np.split(values[width + 1 :], 2)
    return Coefficients(weights, float(values[width] - centre @ weights), offsets, parameters)
