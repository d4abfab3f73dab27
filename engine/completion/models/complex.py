"""ComplEx (Trouillon et al., 2016), with a vector of its own for each inverse relation."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, unit_rows
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Weights
from engine.completion.signals.likeness import likeness_features
from engine.graph.facts import Facts, reversed_triples
from engine.graph.graph import Graph


class ComplEx(Scorer):
    """`Re <head, relation, conj(tail)>`, which is the dot product of `head * relation` with `tail`.

    Real and imaginary parts alternate.
    """

    signal_name = "Embeddings"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._entities, self._relations = weights.shaped("entities", facts.entity_count), weights.tensors["relations"]

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(self._query_vectors(queries) @ self._entities.T)

    def score(self, triples: Ints) -> Floats:
        return np.einsum("ij,ij->i", self._query_vectors(triples), self._entities[triples[:, 2]])

    def entity_vectors(self) -> Floats:
        return self._unit_entities

    def features(self, triples: Ints) -> dict[str, Floats]:
        inverse_scores = self.score(reversed_triples(triples, self.facts.relation_count))
        return {"inverse": inverse_scores} | likeness_features(self._unit_entities, self.facts, triples)

    @cached_property
    def _unit_entities(self) -> Floats:
        return unit_rows(self._entities)

    def _query_vectors(self, queries: Ints) -> Floats:
        heads, relations = self._entities[queries[:, 0]], self._relations[queries[:, 1]]
        return (heads.view(np.complex64) * relations.view(np.complex64)).view(np.float32)
