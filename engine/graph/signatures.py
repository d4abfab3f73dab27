"""Which kinds of entities a relation joins, and which relation would suit two that it does not."""

import numpy as np
from scipy import sparse

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.graph.facts import both_ways
from engine.graph.profile import Profile

RARELY, USUALLY = 0.02, 0.3  # how often entities like this one have the relation


class Signatures:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._facts, self._types = profile, profile.facts, profile.types
        self._joined: dict[int, sparse.csr_array] = {}

    def are_typed(self, triples: Ints) -> Bools:
        """Whether both ends have a type."""
        return (np.diff(self._types.indptr)[triples[:, ::2]] > 0).all(axis=1)

    def misfits(self, triples: Ints) -> Bools:
        """Whether the relation never joins such entities: by their types, or else by the relations that they have."""
        cases = both_ways(triples, self._facts.relation_count)
        is_stranger = (self._facts.answer_counts(cases) == 0) & (self._profile.room(cases) < RARELY)
        misfits, is_typed = is_stranger.reshape(2, -1).any(axis=0), self.are_typed(triples)
        for relation in np.unique(triples[is_typed, 1]).tolist():
            rows = np.flatnonzero(is_typed & (triples[:, 1] == relation))
            if self._types_joined(relation).nnz:  # or else its facts are all between entities without types
                misfits[rows] = self._precedents(triples[rows], relation) == 0
        return misfits

    def fitting(self, head: int, relation: int, tail: int) -> Ints:
        """The triple, shape (1, 3), that best joins the two in place of a misfit; none if no relation would.

        First comes a stored fact, then the same relation the other way round, then the best-suited other one.
        """
        count = self._facts.relation_count
        triples = int_rows([(one, r, other) for one, other in ((head, tail), (tail, head)) for r in range(count)], 3)
        fits = self._profile.fit(both_ways(triples, count)).reshape(2, -1).min(axis=0)
        is_stored = self._facts.contains(triples)
        is_known_to_suit = self.are_typed(triples) | (fits >= USUALLY) | is_stored
        order = np.lexsort((-fits, triples[:, 1] != relation, ~is_stored))
        order = order[is_known_to_suit[order]]
        return next((triples[[row]] for row in order if not self.misfits(triples[[row]])[0]), triples[:0])

    def _precedents(self, triples: Ints, relation: int) -> Floats:
        """How often the relation joins any type of each head to any type of its tail."""
        return ((self._types[triples[:, 0]] @ self._types_joined(relation)) * self._types[triples[:, 2]]).sum(axis=1)

    def _types_joined(self, relation: int) -> sparse.csr_array:
        """Types by types: how many of the relation's facts join each pair."""
        if relation not in self._joined:
            facts = self._facts.of_relation(relation)
            self._joined[relation] = (self._types[facts[:, 0]].T @ self._types[facts[:, 2]]).tocsr()
        return self._joined[relation]
