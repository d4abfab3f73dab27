"""Two small networks over frozen text vectors: one reads the query, the other the candidate."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, normalize

from engine.arrays import Floats, Ints, slices, unit_rows
from engine.completion.networks import load_tensors, tensors_of
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Weights
from engine.completion.signals.likeness import likeness_features
from engine.completion.signals.signal import DenseSignal, Signal
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.text.encoder import encode
from engine.text.words import full_texts

SCALE = 20.0  # cosines to logits
HEED_SCALE = 3.0  # so that those few weights keep pace with the others


class Tower(nn.Module):
    """Reads an entity's own vector and several views of its neighbours', and corrects their weighted sum.

    The first view is a weighted mean. The others may stay empty, if no neighbour of their kind is there.
    """

    def __init__(self, width: int, hidden: int, views: int, roles: int, relations: int) -> None:
        super().__init__()
        self.read = nn.Linear((1 + views) * width, hidden)
        self.write = nn.Linear(hidden, width)
        self.gain = nn.Parameter(torch.ones(roles, hidden))
        self.shift = nn.Parameter(torch.zeros(roles, hidden))
        self.mix = nn.Parameter(torch.tensor([1.0, 0.5, *[0.0] * (views - 1)]).repeat(roles, 1))
        self.heed = nn.Parameter(0.3 * torch.randn(roles, relations, views) * (torch.arange(views) > 0))

    def around(
        self, tables: list[Tensor], roles: Tensor, owners: Tensor, along: Tensor, targets: Tensor
    ) -> list[Tensor]:
        """The views, from edges that come in the order of their owners. Role and relation say how much each counts."""
        heed = (HEED_SCALE * embedding(roles[owners] * self.heed.shape[1] + along, self.heed.flatten(0, 1))).exp()
        totals = (
            torch.arange(heed.shape[1], device=heed.device)
            .sign()
            .repeat(len(roles), 1)
            .float()
            .index_add(0, owners, heed)
        )
        starts = torch.searchsorted(owners, torch.arange(len(roles), device=owners.device))
        shares = (heed / totals.index_select(0, owners)).T.contiguous()
        return [
            embedding_bag(targets, table, starts, mode="sum", per_sample_weights=own)
            for table, own in zip(tables, shares, strict=True)
        ]

    def forward(self, own: Tensor, around: list[Tensor], roles: Tensor) -> Tensor:
        parts = torch.stack([own, *around], 1)
        hidden = self.read(parts.flatten(1) * own.shape[1] ** 0.5)
        gain, shift, mix = (table.index_select(0, roles) for table in (self.gain, self.shift, self.mix))
        hidden = torch.addcmul(shift.to(hidden.dtype), hidden, gain.to(hidden.dtype)).relu()
        correction = self.write(hidden) / own.shape[1] ** 0.5
        return normalize((mix[:, :, None] * parts).sum(1) + correction)


class Towers(nn.Module):
    def __init__(self, width: int, hidden: int, views: int, relation_count: int) -> None:
        super().__init__()
        self.query = Tower(width, hidden, views, 2 * relation_count, 2 * relation_count)
        self.candidate = Tower(width, hidden, views, 1, 2 * relation_count)


def view_tables(texts: Floats, facts: Facts, views: int) -> list[Floats]:
    """What each view sees of a neighbour: its own text or, in every third, that of its neighbours in turn."""
    further = unit_rows(facts.adjacency() @ texts) if views > 2 else texts
    return [further if view % 3 == 2 else texts for view in range(views)]


class Text(Scorer):
    reads_text = True
    signal_name = "Meaning of the text"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._texts = weights.shaped("texts", facts.entity_count).astype(np.float32)
        views = weights.details.get("views", 1)
        self._tables = list(map(torch.from_numpy, view_tables(self._texts, facts, views)))
        self._towers = Towers(self._texts.shape[1], weights.details["hidden"], views, facts.relation_count)
        load_tensors(
            self._towers, {**tensors_of(self._towers), **weights.tensors}
        )  # with no `heed` stored, all count alike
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
        return tower(own, [torch.zeros_like(own)] * tower.heed.shape[2], torch.tensor([role])).numpy()

    def entity_vectors(self) -> Floats:
        return self._candidates

    def signals(self, queries: Ints) -> dict[str, Signal]:
        return {"score": DenseSignal(self.rank(queries).scores, nominees=70)}

    def features(self, triples: Ints) -> dict[str, Floats]:
        learned = likeness_features(self._candidates, self.facts, triples)
        return likeness_features(self._texts, self.facts, triples) | {
            f"learned_{name}": learned[name] for name in learned
        }

    def _apply(self, tower: Tower, pairs: Ints) -> Floats:
        """A tower's vector for each (entity, role)."""
        vectors = np.empty((len(pairs), self._texts.shape[1]), np.float32)
        texts = torch.from_numpy(self._texts)
        with torch.inference_mode():
            for part in slices(len(pairs), 1024):
                entities, roles = torch.from_numpy(pairs[part].T.astype(np.int64))
                edges = (torch.from_numpy(own).long() for own in self.facts.edges_of_all(pairs[part, 0]))
                vectors[part] = tower(texts[entities], tower.around(self._tables, roles, *edges), roles).numpy()
        return vectors
