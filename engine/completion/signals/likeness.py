"""How much an entity resembles those that already answer a query."""

import numpy as np

from engine.arrays import Floats, Ints, int_rows
from engine.completion.signals.paths import edge_span
from engine.graph.facts import Facts, reversed_triples
from engine.kernels import across_cores, inner_kernel, kernel

MOST_COMPARED = 16


def likeness_features(vectors: Floats, facts: Facts, triples: Ints) -> dict[str, Floats]:
    """Cosines: of the two ends, and of each end with the entities that stand in its place in known facts."""

    def compare(some: Ints) -> Floats:
        return np.concatenate(across_cores(lambda rows: _likeness(vectors, facts, some[rows]), len(some)))

    forwards = compare(int_rows(triples, 3))
    backwards = compare(reversed_triples(triples, facts.relation_count))
    return {
        "ends": forwards[:, 0],
        "nearest_answer": forwards[:, 1],
        "mean_answer": forwards[:, 2],
        "nearest_asker": backwards[:, 1],
        "mean_asker": backwards[:, 2],
    }


@inner_kernel
def _dot(vectors: Floats, one: int, other: int) -> float:
    total = np.float32(0)
    for column in range(vectors.shape[1]):
        total += vectors[one, column] * vectors[other, column]
    return total  # type: ignore[return-value]


@kernel
def _likeness(vectors: Floats, facts: Facts, triples: Ints) -> Floats:
    out = np.full((len(triples), 3), -1, np.float32)
    for row in range(len(triples)):
        entity, relation, candidate = triples[row]
        out[row, 0] = _dot(vectors, entity, candidate)
        first, last = edge_span(facts, entity, relation)
        total, count = 0.0, 0
        for answer in facts.targets[first : last : 1 + (last - first) // (MOST_COMPARED + 1)]:
            if answer != candidate:
                cosine = _dot(vectors, answer, candidate)
                out[row, 1] = max(out[row, 1], cosine)
                total, count = total + cosine, count + 1
        if count:
            out[row, 2] = total / count
    return out
