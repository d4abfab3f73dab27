"""An entity's surroundings, as far as they can be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from engine.arrays import Ints
from engine.graph.graph import Graph, Triple

AROUND_CENTRE, AROUND_EXPANDED = 24, 12  # neighbours drawn
MORE_EACH_DEPTH = 16


@dataclass(frozen=True)
class Hidden:
    """Edges of one entity and relation (perhaps an inverse) that are not drawn."""

    entity: int
    relation: int
    count: int


@dataclass(frozen=True)
class Neighbourhood:
    drawn: nx.MultiDiGraph  # entities as nodes; each edge's key is its relation
    hidden: list[Hidden]

    @property
    def triples(self) -> list[Triple]:
        return [Triple(head, relation, tail) for head, tail, relation in self.drawn.edges(keys=True)]


def edges_of(graph: Graph, entity: int, relations: Sequence[int] = ()) -> tuple[Ints, Ints]:
    """The relations and targets of an entity's edges; with `relations`, only along those, either way."""
    along, targets = graph.facts.edges_of(entity)
    wanted = np.isin(along % len(graph.relations), relations) if relations else slice(None)
    return along[wanted], targets[wanted]


def neighbourhood(
    graph: Graph,
    centre: int,
    depth: int = 1,
    relations: Sequence[int] = (),
    expanded: Sequence[int] = (),
    most: int = AROUND_CENTRE,
) -> Neighbourhood:
    """With `most` neighbours of the centre, and more of an entity's each time that it stands in `expanded`."""
    drawn, degrees = nx.MultiDiGraph(), graph.facts.degrees
    drawn.add_node(centre)

    def grow(entity: int, count: int) -> list[int]:
        """Add neighbours, taking turns among the relations, and the best connected first within each."""
        along, targets = edges_of(graph, entity, relations)
        new = ~np.isin(targets, list(drawn))
        order = np.lexsort((-degrees[targets[new]], along[new]))
        turns = np.arange(len(order)) - np.searchsorted(along[new], along[new])
        in_turn = targets[new][order[np.argsort(turns, kind="stable")[: 100 * count]]]
        added = list(dict.fromkeys(in_turn.tolist()))[:count]
        drawn.add_nodes_from(added)
        joined = np.isin(targets, list(drawn))
        for edge in zip(along[joined], targets[joined], strict=True):
            head, relation, tail = graph.forwards(entity, *edge)
            drawn.add_edge(head, tail, key=relation)
        return added

    frontier = grow(centre, most // depth)
    for _ in range(depth - 1):
        frontier = [new for entity in frontier for new in grow(entity, max(1, MORE_EACH_DEPTH // len(frontier)))]
    opened = [centre]
    for entity in expanded:
        if entity in drawn:
            grow(entity, AROUND_EXPANDED)
            opened.append(entity)
    hidden = []
    for entity in dict.fromkeys(opened):
        along, targets = edges_of(graph, entity, relations)
        missing, counts = np.unique(along[~np.isin(targets, list(drawn))], return_counts=True)
        hidden += [Hidden(entity, int(relation), int(count)) for relation, count in zip(missing, counts, strict=True)]
    return Neighbourhood(drawn, sorted(hidden, key=lambda group: -group.count))
