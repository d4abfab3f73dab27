"""Facts arranged for look-up from either end.

With R relations, relation `r + R` is `r` read backwards. So every question is a query
`(entity, relation)`, and every fact is two edges.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.arrays import Bools, Ints, int_rows, ranges


def inverse(relations: Ints, relation_count: int) -> Ints:
    return (relations + relation_count) % (2 * relation_count)


def reversed_triples(triples: Ints, relation_count: int) -> Ints:
    return int_rows(np.stack([triples[:, 2], inverse(triples[:, 1], relation_count), triples[:, 0]], 1), 3)


def forward_triples(triples: Ints, relation_count: int) -> Ints:
    """Triples that may have inverse relations, as the facts that they stand for."""
    return int_rows(np.where(triples[:, [1]] < relation_count, triples, reversed_triples(triples, relation_count)), 3)


def both_ways(triples: Ints, relation_count: int) -> Ints:
    """The triples, followed by the same ones read backwards."""
    return np.concatenate([triples, reversed_triples(triples, relation_count)])


class Facts(NamedTuple):
    """Edges sorted by source, relation and target. A named tuple, so that kernels can take it."""

    offsets: Ints  # entity e's edges lie at offsets[e] : offsets[e + 1]
    relations: Ints
    targets: Ints
    keys: Ints  # the three parts of each edge as one ascending number
    entity_count: int
    relation_count: int

    @classmethod
    def of(cls, triples: Ints, entity_count: int, relation_count: int) -> "Facts":
        sources, relations, targets = both_ways(triples, relation_count).astype(np.int64).T
        keys = np.sort((sources * 2 * relation_count + relations) * entity_count + targets)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        slots, targets = np.divmod(keys, entity_count)
        sources, relations = np.divmod(slots, 2 * relation_count)
        offsets = np.searchsorted(sources, np.arange(entity_count + 1))
        return cls(offsets, relations.astype(np.int32), targets.astype(np.int32), keys, entity_count, relation_count)

    @property
    def degrees(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def sources(self) -> Ints:
        return np.repeat(np.arange(self.entity_count, dtype=np.int32), self.degrees)

    @property
    def triples(self) -> Ints:
        """Each fact once, in order."""
        return int_rows(
            np.column_stack([self.sources, self.relations, self.targets])[self.relations < self.relation_count], 3
        )

    def edges_of(self, entity: int) -> tuple[Ints, Ints]:
        """The relations and the targets of one entity's edges."""
        edges = slice(self.offsets[entity], self.offsets[entity + 1])
        return self.relations[edges], self.targets[edges]

    def edges_of_all(self, entities: Ints) -> tuple[Ints, Ints, Ints]:
        """For each edge of these entities: the position of its source among them, its relation and its target."""
        owners, edges = ranges(self.offsets[entities], self.offsets[entities + 1])
        return owners, self.relations[edges], self.targets[edges]

    def answers(self, queries: Ints) -> tuple[Ints, Ints]:
        """Every stored answer: the row of its query, and the entity."""
        rows, edges = ranges(*self._spans(queries))
        return rows, self.targets[edges]

    def answer_counts(self, queries: Ints) -> Ints:
        starts, stops = self._spans(queries)
        return stops - starts

    def contains(self, triples: Ints) -> Bools:
        keys = self._first_keys(triples) + triples[:, 2]
        return np.searchsorted(self.keys, keys, "right") > np.searchsorted(self.keys, keys)

    def allows_loops(self) -> Bools:
        """For each relation, whether it joins any entity to itself."""
        return np.bincount(self.relations[self.sources == self.targets], minlength=2 * self.relation_count) > 0

    def relation_usage(self) -> sparse.csr_array:
        """Entities by relations: how many answers each query has."""
        shape = (self.entity_count, 2 * self.relation_count)
        return sparse.csr_array((np.ones(len(self.keys), np.float32), (self.sources, self.relations)), shape)

    def adjacency(self) -> sparse.csr_array:
        """Entities by entities: how many edges join each pair."""
        shape = (self.entity_count, self.entity_count)
        return sparse.csr_array((np.ones(len(self.keys), np.float32), (self.sources, self.targets)), shape)

    def _first_keys(self, queries: Ints) -> Ints:
        return (queries[:, 0].astype(np.int64) * 2 * self.relation_count + queries[:, 1]) * self.entity_count

    def _spans(self, queries: Ints) -> tuple[Ints, Ints]:
        first = self._first_keys(queries)
        return np.searchsorted(self.keys, first), np.searchsorted(self.keys, first + self.entity_count)
