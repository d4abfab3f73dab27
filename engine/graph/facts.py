"""Facts arranged for look-up from either end.

With R relations, relation `r + R` is `r` read backwards. So every question is a query
`(entity, relation)`, and every fact is two edges.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.arrays import Bools, Ints, int_rows, ranges, slices, sorted_distinct

CROWD = 10_000  # an entity with more edges, or a trait with more holders, says next to nothing about any one of them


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
        slots, halves = 2 * relation_count, np.empty((2, len(triples)), np.int64)
        for own, (sources, targets), shift in zip(halves, ((0, 2), (2, 0)), (0, relation_count), strict=True):
            own[:] = (triples[:, sources] * np.int64(slots) + triples[:, 1] + shift) * entity_count + triples[
                :, targets
            ]
        return cls(*_unpacked(sorted_distinct(halves.ravel()), entity_count, slots), entity_count, relation_count)

    @property
    def degrees(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def sources(self) -> Ints:
        return np.repeat(np.arange(self.entity_count, dtype=np.int32), self.degrees)

    @property
    def triples(self) -> Ints:
        """Each fact once, in order."""
        edges = np.flatnonzero(self.relations < self.relation_count)
        return np.column_stack([part[edges] for part in (self.sources, self.relations, self.targets)])

    def of_relation(self, relation: int) -> Ints:
        """One relation's facts, shape (n, 3), in order."""
        edges = np.flatnonzero(self.relations == relation)
        sources = np.searchsorted(self.offsets, edges, "right") - 1
        return int_rows(np.column_stack([sources, self.relations[edges], self.targets[edges]]), 3)

    def edges_of(self, entity: int) -> tuple[Ints, Ints]:
        """The relations and the targets of one entity's edges."""
        edges = slice(self.offsets[entity], self.offsets[entity + 1])
        return self.relations[edges], self.targets[edges]

    def about(self, entity: int) -> Ints:
        """Each fact that names the entity."""
        relations, targets = self.edges_of(entity)
        edges = np.column_stack([np.full_like(targets, entity), relations, targets])
        return forward_triples(edges[(targets != entity) | (relations < self.relation_count)], self.relation_count)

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
        if not len(self.keys):
            return np.zeros(len(keys), bool)
        return self.keys.take(np.searchsorted(self.keys, keys), mode="clip") == keys

    def allows_loops(self) -> Bools:
        """For each relation, whether it joins any entity to itself."""
        return np.bincount(self.relations[self.sources == self.targets], minlength=2 * self.relation_count) > 0

    def relation_usage(self) -> sparse.csr_array:
        """Entities by relations: how many answers each query has."""
        usage = _counted(self.offsets, self.relations, 2 * self.relation_count)
        usage.has_sorted_indices = True
        usage.sum_duplicates()
        return usage

    def adjacency(self, entities: Ints | None = None) -> sparse.csr_array:
        """These entities, or all, by all entities: how many edges join each pair."""
        offsets, targets = self.offsets, self.targets
        if entities is not None:
            owners, _, targets = self.edges_of_all(entities)
            offsets = np.searchsorted(owners, np.arange(len(entities) + 1))
        (links := _counted(offsets, targets, self.entity_count)).sum_duplicates()
        return links

    def _first_keys(self, queries: Ints) -> Ints:
        return (queries[:, 0].astype(np.int64) * 2 * self.relation_count + queries[:, 1]) * self.entity_count

    def _spans(self, queries: Ints) -> tuple[Ints, Ints]:
        first = self._first_keys(queries)
        return np.searchsorted(self.keys, first), np.searchsorted(self.keys, first + self.entity_count)


def _counted(offsets: Ints, columns: Ints, width: int) -> sparse.csr_array:
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns.copy(), offsets.astype(np.int32)), (len(offsets) - 1, width))


def _unpacked(keys: Ints, entity_count: int, slots: int) -> tuple[Ints, Ints, Ints, Ints]:
    """The offsets, relations, targets and keys. It works in parts that stay in the processor's cache."""
    relations, targets = np.empty((2, len(keys)), np.int32)
    for part in slices(len(keys), 1 << 15):
        queries = keys[part] // entity_count
        targets[part], relations[part] = keys[part] - queries * entity_count, queries - queries // slots * slots
    return np.searchsorted(keys, np.arange(entity_count + 1) * (slots * entity_count)), relations, targets, keys
