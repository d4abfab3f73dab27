"""Following a path of relations from an entity, by facts or else by a model's predictions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.arrays import Bools, Floats, Ints, int_rows, ranges, sample
from engine.completion.predictor import ASKED, Predictor
from engine.graph.facts import Facts, forward_triples, inverse

Steps = tuple[int, ...]  # a path of relations, which may be inverses
ENTITIES_ASKED, GUESSES_EACH = 4, 10


class Layer(NamedTuple):
    """Where some steps lead, the best first: the likeliest, then those that most routes reach."""

    entities: Ints
    sources: Ints  # for each, the position in the layer before on its best route
    routes: Floats
    chances: Floats


class _Guesses(NamedTuple):
    """The predicted facts of the last step that needed any."""

    chances: Floats  # (guesses,), with the chance of getting to the fact's start
    are_rivals: bool  # at most one is true
    reach: sparse.csr_array  # (the layer's entities, guesses): which guesses lead to each


def follow(
    facts: Facts,
    start: int,
    path: Steps,
    mirrors: Callable[[int], Steps],
    allows: Callable[[int, Ints], Bools],
    predictor: Predictor | None = None,
) -> list[Layer]:
    """A layer for the start and for each step. A step that retraces the one before never returns to the start.

    `mirrors` gives the steps that say the same as one. `allows` is given the number of steps taken and the edges of the
    last, shape (n, 3), and says which may be used. A step that no fact takes is left to `predictor`.
    """
    layers, guesses = [Layer(np.array([start]), np.zeros(1, int), np.ones(1), np.ones(1))], None

    def usable(sources: Ints, targets: Ints) -> Bools:
        taken, step = len(layers), path[len(layers) - 1]
        retraces = taken > 1 and (path[taken - 2] - step) % facts.relation_count == 0
        edges = int_rows(np.column_stack([layers[-1].entities[sources], np.full(len(sources), step), targets]), 3)
        return allows(taken, edges) & (targets != (start if retraces else -1))

    for step in path:
        last = layers[-1]
        sources, targets = _known(facts, last.entities, mirrors(step))
        kept = usable(sources, targets)
        if predictor and len(last.entities) and not kept.any():
            sources, targets, chances = _predicted(predictor, _queries(last.entities[:ENTITIES_ASKED], step))
            kept = usable(sources, targets)
            are_rivals = len(last.entities) == 1 and bool(predictor.profile.is_single_valued(np.array([step]))[0])
            own = sparse.eye_array(kept.sum(), format="csr")
            guesses = _Guesses((chances * last.chances[sources])[kept], are_rivals, own)
        elif guesses:
            guesses = guesses._replace(reach=guesses.reach[sources[kept]])
        layer, guesses = _gathered(last, sources[kept], targets[kept], guesses)
        layers.append(layer)
    return layers


def route(layers: Sequence[Layer], position: int) -> list[int]:
    """The entities on the best way to one of the last layer's, from the start on."""
    entities = []
    for layer in reversed(layers):
        entities.append(int(layer.entities[position]))
        position = layer.sources[position]
    return entities[::-1]


def connecting_paths(facts: Facts, start: int, ends: Ints) -> set[Steps]:
    """The paths of up to three steps that lead to any of `ends`, found from both sides."""
    _, first, near = facts.edges_of_all(np.array([start]))
    owners, second, middle = facts.edges_of_all(near)
    owners, second, middle = (part[middle != start] for part in (owners, second, middle))
    _, last, far = facts.edges_of_all(sample(ends, 4))
    last, far = inverse(last, facts.relation_count)[order := np.argsort(far)], far[order]
    meeting, at = ranges(np.searchsorted(far, middle), np.searchsorted(far, middle, "right"))
    candidates = (
        first[np.isin(near, ends), None],
        np.column_stack([first[owners], second])[np.isin(middle, ends)],
        np.column_stack([first[owners[meeting]], second[meeting], last[at]]),
    )
    return {tuple(path) for paths in candidates for path in sample(paths, 2000).tolist()}


def _queries(entities: Ints, step: int) -> Ints:
    return int_rows(np.column_stack([entities, np.full(len(entities), step)]), 2)


def _known(facts: Facts, entities: Ints, steps: Steps) -> tuple[Ints, Ints]:
    """For each edge, the position of its source and its target. One that is stored under two steps comes once."""
    if len(steps) == 1:
        return facts.answers(_queries(entities, steps[0]))
    pairs = np.unique(np.hstack([facts.answers(_queries(entities, step)) for step in steps]), axis=1)
    return pairs[0], pairs[1]


def _predicted(predictor: Predictor, queries: Ints) -> tuple[Ints, Ints, Floats]:
    count = predictor.facts.relation_count
    questions = forward_triples(np.column_stack([queries, np.full(len(queries), ASKED)]), count)
    answers = predictor.answer(questions, GUESSES_EACH)
    asked = "tail" if queries[0, 1] < count else "head"
    return answers["question"].to_numpy(), answers[asked].to_numpy(), answers["probability"].to_numpy()


def _gathered(last: Layer, sources: Ints, targets: Ints, guesses: _Guesses | None) -> tuple[Layer, _Guesses | None]:
    """The next layer. `guesses.reach` comes with a row an edge, and leaves with a row an entity."""
    likeliest = np.argsort(-_chances(guesses), kind="stable") if guesses else np.arange(len(sources))
    entities, best = np.unique(targets[likeliest], return_index=True)
    owners = np.searchsorted(entities, targets)
    chances: Floats = np.ones(len(entities))
    routes = np.bincount(owners, last.routes[sources], len(entities)).astype(float)
    if guesses:
        edges = sparse.csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))), (len(entities), len(owners)))
        chances = _chances(guesses := guesses._replace(reach=(edges @ guesses.reach).sign()))
    order = np.lexsort((-routes, -chances))
    layer = Layer(entities[order], sources[likeliest][best][order], routes[order], chances[order])
    return layer, guesses and guesses._replace(reach=guesses.reach[order])


def _chances(guesses: _Guesses) -> Floats:
    """For each row, that one of its guesses is true. A guess counts once, however many known routes go on from it."""
    if guesses.are_rivals:
        return np.minimum(guesses.reach @ guesses.chances, 1)
    return -np.expm1(guesses.reach @ np.log1p(-guesses.chances.clip(max=1 - 1e-12)))
