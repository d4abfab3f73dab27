"""DKRL (Xie et al., 2016): TransE in which each entity has a structure vector and a description vector."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from engine.arrays import Floats, Ints, slices, unit_rows
from engine.completion.networks import load_tensors
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Weights
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.kernels import across_cores, kernel
from engine.text.tokens import PADDING, plain_tokenizer, token_rows
from engine.text.words import full_texts

KEYWORDS = 20
POOL = 4


class Cbow(nn.Module):
    """The sum of the keywords' vectors."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return normalize(self._embed(tokens).sum(1))

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.words(tokens.clamp(min=0)) * (tokens != PADDING)[..., None]


class Cnn(Cbow):
    """Two convolutions over pairs of neighbours: the first is max-pooled in fours, the second averaged."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__(vocabulary_size, width)
        self.first, self.second = nn.Linear(2 * width, width), nn.Linear(2 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = pad(tokens, (0, -tokens.shape[1] % POOL), value=PADDING)
        present = (tokens != PADDING).unflatten(1, (-1, POOL))[..., None]
        windows = self.first(_pairs(self._embed(tokens))).unflatten(1, (-1, POOL))
        filled = present.any(2)
        pooled = windows.masked_fill(~present, -1e4).max(2).values.tanh() * filled  # tanh keeps the order
        return normalize((self.second(_pairs(pooled)).tanh() * filled).float().sum(1))


def _pairs(vectors: Tensor) -> Tensor:
    return torch.cat([vectors, pad(vectors[:, 1:], (0, 0, 0, 1))], dim=2)


ENCODERS = {"cnn": Cnn, "cbow": Cbow}


def keywords(tokens: Ints, rarity: Floats) -> Ints:
    """Each row's distinct tokens of the highest TF-IDF."""
    chosen = np.full((len(tokens), min(KEYWORDS, tokens.shape[1])), PADDING, np.int32)
    for target, row in zip(chosen, tokens, strict=True):
        distinct, counts = np.unique(row[row != PADDING], return_counts=True)
        best = distinct[np.argsort(-counts * rarity[distinct], kind="stable")[:KEYWORDS]]
        target[: len(best)] = best
    return chosen


def describe(encoder: Cbow, tokens: Tensor) -> Tensor:
    """Texts of like length are encoded together."""
    lengths, order = (tokens != PADDING).sum(1).sort(stable=True)
    parts = [encoder(tokens[order[part], : max(1, int(lengths[part][-1]))]) for part in slices(len(order), 2048)]
    return torch.cat(parts).index_select(0, order.argsort())


class Dkrl(Scorer):
    """Minus the L1 energy, over a weighted sum of the two vectors. An entity without facts has its description's."""

    reads_text = True
    signal_name = "Embeddings of descriptions"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        tensors, self._details = weights.tensors, weights.details
        shares = np.float32(weights.details["structure_share"]) * tensors["has_facts"][:, None]
        self._entities = shares * tensors["structure"] + (1 - shares) * tensors["descriptions"]
        self._relations = np.concatenate([tensors["relations"], -tensors["relations"]])
        self._rarity = tensors["rarity"]
        self._encoder = ENCODERS[weights.details["reader"]](*tensors["words.weight"].shape)
        load_tensors(self._encoder, tensors)

    def rank(self, queries: Ints) -> Ranking:
        return self._nearest(self._entities[queries[:, 0]] + self._relations[queries[:, 1]])

    def score(self, triples: Ints) -> Floats:
        heads, relations, tails = triples.T
        return -np.abs(self._entities[heads] + self._relations[relations] - self._entities[tails]).sum(axis=1)

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        return self._nearest(self._described(newcomer) + self._relations[relation])

    def entity_vectors(self) -> Floats:
        return unit_rows(self._entities)

    def newcomer_vector(self, newcomer: Catalog) -> Floats:
        return self._described(newcomer)[0]

    def _described(self, entities: Catalog) -> Floats:
        tokenizer = plain_tokenizer(self._details["tokenizer"])
        tokens = token_rows(tokenizer, full_texts(entities).to_list(), self._details["max_tokens"])
        tokens = keywords(tokens, self._rarity) if self._details["reader"] == "cbow" else tokens
        return describe(self._encoder, torch.from_numpy(tokens)).numpy()

    def _nearest(self, points: Floats) -> Ranking:
        return Ranking.of(
            np.concatenate(across_cores(lambda rows: _closeness(points[rows], self._entities), len(points)))
        )


@kernel
def _closeness(points: Floats, entities: Floats) -> Floats:
    out = np.empty((len(points), len(entities)), np.float32)
    for entity in range(len(entities)):
        for point in range(len(points)):
            distance = np.float32(0)
            for column in range(points.shape[1]):
                distance += abs(points[point, column] - entities[entity, column])
            out[point, entity] = -distance
    return out
