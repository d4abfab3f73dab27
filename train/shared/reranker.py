"""Fitting the blend's reranker: a mixture of the members, and boosted trees that correct it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.completion.models.blend import Features, TreeReranker, feature_matrix, mixture
from engine.kernels import CORES
from engine.progress import track

FOLDS = 3
BINNING = {"max_bin": 63, "feature_pre_filter": False, "force_col_wise": True, "num_threads": CORES, "verbose": -1}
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
    shares: dict[str, Floats]  # the features of the members' own distributions
    right: Bools

    def where(self, rows: Bools) -> "Examples":
        return Examples(self.triples[rows], _rows_of(self.shares, rows), self.right[rows])

    @property
    def query_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.triples[:, :2], axis=0, prepend=-1).any(axis=1))


def binned(matrices: list[Floats], names: list[str], right: Bools) -> lightgbm.Dataset:
    """The examples' features at a byte each, once for all folds."""
    return lightgbm.Dataset(matrices, right, feature_name=names, params=BINNING).construct()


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


class Fitted(NamedTuple):
    details: dict[str, Any]  # of the reranker to serve, which is fitted on all examples
    stand_in: OutOfFold
    scores: Floats  # the stand-in's, of the examples


def fit_reranker(
    examples: Examples, data: lightgbm.Dataset | None, members: list[str], settings: Boosting, seed: int
) -> Fitted:
    """Without `data`, there is only the mixture."""
    folds, scores = fold_of(examples.triples), np.empty(len(examples.right), np.float32)
    fits, rounds_used = [], list[int]()
    for fold in range(FOLDS + 1):
        is_held_out = folds == fold  # none, in the last fit
        fitted, held_out = examples.where(~is_held_out), examples.where(is_held_out)
        shares, trees = _mixture_shares(fitted, members), None
        scores[is_held_out] = mixture(held_out.shares, shares)
        if data:
            rounds = settings.rounds if fold < FOLDS else round(1.2 * float(np.mean(rounds_used)))
            progress = track(range(1, rounds + 1), f"Fitting the reranker, fit {fold + 1} of {FOLDS + 1}")
            losses = SoftmaxLoss(fitted, shares), SoftmaxLoss(held_out, shares)
            booster, corrections = _boost(data, is_held_out, *losses, settings, seed, progress)
            scores[is_held_out] += corrections
            rounds_used.append(booster.best_iteration)
            trees = booster.model_to_string()
        fits.append({"shares": shares, "trees": trees})
    return Fitted(fits[-1], OutOfFold(list(map(TreeReranker, fits[:-1]))), scores)


def _rows_of(features: Features, rows: Bools) -> dict[str, Floats]:
    return {name: values[rows] for name, values in features.items()}


def _mixture_shares(examples: Examples, members: list[str]) -> dict[str, float]:
    """How far to trust each member: expectation maximisation on the right answers."""
    log_shares = feature_matrix(examples.shares, [f"{member}.share" for member in members])[examples.right]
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
        self._rights, self._base = np.flatnonzero(examples.right), mixture(examples.shares, shares)
        self._starts = examples.query_starts
        self._sizes = np.diff(self._starts, append=len(examples.right))
        self._queries = np.searchsorted(self._starts, self._rights, "right") - 1  # of the right candidates

    def _parts(self, corrections: Floats) -> tuple[Floats, Floats, Floats]:
        """The wrong candidates' weights, with zeros between; their sum for each query; and the right ones' weights."""
        weights = np.exp(np.clip(self._base + corrections.astype(np.float32), -60, 60))
        right = weights[self._rights].astype(float)
        weights[self._rights] = 0
        return weights, np.add.reduceat(weights, self._starts).astype(float) + 1e-26, right

    def value(self, corrections: Floats) -> float:
        _, wrong, right = self._parts(corrections)
        return float(np.log1p(wrong[self._queries] / right).mean())

    def derivatives(self, corrections: Floats, _: object) -> tuple[Floats, Floats]:
        slopes, wrong, right = self._parts(corrections)
        missed = wrong[self._queries] / (right + wrong[self._queries])
        slopes *= np.repeat((np.bincount(self._queries, missed) / wrong).astype(np.float32), self._sizes)
        curvature = slopes * np.maximum(1 - slopes, 0.25)
        slopes[self._rights], curvature[self._rights] = -missed, missed * (1 - missed)
        return slopes, curvature + 1e-9


def _boost(
    data: lightgbm.Dataset,
    is_held_out: Bools,
    loss: SoftmaxLoss,
    held_out_loss: SoftmaxLoss,
    settings: Boosting,
    seed: int,
    rounds: Iterable[int],
) -> tuple[lightgbm.Booster, Floats]:
    """Stops once the loss of the held-out examples no longer falls. Also returns their corrections."""
    parameters = BINNING | {
        "objective": "none",
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        "min_sum_hessian_in_leaf": settings.leaf_weight,
        "lambda_l2": settings.l2,
        "feature_fraction": settings.feature_share,
        "seed": seed,
        "deterministic": True,
    }
    is_checked = is_held_out.any()
    best: tuple[float, Floats] = np.inf, np.zeros(0)
    booster = lightgbm.Booster(parameters, _subset(data, ~is_held_out) if is_checked else data)
    if is_checked:
        booster.add_valid(_subset(data, is_held_out), "held out")

    def check(corrections: Floats, _: object) -> tuple[str, float, bool]:
        nonlocal best
        if (value := held_out_loss.value(corrections)) < best[0]:
            best, booster.best_iteration = (value, corrections.copy()), booster.current_iteration()
        return "loss", value, False

    for done in rounds:
        booster.update(fobj=loss.derivatives)
        booster.eval_valid(check)
        if is_checked and done - booster.best_iteration >= settings.patience:
            break
    return booster, best[1]


def _subset(data: lightgbm.Dataset, rows: Bools) -> lightgbm.Dataset:
    return data.subset(np.flatnonzero(rows).tolist())
