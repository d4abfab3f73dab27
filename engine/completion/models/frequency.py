"""The baseline: a relation's commonest answers, whatever the entity."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Ints, int_rows
from engine.completion.ranking import Ranking
from engine.completion.scorer import Reason, Scorer, Weights
from engine.completion.signals.signal import DenseSignal, Signal
from engine.graph.facts import Facts, inverse, reversed_triples
from engine.graph.graph import Graph, Triple
from engine.kernels import across_cores


class Frequency(Scorer):
    signal_name = "What is common"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._counts = graph.profile_of(facts).askers
        self._totals = self._counts.sum(axis=1) + np.float32(1)
        self._unseen = ((facts.degrees + 1) / (len(facts.keys) + facts.entity_count)).astype(np.float32)

    def log_shares(self, queries: Ints, weight: float = 1, power: float = 1) -> Floats:
        """Of each entity's share of the relation's answers, times `weight` and raised to `power`.

        One more answer is spread over all, by degree.
        """
        counts, places = self._counts, inverse(queries[:, 1], self.facts.relation_count)
        logs = np.empty((len(queries), self.facts.entity_count), np.float32)
        distinct = np.unique(places)

        def fill(part: slice) -> None:
            for place in distinct[part]:
                shares, own = self._unseen.copy(), slice(counts.indptr[place], counts.indptr[place + 1])
                np.add.at(shares, counts.indices[own], counts.data[own])
                shares *= weight / self._totals[place]
                logs[places == place] = np.multiply(np.log(shares, out=shares), power, out=shares)

        across_cores(fill, len(distinct))
        return logs

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(self.log_shares(queries))

    def signals(self, queries: Ints) -> dict[str, Signal]:
        return {"score": DenseSignal(self.log_shares(queries), nominees=10)}

    def explain(self, triple: Triple) -> list[Reason]:
        triples = int_rows(triple, 3)
        uses = self.facts.answer_counts(reversed_triples(triples, self.facts.relation_count))
        others = int((uses - self.facts.contains(triples))[0])
        if not others:
            return []
        end = "tail" if triple.relation < self.facts.relation_count else "head"
        relation = self.graph.relations.name(triple.relation % self.facts.relation_count)
        return [Reason(f"{self.graph.entities.name(triple.tail)} is the {end} of {others:,} other “{relation}” facts.")]
