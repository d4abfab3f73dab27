"""One way to read a question: an entity and a path of relations from it."""

import re
from dataclasses import dataclass

import numpy as np

from engine.answering.filters import Filter
from engine.answering.schema import Schema
from engine.answering.walking import Layer, Steps, follow
from engine.arrays import Bools, Ints
from engine.completion.predictor import Predictor
from engine.errors import LacunaError
from engine.graph.facts import forward_triples
from engine.graph.graph import Graph, Triple

ARROWS = re.compile(r"\s(→|←)\s")


@dataclass(frozen=True)
class Reading:
    entity: int
    path: Steps
    filters: tuple[tuple[int, Filter], ...] = ()  # each with the number of steps after which it applies
    example: str = ""  # the taught question that has this wording

    def layers(self, schema: Schema, predictor: Predictor | None = None) -> list[Layer]:
        """Where each step leads. A fact that a reviewer rejected is not used, even if its reverse is stored."""
        graph = schema.graph

        def allows(taken: int, edges: Ints) -> Bools:
            kept = ~graph.rejections.contains(edges)
            for filter_ in (filter_ for place, filter_ in self.filters if place == taken):
                kept &= filter_.keeps(edges[:, 2])
            return kept

        return follow(graph.facts, self.entity, self.path, schema.mirrors, allows, predictor)

    def triples(self, schema: Schema, route: list[int]) -> list[Triple]:
        """The facts along a route, each the way round that the graph has it."""
        graph, triples = schema.graph, []
        for source, step, target in zip(route, self.path, route[1:], strict=False):
            ways = forward_triples(np.array([(source, way, target) for way in schema.mirrors(step)]), schema.count)
            triples.append(Triple(*ways[graph.facts.contains(ways).argmax()].tolist()))
        return triples


def described(graph: Graph, reading: Reading) -> str:
    """Such as "Lyon → is located in → … ← borders ← ?". A noun that narrows the answers follows in brackets."""
    return _with_steps(graph, reading, graph.entities.name(reading.entity), by_id=False)


def described_path(graph: Graph, path: Steps) -> str:
    """Such as "… → is located in → ?"."""
    return _with_steps(graph, Reading(0, path), "…", by_id=False)


def as_question(graph: Graph, reading: Reading) -> str:
    """The reading as a text that `spelled_out` reads back, whatever else has the same name."""
    name = graph.entities.name(reading.entity)
    label = name if graph.entity_finder.matches(name) == [reading.entity] else graph.entities.id(reading.entity)
    return _with_steps(graph, Reading(reading.entity, reading.path), label, by_id=True)


def spelled_out(graph: Graph, question: str) -> Reading | None:
    """A question that is written as a reading, with → and ← or with -> and <-."""
    entity, *parts = ARROWS.split(question.replace(" -> ", " → ").replace(" <- ", " ← "))
    if len(parts) < 4 or len(parts) % 4 or parts[-1].strip() != "?":
        return None
    if parts[0::4] != parts[2::4] or any(part.strip() not in ("…", "...") for part in parts[3:-1:4]):
        raise LacunaError("Write each step between two like arrows: “Ada → knows → … ← employs ← ?”.")
    relations = [graph.relation_finder.resolve(name.strip()) for name in parts[1::4]]
    path = [r if arrow == "→" else r + len(graph.relations) for arrow, r in zip(parts[0::4], relations, strict=True)]
    return Reading(graph.entity_finder.resolve(entity.strip()), tuple(path))


def _with_steps(graph: Graph, reading: Reading, start: str, by_id: bool) -> str:
    count, parts = len(graph.relations), [start]
    for taken, step in enumerate(reading.path, start=1):
        arrow, name = "→" if step < count else "←", graph.relations.name(step % count)
        if by_id and graph.relation_finder.matches(name) != [step % count]:
            name = graph.relations.id(step % count)
        nouns = [f"({filter_.noun})" for place, filter_ in reading.filters if place == taken and filter_.noun]
        parts += [arrow, name, arrow, "?" if taken == len(reading.path) else "…", *nouns]
    return " ".join(parts)
