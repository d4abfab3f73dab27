"""From scores to probabilities. `train.shared.calibrate` fits the weights on validation facts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.ranking import BEST_TIER, LOWER_TIER, Ranking, Top
from engine.completion.scorer import Scorer
from engine.graph.facts import both_ways, inverse
from engine.graph.profile import Profile

FITS = ("answer", "triple", "relation", "discovery")
RELATIONS_SCORED = 12  # when the relation is asked; the others fit the two entities worse
ENOUGH_ROOM = 0.03  # validation facts rarely pose a query with less, so there the fit overstates the chances


@dataclass(frozen=True)
class Logistic:
    weights: list[float]
    intercept: float
    offsets: list[float] = field(default_factory=list)  # one for each relation: its own threshold

    def __call__(self, features: Floats, relations: Ints | None = None) -> Floats:
        return expit(self.logits(features, relations))

    def logits(self, features: Floats, relations: Ints | None = None) -> Floats:
        offsets = np.asarray(self.offsets)[relations] if self.offsets else 0
        return features @ np.asarray(self.weights) + self.intercept + offsets


# A triple stands out from both ends, and its ends lack something. What a model keeps if it was not fitted.
DISCOVERY_PRIOR = Logistic([0, 0.3, 0.25, 0.3, 0.3] * 2 + [1.5], -0.5)


@dataclass(frozen=True)
class Calibration:
    answer: Logistic  # over `answer_features`
    triple: Logistic  # over `triple_features`
    relation: Logistic  # likewise, for a pair of entities whose relation is asked
    missed: float  # the share of right answers that the best tier lacks
    facts: int  # how many validation facts all this rests on
    labelled_negatives: bool  # whether the false triples were the data's own
    discovery: Logistic = DISCOVERY_PRIOR  # over `discovery_features`
    rehearsed: int = 0  # on how many nominees that was fitted
    triple_trees: str = ""  # LightGBM's text of a correction to `triple`, over `detailed_features`
    triple_details: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Calibration":
        fits: dict[str, Any] = {name: Logistic(**content[name]) for name in FITS if name in content}
        return cls(**content | fits)

    def of_triples(self, scorer: Scorer, profile: Profile, triples: Ints, relations: Ints) -> Floats:
        """`relations` are the triples' in the model's own numbers."""
        features = triple_features(scorer, profile, triples)
        logits = self.triple.logits(features, relations)
        if scorer.has_fitted_shares and not self.labelled_negatives:
            logits = np.minimum(logits, _ceilings(profile, triples, features))
        if self.triple_trees and len(triples):
            rows = detailed_features(scorer, triples, features, self.triple_details)[0]
            logits += self._trees.predict(rows, raw_score=True)
        return expit(logits)

    @cached_property
    def _trees(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.triple_trees)

    def best_answers(
        self, ranking: Ranking, queries: Ints, profile: Profile, count: int, allowed: Bools | None = None
    ) -> tuple[Top, Floats]:
        """Each query's best new answers, with probabilities that never rise further down the list."""
        ranking = Ranking(ranking.scores, ranking.tiers.copy()).leave_out(profile.facts, queries)
        totals = {tier: ranking.log_totals(tier) for tier in (BEST_TIER, LOWER_TIER)}
        if allowed is not None:
            ranking.keep_only(allowed)
        top, known, room = ranking.top(count), profile.facts.answer_counts(queries), profile.room(queries)
        best = self.answer(answer_features(top.scores, totals[BEST_TIER], known))
        lower = self.missed * np.exp(np.minimum(top.scores - totals[LOWER_TIER][:, None], 0))
        chances = np.select([top.tiers == BEST_TIER, top.tiers == LOWER_TIER], [best, lower])
        return top, np.minimum.accumulate(chances, axis=1) * np.minimum(room / ENOUGH_ROOM, 1)[:, None]


def answer_features(scores: Floats, log_totals: Floats, known: Ints) -> Floats:
    """For each place: the score, the log of its share, its lead over all others, and the known answers' count."""
    scores = np.maximum(scores, -1e4)
    shares = np.minimum(scores - log_totals[:, None], 0)
    fan_out = np.broadcast_to(np.log1p(known)[:, None], scores.shape)
    return np.stack([scores, shares, _lead(shares), fan_out], axis=-1)


def _lead(log_shares: Floats) -> Floats:
    """How far a candidate is ahead of all others together."""
    return -np.log1p(1e-3 - np.exp(log_shares))


def triple_features(scorer: Scorer, profile: Profile, triples: Ints, of_relations: bool = False) -> Floats:
    """Each read from both ends: the score, the log of its share, and the profile's fit and room."""
    cases = both_ways(triples, scorer.facts.relation_count)
    scores, totals = scorer.relation_standings(cases) if of_relations else scorer.standings(cases)
    shares = scores - np.logaddexp(scores, totals)
    is_odd_loop = (cases[:, 0] == cases[:, 2]) & ~profile.allows_loops[cases[:, 1]]
    room = np.where(is_odd_loop, 1e-5, profile.room(cases))
    each_end = np.stack([scores, shares, np.log(profile.fit(cases)), np.log(room)], axis=1)
    return np.concatenate([each_end[: len(triples)], each_end[len(triples) :]], axis=1)


def _ceilings(profile: Profile, triples: Ints, features: Floats) -> Floats:
    """The highest log-odds where one answer is usual: those of its share, against a draw among the relation's answers.

    Most made-up false triples give themselves away as a second answer, so the fit is too kind to a first one.
    """
    count = profile.facts.relation_count
    along = triples[:, [1]] + np.array([0, count])
    log_shares = features.reshape(-1, 2, 4)[:, :, 1]  # of a total in which it stands twice
    odds = log_shares - np.log(np.maximum(1 - 2 * np.exp(log_shares), 1e-9))
    answers = profile.users[inverse(along, count)]
    return np.where(profile.is_single_valued(along), odds + np.log(np.maximum(answers, 2)), np.inf).min(axis=1)


def detailed_features(
    scorer: Scorer, triples: Ints, features: Floats, names: list[str] | None = None
) -> tuple[Floats, list[str]]:
    """`triple_features`, followed by the scorer's details from both ends. And the names of those."""
    details = scorer.details(both_ways(triples, scorer.facts.relation_count))
    names = names or list(details)
    return np.column_stack([features, *(end for name in names for end in np.split(details[name], 2))]), names


def discovery_features(scorer: Scorer, profile: Profile, triples: Ints) -> Floats:
    """Each read from both ends: the score, the log of its share, its lead, and the logs of the room and the pull.

    Last comes how strongly a stored mirror image calls for it.
    """
    scores, shares, _, room = triple_features(scorer, profile, triples).reshape(-1, 2, 4).transpose(2, 0, 1)
    pulls = profile.pull(both_ways(triples, scorer.facts.relation_count)).reshape(2, -1).T
    each_end = np.stack([scores, shares, _lead(shares), room, np.log(pulls.clip(1e-3, 3))], axis=-1).reshape(-1, 10)
    return np.column_stack([each_end, -np.log1p(-profile.mirrored(triples))])


def relation_candidates(profile: Profile, head: int, tail: int) -> Ints:
    """Triples that join the two by every relation, the one that suits both ends best first."""
    count = len(profile.users) // 2
    fits = profile.fit_of_all(head)[:count] * profile.fit_of_all(tail)[count:] / np.sqrt(profile.users[:count] + 1)
    return int_rows([(head, relation, tail) for relation in np.argsort(-fits, kind="stable")], 3)
