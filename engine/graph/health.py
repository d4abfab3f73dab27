"""What a graph is like, and what in it deserves a look before any model is trusted with it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csgraph

from engine.graph.graph import Graph
from engine.graph.search import folded
from engine.graph.split import MIRRORED_SHARE, mirror_pairs
from engine.text.words import has_text
from engine.wording import counted

MANY = 1.5  # answers a query, on average, from which an end of a relation counts as "many"
DEGREE_BANDS = {0: "0", 1: "1–2", 3: "3–9", 10: "10–29", 30: "30–99", 100: "100+"}


@dataclass(frozen=True)
class Health:
    sizes: dict[str, int]
    degrees: pl.DataFrame  # how many entities have so many facts
    relations: pl.DataFrame
    namesakes: pl.DataFrame  # entities whose name and type another has too
    findings: list[str]


def health_of(graph: Graph) -> Health:
    facts, entities = graph.facts, graph.entities
    parts = np.bincount(csgraph.connected_components(facts.adjacency(), directed=False)[1][facts.degrees > 0])
    bands = np.bincount(degree_bands(facts.degrees), minlength=len(DEGREE_BANDS))
    keyed = entities.table.with_columns(key=folded(entities.names) + "\t" + entities.main_types, facts=facts.degrees)
    namesakes = (
        keyed.filter(pl.col("key").is_duplicated()).sort("key", "id").select("name", "id", "facts", "description")
    )
    sizes = {
        "entities": len(entities),
        "relations": len(graph.relations),
        "facts": graph.fact_count,
        "median degree": int(np.median(facts.degrees)),
        "highest degree": int(facts.degrees.max()),
        "components": int(np.count_nonzero(parts)),
    }
    relations, triples = _relations(graph), facts.triples
    counts = {
        "Entities without any fact, which can be found by their text alone": bands[0],
        "Entities outside the largest component, which no path joins to it": parts.sum() - parts.max(),
        "Entities that share a name and a type with another, and may be duplicates": namesakes.height,
        "Entities known by their id alone": (entities.names == entities.ids).sum(),
        "Entities without a description": (entities.descriptions == "").sum(),
        "Facts that join an entity to itself": (triples[:, 0] == triples[:, 2]).sum(),
        "Facts that stand in two splits": len(graph.triples) - graph.fact_count,
        "Relations with fewer than five facts, too few to learn from": (relations["facts"] < 5).sum(),
        "Symmetric relations": relations["symmetric"].sum(),
        "Relations that are the inverse of another": relations["inverse_of"].is_not_null().sum(),
    }
    findings = [split_summary(graph), *(f"{text}: {count:,}." for text, count in counts.items() if count)]
    if not has_text(entities):
        findings.append(
            "The entities have no text to read. A table of names and descriptions would improve the answers."
        )
    degrees = pl.DataFrame({"facts": list(DEGREE_BANDS.values()), "entities": bands})
    return Health(sizes, degrees, relations, namesakes, findings)


def split_summary(graph: Graph) -> str:
    if not len(graph.valid):
        return "There is too little to evaluate, so no facts are held out."
    false = len(graph.valid_false) + len(graph.test_false)
    labelled = f" {counted(false, 'triple is', 'triples are')} labelled false. They are not facts." * bool(false)
    return f"Splits: {len(graph.train):,} train, {len(graph.valid):,} validation, {len(graph.test):,} test.{labelled}"


def degree_bands(degrees: np.ndarray) -> np.ndarray:
    return np.searchsorted(list(DEGREE_BANDS), degrees, "right") - 1


def cardinalities(graph: Graph) -> pl.Series:
    usage = graph.profile.usage
    tails, heads = (usage.sum(axis=0) / np.maximum(graph.profile.users, 1) >= MANY).reshape(2, -1)
    return pl.Series(["one to one", "one to many", "many to one", "many to many"]).gather(2 * heads + tails)


def _relations(graph: Graph) -> pl.DataFrame:
    """The commonest first. `mirrored` is the share of a relation's facts whose reverse is stored under its inverse."""
    count, triples = len(graph.relations), graph.facts.triples
    heads, tails = graph.profile.users.astype(int).reshape(2, -1)
    table = graph.relations.table.select("id", "name").with_columns(
        relation=np.arange(count, dtype=np.int32),
        facts=np.bincount(triples[:, 1], minlength=count),
        heads=heads,
        tails=tails,
        cardinality=cardinalities(graph),
    )
    mirrors = mirror_pairs(triples[triples[:, 0] != triples[:, 2]]).group_by("relation", "relation_right").len()
    best = mirrors.sort("len", "relation_right", descending=True).unique("relation", keep="first")
    table = table.join(best, on="relation", how="left").with_columns(mirrored=pl.col("len") / pl.col("facts"))
    other = pl.when(pl.col("mirrored") >= MIRRORED_SHARE).then("relation_right")
    names = dict(enumerate(graph.relations.names))
    return table.sort("facts", "id", descending=[True, False]).select(
        "name", "facts", "heads", "tails", "cardinality",
        other.eq_missing(pl.col("relation")).alias("symmetric"),
        pl.when(other != pl.col("relation")).then(other.replace_strict(names, default=None)).alias("inverse_of"),
        "mirrored", "id",
    )  # fmt: skip
