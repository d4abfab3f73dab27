"""Fitting a model's probabilities on validation facts that it has not learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit

from engine.arrays import Bools, Floats, Ints, int_rows, sample
from engine.completion.calibration import (
    DISCOVERY_PRIOR,
    RELATIONS_SCORED,
    Calibration,
    Logistic,
    answer_features,
    detailed_features,
    discovery_features,
    relation_candidates,
    triple_features,
)
from engine.completion.negatives import corruptions
from engine.completion.ranking import BEST_TIER, query_batches
from engine.completion.scorer import Scorer
from engine.discovery.missing import rehearsal
from engine.graph.facts import both_ways
from engine.graph.graph import Graph
from engine.graph.profile import Profile
from engine.progress import track

MOST_QUERIES, MOST_TRIPLES, MOST_PAIRS = 2000, 1000, 150
MOST_LABELLED_TRIPLES = 3000
PLACES = 50
FEWEST_FOR_TREES = 500  # labelled triples of each kind
TREES = {
    "objective": "binary", "num_iterations": 200, "learning_rate": 0.04, "num_leaves": 10, "min_data_in_leaf": 30,
    "feature_fraction": 0.3, "lambda_l2": 20, "max_bin": 63,
    "deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1,
}  # fmt: skip

# Where fitting starts, and what a graph with no validation facts keeps: a cautious reading of the shares.
ANSWER_PRIOR = Logistic([0, 1, 0, 0], -0.1)
TWIN_PRIOR = Logistic([0] * 4, -3)
TRIPLE_PRIOR = Logistic([0, 0.4, 0.3, 1] * 2, 1.8)
RELATION_PRIOR = Logistic([0, 0.5, 0.5, 1] * 2, 0.5)
# The least that each weight may become: a better score is never less likely, and a misfit always counts.
ANSWER_FLOORS = [0, 0, 0, -np.inf]
TRIPLE_FLOORS = [0, 0.3, 0.3, 0.5] * 2
DISCOVERY_FLOORS = [0, 0.05, 0, 0.1, 0] * 2 + [1]
HELD_OUT_SHARE = 0.5  # of the facts that training does not see, those for validation; the test has as many


@dataclass(frozen=True)
class Effort:
    cases: float  # the share of the most cases that is used
    rehearsed: float  # the share of a search for missing facts; with none, discovery keeps its prior


def calibrate(scorer: Scorer, graph: Graph, seed: int, effort: Effort) -> Calibration:
    """`scorer` is bound to the training facts."""
    if not len(graph.valid):
        return Calibration(ANSWER_PRIOR, TRIPLE_PRIOR, RELATION_PRIOR, missed=0.1, facts=0, labelled_negatives=False)
    profile = graph.profile_of(scorer.facts)
    answer, missed = _fit_answers(scorer, graph, effort.cases, seed)
    triple, trees = _fit_triples(scorer, graph, profile, effort.cases, seed)
    relation = _fit_relations(scorer, graph, profile, effort.cases, seed)
    discovery = _fit_discovery(scorer, graph, profile, effort.rehearsed, seed)
    return Calibration(
        answer, triple, relation, missed, len(graph.valid), bool(len(graph.valid_false)), *discovery, *trees
    )


def _fit_discovery(scorer: Scorer, graph: Graph, profile: Profile, effort: float, seed: int) -> tuple[Logistic, int]:
    """And on how many nominees it was fitted."""
    if not effort:
        return DISCOVERY_PRIOR, 0
    found = rehearsal(scorer, profile, effort, seed)
    features, labels = discovery_features(scorer, profile, found), graph.facts.contains(found)
    return fit_logistic(features, labels, DISCOVERY_PRIOR, DISCOVERY_FLOORS, labelled=HELD_OUT_SHARE), len(found)


def _fit_answers(scorer: Scorer, graph: Graph, effort: float, seed: int) -> tuple[Logistic, float]:
    """A right answer may be a test fact, and then looks wrong here.

    That is as likely as its being a validation fact of a query that has another, which can be counted.
    """
    valid = graph.index(graph.valid)
    queries = np.unique(both_ways(graph.valid, len(graph.relations))[:, :2], axis=0)
    queries = int_rows(sample(queries, MOST_QUERIES // 10 if scorer.is_slow else round(effort * MOST_QUERIES), seed), 2)
    features, labels, has_another, missed = [], [], [], []
    for batch in track(query_batches(len(queries), len(graph.entities), scorer.is_slow), "Calibrating"):
        some = queries[batch]
        ranking = scorer.rank(some).leave_out(scorer.facts, some)
        top = ranking.top(PLACES)
        rows, places = np.nonzero(top.tiers == BEST_TIER)
        features.append(
            answer_features(top.scores, ranking.log_totals(), scorer.facts.answer_counts(some))[rows, places]
        )
        labels.append(valid.contains(np.column_stack([some[rows], top.entities[rows, places]])))
        has_another.append(valid.answer_counts(some)[rows] > 1)
        missed.append(ranking.tiers[valid.answers(some)] != BEST_TIER)
    cases, is_valid = np.concatenate(features), np.concatenate(labels)
    twinned = fit_logistic(cases[is_valid], np.concatenate(has_another)[is_valid], TWIN_PRIOR)
    logistic = fit_logistic(cases, is_valid, ANSWER_PRIOR, ANSWER_FLOORS, labelled=1 / (1 + twinned(cases)))
    return logistic, float(np.concatenate(missed).mean())


def _fit_triples(
    scorer: Scorer, graph: Graph, profile: Profile, effort: float, seed: int
) -> tuple[Logistic, tuple[str, list[str]]]:
    """Trees correct it only on the data's own false triples, since they would learn how made-up ones were made."""
    if len(graph.valid_false):
        true, false = (
            sample(rows, round(effort * MOST_LABELLED_TRIPLES), seed) for rows in (graph.valid, graph.valid_false)
        )
    else:
        true = sample(graph.valid, round(effort * MOST_TRIPLES), seed)
        false = corruptions(graph, true, seed)[1]
    if not len(false):
        return TRIPLE_PRIOR, ("", [])
    triples, labels = np.concatenate([true, false]), np.arange(len(true) + len(false)) < len(true)
    features = triple_features(scorer, profile, triples)
    groups = triples[:, 1], len(graph.relations)
    logistic = fit_logistic(features, labels, TRIPLE_PRIOR, TRIPLE_FLOORS, groups, balanced=True)
    if min(len(graph.valid_false), len(true)) < FEWEST_FOR_TREES:
        return logistic, ("", [])
    rows, names = detailed_features(scorer, triples, features)
    if not names:
        return logistic, ("", [])
    weights = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))
    data = lightgbm.Dataset(rows, labels, weight=weights, init_score=logistic.logits(features, triples[:, 1]))
    return logistic, (lightgbm.train(TREES | {"seed": seed}, data).model_to_string(), names)


