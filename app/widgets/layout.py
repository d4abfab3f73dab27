"""Where the nodes of a drawing go. The same drawing always gets the same places."""

import math
from collections.abc import Iterable, Sequence

import networkx as nx

from engine.graph.graph import Triple

Position = tuple[float, float]

RING_GAP, NODE_GAP, LANE_GAP = 190, 62, 75
WIDENING = 1.35  # screens are wider than they are high, and so are labels


def rings(centre: int, links: Iterable[tuple[int, int]]) -> dict[int, Position]:
    """A ring for each distance from the centre. Each branch gets an arc in proportion to its leaves."""
    graph = nx.Graph(list(links))
    graph.add_node(centre)
    tree = nx.bfs_tree(graph, centre)
    order = list(nx.dfs_postorder_nodes(tree, centre))
    leaves = [node for node in order if not tree[node]]
    angles = {leaf: 2 * math.pi * place / len(leaves) for place, leaf in enumerate(leaves)}
    for node in order:
        if tree[node]:
            angles[node] = sum(angles[child] for child in tree[node]) / len(tree[node])
    depths = nx.single_source_shortest_path_length(tree, centre)
    gap = max(RING_GAP, NODE_GAP * len(leaves) / (2 * math.pi * max(depths.values(), default=1) or 1))
    stagger = {leaf: 0.3 * (place % 2) * (len(leaves) > 14) for place, leaf in enumerate(leaves)}
    radii = {node: gap * (depth + stagger.get(node, 0)) for node, depth in depths.items()}
    return {
        node: (WIDENING * radii[node] * math.cos(angles[node]), radii[node] * math.sin(angles[node])) for node in tree
    }


def lanes(start: int, end: int, paths: Sequence[Sequence[Triple]]) -> dict[int, Position]:
    """The two ends left and right. Paths take lanes above and below in turn, the longer ones further out.

    A path that touches only one end is a fact about it, and goes outermost.
    """
    width = max(420, 170 * max(map(len, paths), default=1))
    positions: dict[int, Position] = {start: (0, 0), end: (width, 0)}
    routes = [nx.Graph([(fact.head, fact.tail) for fact in path]) for path in paths]
    lane = 0
    for route in sorted(routes, key=lambda route: (start not in route or end not in route, len(route))):
        origin = start if start in route else end
        distances = nx.single_source_shortest_path_length(route, origin)
        joins_ends = start != end and start in route and end in route
        span = distances[end] if joins_ends else len(route) + 0.5
        new = [node for node in distances if node not in positions]
        for node in new:
            along = distances[node] / span if origin == start else 1 - distances[node] / span
            positions[node] = (width * along, LANE_GAP * (lane // 2 + 1) * (1 if lane % 2 else -1))
        lane += bool(new)
    return positions


def chain(entities: Sequence[int]) -> dict[int, Position]:
    """From left to right."""
    distinct = list(dict.fromkeys(entities))
    return {entity: (max(220, 420 / max(len(distinct) - 1, 1)) * place, 0) for place, entity in enumerate(distinct)}


def wheel(links: Sequence[tuple[str, str]]) -> dict[str, Position]:
    """For a few nodes: the best-linked one in the middle, and the others round it, with linked ones side by side."""
    graph = nx.Graph(links)
    graph.remove_node(hub := max(graph, key=graph.degree))
    rim = list(nx.dfs_preorder_nodes(graph))
    angles = {node: math.tau * (0.25 + (place + 0.5) / len(rim)) for place, node in enumerate(rim)}  # none on its label
    return {hub: (0, 0)} | {node: (240 * math.cos(angle), 140 * math.sin(angle)) for node, angle in angles.items()}
