"""The default: a learned reranker over the shortlists of cheap signals that fail in different places."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from typing import Any, Protocol

import lightgbm
import numpy as np

from engine.arrays import Floats, Ints, int_rows
from engine.completion.advisers import NO_TOTAL, Panel, group_totals
from engine.completion.ranking import BEST_TIER, LOWER_TIER, QueryBatch, Ranking, by_query
from engine.completion.scorer import Reason, Scorer, Weights
from engine.completion.shortlist import Shortlist, Shortlister
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts, inverse
from engine.graph.graph import Graph, Triple

OWN_SIGNALS = {"words": "Shared words", "traits": "Common traits", "graph": "Shape of the graph"}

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
        return scores + self._predict(self._trees, features)

    def pushes(self, features: Features, row: int) -> dict[str, float]:
        """By source: how far each lifts one candidate above the usual one of its shortlist.

        The mixture's lift is divided by each member's part in it. The trees' is their SHAP values.
        """
        mixed, pushes = mixture(features, self._shares), defaultdict[str, float](float)
        for member, share in self._shares.items():
            part = share * np.exp(features[f"{member}.share"][row] - mixed[row])
            pushes[member] += part * (mixed[row] - np.median(mixed))
        if self._trees:
            own = {name: values[[row]] for name, values in features.items()}
            for name, push in zip(
                self._trees.feature_name(), self._predict(self._trees, own, pred_contrib=True)[0], strict=False
            ):
                pushes[name.partition(".")[0]] += push
        return pushes

    @staticmethod
    def _predict(trees: lightgbm.Booster, features: Features, **options: Any) -> Floats:
        return np.asarray(trees.predict(feature_matrix(features, trees.feature_name()), **options), np.float32)


def _details(shortlist: Shortlist, scores: Floats, wanted: Ints) -> dict[str, Floats]:
    """`Scorer.details` of these rows of the shortlist."""
    queries = shortlist.rows[wanted]
    totals = group_totals(shortlist.rows[: shortlist.size], scores[: shortlist.size], shortlist.rows.max() + 1)[queries]
    features = {name: values[wanted] for name, values in shortlist.features.items()}
    return {"score": scores[wanted], "total": np.where(totals > NO_TOTAL, totals, 0), **features}


class Blend(Scorer):
    """The shortlist is the best tier. Everything else follows in the order of the strongest member."""

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._panel = Panel(parents, weights.details.get("advisers", {}))
        self._members = {kind: member for kind, member in parents.items() if not member.is_slow}
        self.reads_text, self.is_slow = "text" in parents, bool(self._panel)
        self._shortlister = Shortlister(weights, graph, facts, self._members)
        self._strongest = max(weights.details["shares"], key=weights.details["shares"].get)
        self._trees = TreeReranker(weights.details)
        self.reranker: Reranker = self._trees

    def reranked_by(self, reranker: Reranker) -> "Blend":
        other = copy(self)
        other.reranker = reranker
        return other

    def rank(self, queries: Ints) -> Ranking:
        shortlist = self._shortlister(queries)
        return self._ranking(shortlist, self._scores(shortlist))

    def _scores(self, shortlist: Shortlist) -> Floats:
        scores = self.reranker(shortlist.triples, shortlist.features)
        return scores + sum(self._panel.corrections(shortlist, scores).values())

    def credits(self, triple: Triple) -> dict[str, float]:
        batch = by_query(int_rows(triple, 3), self.facts.entity_count)[0]
        shortlist = self._shortlister(batch.queries, asked=batch)
        pushes = self._trees.pushes(shortlist.features, shortlist.size)
        if self._panel:
            corrections = self._panel.corrections(shortlist, self._trees(shortlist.triples, shortlist.features))
            pushes |= {kind: float(own[-1]) for kind, own in corrections.items()}
        names = OWN_SIGNALS | {kind: member.signal_name for kind, member in self._members.items()}
        named = defaultdict[str, float](float)
        for source, push in pushes.items():
            named[names.get(source, f"Language model ({source})")] += float(push)
        total = sum(max(push, 0) for push in named.values())
        return {name: push / total for name, push in sorted(named.items(), key=lambda item: -item[1]) if push > 0}

    def _details_of(self, batch: QueryBatch) -> dict[str, Floats]:
        shortlist = self._shortlister(batch.queries, asked=batch)
        scores = self._scores(shortlist)
        return _details(shortlist, scores, np.arange(shortlist.size, len(scores)))

    def _ranking(self, shortlist: Shortlist, scores: Floats) -> Ranking:
        everyone = shortlist.member_scores[self._strongest]
        tiers = np.full(everyone.shape, LOWER_TIER, np.uint8)
        listed = shortlist.rows[: shortlist.size], shortlist.triples[: shortlist.size, 2]
        everyone[listed], tiers[listed] = scores[: shortlist.size], BEST_TIER
        keys = np.ravel_multi_index(listed, tiers.shape)  # they rise

        def details(rows: Ints, entities: Ints) -> dict[str, Floats]:
            return _details(
                shortlist, scores, np.searchsorted(keys, np.ravel_multi_index((rows, entities), tiers.shape))
            )

        return Ranking(everyone, tiers, details)

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        """Only the text model can read it. Candidates that the relation does not suit are held back."""
        everyone, backwards = np.arange(self.facts.entity_count), inverse(np.array(relation), self.facts.relation_count)
        fits = self._shortlister.profile.fit(np.column_stack([everyone, np.full_like(everyone, backwards)]))
        return Ranking.of(self._members["text"].rank_for_newcomer(newcomer, relation).scores + np.log(fits))

    def newcomer_vector(self, newcomer: Catalog) -> Floats | None:
        return self._members["text"].newcomer_vector(newcomer)

    def scouts(self) -> list[Scorer]:
        return [member for kind, member in self._members.items() if kind in ("rules", "complex", "text")]

    def explain(self, triple: Triple) -> list[Reason]:
        reasons = self._members["rules"].explain(triple)
        mentions, entities = self._shortlister.mentions, self.graph.entities
        for one, other in ((triple.head, triple.tail), (triple.tail, triple.head)):
            if mentions and entities.descriptions[one] and mentions.names(one, other):
                name, description = entities.name(one), entities.descriptions[one]
                reasons.append(Reason(f"The text of {name} names {entities.name(other)}: “{name}: {description}”"))
        return reasons

    def entity_vectors(self) -> Floats | None:
        embedder = self._members.get("text") or self._members.get("complex")
        return embedder.entity_vectors() if embedder else None
