"""From a pair's features to its log-odds. Seeds all have partners, so decoys show what having none looks like.

A decoy is a paired entity with its partner struck from the candidates: the right answer for it is "none".
"""

from collections.abc import Mapping

import numpy as np
from scipy import optimize

from engine.arrays import Bools, Floats

Features = Mapping[str, Floats]  # each is left entities by candidates
Weights = Mapping[str, float]  # by feature, and for "bias"
PULL = 0.3  # towards the prior
LEAST = {"score": 0.45}  # a few unlucky seeds must not flatten the prior until it ranks nothing


def prior_of(evidence: Mapping[str, Weights], bias: float) -> Weights:
    """From weights that are grouped by the kind of evidence."""
    return {name: weight for group in evidence.values() for name, weight in group.items()} | {"bias": bias}


def weighed(features: Features, weights: Weights) -> Floats:
    scores = np.full(next(iter(features.values())).shape, weights["bias"], np.float32)
    for name, values in features.items():
        scores += np.float32(weights[name]) * values
    return scores


def fit_weights(features: Features, is_partner: Bools, free: Floats, paired: float, prior: Weights) -> Weights:
    """Each row is a held-back seed, and also a decoy; `paired` is the share of entities that have a partner.

    `free` is each candidate's chance of not being taken. No weight changes its sign.
    """
    names, is_partner = [*features, "bias"], is_partner & (free > 0)
    inputs = np.stack([*features.values(), np.ones(free.shape)], axis=-1).astype(float)
    centre = np.array([prior[name] for name in names])

    def loss(values: Floats) -> tuple[float, Floats]:
        scores = inputs @ values
        odds = np.exp(np.minimum(scores, 200)) * free
        rivals, drift = odds * ~is_partner, values - centre
        whole, without = 1 + odds.sum(axis=1, keepdims=True), 1 + rivals.sum(axis=1, keepdims=True)
        cost = paired * (np.log(whole).sum() - scores[is_partner].sum()) + (1 - paired) * np.log(without).sum()
        slopes = paired * (odds / whole - is_partner) + (1 - paired) * rivals / without
        return cost + PULL * drift @ drift / 2, np.tensordot(slopes, inputs, 2) + PULL * drift

    signs = [(LEAST.get(name, 0), None) if prior[name] > 0 else (None, 0) for name in features] + [(None, None)]
    fitted = optimize.minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=signs, options={"maxiter": 60})
    return {**prior, **dict(zip(names, fitted.x.tolist(), strict=True))}


def fit_line(real: Floats, decoys: Floats) -> tuple[float, float]:
    """Without seeds: a slope and a shift for the scores, from each entity's and each decoy's best.

    Real entities outnumber decoys at a score by a constant, for those without a partner, plus a term that
    grows with the score, for those with one. The ratio of the two is the odds of a match.
    """
    scores, is_real = np.concatenate([real, decoys]), np.arange(len(real) + len(decoys)) < len(real)
    start = np.array([1.0, 0.0, np.log(0.3)])

    def loss(values: Floats) -> float:
        slope, shift, log_alone = values
        logits = np.log(len(real) / len(decoys)) + log_alone + np.logaddexp(0, slope * scores + shift)
        return (np.logaddexp(0, logits) - is_real * logits).sum() + np.array([20, 0.2, 2]) @ (values - start) ** 2

    slope, shift, _ = optimize.minimize(loss, start, bounds=[(0.3, 1.5), (None, 0), (-4, 0)]).x.tolist()
    return slope, shift


def stretched(weights: Weights, slope: float, shift: float) -> Weights:
    return {name: slope * weight + shift * (name == "bias") for name, weight in weights.items()}
