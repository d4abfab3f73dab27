"""The default: a learned reranker over the shortlists of cheap signals that fail in different places."""

from collections.abc import Mapping
from typing import Any, Protocol

import lightgbm
import numpy as np

from engine.arrays import Floats, Ints
from engine.completion.ranking import BEST_TIER, LOWER_TIER, QueryBatch, Ranking, by_query
from engine.completion.scorer import Reason, Scorer, Weights
from engine.completion.shortlist import Shortlist, Shortlister
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts, inverse
from engine.graph.graph import Graph, Triple
from engine.progress import track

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
        self._members, self.reads_text = parents, "text" in parents
        self._shortlister = Shortlister(weights, graph, facts, parents)
        self._strongest = max(weights.details["shares"], key=weights.details["shares"].get)
        self.reranker: Reranker = TreeReranker(weights.details)

    def rank(self, queries: Ints) -> Ranking:
        shortlist = self._shortlister(queries)
        return self._ranking(shortlist, self.reranker(shortlist.triples, shortlist.features))

    def score(self, triples: Ints) -> Floats:
        scores = np.empty(len(triples), np.float32)
        for batch in track(by_query(triples, self.facts.entity_count), "Scoring"):
            asked = self._shortlister(batch.queries, batch, asked_only=True)
            scores[batch.positions] = self.reranker(asked.triples, asked.features)
        return scores

    def relation_standings(self, triples: Ints) -> tuple[Floats, Floats]:
        """Reranking the rivals under every relation would take too long, and the scores are nearly shares already."""
        return self.score(triples), np.zeros(len(triples), np.float32)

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

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        """Only the text model can read it. Candidates that the relation does not suit are held back."""
        everyone, backwards = np.arange(self.facts.entity_count), inverse(np.array(relation), self.facts.relation_count)
        fits = self._shortlister.profile.fit(np.column_stack([everyone, np.full_like(everyone, backwards)]))
        return Ranking.of(self._members["text"].rank_for_newcomer(newcomer, relation).scores + np.log(fits))

    def newcomer_vector(self, newcomer: Catalog) -> Floats | None:
        return self._members["text"].newcomer_vector(newcomer)

    def scouts(self) -> list[Scorer]:
        return [member for kind, member in self._members.items() if kind != "frequency"]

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
