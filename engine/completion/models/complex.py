"""ComplEx (Trouillon et al., 2016), with a vector of its own for each inverse relation."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import torch

from engine.arrays import Floats, Ints, unit_rows
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Weights
from engine.completion.signals.likeness import likeness_features
from engine.graph.facts import Facts, reversed_triples
from engine.graph.graph import Graph


def product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """The complex product of vectors whose real and imaginary parts alternate."""
    return torch.view_as_real(as_complex(left) * as_complex(right)).flatten(-2)


def as_complex(vectors: torch.Tensor) -> torch.Tensor:
    return torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))


class ComplEx(Scorer):
    """`Re <head, relation, conj(tail)>`, which is the dot product of `head * relation` with `tail`."""

    signal_name = "Embeddings"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._entities, self._relations = weights.tensors["entities"], weights.tensors["relations"]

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
        return product(torch.from_numpy(heads), torch.from_numpy(relations)).numpy()
