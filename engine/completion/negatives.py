"""False triples that look like true ones."""

import numpy as np

from engine.arrays import Ints
from engine.graph.facts import Facts
from engine.graph.graph import Graph

ATTEMPTS = 24
IN_THAT_PLACE, OF_THAT_TYPE, NEARBY = range(3)


def corruptions(graph: Graph, triples: Ints, seed: int) -> tuple[Ints, Ints]:
    """Rows of `triples`, and each with its head or tail swapped for an entity of the right type. None is a stored fact.

    A third each take an entity seen in that place of that relation, any of the same type, or one of the same
    type within two steps of the other end. Without those near misses, any city of a country would pass for its capital.
    """
    rng, facts = np.random.default_rng(seed), graph.facts
    users, types = graph.profile.askers, _types(graph)
    by_type, type_starts = np.argsort(types, kind="stable"), np.concatenate([[0], np.cumsum(np.bincount(types))])
    found, ways = [triples[:0]], rng.integers(3, size=len(triples))
    open_rows, done_rows = np.arange(len(triples)), []
    for attempt in range(ATTEMPTS):
        rows, ends = np.arange(len(triples)), rng.choice([0, 2], len(triples))
        places, wanted = triples[:, 1] + facts.relation_count * (ends == 2), types[triples[rows, ends]]
        nearby = _random_neighbours(facts, triples[rows, 2 - ends], rng)
        choices = {
            IN_THAT_PLACE: users.indices[rng.integers(users.indptr[places], users.indptr[places + 1])],
            OF_THAT_TYPE: by_type[rng.integers(type_starts[wanted], type_starts[wanted + 1])],
            NEARBY: np.where(types[nearby] == wanted, nearby, _random_neighbours(facts, nearby, rng)),
        }
        swapped = triples.copy()
        swapped[rows, ends] = np.choose(ways, list(choices.values()))
        fits = (ways == IN_THAT_PLACE) | (types[swapped[rows, ends]] == wanted)
        done = fits & ~facts.contains(swapped) & (swapped[:, 0] != swapped[:, 2])
        found.append(swapped[done])
        done_rows.append(open_rows[done])
        open_rows = open_rows[~done]
        triples, ways = triples[~done], (ways[~done] + (attempt % 8 == 7)) % 3  # a way that keeps failing is given up
    return np.concatenate(done_rows), np.concatenate(found)


def _types(graph: Graph) -> Ints:
    """Each entity's main type as a number. For one without, the relation that it uses most stands in."""
    named = graph.entities.main_types
    usage, width = graph.profile.usage, 2 * len(graph.relations)
    merits = np.append(usage.data.astype(np.int64) * width + (width - 1 - usage.indices), 0)
    usual_role = (width - 1 - np.maximum.reduceat(merits, usage.indptr[:-1]) % width) * (graph.facts.degrees > 0)
    return np.where((named == "").to_numpy(), usual_role, named.rank("dense").to_numpy() + 2 * len(graph.relations))


def _random_neighbours(facts: Facts, entities: Ints, rng: np.random.Generator) -> Ints:
    return facts.targets[rng.integers(facts.offsets[entities], facts.offsets[entities + 1])]
