"""Two graphs that overlap in part, with their true pairs, cut from one graph or from two that are aligned."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.alignment.decisions import numbered
from engine.alignment.known import NOBODY
from engine.arrays import Floats, Ints, int_rows
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.readers.files import files_at
from engine.graph.readers.two_graphs import read_two_graphs


class Aligned(NamedTuple):
    left: Graph
    right: Graph
    pairs: Ints  # shape (n, 2)


def copies(graph: Graph, kept: float, rng: np.random.Generator) -> Aligned:
    """Each copy has its own random share `kept` of the facts."""
    triples = graph.facts.triples
    left, right = (Graph(graph.entities, graph.relations, triples[rng.random(len(triples)) < kept]) for _ in range(2))
    return Aligned(left, right, int_rows(np.repeat(np.arange(len(graph.entities)), 2), 2))


def benchmark_pair(folder: Path, with_test_pairs: bool) -> Aligned:
    both = read_two_graphs(files_at([folder]))
    pairs = pl.concat([both.seeds, both.test]) if with_test_pairs else both.seeds
    return Aligned(both.left, both.right, numbered(pairs.rows(), both.left, both.right))


def cut(
    whole: Aligned, size: int, overlap: float, by_region: bool, rng: np.random.Generator, ratio: float = 1
) -> Aligned:
    """Two parts with `size` entities at most, in all. About `overlap` of the left part's entities have a partner.

    `by_region` gives each part its own area of the graph; otherwise the entities are dealt at random. The right part
    is `ratio` times as large. Only paired entities are used, so the true pairs are complete.
    """
    pairs = whole.pairs[_connected_sample(whole.left, whole.pairs[:, 0], size, rng)]
    places = _smooth_noise(whole.left, rng)[pairs[:, 0]] if by_region else rng.random(len(pairs))
    pairs, count = pairs[np.argsort(places, kind="stable")], int(len(pairs) / (1 + ratio - overlap))
    left, own = _part_of(whole.left, rng.permutation(pairs[:count, 0]))
    right, other = _part_of(whole.right, rng.permutation(pairs[count - int(overlap * count) :, 1]))
    pairs = np.column_stack([own[pairs[:, 0]], other[pairs[:, 1]]])
    return Aligned(left, right, int_rows(rng.permutation(pairs[(pairs != NOBODY).all(axis=1)]), 2))


def _connected_sample(graph: Graph, entities: Ints, size: int, rng: np.random.Generator) -> Ints:
    """The positions of the `size` entities that a random walk from a few of them visits most."""
    if len(entities) <= size:
        return np.arange(len(entities))
    links = graph.facts.adjacency(entities)[:, entities].sign()
    degrees = links.sum(axis=1)
    start = np.zeros(len(entities))
    start[rng.choice(len(entities), 1 + size // 300, p=degrees / degrees.sum())] = 1
    visits = start
    for _ in range(12):
        visits = 0.15 * start + 0.85 * links @ (visits / np.maximum(degrees, 1))
    return np.argsort(-visits * rng.lognormal(0, 0.5, len(entities)), kind="stable")[:size]


def _smooth_noise(graph: Graph, rng: np.random.Generator) -> Floats:
    """A random number for each entity, much like those of its neighbours."""
    links, values = graph.facts.adjacency().sign(), rng.standard_normal(len(graph.entities))
    for _ in range(6):
        values = (values + links @ values / np.maximum(links.sum(axis=1), 1)) / 2
    return values


def _part_of(graph: Graph, entities: Ints) -> tuple[Graph, Ints]:
    """The graph among these entities, less those that are then in no fact; and each old number's new one."""
    triples = graph.facts.triples
    triples = triples[np.isin(triples[:, [0, 2]], entities).all(axis=1)]
    kept = entities[np.isin(entities, triples[:, [0, 2]])]
    numbers = np.full(len(graph.entities), NOBODY)
    numbers[kept] = np.arange(len(kept))
    triples = int_rows(np.column_stack([numbers[triples[:, 0]], triples[:, 1], numbers[triples[:, 2]]]), 3)
    return Graph(Catalog(graph.entities.table[kept]), graph.relations, triples), numbers
