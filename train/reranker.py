"""Fitting the blend's reranker: a mixture of the members, and boosted trees that correct it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.completion.models.blend import Features, TreeReranker, feature_matrix, mixture
from engine.kernels import CORES
from engine.progress import track

FOLDS = 3
FEWEST_QUERIES_FOR_TREES = 60
# Trust before any validation fact is seen, in queries' worth. Rules need the least data to be right.
PRIOR_TRUST, PRIOR_TRUST_IN_RULES = 0.25, 4.0


@dataclass(frozen=True)
class Boosting:
    rounds: int = 400  # at most; the folds choose the number
    patience: int = 15
    learning_rate: float = 0.09
    leaves: int = 24
    leaf_weight: float = 2.0
    l2: float = 30.0
    feature_share: float = 0.4


@dataclass(frozen=True)
class Examples:
    """Shortlisted candidates, query after query. Each query has at least one right one."""

    triples: Ints
    features: dict[str, Floats]
    right: Bools

    def where(self, rows: Bools) -> "Examples":
        return Examples(self.triples[rows], _rows_of(self.features, rows), self.right[rows])

    @property
    def query_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.triples[:, :2], axis=0, prepend=-1).any(axis=1))


def fold_of(triples: Ints) -> Ints:
    """A hash of the query, so that all of its candidates fall together."""
    return ((triples[:, 0].astype(np.int64) * 1009 + triples[:, 1]) * 2654435761 >> 16) % FOLDS


@dataclass(frozen=True)
class OutOfFold:
    """Sends each query to the reranker that was fitted without it."""

    rerankers: list[TreeReranker]

    def __call__(self, triples: Ints, features: Features) -> Floats:
        scores, folds = np.empty(len(triples), np.float32), fold_of(triples)
        for fold, reranker in enumerate(self.rerankers):
            scores[folds == fold] = reranker(triples[folds == fold], _rows_of(features, folds == fold))
        return scores


def fit_reranker(
    examples: Examples, members: list[str], settings: Boosting, seed: int
) -> tuple[dict[str, Any], OutOfFold]:
    """The details of the reranker to serve, which is fitted on all examples, and its out-of-fold stand-in."""
    has_trees = len(examples.query_starts) >= FEWEST_QUERIES_FOR_TREES
    rounds_used: list[int] = []

    def fit(part: int, fitted: Examples, held_out: Examples | None) -> dict[str, Any]:
        shares = _mixture_shares(fitted, members)
        if not has_trees:
            return {"shares": shares, "trees": None}
        rounds = settings.rounds if held_out else round(1.2 * float(np.mean(rounds_used)))
        progress = track(range(1, rounds + 1), f"Fitting the reranker, fit {part} of {FOLDS + 1}")
        booster = _boost(fitted, held_out, shares, settings, seed, progress)
        rounds_used.append(booster.best_iteration)
        return {"shares": shares, "trees": booster.model_to_string()}

    folds = fold_of(examples.triples)
    by_fold = [fit(fold + 1, examples.where(folds != fold), examples.where(folds == fold)) for fold in range(FOLDS)]
    return fit(FOLDS + 1, examples, None), OutOfFold(list(map(TreeReranker, by_fold)))


def _rows_of(features: Features, rows: Bools) -> dict[str, Floats]:
    return {name: values[rows] for name, values in features.items()}


def _mixture_shares(examples: Examples, members: list[str]) -> dict[str, float]:
    """How far to trust each member: expectation maximisation on the right answers."""
    log_shares = feature_matrix(examples.features, [f"{member}.share" for member in members])[examples.right]
    likelihoods = np.exp(log_shares, dtype=float)
    prior = np.array([PRIOR_TRUST_IN_RULES if member == "rules" else PRIOR_TRUST for member in members])
    shares = prior / prior.sum()
    for _ in range(30):
        credit = likelihoods * shares + 1e-300
        shares = (credit / credit.sum(axis=1, keepdims=True)).sum(axis=0) + prior
        shares /= shares.sum()
    return dict(zip(members, shares.tolist(), strict=True))


class SoftmaxLoss:
    """Each right candidate against the wrong ones of its query."""

    def __init__(self, examples: Examples, shares: dict[str, float]) -> None:
        self._right, self._base = examples.right, mixture(examples.features, shares)
        self._starts = examples.query_starts
        self._sizes = np.diff(self._starts, append=len(examples.right))

    def _parts(self, corrections: Floats) -> tuple[Floats, Floats]:
        """Each candidate's weight, and the summed weight of its query's wrong candidates."""
        weights = np.exp(np.clip(self._base + corrections, -60, 60))
        return weights, self._per_query(np.where(self._right, 0, weights)) + 1e-30

    def _per_query(self, values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, self._starts), self._sizes)

    def value(self, corrections: Floats) -> float:
        weights, wrong = self._parts(corrections)
        return float(np.log1p(wrong / weights)[self._right].mean())

    def derivatives(self, corrections: Floats, _: object) -> tuple[Floats, Floats]:
        weights, wrong = self._parts(corrections)
        missed = np.where(self._right, wrong / (weights + wrong), 0)
        blame = weights / wrong * self._per_query(missed)
        curvature = np.where(self._right, missed * (1 - missed), blame * np.maximum(1 - blame, 0.25))
        return np.where(self._right, -missed, blame), curvature + 1e-9


def _boost(
    fitted: Examples,
    held_out: Examples | None,
    shares: dict[str, float],
    settings: Boosting,
    seed: int,
    rounds: Iterable[int],
) -> lightgbm.Booster:
    """Stops once the loss on `held_out` no longer falls."""
    parameters = {
        "objective": "none",
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        "min_sum_hessian_in_leaf": settings.leaf_weight,
        "lambda_l2": settings.l2,
        "feature_fraction": settings.feature_share,
        "max_bin": 63,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": CORES,
        "verbose": -1,
    }
    names = list(fitted.features)
    data = lightgbm.Dataset(feature_matrix(fitted.features, names), fitted.right, feature_name=names, params=parameters)
    booster, loss = lightgbm.Booster(parameters, data), SoftmaxLoss(fitted, shares)
    if held_out:
        matrix, held_out_loss = feature_matrix(held_out.features, names), SoftmaxLoss(held_out, shares)
        booster.add_valid(data.create_valid(matrix, held_out.right, params=parameters), "held out")
    lowest = np.inf
    for done in rounds:
        booster.update(fobj=loss.derivatives)
        if held_out:
            value = booster.eval_valid(lambda corrections, _: ("loss", held_out_loss.value(corrections), False))[0][2]
            if value < lowest:
                lowest, booster.best_iteration = value, done
            if done - booster.best_iteration >= settings.patience:
                break
    return booster
