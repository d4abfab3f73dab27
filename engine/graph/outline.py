"""A graph at a glance: its commonest relations and types, and which types each relation joins."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import highest, sample
from engine.graph.graph import Graph

MOST_LISTED, MOST_LINKS = 8, 12
FACTS_LOOKED_AT = 50_000


@dataclass(frozen=True)
class Outline:
    relations: list[tuple[str, int]]  # by name, with their facts
    types: list[tuple[str, int]]  # with their entities
    links: list[tuple[str, str, str]]  # the head's type, the relation's name and the tail's type; the commonest first


def outline_of(graph: Graph) -> Outline:
    counts = graph.profile.usage.sum(axis=0)[: len(graph.relations)].astype(int)
    relations = [(graph.relations.name(number), int(counts[number])) for number in highest(counts, MOST_LISTED)]
    names = graph.entities.type_names[:MOST_LISTED]
    sizes = dict(graph.entities.table["types"].explode().value_counts().rows())
    heads, along, tails = np.asarray(sample(graph.train, FACTS_LOOKED_AT)).T
    types = graph.entities.main_types
    facts = pl.DataFrame({"head": types[heads], "relation": graph.relations.names[along], "tail": types[tails]})
    links = facts.filter(pl.col("head").is_in(names), pl.col("tail").is_in(names)).group_by(facts.columns).len()
    commonest = links.sort(-pl.col("len").cast(int), *facts.columns).head(MOST_LINKS).drop("len")
    return Outline(relations, [(name, sizes[name]) for name in names], commonest.rows())
