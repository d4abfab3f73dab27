"""KG-BERT (Yao et al., 2019): one classifier judges a triple, and another names the relation of two entities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logsumexp
from torch import Tensor, nn

from engine.arrays import Floats, Ints, slices
from engine.completion.cross_encoder import CrossEncoder, Reader
from engine.completion.scorer import Scorer, Weights
from engine.graph.facts import Facts, forward_triples
from engine.graph.graph import Graph


class Classifier(Reader):
    """A linear layer on the first token's vector."""

    def __init__(self, encoder: Any, special: Mapping[str, int], outputs: int) -> None:
        super().__init__(encoder, special, outputs)
        self.head = nn.Linear(encoder.config.hidden_size, outputs)

    def logits(self, hidden: Tensor, parts: Tensor) -> Tensor:
        return self.head(hidden[:, 0])


class KgBert(CrossEncoder):
    reader = Classifier

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._relation_reader = self._load(Classifier, weights, "relations.", facts.relation_count)

    def details(self, triples: Ints) -> dict[str, Floats]:
        """Also the log of the relation's share, by the second classifier, among those that do not join the pair yet."""
        facts = forward_triples(triples, self.facts.relation_count)
        pairs, rows = np.unique(facts[:, [0, 2]], axis=0, return_inverse=True)
        shares = np.empty((len(pairs), self.facts.relation_count), np.float32)
        for part in slices(len(pairs), 2048):
            heads, tails = pairs[part].T
            logits = self._run(self._relation_reader, self._entities[heads], self._entities[tails])
            pair, relation = np.indices(logits.shape).reshape(2, -1)
            known = self.facts.contains(np.column_stack([heads[pair], relation, tails[pair]])).reshape(logits.shape)
            shares[part] = np.minimum(logits - logsumexp(np.where(known, -1e4, logits), axis=1, keepdims=True), 0)
        return super().details(triples) | {"relation_share": shares[rows, facts[:, 1]]}
