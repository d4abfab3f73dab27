"""The one probability: the chance that a triple which is not stored is true, given the graph."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.calibration import Fit, Logistic
from engine.completion.features import Described, Features, described_from, one_end_features
from engine.completion.ranking import by_query
from engine.completion.reviews import LEAST_DOUBT
from engine.completion.scorer import Scorer
from engine.graph.facts import both_ways, forward_triples
from engine.graph.profile import Profile

# An answer that one end puts below `NEGLIGIBLE` is not asked from the other, which could give it at most 4 times that.
NEGLIGIBLE, MOST_GAIN = 0.01, 4
ROOM_FOR_CERTAINTY = 0.2  # a query with less room than this cannot have a certain answer


class Probabilities:
    def __init__(self, scorer: Scorer, profile: Profile, fit: Fit, model_relations: Ints, offsets: Floats) -> None:
        """For each relation, `model_relations` has its number in `fit`, and `offsets` what reviews add to it."""
        self._scorer, self._profile, self._fit = scorer, profile, fit
        self._model_relations, self._offsets = model_relations, offsets

    def of_described(self, cases: Described) -> Floats:
        relations = cases.triples[:, 1]
        joint = self._fitted(self._fit.joint, cases.joint(), relations)
        one_end = np.minimum(*(self._fitted(self._fit.one_end, cases.one_end(end), relations) for end in (0, 1)))
        probabilities = np.minimum(joint, MOST_GAIN * one_end * np.maximum(one_end / NEGLIGIBLE, 1))
        is_notable = np.maximum(probabilities, self._reviewed(probabilities, relations)) >= NEGLIGIBLE
        limits = self._limits(cases, is_notable)
        return np.minimum(self._reviewed(np.minimum(probabilities, limits), relations), limits)

    def of_answers(self, cases: Ints, scores: Floats, totals: Floats, details: Callable[[Bools], Features]) -> Floats:
        """For answers (n, 3) with their scores and log totals. Only the promising ones cost a query, and `details`."""
        triples = forward_triples(cases, self._profile.facts.relation_count)
        features = one_end_features(self._profile, cases, scores, totals)
        fitted = self._fitted(self._fit.one_end, features, triples[:, 1])
        probabilities = self._reviewed(fitted, triples[:, 1])
        promising = np.maximum(fitted, probabilities) >= NEGLIGIBLE
        if promising.any():
            probabilities[promising] = self.of_described(
                described_from(self._scorer, self._profile, cases[promising], details(promising))
            )
        return probabilities

    def _fitted(self, logistic: Logistic, features: Features, relations: Ints) -> Floats:
        own = self._model_relations[relations]
        return expit(logistic.logits(features, own) + self._fit.shift(own))

    def _reviewed(self, probabilities: Floats, relations: Ints) -> Floats:
        return expit(logit(np.minimum(probabilities, 1 - LEAST_DOUBT)) + self._offsets[relations])

    def _limits(self, cases: Described, is_notable: Bools) -> Floats:
        """The room that both queries leave. Where a relation has one answer as a rule, the rivals divide it."""
        room = np.minimum(np.exp(cases.ends["room"]) / ROOM_FOR_CERTAINTY, 1)
        directed = both_ways(int_rows(cases.triples, 3), self._profile.facts.relation_count)
        is_single = self._profile.is_single_valued(directed[:, 1])
        log_shares = cases.ends["share"].flatten()
        if not self._scorer.needs_rivals:  # then they have not been scored yet
            rows = np.flatnonzero(is_single & np.tile(is_notable, 2))
            log_shares[rows] = cases.ends["score"].ravel()[rows] - self._log_totals(directed[rows])
        shares = np.where(is_single, np.exp(np.minimum(log_shares, 0)), 1).reshape(2, -1)
        return (shares * room).min(axis=0)

    def _log_totals(self, cases: Ints) -> Floats:
        scorer, totals = self._scorer, np.empty(len(cases))
        for batch in by_query(cases, scorer.facts.entity_count, scorer.is_slow):
            ranking = scorer.rank(batch.queries).leave_out(scorer.facts, batch.queries)
            totals[batch.positions] = ranking.log_totals()[batch.rows]
        return totals
