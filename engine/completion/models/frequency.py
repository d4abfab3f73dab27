"""The baseline: a relation's commonest answers, whatever the entity."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Ints
from engine.completion.ranking import Ranking
from engine.completion.scorer import Reason, Scorer, Signal, Weights
from engine.graph.facts import Facts, inverse
from engine.graph.graph import Graph, Triple


class Frequency(Scorer):
    signal_name = "What is common"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        relations = np.arange(2 * facts.relation_count)
        self._counts = facts.relation_usage().T.tocsr()[inverse(relations, facts.relation_count)]
        self._totals = self._counts.sum(axis=1) + np.float32(1)
        self._unseen = ((facts.degrees + 1) / (facts.degrees + 1).sum()).astype(np.float32)

    def shares(self, queries: Ints) -> Floats:
        """Each entity's share of the relation's answers. One more answer is spread over all, by degree."""
        relations, rows = np.unique(queries[:, 1], return_inverse=True)
        return ((self._counts[relations].toarray() + self._unseen) / self._totals[relations, None])[rows]

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(np.log(self.shares(queries)))

    def signals(self, queries: Ints) -> dict[str, Signal]:
        return {"score": Signal(self.rank(queries).scores, nominees=10)}

    def explain(self, triple: Triple) -> list[Reason]:
        others = int(self._counts[triple.relation, triple.tail]) - int(self.facts.contains(np.array([triple]))[0])
        if not others:
            return []
        end = "tail" if triple.relation < self.facts.relation_count else "head"
        relation = self.graph.relations.name(triple.relation % self.facts.relation_count)
        return [Reason(f"{self.graph.entities.name(triple.tail)} is the {end} of {others:,} other “{relation}” facts.")]
