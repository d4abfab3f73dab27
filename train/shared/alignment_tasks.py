"""Random alignment tasks with known answers: of any size and overlap, with names that agree well, badly or not."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from engine import demo
from engine.alignment.aligner import Pairing
from engine.alignment.known import Known
from engine.arrays import Ints
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.readers.importing import read_graph
from engine.text.words import readable_names
from train.shared.overlapping import Aligned, benchmark_pair, copies, cut

FEWEST_ENTITIES, MOST_ENTITIES = 14, 4000
CUTS, REWORDED_CUTS = 1600, 600
REWORDED = ("wn18rr", "hetionet", demo.NAME, "wn18rr", "fb15k-237")  # as if by two authors, with a large overlap
OTHER_WORDS = ["part", "body", "system", "unit", "region", "type", "structure", "division"]
QUALIFIERS = ["the {}", "{} (old)", "{} group", "{} area", "new {}", "{} proper"]


class Task(NamedTuple):
    source: str
    pairing: Pairing
    known: Known
    pairs: Ints  # all true ones, shape (n, 2)


def sources(data: Path) -> dict[str, Graph | Aligned]:
    """Of the alignment benchmarks, only the entities of the seeds are used."""
    graphs = {name: read_graph([data / name])[0] for name in ("wn18rr", "fb15k-237", "codex-s")}
    graphs["hetionet"] = read_graph([data / "hetionet" / f"{table}.tsv" for table in ("facts", "entities")])[0]
    aligned = {name: benchmark_pair(data / name, False) for name in ("dbp15k-zh-en", "dbp15k-fr-en", "openea-d-w")}
    return {demo.NAME: demo.read_world(), **graphs, **aligned}


def tasks(data: Path, cache: Path) -> Iterator[Task]:
    """The same on every call. Each cut is posed up to three times, with and without names and seeds."""
    wholes = sources(data)
    turns = [*wholes, demo.NAME]  # it alone is made of hubs and leaves, as tables of records are
    for number in range(CUTS + REWORDED_CUTS):
        rng, is_reworded = np.random.default_rng(number), number >= CUTS
        name = REWORDED[number % len(REWORDED)] if is_reworded else turns[number % len(turns)]
        left, right, pairs = _random_cut(wholes[name], is_reworded, rng)
        if not (len(left.train) and len(right.train)):
            continue
        if rng.random() < 0.5:
            left, right, pairs = right, left, pairs[:, ::-1]
        pairing = Pairing(left, right, cache if rng.random() < 0.75 else None)
        few, many = (
            min(int(rng.choice(seeds)), int(0.9 * len(pairs))) for seeds in ([3, 10, 20, 20, 50], [100, 200, 500])
        )
        if pairing.names:
            yield Task(name, pairing, Known(), pairs)
        if few:
            yield Task(name, replace(pairing, with_names=rng.random() < 0.25), Known(pairs[:few]), pairs)
        if many > few and rng.random() < 0.6:
            yield Task(name, replace(pairing, with_names=rng.random() < 0.4), Known(pairs[:many]), pairs)


def _random_cut(whole: Graph | Aligned, is_reworded: bool, rng: np.random.Generator) -> Aligned:
    size = int(FEWEST_ENTITIES * (MOST_ENTITIES / FEWEST_ENTITIES) ** rng.random() ** 0.5)
    overlap = rng.choice(
        [0, rng.uniform(0.03, 0.3), rng.uniform(0.3, 0.8), rng.uniform(0.8, 1)], p=[0.15, 0.3, 0.3, 0.25]
    )
    overlap = rng.uniform(0.35, 1) if is_reworded else overlap
    aligned = whole if isinstance(whole, Aligned) else copies(whole, rng.choice([0.6, 0.8, 0.9, 1]), rng)
    left, right, pairs = cut(aligned, size, overlap, rng.random() < 0.5, rng, rng.choice([1, 1, 1.3, 3]))
    if isinstance(whole, Aligned) or not len(right.train):
        return Aligned(left, right, pairs)
    if rng.random() < (0.6 if is_reworded else 0.3):  # the two graphs record other things
        right = replace(right, train=right.train[rng.random(len(right.relations))[right.train[:, 1]] < 0.7])
    return Aligned(
        left, replace(right, entities=_renamed(right.entities, left.entities, pairs, is_reworded, rng)), pairs
    )


def _renamed(entities: Catalog, others: Catalog, pairs: Ints, is_reworded: bool, rng: np.random.Generator) -> Catalog:
    """Some names are varied, some are unlike, and a few entities get the name of a stranger in the other graph."""
    names, table = readable_names(entities).to_list(), entities.table
    varied, unlike = (0, 0) if rng.random() < 0.45 else (rng.uniform(0.05, 0.8), rng.beta(1, 4))
    if is_reworded and varied:
        varied, unlike = rng.uniform(0.1, 0.5), unlike / 4
    lots = rng.random(len(names))
    for number, name in enumerate(names):
        if lots[number] < unlike:
            names[number] = name[::-1].title()
        elif lots[number] < unlike + varied * (1 - unlike):
            names[number] = _reworded(name) if is_reworded else _variant(name)
    if rng.random() < 0.3 and not is_reworded:
        sides = zip((others, entities), pairs.T, strict=True)
        strangers = [rng.permutation(np.setdiff1d(np.arange(len(side)), paired)) for side, paired in sides]
        for other, own in list(zip(*strangers, strict=False))[: rng.integers(1, 4)]:
            names[own] = others.name(other)
    dropped = ["aliases"] * bool(varied or rng.random() < 0.5) + ["attributes"] * bool(rng.random() < 0.7)
    return Catalog(table.with_columns(pl.col(dropped).list.head(0), name=pl.Series(names)))


def _reworded(name: str) -> str:
    """With another word in place of one, or beside a single one; and mostly varied as well."""
    rng, words = random.Random(f"reworded {name}"), name.split()
    if rng.random() < 0.7:
        at = rng.randrange(len(words)) if len(words) > 1 else len(words)
        name = " ".join([*words[:at], rng.choice(OTHER_WORDS), *words[at + 1 :]])
        return _variant(name) if rng.random() < 0.5 else name
    return _variant(_variant(name))


def _variant(name: str) -> str:
    """With a typo, another ending, a qualifier, or a word less, shortened or moved. One name has one variant."""
    rng, words = random.Random(name), name.split()
    at, word = rng.randrange(max(len(name), 1)), rng.randrange(max(len(words), 1))
    variants = [name[:at] + rng.choice(["", *"aeinrs"]) + name[at + 1 :], name[:-1] + rng.choice(["ia", "al", "um"])]
    variants.append(rng.choice(QUALIFIERS).format(name))
    if len(words) > 1:
        variants += [" ".join([*words[:word], *stand_in, *words[word + 1 :]]) for stand_in in ([], [words[word][:1]])]
        variants.append(f"{words[-1]}, {' '.join(words[:-1])}")
    return rng.choice(variants)
