"""Evidence from further away. Each matched pair shares a random vector, which spreads through both graphs."""

import numpy as np
from scipy import sparse

from engine.alignment.known import NOBODY
from engine.alignment.signals.neighbours import Beliefs
from engine.arrays import Floats, Ints, unit_rows
from engine.graph.graph import Graph
from engine.kernels import across_cores, kernel

WIDTH = 128


class Side:
    def __init__(self, graph: Graph) -> None:
        links = graph.facts.adjacency().sign()
        damping = sparse.diags_array(1 / np.sqrt(np.maximum(links.sum(axis=1), 1)), dtype=np.float32)
        self._step = (links @ damping).tocsr()
        self._returns = (self._step * self._step.T).sum(axis=1)[:, None]
        self._traits, self._holders = graph.profile.traits, graph.profile.traits.T.tocsr()
        self._sizes = self._holders.sum(axis=1)
        self.log_degrees = np.log1p(graph.facts.degrees).astype(np.float32)

    def two_steps(self, marks: Floats) -> Floats:
        """Without the entity's own mark, which would come straight back."""
        return unit_rows(self._step @ (self._step @ marks) - self._returns * marks)

    def diffused(self, marks: Floats) -> Floats:
        for _ in range(4):
            marks = unit_rows(marks + unit_rows(self._step @ marks) * 2)
        return marks

    def kinds(self, marks: Floats) -> Floats:
        """The marks of the others that have the same relations and types."""
        sums = self._holders @ marks
        weights = (1 / np.sqrt(2 + (sums**2).sum(axis=1))).astype(np.float32)
        return unit_rows(self._traits @ (weights[:, None] * sums) - (self._traits @ weights)[:, None] * marks)


class Surroundings:
    def __init__(self, left: Graph, right: Graph) -> None:
        self._sides = Side(left), Side(right)
        self._marks = unit_rows(np.random.default_rng(0).standard_normal((len(left.entities), WIDTH), np.float32))

    def describe(self, beliefs: Beliefs, candidates: Ints) -> dict[str, Floats]:
        left, right = self._sides
        chances, partners = beliefs.chances[:, 0], beliefs.partners[:, 0]
        shape = len(right.log_degrees), len(chances)
        handed = sparse.csr_array((chances, (partners.clip(0), np.arange(len(chances)))), shape)
        marked = [(left, chances[:, None] * self._marks), (right, handed @ self._marks)]

        parts = across_cores(lambda part: [(side.two_steps(own), side.kinds(own)) for side, own in marked[part]], 2)
        (left_far, left_kinds), (right_far, right_kinds) = (side for part in parts for side in part)
        return {
            "two_steps": products(left_far, right_far, candidates),
            "kinds": products(left_kinds, right_kinds, candidates),
            "degree_gap": np.abs(left.log_degrees[:, None] - right.log_degrees[candidates]),
        }

    def places(self, pairs: Ints) -> tuple[Floats, Floats]:
        """Vectors that lie close for entities, of either graph, among the same pairs."""
        left, right = (np.zeros((len(side.log_degrees), WIDTH), np.float32) for side in self._sides)
        left[pairs[:, 0]] = right[pairs[:, 1]] = self._marks[pairs[:, 0]]
        return self._sides[0].diffused(left), self._sides[1].diffused(right)


def products(left: Floats, right: Floats, candidates: Ints) -> Floats:
    out = np.zeros(candidates.shape, np.float32)
    across_cores(lambda rows: _products(left[rows], right, candidates[rows], out[rows]), len(out))
    return out


@kernel
def _products(left: Floats, right: Floats, candidates: Ints, out: Floats) -> None:
    for row in range(len(left)):
        for place, candidate in enumerate(candidates[row]):
            if candidate != NOBODY:
                total = np.float32(0)
                for column in range(left.shape[1]):
                    total += left[row, column] * right[candidate, column]
                out[row, place] = total
