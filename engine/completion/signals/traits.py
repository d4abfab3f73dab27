"""What an entity's other facts say of a common trait, such as "speaks French", when they are weighed together.

Each rule with a constant counts alone. Here one ridge regression predicts every trait from all the others
(Steck, 2019), so traits that merely come together are not counted twice.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from engine.arrays import Floats, Ints
from engine.completion.signals.signal import DenseSignal, Signal
from engine.graph.facts import Facts, inverse


def trait_keys(facts: Facts) -> Ints:
    """Each edge as a trait of its source: its relation and its target, as one number."""
    return facts.relations.astype(np.int64) * facts.entity_count + facts.targets


def holders(facts: Facts, traits: Ints) -> sparse.csr_array:
    """Entities by the given traits, which rise."""
    relations, targets = np.divmod(traits, facts.entity_count)
    columns, entities = facts.answers(np.column_stack([targets, inverse(relations, facts.relation_count)]))
    cells = entities, columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(entities), np.float32), cells), (facts.entity_count, len(traits)))


class Traits:
    def __init__(self, tensors: Mapping[str, NDArray[Any]], facts: Facts) -> None:
        self._facts, self._traits = facts, tensors["traits.keys"]
        self._weights = tensors["traits.weights"].astype(np.float32)  # from the row's trait to the column's
        self._holders = holders(facts, self._traits)

    def signals(self, queries: Ints) -> dict[str, Signal]:
        """How well the answer suits the entity as a trait, and the entity the answer."""
        count, traits = self._facts.entity_count, self._traits
        forwards, backwards = np.zeros((2, len(queries), count), np.float32)
        expected = self._holders[queries[:, 0]] @ self._weights
        rows, columns = np.nonzero(traits // count == queries[:, [1]])
        forwards[rows, traits[columns] % count] = expected[rows, columns]
        own = inverse(queries[:, 1], self._facts.relation_count).astype(np.int64) * count + queries[:, 0]
        columns = np.searchsorted(traits, own).clip(max=len(traits) - 1)
        rows = np.flatnonzero(traits[columns] == own)
        backwards[rows] = (self._holders @ self._weights[:, columns[rows]]).T
        return {"of_entity": DenseSignal(forwards, nominees=20), "of_candidate": DenseSignal(backwards, nominees=30)}

    def features(self, triples: Ints) -> dict[str, Floats]:
        return {}
