"""Which relations of two graphs are the same, by their names, by the facts between paired entities, or by decision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaln, expit

from engine.alignment.aligner import Pairing
from engine.alignment.decisions import DIFFERENT, SAME
from engine.alignment.known import NOBODY, partners_in
from engine.arrays import Floats, Ints
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.iris import IRI_START
from engine.graph.search import folded
from engine.history import History, Step
from engine.text.words import readable_names

REVERSED = "same, reversed"
BY_DECISION, BY_NAME, BY_FACTS = "decision", "name", "facts"
FEWEST_SHARED, LEAST_AGREEMENT = 2, 0.3  # for two relations to be listed
LEAST_COVERAGE, NEAR_CERTAIN = 0.7, 0.95  # for their facts to merge them
# Beta distributions of the share of entities to which two relations give different answers.
IF_SAME, IF_RELATED = (1, 30), (2, 2)
KEY = ["left", "right", "is_reversed"]
KEY_TYPES = {"left": pl.Int32, "right": pl.Int32, "is_reversed": pl.Boolean}


class RelationDecision(NamedTuple):
    verdict: str  # `SAME`, `REVERSED` or `DIFFERENT`
    left: str
    right: str


class RelationDecisions(History[RelationDecision]):
    def __init__(self, steps: Sequence[Step[RelationDecision]] = ()) -> None:
        """`held` has the step of each pair's latest decision."""
        super().__init__(steps)
        self.held = {decision[1:]: (decision, step) for step in self.live_steps for decision in step.decisions}

    @property
    def decisions(self) -> list[RelationDecision]:
        """The earliest first."""
        return [decision for decision, _ in sorted(self.held.values(), key=lambda held: held[1].number)]


def relation_pairs(pairing: Pairing, pairs: Ints, decisions: Sequence[RelationDecision] = ()) -> pl.DataFrame:
    """The pairs of relations that are alike or decided, the most shared facts first. `pairs` are entities, (n, 2).

    Columns: left, right and is_reversed; those of `_compared`; `verdict`, if there is one; `is_merged`, and its
    `basis`. A right relation merges with one left one at most. A left one takes a second only by decision.
    """
    table = _compared(pairing, pairs)
    agreement, is_near_certain = pl.col("agreement"), pl.col("is_near_certain")
    namesakes = _namesakes(*(graph.relations for graph in pairing.graphs))
    table = table.join(namesakes, on=KEY, how="full", coalesce=True)
    table = table.join(_decided(pairing, decisions), on=KEY, how="full", coalesce=True)
    table = table.with_columns(
        pl.col("shared", "conflicts", "agreement").fill_null(0),
        pl.col("is_near_certain", "is_namesake").fill_null(False),
    )
    # One direction a pair: the decided one, or that of the same name unless the facts plainly run the other way.
    is_upright = pl.col("is_namesake") & (agreement.max().over("left", "right") < 2 * agreement + LEAST_AGREEMENT)
    table = table.with_columns(is_upright=is_upright, is_namesake=pl.col("is_namesake").any().over("left", "right"))
    is_confirmed = pl.col("verdict").is_in([SAME, REVERSED]).fill_null(False)
    table = table.sort(~is_confirmed, ~pl.col("is_upright"), -agreement, *KEY)
    table = table.with_columns(pl.col("verdict", "order").max().over("left", "right"))
    table = table.unique(["left", "right"], keep="first", maintain_order=True)
    basis = (
        pl.when(pl.col("verdict").is_not_null()).then(pl.when(is_confirmed).then(pl.lit(BY_DECISION)))
        .when(pl.col("is_upright") | (pl.col("is_namesake") & is_near_certain)).then(pl.lit(BY_NAME))
        .when(is_near_certain).then(pl.lit(BY_FACTS))
    )  # fmt: skip
    table = table.with_columns(basis=basis)
    table = table.sort(-pl.col("order"), pl.col("basis") != BY_NAME, -agreement, *KEY, nulls_last=True)
    table = table.with_columns(is_merged=_first_claims(table))
    is_alike = (pl.col("shared") >= FEWEST_SHARED) & (agreement >= LEAST_AGREEMENT)
    table = table.filter(is_alike | pl.col("is_namesake") | pl.col("verdict").is_not_null())
    table = table.select(
        *KEY, "shared", "conflicts", "agreement", "verdict", "is_merged", pl.when("is_merged").then("basis")
    )
    return table.sort(-pl.col("shared").cast(int), "left", "right")


def _first_claims(table: pl.DataFrame) -> pl.Series:
    """Which rows have a basis, and relations that no earlier such row has taken."""
    lefts, rights, is_merged = set[int](), set[int](), []  # decisions come first, and leave the left one free
    for left, right, basis in table["left", "right", "basis"].rows():
        is_merged.append(bool(basis) and right not in rights and left not in lefts)
        if is_merged[-1]:
            lefts.update([] if basis == BY_DECISION else [left])
            rights.add(right)
    return pl.Series(is_merged, dtype=pl.Boolean)


