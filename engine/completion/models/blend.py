"""The default: a learned reranker over the shortlists of cheap signals that fail in different places."""

from collections.abc import Mapping
from typing import Any, Protocol

import lightgbm
import numpy as np

from engine.arrays import Floats, Ints
from engine.completion.ranking import BEST_TIER, LOWER_TIER, QueryBatch, Ranking
from engine.completion.scorer import Reason, Scorer, Weights
from engine.completion.shortlist import Shortlist, Shortlister
from engine.graph.facts import Facts
from engine.graph.graph import Graph, Triple

Features = Mapping[str, Floats]


class Reranker(Protocol):
    def __call__(self, triples: Ints, features: Features) -> Floats: ...


def mixture(features: Features, shares: Mapping[str, float]) -> Floats:
    """The log of a weighted mean of the members' own distributions."""
    parts = [features[f"{member}.share"] + np.log(share) for member, share in shares.items()]
    return np.logaddexp.reduce(parts).astype(np.float32)


def feature_matrix(features: Features, names: list[str]) -> Floats:
    return np.stack([features[name] for name in names], axis=1, dtype=np.float32)


class TreeReranker:
    """The mixture, corrected by boosted trees where there were enough facts to fit any."""

    def __init__(self, details: Mapping[str, Any]) -> None:
        self._shares = details["shares"]
        self._trees = lightgbm.Booster(model_str=details["trees"]) if details["trees"] else None

    def __call__(self, triples: Ints, features: Features) -> Floats:
        scores = mixture(features, self._shares)
        if self._trees is None or not len(triples):
            return scores
        return scores + np.asarray(
            self._trees.predict(feature_matrix(features, self._trees.feature_name())), np.float32
        )


class Blend(Scorer):
    """The shortlist is the best tier. Everything else follows in the order of the strongest member."""

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._members = parents
        self._shortlister = Shortlister(weights, graph, facts, parents)
        self._strongest = max(weights.details["shares"], key=weights.details["shares"].get)
        self.reranker: Reranker = TreeReranker(weights.details)

    def rank(self, queries: Ints) -> Ranking:
        shortlist = self._shortlister(queries)
        return self._ranking(shortlist, self.reranker(shortlist.triples, shortlist.features))

    def _standings(self, batch: QueryBatch) -> tuple[Floats, Floats]:
        shortlist = self._shortlister(batch.queries, asked=batch)
        scores = self.reranker(shortlist.triples, shortlist.features)
        return scores[shortlist.size :], self._ranking(shortlist, scores).log_totals()

    def _ranking(self, shortlist: Shortlist, scores: Floats) -> Ranking:
        everyone = shortlist.member_scores[self._strongest]
        tiers = np.full(everyone.shape, LOWER_TIER, np.uint8)
        listed = shortlist.rows[: shortlist.size], shortlist.triples[: shortlist.size, 2]
        everyone[listed], tiers[listed] = scores[: shortlist.size], BEST_TIER
        return Ranking(everyone, tiers)

    def explain(self, triple: Triple) -> list[Reason]:
        reasons = self._members["rules"].explain(triple)
        mentions, entities = self._shortlister.mentions, self.graph.entities
        for one, other in ((triple.head, triple.tail), (triple.tail, triple.head)):
            if mentions and entities.descriptions[one] and mentions.names(one, other):
                name, description = entities.name(one), entities.descriptions[one]
                reasons.append(Reason(f"The text of {name} names {entities.name(other)}: “{name}: {description}”"))
        return reasons

    def entity_vectors(self) -> Floats | None:
        return self._members.get("text", self._members["complex"]).entity_vectors()
