"""Following a path of relations from an entity, by facts or else by a model's predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, int_rows, ranges, sample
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


def follow(facts: Facts, start: int, path: Steps, predictor: Predictor | None = None) -> list[Layer]:
    """A layer for the start and for each step. A step that retraces the one before never returns to the start.

    A step that no fact takes is left to `predictor`.
    """
    layers = [Layer(np.array([start]), np.zeros(1, int), np.ones(1), np.ones(1))]
    for before, relation in zip((None, *path), path, strict=False):
        retraces = before is not None and (before - relation) % facts.relation_count == 0
        last, avoided = layers[-1], start if retraces else -1
        queries = int_rows(np.column_stack([last.entities, np.full(len(last.entities), relation)]), 2)
        sources, targets = facts.answers(queries)
        layer = _gathered(last, sources, targets, np.ones(len(sources)), avoided)
        if predictor and len(queries) and not len(layer.entities):
            layer = _gathered(last, *_guesses(predictor, queries[:ENTITIES_ASKED]), avoided)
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


def _guesses(predictor: Predictor, queries: Ints) -> tuple[Ints, Ints, Floats]:
    count = predictor.facts.relation_count
    questions = forward_triples(np.column_stack([queries, np.full(len(queries), ASKED)]), count)
    answers = predictor.answer(questions, GUESSES_EACH)
    asked = "tail" if queries[0, 1] < count else "head"
    return answers["question"].to_numpy(), answers[asked].to_numpy(), answers["probability"].to_numpy()


def _gathered(last: Layer, sources: Ints, targets: Ints, chances: Floats, avoided: int) -> Layer:
    """Routes are taken to be independent: an entity is missed only if all of them fail."""
    chances = chances * last.chances[sources]
    kept = np.flatnonzero(targets != avoided)
    kept = kept[np.argsort(-chances[kept], kind="stable")]
    entities, best, owners = np.unique(targets[kept], return_index=True, return_inverse=True)
    routes = np.bincount(owners, last.routes[sources[kept]], len(entities)).astype(float)
    with np.errstate(divide="ignore"):
        reached = -np.expm1(np.bincount(owners, np.log1p(-chances[kept]), len(entities)))
    order = np.lexsort((-routes, -reached))
    return Layer(entities[order], sources[kept][best][order], routes[order], reached[order])
