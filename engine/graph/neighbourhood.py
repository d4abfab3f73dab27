"""Parts of the graph that are small enough to draw: an entity's surroundings, and paths between two."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from engine.arrays import Ints
from engine.graph.graph import Graph, Triple

AROUND_CENTRE, AROUND_EXPANDED = 24, 12  # neighbours drawn
MORE_EACH_DEPTH = 16
LONGEST_PATH = 8
MOST_WAYPOINTS = 150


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
    graph: Graph, centre: int, depth: int = 1, relations: Sequence[int] = (), expanded: Sequence[int] = ()
) -> Neighbourhood:
    """Each time an entity stands in `expanded`, more of its neighbours are drawn."""
    drawn, degrees = nx.MultiDiGraph(), graph.facts.degrees
    drawn.add_node(centre)

    def grow(entity: int, most: int) -> list[int]:
        """Add neighbours, taking turns among the relations, and the best connected first within each."""
        along, targets = edges_of(graph, entity, relations)
        new = ~np.isin(targets, list(drawn))
        order = np.lexsort((-degrees[targets[new]], along[new]))
        turns = np.arange(len(order)) - np.searchsorted(along[new], along[new])
        added = list(dict.fromkeys(targets[new][order[np.argsort(turns, kind="stable")]].tolist()))[:most]
        drawn.add_nodes_from(added)
        joined = np.isin(targets, list(drawn))
        for edge in zip(along[joined], targets[joined], strict=True):
            head, relation, tail = graph.forwards(entity, *edge)
            drawn.add_edge(head, tail, key=relation)
        return added

    frontier = grow(centre, AROUND_CENTRE // depth)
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


def paths_between(
    graph: Graph, start: int, end: int, relations: Sequence[int] = (), most: int = 5
) -> list[list[Triple]]:
    """The shortest paths, following facts in either direction, and then those one step longer."""
    facts = graph.facts
    usable = np.isin(facts.relations % len(graph.relations), relations) if relations else slice(None)
    sources, targets = facts.sources[usable], facts.targets[usable]
    links = sparse.csr_array((np.ones(len(sources)), (sources, targets)), (facts.entity_count,) * 2)
    distances, before = csgraph.dijkstra(
        links, indices=[start, end], unweighted=True, limit=LONGEST_PATH, return_predecessors=True
    )
    if start == end or np.isinf(distances[0, end]):
        return []
    detours = distances.sum(axis=0) - distances[0, end]
    near = np.flatnonzero(detours <= 1)
    waypoints = [end, *near[np.lexsort((facts.degrees[near], detours[near]))][:MOST_WAYPOINTS]]
    while waypoints[0] != start:  # one shortest path is always among them
        waypoints.insert(0, before[0, waypoints[0]])
    nodes = np.unique(waypoints)
    corridor = nx.relabel_nodes(nx.from_scipy_sparse_array(links[nodes][:, nodes]), dict(enumerate(nodes.tolist())))

    def fact(source: int, target: int) -> Triple:
        along, reached = edges_of(graph, source, relations)
        return graph.forwards(source, along[reached == target][0], target)

    routes = islice(nx.shortest_simple_paths(corridor, start, end), most)
    return [[fact(*step) for step in pairwise(route)] for route in routes if len(route) <= distances[0, end] + 2]