def _fit_relations(scorer: Scorer, graph: Graph, profile: Profile, effort: float, seed: int) -> Logistic:
    shortlists = []
    for head, _, tail in sample(graph.valid, round(effort * MOST_PAIRS), seed):
        triples = relation_candidates(profile, head, tail)
        shortlists.append(triples[~scorer.facts.contains(triples)][:RELATIONS_SCORED])
    triples = np.concatenate(shortlists)
    return fit_logistic(
        triple_features(scorer, profile, triples, of_relations=True),
        graph.facts.contains(triples),
        RELATION_PRIOR,
        TRIPLE_FLOORS,
    )


def fit_logistic(
    features: Floats,
    labels: Bools,
    prior: Logistic,
    floors: Sequence[float] = (),
    groups: tuple[Ints, int] | None = None,
    balanced: bool = False,
    labelled: float | Floats = 1,
) -> Logistic:
    """Logistic regression, drawn towards `prior` so that a handful of cases cannot make it reckless.

    No weight falls below its floor. Each of `groups` (the rows' groups, and how
    many there are) gets an offset. `balanced` weighs true and false cases as if they were equally common.
    `labelled` is the share of the true cases that are labelled so.
    """
    if not len(labels):
        return prior
    width, (group_of, group_count) = features.shape[1], groups or (np.zeros(len(labels), int), 0)
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-3
    inputs = np.column_stack([(features - centre) / spread, np.ones(len(labels))])
    start = np.concatenate([prior.weights * spread, [prior.intercept + centre @ prior.weights], np.zeros(group_count)])
    pull = np.concatenate([np.full(width, 0.5), [0.1], np.full(group_count, 4.0)])
    counts = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean())) if balanced else 1.0

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = inputs @ values[: width + 1] + (values[width + 1 :][group_of] if groups else 0)
        true, false = np.log(labelled) + log_expit(logits), log_expit(-logits)
        false = np.logaddexp(false, np.log(1 - labelled + 1e-300) + log_expit(logits))
        errors = counts * np.where(labels, -expit(-logits), np.exp(true - false + log_expit(-logits)))
        drift = values - start
        slopes = np.concatenate([errors @ inputs, np.bincount(group_of, errors, group_count)[:group_count]])
        return -(counts * np.where(labels, true, false)).sum() + pull @ drift**2 / 2, slopes + pull * drift

    lowest = np.full(len(start), -np.inf)
    lowest[: len(floors)] = floors * spread[: len(floors)]
    values = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=optimize.Bounds(lowest)).x
    weights = values[:width] / spread
    return Logistic(weights.tolist(), float(values[width] - centre @ weights), values[width + 1 :].tolist())