def _compared(pairing: Pairing, pairs: Ints) -> pl.DataFrame:
    """For the relations that share a fact, in each direction, counted among paired entities.

    `agreement` is the `shared` facts over the geometric mean of the two relations' facts. `conflicts` counts the
    entities to which both give answers and none in common. `is_near_certain` needs most facts of each to be shared,
    which a narrower relation fails, and too few conflicts for two relations that merely often coincide.
    """
    left, right = pairing.left.facts, pairing.right.facts
    is_paired = partners_in(pairs, 0, left.entity_count) != NOBODY
    own = _edges(left, np.where(is_paired, np.arange(left.entity_count), NOBODY))
    own = own.filter(pl.col("relation") < left.relation_count)
    other = _edges(right, partners_in(pairs, 1, right.entity_count)).rename({"relation": "other", "total": "others"})
    table = own.join(other, on=["source", "target"]).group_by("relation", "other").agg(
        pl.first("total", "others"), pl.col("source", "target").n_unique(), shared=pl.len()
    )  # fmt: skip
    for end in ("source", "target"):
        both = own.select("relation", end).unique().join(other.select("other", end).unique(), on=end)
        table = table.join(both.group_by("relation", "other").len(f"{end}s"), on=["relation", "other"])
    # The end with more entities has fewer answers each, so a conflict shows there.
    by_source = pl.col("sources") >= pl.col("targets")
    agreeing, compared = (pl.when(by_source).then(f"source{s}").otherwise(f"target{s}") for s in ("", "s"))
    table = table.with_columns(agreeing=agreeing, conflicts=compared - agreeing)
    chance = pl.Series(_chance_of_same(table["agreeing"].to_numpy(), table["conflicts"].to_numpy()))
    return table.select(
        "shared",
        "conflicts",
        left="relation",
        right=pl.col("other") % right.relation_count,
        is_reversed=pl.col("other") >= right.relation_count,
        agreement=pl.col("shared") / (pl.col("total") * pl.col("others")).sqrt(),
        is_near_certain=(pl.col("shared") >= LEAST_COVERAGE * pl.max_horizontal("total", "others"))
        & (chance >= NEAR_CERTAIN),
    )


def _chance_of_same(agreeing: Ints, conflicts: Ints) -> Floats:
    """From even odds, by the beta-binomial Bayes factor. Without a conflict, ten entities reach `NEAR_CERTAIN`."""
    same, related = (betaln(a + conflicts, b + agreeing) - betaln(a, b) for a, b in (IF_SAME, IF_RELATED))
    return expit(same - related)


def _edges(facts: Facts, numbers: Ints) -> pl.DataFrame:
    """The edges between entities that have one of `numbers`, in those numbers, with each relation's total."""
    edges = pl.DataFrame(
        {"source": numbers[facts.sources], "relation": facts.relations, "target": numbers[facts.targets]}
    )
    edges = edges.cast(pl.Int32).filter(pl.col("source") != NOBODY, pl.col("target") != NOBODY).unique()
    return edges.with_columns(total=pl.len().over("relation").cast(pl.Float64))


def _namesakes(left: Catalog, right: Catalog) -> pl.DataFrame:
    """Relations with the same IRI, or else with a name in words that no other of their graphs has."""

    def keys(catalog: Catalog, side: str) -> pl.DataFrame:
        table = pl.DataFrame({"id": catalog.ids, "name": folded(readable_names(catalog))}).with_row_index(side)
        name = pl.col("name")
        is_code = name.str.contains(r"^\S*\d\S*$") | ~name.str.contains(r"\p{L}")
        return table.with_columns(name=pl.when(name.is_unique() & ~is_code).then(name))

    own, other = keys(left, "left"), keys(right, "right")
    by_iri = own.filter(pl.col("id").str.contains(IRI_START)).join(other, on="id")["left", "right"]
    by_name = own.join(other, on="name")["left", "right"]
    by_name = by_name.join(by_iri, on="left", how="anti").join(by_iri, on="right", how="anti")
    return pl.concat([by_iri, by_name]).cast(pl.Int32).with_columns(is_reversed=False, is_namesake=True)


def _decided(pairing: Pairing, decisions: Sequence[RelationDecision]) -> pl.DataFrame:
    """With their `order` in time. Those about a relation that its graph no longer has are left out."""
    rows = [
        (
            pairing.left.relations.number(left),
            pairing.right.relations.number(right),
            verdict == REVERSED,
            verdict,
            order,
        )
        for order, (verdict, left, right) in enumerate(decisions)
    ]
    return pl.DataFrame(rows, {**KEY_TYPES, "verdict": pl.String, "order": pl.Int64}, orient="row").drop_nulls()


def outcome_in_words() -> pl.Expr:
    """For a row of `relation_pairs`."""
    merged = {BY_DECISION: "merged: confirmed", BY_NAME: "merged: same name", BY_FACTS: "merged: same facts"}
    apart = pl.when(pl.col("verdict") == DIFFERENT).then(pl.lit("apart: refused")).otherwise(pl.lit("apart"))
    return pl.col("basis").replace(merged).fill_null(apart)
