"""Calibrating a trained model on facts that it has not learned from."""

import numpy as np

from engine.arrays import Ints, sample
from engine.completion.calibration import PRIOR, USUAL_MISSING, Calibration, Fit
from engine.completion.features import described
from engine.completion.probabilities import Probabilities
from engine.completion.scorer import Scorer
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.graph.profile import Profile
from train.shared.calibration_cases import Bind, Unlabelled, as_if_missing, unlabelled_sample
from train.shared.completeness import Limits, fit_probability
from train.shared.labelled import fit_labelled

# At full effort. A language model gets `SLOW_SHARE` of the queries, and takes long to bind to a fold's facts.
MOST_QUERIES, MOST_FACTS = 2400, 1600
MOST_FOLDS, MOST_FOLDS_IF_SLOW = 16, 3
SLOW_SHARE = 0.15
TRAIN_ONLY_SHARE = 0.5  # so many more facts are missing there that fewer queries do
FEWEST_IN_A_BIN = 15
# The most missing facts for each stored one: of a relation, of one whose gaps show as empty slots, and of a graph.
MOST_MISSING, MOST_IF_SINGLE_VALUED, MOST_IN_A_GRAPH = 0.3, 2.0, 0.75


def calibrate(scorer: Scorer, bind: Bind, graph: Graph, seed: int, effort: float, is_ensemble: bool) -> Calibration:
    """`scorer` is bound to the training facts, and `graph` is the whole one.

    Test facts go into the fit that is served, for which they are evidence anyway, and never into `train_only`.
    """
    if not len(graph.valid):
        return Calibration()
    queries, facts = round(effort * MOST_QUERIES * (SLOW_SHARE if scorer.is_slow else 1)), round(effort * MOST_FACTS)
    train_only, reliability = _fit_train_only(
        scorer, graph, round(TRAIN_ONLY_SHARE * queries), facts, seed, is_ensemble
    )
    labelled = fit_labelled(scorer, graph, effort, seed)

    held_out = sample(_unseen(graph, np.concatenate([graph.valid, graph.test])), facts, seed)
    if not len(held_out):
        return Calibration(labelled=labelled)
    folds = MOST_FOLDS_IF_SLOW if scorer.is_slow else max(MOST_FOLDS_IF_SLOW, round(effort * MOST_FOLDS))
    served = fit_probability(
        as_if_missing(bind, graph, held_out, folds, seed),
        unlabelled_sample(bind(graph), graph.profile, queries, seed),
        stored=_counts(graph.facts),
        withheld=np.zeros(len(graph.relations), int),
        limits=_limits(graph.profile, is_ensemble),
    )
    return Calibration(served, train_only, labelled, reliability)


def _fit_train_only(
    scorer: Scorer, graph: Graph, query_count: int, fact_count: int, seed: int, is_ensemble: bool
) -> tuple[Fit, list[list[float]]]:
    """And how well it foresees the held-out facts. Here the validation facts are missing already."""
    profile, valid = scorer.graph.profile_of(scorer.facts), _unseen(graph, graph.valid)
    if not len(valid):
        return PRIOR, []
    absent, valid_facts = unlabelled_sample(scorer, profile, query_count, seed), graph.index(valid)
    is_open = ~valid_facts.contains(absent.cases.triples)
    fit = fit_probability(
        described(scorer, profile, sample(valid, fact_count, seed)),
        Unlabelled(absent.cases.where(is_open), absent.weights[is_open]),
        stored=_counts(scorer.facts),
        withheld=_counts(valid_facts),
        limits=_limits(profile, is_ensemble, also_missing=len(valid) / len(graph.train)),  # as many test facts
    )
    return fit, _reliability(scorer, graph, fit, absent)


def _limits(profile: Profile, is_ensemble: bool, also_missing: float = 0) -> Limits:
    """A single model has blind spots, so only an ensemble may find that a graph lacks more than usual."""
    count = profile.facts.relation_count
    if not is_ensemble:
        return Limits(np.full(count, USUAL_MISSING + also_missing), 0)
    is_single_valued = profile.is_single_valued(np.arange(2 * count)).reshape(2, -1).any(axis=0)
    of_relations = np.where(is_single_valued, MOST_IF_SINGLE_VALUED, MOST_MISSING)
    return Limits(of_relations + also_missing, MOST_IN_A_GRAPH + also_missing)


def _reliability(scorer: Scorer, graph: Graph, fit: Fit, absent: Unlabelled) -> list[list[float]]:
    """Each held-out fact in a bin stands for as many true triples as there are missing facts to a held-out one."""
    if not fit.missing:
        return []
    held_out = graph.index(_unseen(graph, np.concatenate([graph.valid, graph.test])))
    count, triples = len(graph.relations), absent.cases.triples
    model = Probabilities(scorer, scorer.graph.profile_of(scorer.facts), fit, np.arange(count), np.zeros(count))
    said = model.of_described(absent.cases)
    stands_for = fit.missing * _counts(scorer.facts) / np.maximum(_counts(held_out), 1)
    true = np.where(held_out.contains(triples), stands_for[triples[:, 1]], 0)
    bins, rows = np.digitize(said, [0.1, 0.3, 0.5, 0.7, 0.9]), []
    for own in (bins == number for number in np.unique(bins)):
        if own.sum() >= FEWEST_IN_A_BIN:
            mean_said, share_true = (np.average(values[own], weights=absent.weights[own]) for values in (said, true))
            rows.append([float(mean_said), min(float(share_true), 1.0), int(own.sum())])
    return rows


def _unseen(graph: Graph, held_out: Ints) -> Ints:
    """Each once, and without any that the data also gives as a training fact."""
    return np.unique(held_out[~graph.train_facts.contains(held_out)], axis=0)


def _counts(facts: Facts) -> Ints:
    return np.bincount(facts.relations, minlength=2 * facts.relation_count)[: facts.relation_count]
