"""Fitting the chance that an absent triple is true, although no triple is known to be false.

This is learning from positive and unlabelled cases (Elkan and Noto, 2008). Held-out facts show how missing facts
score. Where the model is all but certain, every absent triple is a missing fact, so their number there, beside
that of the held-out facts, shows how many are missing in all.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from engine.arrays import Bools, Floats, Ints
from engine.completion.calibration import PRIOR, USUAL_MISSING, Fit, Logistic
from engine.completion.features import Described, Features, side_by_side
from train.shared.calibration_cases import LEAST_SHARE, Unlabelled, is_within_sample
from train.shared.logistic import Precisions, fit_linear

FEWEST_CASES = 10  # of each kind
QUANTILES = np.arange(1, 7) / 10  # of the held-out facts, from the top, within which certainty is sought
PRECISIONS = Precisions(weight=20, offset=6)  # firm, or else the weights would explain a relation's gaps away
# The standard deviation of the log of a relation's missing facts: where the model is never certain, and where it is.
LEAST_SPREAD, MOST_SPREAD = 0.7, 2.0
LEAST_EXPECTED = 0.04  # however complete the graph is, a relation has to show by itself that it lacks less
MOST_CURVATURE = 1.3
FLAT = 0.55, 0.9  # between these, the flatness of the top goes from showing nothing to showing certainty
FACTS_FOR_HALF_TRUST = 100  # with this many held-out facts, a flat top is half believed
UNBOUNDED = ("known", "fit")  # every other feature can only speak for a triple
# Far from the sample, a vanishing share must still count against a triple.
FLOORS = {"min.share": 0.15, "max.share": 0.15, "share": 0.5, "min.room": 0.1, "room": 0.1, "other.room": 0.1}


class _Cases(NamedTuple):
    features: Features
    relations: Ints
    is_held_out: Bools
    weights: Floats

    def where(self, rows: Bools) -> "_Cases":
        features = {name: values[rows] for name, values in self.features.items()}
        return _Cases(features, self.relations[rows], self.is_held_out[rows], self.weights[rows])


class Limits(NamedTuple):
    """The most missing facts for each stored one that are believed.

    A model that cannot tell the true from the false among its best triples looks just like one that is certain of
    them on a graph with many gaps. To take errors for gaps is the worse mistake.
    """

    of_relations: Floats  # each by itself, in a graph that lacks little
    of_graph: float  # if the whole graph shows it


def fit_probability(held_out: Described, unlabelled: Unlabelled, stored: Ints, withheld: Ints, limits: Limits) -> Fit:
    """For each relation, `stored` counts the facts, and `withheld` the absent ones that `unlabelled` leaves out."""
    both, count = Described.joined([held_out, unlabelled.cases]), len(held_out.triples)
    labels = np.arange(len(both.triples)) < count
    all_cases = _Cases(both.joint(), both.triples[:, 1], labels, np.concatenate([np.ones(count), unlabelled.weights]))
    cases = all_cases.where(is_within_sample(both))
    if min(cases.is_held_out.sum(), (~cases.is_held_out).sum()) < FEWEST_CASES:
        return PRIOR
    drawn = (np.bincount(held_out.triples[:, 1], minlength=len(stored)) + count / stored.sum()) / (stored + 1)

    # A first fit orders the cases whatever their relation lacks. That shows how much the whole graph lacks.
    first, missing = _fit(cases, PRIOR.joint, drawn, np.full(len(stored), USUAL_MISSING), spread=MOST_SPREAD)
    order = first.logits(all_cases.features, all_cases.relations) - np.log(missing)[all_cases.relations]
    scores, weights = (order[labels], order[~labels]), unlabelled.weights
    bound = _bound_on_missing(*scores, weights, stored.sum())[0]
    as_if_alike = np.average(missing, weights=stored) / missing  # or else unlike relations would hide a flat top
    flatness = _bound_on_missing(*scores, weights * as_if_alike[unlabelled.cases.triples[:, 1]], stored.sum())[1]
    certainty = np.interp(flatness, FLAT, [0, 1]) * count / (count + FACTS_FOR_HALF_TRUST)
    overall = min(bound, bound**certainty * USUAL_MISSING ** (1 - certainty))
    most = np.maximum(limits.of_relations, min(2 * overall, limits.of_graph))
    expected = np.minimum(max(overall, LEAST_EXPECTED), most)
    spread = LEAST_SPREAD + certainty * (MOST_SPREAD - LEAST_SPREAD)
    joint, missing = _fit(cases, PRIOR.joint, drawn, expected, certainty * MOST_CURVATURE, spread, most)

    features = side_by_side([both.one_end(0), both.one_end(1)])
    by_end = _Cases(features, np.tile(all_cases.relations, 2), np.tile(labels, 2), np.tile(all_cases.weights, 2))
    one_end, _ = _fit(by_end.where(features["share"] >= np.log(LEAST_SHARE)), PRIOR.one_end, drawn, missing)
    absent = missing + withheld / np.maximum(stored, 1)
    return Fit(joint, one_end, np.log(absent / missing).tolist(), absent.tolist(), count)


def _bound_on_missing(held_out: Floats, unlabelled: Floats, weights: Floats, stored: int) -> tuple[float, float]:
    """From the cases' scores: at most how many facts are missing for each stored one, and how flat the bounds are.

    Above any score, the absent triples give an upper bound, of which the lowest reliable one is taken (Garg et al.,
    2021). Where the model is certain, all are alike and the flatness is 1. If they keep falling towards the top, even
    the best triples are often false, and the bound is no estimate.
    """
    is_above = unlabelled[:, None] >= np.quantile(held_out, 1 - QUANTILES)
    counts, variances = weights @ is_above + 1, weights**2 @ is_above + np.quantile(weights, 0.1) ** 2
    bounds = counts / (QUANTILES * stored)
    errors = np.sqrt(variances / counts**2 + (1 - QUANTILES) / (QUANTILES * len(held_out)))
    bound = bounds[np.argmin(bounds * (1 + 2 * errors))]
    return bound, min(1, bound / bounds[-1])


def _fit(
    cases: _Cases,
    prior: Logistic,
    drawn: Floats,
    missing: Floats,
    curvature: float = 0,
    spread: float = 1e-3,
    most: Floats | float = np.inf,
) -> tuple[Logistic, Floats]:
    """The fit, and each relation's `missing`, whose log may move by about `spread`, up to `most`.

    `drawn` is each relation's held-out cases for each stored fact. So a case with the chance p of being true has
    the odds `p * drawn / missing` of being a held-out one, and those are fitted to the labels.
    """
    names, relations, signs = list(cases.features), cases.relations, np.where(cases.is_held_out, 1, -1)

    def loss(linear: Floats, changes: Floats) -> tuple[float, Floats, Floats]:
        log_missing = (np.log(missing) + changes)[relations]
        straight = linear + log_missing - np.log(USUAL_MISSING)
        curved = straight + curvature * np.logaddexp(0, straight)
        margins = signs * (np.log(drawn)[relations] - log_missing + log_expit(curved))
        by_odds = -cases.weights * signs * expit(-margins)
        by_linear = by_odds * expit(-curved) * (1 + curvature * expit(straight))
        by_change = np.bincount(relations, by_linear - by_odds, len(drawn)).astype(float)
        return -cases.weights @ log_expit(margins), by_linear, by_change

    start = np.array([prior.weights.get(name, 0.0) for name in names]), prior.intercept
    floors = np.array([-np.inf if name.endswith(UNBOUNDED) else FLOORS.get(name, 0) for name in names])
    matrix = np.column_stack(list(cases.features.values()))
    precisions = PRECISIONS._replace(parameter=spread**-2)
    fitted = fit_linear(matrix, relations, len(drawn), loss, start, floors, precisions, np.log(most / missing))
    missing = missing * np.exp(fitted.parameters)
    offsets = fitted.offsets + np.log(missing / USUAL_MISSING)
    weights = dict(zip(names, fitted.weights.tolist(), strict=True))
    return Logistic(weights, fitted.intercept, offsets.tolist(), float(curvature)), missing
