"""Fitting the verdicts to the true and false validation triples that came with the data."""

from dataclasses import replace

import lightgbm
import numpy as np
from scipy.special import expit, log_expit

from engine.arrays import Floats, sample
from engine.completion.calibration import LabelledFit
from engine.completion.features import described, detailed_features, labelled_features
from engine.completion.scorer import Scorer
from engine.graph.graph import Graph
from train.shared.logistic import Precisions, fit_linear

MOST_TRIPLES, FEWEST_FOR_TREES = 3000, 500  # of each kind
PRIOR = np.array([0, 0.4, 0.3, 1] * 2), 1.8
FLOORS = np.array([0, 0.3, 0.3, 0.5] * 2)  # a better score is never less likely, and a misfit always counts
PRECISIONS = Precisions(weight=0.5, offset=4)
TREES = {
    "objective": "binary", "num_iterations": 200, "learning_rate": 0.04, "num_leaves": 10, "min_data_in_leaf": 30,
    "feature_fraction": 0.3, "lambda_l2": 20, "max_bin": 63,
    "deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1,
}  # fmt: skip


def fit_labelled(scorer: Scorer, graph: Graph, effort: float, seed: int) -> LabelledFit | None:
    """`scorer` is bound to the training facts. True and false triples are weighed as if they were equally common."""
    true, false = (sample(rows, round(effort * MOST_TRIPLES), seed) for rows in (graph.valid, graph.valid_false))
    if not (len(true) and len(false)):
        return None
    cases = described(scorer, scorer.graph.profile_of(scorer.facts), np.concatenate([true, false]))
    relations, labels = cases.triples[:, 1], np.arange(len(cases.triples)) < len(true)
    signs, weights = np.where(labels, 1, -1), np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))

    def loss(logits: Floats, unused: Floats) -> tuple[float, Floats, Floats]:
        return -weights @ log_expit(signs * logits), -weights * signs * expit(-signs * logits), np.zeros_like(unused)

    linear = fit_linear(labelled_features(cases), relations, len(graph.relations), loss, PRIOR, FLOORS, PRECISIONS)
    fit = LabelledFit(linear.weights.tolist(), linear.intercept, linear.offsets.tolist())
    signals = [name for name in cases.details if "." in name]  # only an ensemble has any
    if not signals or min(len(true), len(false)) < FEWEST_FOR_TREES:
        return fit
    data = lightgbm.Dataset(
        detailed_features(cases, signals), labels, weight=weights, init_score=fit.logits(cases, relations)
    )
    return replace(fit, trees=lightgbm.train(TREES | {"seed": seed}, data).model_to_string(), details=signals)
