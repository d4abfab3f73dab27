"""False triples that look like true ones."""

import numpy as np

from engine.arrays import Ints
from engine.graph.facts import Facts
from engine.graph.graph import Graph

ATTEMPTS = 8


def plausible_negatives(graph: Graph, triples: Ints, seed: int) -> Ints:
    """For each triple, one with its head or tail swapped for an entity seen in that place of that relation.

    Where the relation offers none, any entity of the same type will do. No stored fact is returned.
    """
    rng, facts = np.random.default_rng(seed), graph.facts
    peers = facts.relation_usage().T.tocsr()  # for each relation, the entities that it starts from
    types = graph.entities.main_types.rank("dense").to_numpy().astype(np.int64)
    by_type, type_starts = (np.argsort(types, kind="stable"), np.concatenate([[0], np.cumsum(np.bincount(types))]))
    found = [triples[:0]]
    for attempt in range(2 * ATTEMPTS):
        rows, ends = np.arange(len(triples)), rng.choice([0, 2], len(triples))
        if attempt < ATTEMPTS:
            pools, starts, members = (triples[:, 1] + facts.relation_count * (ends == 2), peers.indptr, peers.indices)
        else:
            pools, starts, members = types[triples[rows, ends]], type_starts, by_type
        swapped = triples.copy()
        swapped[rows, ends] = members[rng.integers(starts[pools], starts[pools + 1])]
        false = _looks_false(facts, swapped)
        found.append(swapped[false])
        triples = triples[~false]
    return np.concatenate(found)


def _looks_false(facts: Facts, triples: Ints) -> np.ndarray:
    return ~facts.contains(triples) & (triples[:, 0] != triples[:, 2])
