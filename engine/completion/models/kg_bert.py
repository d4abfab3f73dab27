"""KG-BERT (Yao et al., 2019): one classifier judges a triple, and another names the relation of two entities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logsumexp
from torch import Tensor, nn

from engine.arrays import Floats, Ints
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

    def relation_standings(self, triples: Ints) -> tuple[Floats, Floats]:
        """Each relation's logit, against those of the relations that do not join the pair yet."""
        facts = forward_triples(triples, self.facts.relation_count)
        pairs, rows = np.unique(facts[:, [0, 2]], axis=0, return_inverse=True)
        if not len(pairs):
            return self.standings(triples)
        logits = self._run(self._relation_reader, self._entities[pairs[:, 0]], self._entities[pairs[:, 1]])
        pair, relation = np.indices(logits.shape).reshape(2, -1)
        known = self.facts.contains(np.column_stack([pairs[pair, 0], relation, pairs[pair, 1]]))
        totals = logsumexp(np.where(known.reshape(logits.shape), -1e4, logits), axis=1)
        return logits[rows, facts[:, 1]], totals[rows]
