"""Symmetric and inverse relations: where a stored fact calls for its mirror image."""

import numpy as np

from engine.arrays import Floats, Ints, sample
from engine.graph.facts import Facts

SAMPLED_FACTS = 500  # of a relation; a share is then known to about two points
FEWEST_MIRRORED = 3


class Mirrors:
    """Each relation is examined when it is first asked about, so that a large graph opens without a wait."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._partners: dict[int, dict[int, float]] = {}

    def shares(self, triples: Ints) -> Floats:
        """For triples (n, 3) whose reverse is stored under some relation: how often that one is mirrored so. Else 0."""
        shares = np.zeros(len(triples))
        for relation in np.unique(triples[:, 1]).tolist():
            own = np.flatnonzero(triples[:, 1] == relation)
            if relation not in self._partners:
                self._partners[relation] = self._partners_of(relation)
            for other, share in self._partners[relation].items():
                rows = own[self._facts.contains(_reversed_under(triples[own], other))]
                shares[rows] = np.maximum(shares[rows], share)
        return shares

    def _partners_of(self, relation: int) -> dict[int, float]:
        """The relations whose facts are often stored backwards under this one, and how often."""
        facts, own = self._facts, self._sample_of(relation)
        partners = {}
        for other in range(facts.relation_count):
            if facts.contains(_reversed_under(own, other)).sum() >= FEWEST_MIRRORED:
                theirs = self._sample_of(other)
                partners[other] = facts.contains(_reversed_under(theirs, relation)).sum() / (len(theirs) + 1)
        return partners

    def _sample_of(self, relation: int) -> Ints:
        return sample(self._facts.of_relation(relation), SAMPLED_FACTS)


def _reversed_under(triples: Ints, relation: int) -> Ints:
    return np.column_stack([triples[:, 2], np.full(len(triples), relation), triples[:, 0]])
