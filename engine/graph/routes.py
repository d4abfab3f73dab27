"""The paths between two entities. The search grows from both, so it rarely sees much of the graph."""

from collections.abc import Sequence
from itertools import islice, pairwise

import networkx as nx
import numpy as np

from engine.arrays import Ints, sorted_distinct
from engine.graph.graph import Graph, Triple
from engine.graph.neighbourhood import edges_of

LONGEST_PATH = 8
MOST_WAYPOINTS = 40  # at each distance
MOST_EDGES_FOR_DETOURS = 1_000_000


def paths_between(
    graph: Graph, start: int, end: int, relations: Sequence[int] = (), most: int = 5
) -> list[list[Triple]]:
    """The shortest paths, following facts in either direction, and then those one step longer."""
    balls = [_Ball(graph, centre, relations) for centre in (start, end)]
    while not len(meetings := _meetings(*balls)):
        if sum(ball.radius for ball in balls) == LONGEST_PATH or not min(balls, key=_Ball.cost).grow():
            return []
    if not (shortest := sum(ball.radius for ball in balls)):
        return []
    for ball in sorted(balls, key=_Ball.cost):
        if ball.cost() <= MOST_EDGES_FOR_DETOURS and ball.grow():
            meetings = np.concatenate([_least_connected(graph, meetings), _least_connected(graph, _meetings(*balls))])
            break
    parts = meetings[:1], meetings[: 2 * MOST_WAYPOINTS]  # by the first alone, one shortest path is sure to be whole
    nodes = np.unique(np.concatenate([ball.ways_back(part) for ball in balls for part in parts]))
    owners, neighbours = balls[0].steps(nodes)
    is_inside = np.isin(neighbours, nodes)
    corridor = nx.Graph(np.column_stack([nodes[owners[is_inside]], neighbours[is_inside]]).tolist())

    def fact(source: int, target: int) -> Triple:
        along, reached = edges_of(graph, source, relations)
        return graph.forwards(source, along[reached == target][0], target)

    routes = islice(nx.shortest_simple_paths(corridor, start, end), most)
    return [[fact(*step) for step in pairwise(route)] for route in routes if len(route) <= shortest + 2]


class _Ball:
    """The entities within some steps of one."""

    def __init__(self, graph: Graph, centre: int, relations: Sequence[int]) -> None:
        self._graph, self.radius, self._rim = graph, 0, np.array([centre])
        self._is_usable = np.isin(np.arange(2 * len(graph.relations)) % len(graph.relations), relations) | (
            not relations
        )
        self.distances = np.full(len(graph.entities), -1, np.int8)
        self.distances[centre] = 0

    def cost(self) -> int:
        offsets = self._graph.facts.offsets
        return int((offsets[self._rim + 1] - offsets[self._rim]).sum())

    def steps(self, entities: Ints) -> tuple[Ints, Ints]:
        """For each usable edge of these: the position of its source, and its target."""
        owners, along, targets = self._graph.facts.edges_of_all(entities)
        return owners[self._is_usable[along]], targets[self._is_usable[along]]

    def grow(self) -> bool:
        """Whether it has."""
        reached = self.steps(self._rim)[1]
        if len(rim := sorted_distinct(reached[self.distances[reached] < 0])):
            self._rim, self.radius = rim, self.radius + 1
            self.distances[rim] = self.radius
        return len(rim) > 0

    def ways_back(self, entities: Ints) -> Ints:
        """These, and entities on their shortest ways to the centre."""
        for distance in range(self.radius, 0, -1):
            before = self.steps(entities[self.distances[entities] == distance])[1]
            before = sorted_distinct(before[self.distances[before] == distance - 1])
            entities = np.union1d(entities, _least_connected(self._graph, before))
        return entities


def _meetings(one: _Ball, other: _Ball) -> Ints:
    return np.flatnonzero((one.distances >= 0) & (other.distances >= 0))


def _least_connected(graph: Graph, entities: Ints) -> Ints:
    """A path through them says more than one through a hub."""
    return entities[np.argsort(graph.facts.degrees[entities], kind="stable")[:MOST_WAYPOINTS]]
