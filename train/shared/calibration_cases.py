"""The triples on which a probability is fitted: held-out facts, and a weighted sample of all that are not stored."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from engine.arrays import Bools, Floats, Ints, int_rows, sample
from engine.completion.features import Described, described
from engine.completion.ranking import BEST_TIER, query_batches
from engine.completion.scorer import Scorer
from engine.graph.facts import both_ways, forward_triples
from engine.graph.graph import Graph
from engine.graph.profile import LEAST_FIT, Profile
from engine.progress import track

MOST_ENTITIES, PLACES = 10_000, 50
LEAST_SHARE = 0.002  # answers with less from both ends are too many to sample; their probability is extrapolated
FOLD_SHARE = 0.0125  # of the facts, removed at once. More would leave the model visibly less evidence than it will have

Bind = Callable[[Graph], Scorer]  # the model with all of this graph's facts as its evidence


class Unlabelled(NamedTuple):
    cases: Described
    weights: Floats  # how many triples each stands for


def unlabelled_sample(scorer: Scorer, profile: Profile, query_count: int, seed: int) -> Unlabelled:
    """Importance sampling: queries by how many answers they may lack, and their answers by their shares.

    A query that seems to lack nothing is drawn too, only less often.
    """
    rng, facts = np.random.default_rng(seed), scorer.facts
    entities = sample(np.arange(facts.entity_count), MOST_ENTITIES, seed)
    queries, pulls = profile.gaps(entities=entities)
    chance_of = _query_chances(pulls, query_count)
    queries = queries[rng.random(len(queries)) < chance_of(pulls)]
    found, answer_chances = [queries[:0, [0, 1, 0]]], [np.zeros(0)]
    for batch in track(query_batches(len(queries), facts.entity_count, scorer.is_slow), "Calibrating"):
        ranking = scorer.rank(queries[batch]).leave_out(facts, queries[batch])
        top = ranking.top(PLACES)
        log_shares = top.scores - ranking.log_totals()[:, None]
        chances = np.where(top.tiers == BEST_TIER, _answer_chances(log_shares), 0)
        rows, places = np.nonzero(rng.random(chances.shape) < chances)
        found.append(np.column_stack([queries[batch][rows], top.entities[rows, places]]))
        answer_chances.append(chances[rows, places])
    directed = int_rows(np.concatenate(found), 3)
    cases = described(scorer, profile, forward_triples(directed, facts.relation_count))

    # Either end may draw a triple. Each counts for its part of their chances together (Veach's balance heuristic).
    ends = both_ways(cases.triples, facts.relation_count)
    is_gap = (facts.answer_counts(ends) > 0) | (profile.fit(ends) > LEAST_FIT)
    of_queries = chance_of(profile.pull(ends)).reshape(2, -1)
    drawing_end = (directed[:, 1] >= facts.relation_count).astype(int), np.arange(len(directed))
    of_ends = np.where(is_gap.reshape(2, -1), of_queries * _answer_chances(cases.ends["share"]), 0) + 1e-12
    parts = of_ends[drawing_end] / of_ends.sum(axis=0)
    drawn = len(entities) / facts.entity_count * of_queries[drawing_end] * np.concatenate(answer_chances)
    return Unlabelled(cases, parts / drawn)


def _query_chances(pulls: Floats, count: int) -> Callable[[Floats], Floats]:
    """From a query's `pull` to its chance of being drawn, such that about `count` of these are."""

    def chances(pulls: Floats, log_scale: float) -> Floats:
        return np.minimum(math.exp(log_scale) * pulls.clip(0.01, 1) ** 0.75, 1)

    if len(pulls) <= count:
        return np.ones_like
    log_scale = optimize.brentq(lambda log_scale: chances(pulls, log_scale).sum() - count, -30, 30)
    return lambda pulls: chances(pulls, log_scale)


def _answer_chances(log_shares: Floats) -> Floats:
    shares = np.exp(np.minimum(log_shares, 0))
    return np.where(shares >= LEAST_SHARE, np.minimum(3 * shares, 1), 0)


def is_within_sample(cases: Described) -> Bools:
    """Whether `unlabelled_sample` could have drawn each."""
    return cases.ends["share"].max(axis=0) >= math.log(LEAST_SHARE)


def as_if_missing(bind: Bind, graph: Graph, held_out: Ints, most_folds: int, seed: int) -> Described:
    """Held-out facts as the model sees a missing one: with nearly all of the graph's other facts as evidence."""
    count = min(most_folds, math.ceil(len(held_out) / (FOLD_SHARE * graph.fact_count)))
    folds = np.array_split(np.random.default_rng(seed).permutation(held_out), min(count, len(held_out)))
    others, parts = np.concatenate([graph.valid, graph.test]), []
    for fold in track(folds, "Calibrating on held-out facts"):
        rest = Graph(graph.entities, graph.relations, graph.train, others[~graph.index(fold).contains(others)])
        parts.append(described(bind(rest), rest.profile, fold))
    return Described.joined(parts)
