"""The one probability: the chance that a triple which is not stored is true, given the graph."""

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints, int_rows
from engine.completion.calibration import Fit
from engine.completion.features import Described, Features, described, one_end_features
from engine.completion.ranking import by_query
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
        joint = self._fit.joint.logits(cases.joint(), self._model_relations[relations])
        one_end = np.minimum(*(self._from_one_end(cases.one_end(end), relations) for end in (0, 1)))
        ceilings = MOST_GAIN * one_end * np.maximum(one_end / NEGLIGIBLE, 1)
        room = np.exp(cases.ends["room"]) / ROOM_FOR_CERTAINTY
        probabilities = np.minimum.reduce([self._shifted(joint, relations), ceilings, *room])
        return np.minimum(probabilities, self._shares_among_rivals(cases, probabilities, np.minimum(room, 1)))

    def of_answers(self, cases: Ints, scores: Floats, totals: Floats) -> Floats:
        """For answers (n, 3) to queries, with their scores and log totals. Only the promising ones cost a query."""
        triples = forward_triples(cases, self._profile.facts.relation_count)
        probabilities = self._from_one_end(one_end_features(self._profile, cases, scores, totals), triples[:, 1])
        promising = probabilities >= NEGLIGIBLE
        if promising.any():
            probabilities[promising] = self.of_described(described(self._scorer, self._profile, triples[promising]))
        return probabilities

    def _from_one_end(self, features: Features, relations: Ints) -> Floats:
        return self._shifted(self._fit.one_end.logits(features, self._model_relations[relations]), relations)

    def _shifted(self, logits: Floats, relations: Ints) -> Floats:
        return expit(logits + self._fit.shift(self._model_relations[relations]) + self._offsets[relations])

    def _shares_among_rivals(self, cases: Described, probabilities: Floats, room: Floats) -> Floats:
        """Where a relation has one answer as a rule, a query's answers divide its room. Elsewhere this is 1."""
        directed = both_ways(int_rows(cases.triples, 3), self._profile.facts.relation_count)
        is_single = self._profile.is_single_valued(directed[:, 1])
        log_shares = cases.ends["share"].flatten()
        if not self._scorer.needs_rivals:  # then they have not been scored yet
            rows = np.flatnonzero(is_single & np.tile(probabilities >= NEGLIGIBLE, 2))
            log_shares[rows] = cases.ends["score"].ravel()[rows] - self._log_totals(directed[rows])
        shares = np.exp(np.minimum(log_shares, 0)) * room.ravel()
        return np.where(is_single, shares, 1).reshape(2, -1).min(axis=0)

    def _log_totals(self, cases: Ints) -> Floats:
        scorer, totals = self._scorer, np.empty(len(cases))
        for batch in by_query(cases, scorer.facts.entity_count, scorer.is_slow):
            ranking = scorer.rank(batch.queries).leave_out(scorer.facts, batch.queries)
            totals[batch.positions] = ranking.log_totals()[batch.rows]
        return totals
