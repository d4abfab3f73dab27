"""Decoding that can only end in an entity's name: beam search, and sampling, along a trie of the names."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, ranges
from engine.text.tokens import PADDING


class Trie(NamedTuple):
    """Node 0 is the root. Nodes are numbered level by level, so each one's children lie together."""

    tokens: Ints  # the token that leads to each node
    first_child: Ints  # with one more entry at the end
    entities: Ints  # whose name ends in each node, or -1

    @classmethod
    def of(cls, names: Ints) -> "Trie":
        """`names` are distinct rows of tokens, each closed by an end token."""
        tokens, parents = [np.zeros(1, np.int64)], [np.full(1, -1)]
        at, size, radix = np.zeros(len(names), np.int64), 1, int(names.max()) + 1
        for column in names.T:
            going = column != PADDING
            steps, places = np.unique(at[going] * radix + column[going], return_inverse=True)
            parents.append(steps // radix)
            tokens.append(steps % radix)
            at[going], size = size + places, size + len(steps)
        entities = np.full(size, -1)
        entities[at] = np.arange(len(names))
        return cls(np.concatenate(tokens), np.searchsorted(np.concatenate(parents), np.arange(size + 1)), entities)


class Branches(NamedTuple):
    """Every way to go on from the prefixes so far. They are grouped by prefix, and prefixes by query."""

    prefixes: Ints
    queries: Ints
    steps: Floats  # the log-probability of the step,
    totals: Floats  # and of the whole prefix with it
    ends: Bools  # whether it completes a name


# Given each prefix's query and tokens, and each branch's prefix and next token: the branches' log-probabilities.
StepChances = Callable[[Ints, Ints, Ints, Ints], Floats]
# Given the branches: the positions of those to follow, in order.
Choice = Callable[[Branches], Ints]


def decode(trie: Trie, query_count: int, step_chances: StepChances, choose: Choice) -> tuple[Ints, Ints, Floats]:
    """The names that were reached: each one's query, entity and log-probability."""
    queries: Ints = np.arange(query_count)
    nodes: Ints = np.zeros(query_count, np.int64)
    totals: Floats = np.zeros(query_count, np.float32)
    written = np.zeros((query_count, 0), np.int64)
    finished = [(queries[:0], nodes[:0], totals[:0])]
    while len(nodes):
        prefixes, children = ranges(trie.first_child[nodes], trie.first_child[nodes + 1])
        steps = step_chances(queries, written, prefixes, trie.tokens[children])
        ends = trie.entities[children] >= 0
        branches = Branches(prefixes, queries[prefixes], steps, totals[prefixes] + steps, ends)
        chosen = choose(branches)
        done, going = chosen[ends[chosen]], chosen[~ends[chosen]]
        finished.append((branches.queries[done], trie.entities[children[done]], branches.totals[done]))
        queries, nodes, totals = branches.queries[going], children[going], branches.totals[going]
        written = np.column_stack([written[prefixes[going]], trie.tokens[nodes]])
    found_queries, entities, scores = map(np.concatenate, zip(*finished, strict=True))
    return found_queries, entities, scores


def beam_search(widths: Ints) -> Choice:
    """Follow each query's likeliest branches."""

    def choose(branches: Branches) -> Ints:
        order = np.lexsort((-branches.totals, branches.queries))
        places = np.arange(len(order)) - np.searchsorted(branches.queries, branches.queries)
        return np.sort(order[places < widths[branches.queries]])

    return choose


def sampling(query_count: int, samples: int) -> Choice:
    """Draw `samples` sequences a query. Those that share a prefix travel together; one that leaves the trie is lost."""
    travellers, rngs = np.full(query_count, samples), [np.random.default_rng(0) for _ in range(query_count)]

    def choose(branches: Branches) -> Ints:
        nonlocal travellers
        starts = np.searchsorted(branches.prefixes, np.arange(len(travellers) + 1))
        drawn = np.zeros(len(branches.steps), int)
        for count, start, stop in zip(travellers, starts, starts[1:], strict=False):
            chances = np.exp(branches.steps[start:stop], dtype=float)
            drawn[start:stop] = rngs[branches.queries[start]].multinomial(
                count, [*chances / max(1, 1.000001 * chances.sum()), 0]
            )[:-1]
        travellers = drawn[(drawn > 0) & ~branches.ends]
        return np.flatnonzero(drawn)

    return choose
