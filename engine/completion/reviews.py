"""How far people's decisions on proposed facts correct a model's probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit

from engine.arrays import Floats
from engine.graph.graph import Review

# Before any review: how far the log-odds may be off, as standard deviations, for all relations and for each.
GRAPH_SPREAD, RELATION_SPREAD = 0.5, 1.5
LEAST_DOUBT = 1e-3  # no model is surer than this, so that a few reviews can move any probability


def review_offsets(reviews: Sequence[Review], model: str, relation_count: int) -> Floats:
    """What to add to the log-odds of each relation, shape (relation_count,). A review of one tells a little of all."""
    own = [review for review in reviews if review.model == model]
    if not own:
        return np.zeros(relation_count)
    from scipy import optimize  # slow to import, and most graphs have no reviews

    relations = np.array([review.relation for review in own])
    logits = np.array([review.log_odds for review in own])
    signs = np.array([1 if review.is_true else -1 for review in own])
    precisions = np.append(np.full(relation_count, RELATION_SPREAD**-2), GRAPH_SPREAD**-2)

    def loss(offsets: Floats) -> tuple[float, Floats]:
        """The last offset is that of the whole graph."""
        margins = signs * (logits + offsets[relations] + offsets[-1])
        errors = -signs * expit(-margins)
        slopes = np.append(np.bincount(relations, errors, relation_count), errors.sum())
        return precisions @ offsets**2 / 2 - log_expit(margins).sum(), slopes + precisions * offsets

    offsets = optimize.minimize(loss, np.zeros(relation_count + 1), jac=True, method="L-BFGS-B").x
    return offsets[:-1] + offsets[-1]
