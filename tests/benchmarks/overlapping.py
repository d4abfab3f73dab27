"""Are confident pairs right where two graphs share few entities, or none? The graphs are cut from larger ones."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from engine import demo
from engine.alignment.aligner import Pairing
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.known import Known, pair_keys
from engine.graph.catalog import Catalog
from engine.graph.readers.importing import read_graph
from train.shared.overlapping import benchmark_pair, copies, cut

ENTITIES, KEPT_FACTS, OVERLAPS = 3000, 0.85, (0, 0.1, 0.5)
STARTS = {"names": (True, 0), "names+20": (True, 20), "20": (False, 20)}  # whether names are compared, and the seeds


def copies_of(graph):
    """Without attributes, whose values would give every pair away."""
    entities = Catalog(graph.entities.table.with_columns(pl.col("attributes").list.head(0)))
    return copies(replace(graph, entities=entities), KEPT_FACTS, np.random.default_rng(0))


def equal_names(pairing):
    """The baseline: each name that stands once in either graph, whatever its case."""
    left, right = (
        graph.entities.table.select(pl.col("name").str.to_lowercase()).with_row_index().unique("name", keep="none")
        for graph in pairing.graphs
    )
    return left.join(right, on="name")["index", "index_right"].to_numpy()


def tally(found, pairs, name):
    return Counter({name: len(found), f"{name} right": int(np.isin(pair_keys(found), pair_keys(pairs)).sum())})


def study(source, data, scratch):
    """For each overlap and start, over a random and a regional cut. No figure counts the seeds."""
    whole, counts = source(data), defaultdict(Counter)
    for number, (overlap, by_region) in enumerate(product(OVERLAPS, (False, True))):
        left, right, pairs = cut(whole, ENTITIES, overlap, by_region, np.random.default_rng([1, number]))
        pairing = Pairing(left, right, scratch)
        for start, (with_names, seeds) in STARTS.items():
            if overlap or not seeds:
                aligner = Propagate(pairing if with_names else replace(pairing, with_names=False))
                alignment, own = aligner.align(Known(pairs[:seeds])), counts[f"{overlap:.0%} {start}"]
                own.update(tally(alignment.confident, pairs, "confident"), true=len(pairs[seeds:]))
                own.update(tally(alignment.proposals[0], pairs, "proposed"))
        counts[f"{overlap:.0%} names"].update(tally(equal_names(pairing), pairs, "equal names"))
    return {f"{case}: {name}": count for case, own in counts.items() for name, count in own.items()}


SOURCES = {
    "world": lambda _: copies_of(demo.read_world()),
    "hetionet": lambda data: copies_of(read_graph([data / f"hetionet/{n}.tsv" for n in ("facts", "entities")])[0]),
    "wn18rr": lambda data: copies_of(read_graph([data / "wn18rr"])[0]),
    "zh-en": lambda data: benchmark_pair(data / "dbp15k-zh-en", with_test_pairs=True),
    "fr-en": lambda data: benchmark_pair(data / "dbp15k-fr-en", with_test_pairs=True),
    # The calibration has seen nothing of these.
    "metaqa": lambda data: copies_of(read_graph([data / "metaqa/kb.txt.gz"])[0]),
    "nell": lambda data: copies_of(read_graph([data / "small/nell-3/facts.tsv"])[0]),
    "human": lambda data: copies_of(read_graph([data / "oaei-anatomy/human.owl.gz"])[0]),
}
STUDIES = {f"overlap-{name}": partial(study, source) for name, source in SOURCES.items()}
