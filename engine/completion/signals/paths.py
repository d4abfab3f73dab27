"""Walking relation paths, for rules of the form `r(X, Z) <- s(X, Y), t(Y, Z)`."""

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.completion.signals.tally import (
    BEST_PATH,
    LAST_RULE,
    NEXT_WEIGHT,
    PATH_FLOW,
    PATH_LENGTH,
    PATHS,
    Tally,
    row_of,
)
from engine.graph.facts import Facts
from engine.kernels import inner_kernel, kernel

LONGEST = 4
END, ANY = -1, -2  # in a path: the padding after its last step, and a step along any relation
HUB = 150  # a step with more branches says little; it is skipped, or thinned out if it is the first
NODE, EDGE, PARENT = range(3)
SUREST_RULES, FAIR_CONFIDENCE = 12, 0.1  # for `surest_answers`
REDUNDANCY = 0.5  # rules overlap, so each further one counts this much less than the one before


@kernel
def new_tree() -> Ints:
    """Room for walks. Each row is one step: its node, the edge that led there, and the row before."""
    return np.empty((8192, 3), np.int32)


@inner_kernel
def backwards(facts: Facts, relation: int) -> int:
    return (relation + facts.relation_count) % (2 * facts.relation_count)


@inner_kernel
def edge_span(facts: Facts, entity: int, relation: int) -> tuple[int, int]:
    start, stop = facts.offsets[entity], facts.offsets[entity + 1]
    if relation == ANY:
        return start, stop
    return _first_edge(facts.relations, start, stop, relation), _first_edge(facts.relations, start, stop, relation + 1)


@inner_kernel
def _first_edge(relations: Ints, low: int, high: int, relation: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if relations[middle] < relation:
            low = middle + 1
        else:
            high = middle
    return low


@inner_kernel
def visits(tree: Ints, row: int, node: int) -> bool:
    """Whether the walk that ends in `row` passes through `node`."""
    while row >= 0:
        if tree[row, NODE] == node:
            return True
        row = tree[row, PARENT]
    return False


@inner_kernel
def length_of(path: Ints) -> int:
    length = 0
    for step in range(len(path)):
        length += path[step] != END
    return length


@inner_kernel
def walk(facts: Facts, start: int, path: Ints, tree: Ints) -> tuple[int, int]:
    """Follow `path` without coming to a node twice. Returns the rows of `tree` in which whole walks end."""
    tree[0, NODE], tree[0, EDGE], tree[0, PARENT] = start, -1, -1
    low, high = 0, 1
    length = length_of(path)
    for depth in range(length):
        size, room = high, len(tree) * (depth + 1) // length
        for row in range(low, high):
            first, last = edge_span(facts, tree[row, NODE], path[depth])
            if depth > 0 and last - first > HUB:
                continue
            for edge in range(first, last, 1 if length == 1 else 1 + (last - first) // (HUB + 1)):
                if size < room and not visits(tree, row, facts.targets[edge]):
                    tree[size, NODE], tree[size, EDGE], tree[size, PARENT] = facts.targets[edge], edge, row
                    size += 1
        low, high = high, size
    return low, high


@kernel
def apply_rules(
    facts: Facts, entity: int, relation: int, tally: Tally, offsets: Ints, paths: Ints, confidences: Floats
) -> None:
    """Each relation's rules come in falling confidence.

    The tally gets all firing rules together, the best one, its length, and the confidence that arrives
    when each rule spreads its own evenly over its walks.
    """
    tree, values = new_tree(), tally.values
    for rule in range(offsets[relation], offsets[relation + 1]):
        low, high = walk(facts, entity, paths[rule], tree)
        for step in range(low, high):
            row = row_of(tally, tree[step, NODE])
            values[row, PATH_FLOW] += confidences[rule] / (high - low)
            if values[row, BEST_PATH] == 0:
                values[row, BEST_PATH], values[row, PATH_LENGTH] = confidences[rule], length_of(paths[rule])
                values[row, NEXT_WEIGHT] = 1
            elif values[row, LAST_RULE] == rule - offsets[relation]:
                continue
            values[row, PATHS] += (1 - values[row, PATHS]) * confidences[rule] * values[row, NEXT_WEIGHT]
            values[row, NEXT_WEIGHT] *= REDUNDANCY
            values[row, LAST_RULE] = rule - offsets[relation]


@kernel
def surest_answers(
    facts: Facts, queries: Ints, answers: Ints, sureness: Floats, offsets: Ints, paths: Ints, confidences: Floats
) -> None:
    """Fill each query's row with the first new answers that its rules reach, and the confidences of those rules."""
    tree, taken_in = new_tree(), np.full(facts.entity_count, -1, np.int32)
    for query in range(len(queries)):
        entity, relation, size = queries[query, 0], queries[query, 1], 0
        first, last = edge_span(facts, entity, relation)
        taken_in[facts.targets[first:last]] = query
        for rule in range(offsets[relation], min(offsets[relation] + SUREST_RULES, offsets[relation + 1])):
            if confidences[rule] < FAIR_CONFIDENCE or size == answers.shape[1]:
                break
            low, high = walk(facts, entity, paths[rule], tree)
            for end in tree[low:high, NODE]:
                if taken_in[end] != query and size < answers.shape[1]:
                    taken_in[end], answers[query, size], sureness[query, size] = query, end, confidences[rule]
                    size += 1


@kernel
def rules_reaching(facts: Facts, start: int, paths: Ints, end: int) -> Bools:
    tree, reaches = new_tree(), np.zeros(len(paths), np.bool_)
    for rule in range(len(paths)):
        low, high = walk(facts, start, paths[rule], tree)
        for row in range(low, high):
            reaches[rule] |= tree[row, NODE] == end
    return reaches


def walks_to(facts: Facts, start: int, path: Ints, end: int, most: int) -> list[list[tuple[int, int, int]]]:
    """Up to `most` walks along `path` that reach `end`, each as its edges."""
    tree = new_tree()
    low, high = walk(facts, start, path, tree)
    walks = []
    for row in low + np.flatnonzero(tree[low:high, NODE] == end)[:most]:
        edges: list[tuple[int, int, int]] = []
        while row > 0:
            node, edge, row = tree[row]
            edges.insert(0, (tree[row, NODE], facts.relations[edge], node))
        walks.append(edges)
    return walks
