"""Two small networks over frozen text vectors: one reads the query, the other the candidate."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn
from torch.nn.functional import normalize

from engine.arrays import Floats, Ints, slices
from engine.completion.networks import load_tensors
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Signal, Weights
from engine.completion.signals.likeness import likeness_features
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.text.encoder import encode
from engine.text.words import full_texts

SCALE = 20.0  # cosines to logits


class Tower(nn.Module):
    """Reads an entity's own vector and the mean of its neighbours', and corrects their weighted sum."""

    def __init__(self, width: int, hidden: int, roles: int) -> None:
        super().__init__()
        self.read = nn.Linear(2 * width, hidden)
        self.write = nn.Linear(hidden, width)
        self.gain = nn.Parameter(torch.ones(roles, hidden))
        self.shift = nn.Parameter(torch.zeros(roles, hidden))
        self.mix = nn.Parameter(torch.tensor([1.0, 0.5]).repeat(roles, 1))

    def forward(self, own: torch.Tensor, around: torch.Tensor, roles: torch.Tensor) -> torch.Tensor:
        hidden = self.read(torch.cat([own, around], 1) * own.shape[1] ** 0.5)
        gain, shift, mix = (table.index_select(0, roles) for table in (self.gain, self.shift, self.mix))
        hidden = torch.addcmul(shift.to(hidden.dtype), hidden, gain.to(hidden.dtype)).relu()
        correction = self.write(hidden) / own.shape[1] ** 0.5
        return normalize(mix[:, :1] * own + mix[:, 1:] * around + correction)


class Towers(nn.Module):
    def __init__(self, width: int, hidden: int, relation_count: int) -> None:
        super().__init__()
        self.query = Tower(width, hidden, roles=2 * relation_count)
        self.candidate = Tower(width, hidden, roles=1)


def neighbour_sums(texts: Floats, facts: Facts) -> Floats:
    return facts.adjacency() @ texts


class Text(Scorer):
    reads_text = True

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._texts = weights.tensors["texts"].astype(np.float32)
        self._around = neighbour_sums(self._texts, facts) / np.maximum(facts.degrees, 1, dtype=np.float32)[:, None]
        self._towers = Towers(self._texts.shape[1], weights.details["hidden"], facts.relation_count)
        load_tensors(self._towers, weights.tensors)
        self._details = weights.details
        everyone = np.arange(facts.entity_count)
        self._candidates = self._apply(self._towers.candidate, np.stack([everyone, np.zeros_like(everyone)], 1))

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(SCALE * self._apply(self._towers.query, queries) @ self._candidates.T)

    def score(self, triples: Ints) -> Floats:
        vectors = self._apply(self._towers.query, triples[:, :2])
        return SCALE * np.einsum("ij,ij->i", vectors, self._candidates[triples[:, 2]])

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        return Ranking.of(SCALE * self._apply_to_text(self._towers.query, newcomer, relation) @ self._candidates.T)

    def newcomer_vector(self, newcomer: Catalog) -> Floats:
        return self._apply_to_text(self._towers.candidate, newcomer, 0)[0]

    def _apply_to_text(self, tower: Tower, newcomer: Catalog, role: int) -> Floats:
        encoder, max_tokens = self._details["encoder"], self._details["max_tokens"]
        own = torch.from_numpy(encode(full_texts(newcomer).to_list(), encoder, max_tokens))
        return tower(own, torch.zeros_like(own), torch.tensor([role])).numpy()

    def entity_vectors(self) -> Floats:
        return self._candidates

    def signals(self, queries: Ints) -> dict[str, Signal]:
        return {"score": Signal(self.rank(queries).scores, nominees=70)}

    def features(self, triples: Ints) -> dict[str, Floats]:
        return likeness_features(self._texts, self.facts, triples)

    def _apply(self, tower: Tower, pairs: Ints) -> Floats:
        """A tower's vector for each (entity, role)."""
        vectors = np.empty((len(pairs), self._texts.shape[1]), np.float32)
        with torch.inference_mode():
            for part in slices(len(pairs), 1024):
                entities, roles = pairs[part].T.astype(np.int64)
                inputs = map(torch.from_numpy, (self._texts[entities], self._around[entities], roles))
                vectors[part] = tower(*inputs).numpy()
        return vectors
