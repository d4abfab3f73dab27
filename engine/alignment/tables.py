"""Alignments and decisions as tables, with exact ids and with names."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import Standing
from engine.alignment.known import Known
from engine.alignment.relations import RelationDecision, outcome_in_words, relation_pairs
from engine.arrays import Floats, Ints, highest, principal_plane

HISTORY = pl.Schema({
    "step": pl.Int64(), "at": pl.String(), "who": pl.String(), "origin": pl.String(), "source": pl.String(),
    "is_undone": pl.Boolean(), "is_replaced": pl.Boolean(),
    "verdict": pl.String(), "left": pl.String(), "right": pl.String(),
    "probability": pl.Float64(),
})  # fmt: skip


def pair_table(pairing: Pairing, pairs: Ints, **columns: np.ndarray) -> pl.DataFrame:
    """The ids, the given columns, and the names."""
    sides = list(zip(("left", "right"), pairing.graphs, pairs.T, strict=True))
    ids = {side: graph.entities.ids.gather(numbers) for side, graph, numbers in sides}
    names = {f"{side}_name": graph.entities.names.gather(numbers) for side, graph, numbers in sides}
    return pl.DataFrame({**ids, **columns, **names}).with_columns(pl.col(pl.Float32, pl.Float64).round_sig_figs(5))


def candidate_table(pairing: Pairing, alignment: Alignment, top: int) -> pl.DataFrame:
    """Each seed, and each other left entity's best candidates."""
    seeds = alignment.known.same
    cells = np.nonzero(alignment.is_open & ((np.arange(alignment.is_open.shape[1]) < top) | alignment.is_match))
    table = pair_table(
        pairing,
        np.concatenate([seeds, np.column_stack([cells[0], alignment.candidates[cells]])]),
        rank=np.zeros(len(seeds) + len(cells[0]), int),
        probability=np.concatenate([np.ones(len(seeds)), alignment.probabilities[cells]]),
        match=np.concatenate([np.ones(len(seeds), bool), alignment.is_match[cells]]),
        known=np.arange(len(seeds) + len(cells[0])) < len(seeds),
    )
    return table.sort("left", maintain_order=True).with_columns(rank=pl.int_range(1, pl.len() + 1).over("left"))


def unmatched_table(pairing: Pairing, names: tuple[str, str], pairs: Ints, known: Known) -> pl.DataFrame:
    """Both graphs' entities that are in none of the pairs; `is_decided` if that is a person's verdict."""
    parts = []
    for side, graph in enumerate(pairing.graphs):
        own = np.setdiff1d(np.arange(len(graph.entities)), pairs[:, side])
        is_decided = pl.Series(np.isin(own, known.alone[:, side]))
        parts.append(
            graph.entities.table[own].select(pl.lit(names[side]).alias("graph"), "id", "name", is_decided=is_decided)
        )
    return pl.concat(parts)


def relation_table(pairing: Pairing, pairs: Ints, decisions: Sequence[RelationDecision] = ()) -> pl.DataFrame:
    """The relations that are alike or decided, and what a merge does with them."""
    table = relation_pairs(pairing, pairs, decisions).with_columns(outcome=outcome_in_words()).drop("basis")
    sides = list(zip(("left", "right"), (graph.relations for graph in pairing.graphs), strict=True))
    ids = {side: catalog.ids.gather(table[side]) for side, catalog in sides}
    return table.with_columns(**ids, **{f"{side}_name": catalog.names.gather(table[side]) for side, catalog in sides})


def map_table(
    pairing: Pairing, names: tuple[str, str], pairs: Ints, vectors: tuple[Floats, Floats], most: int = 300
) -> pl.DataFrame:
    """Each graph's best-connected entities and their partners, on one plane. Partners share a value of `pair`."""
    best = [highest(graph.facts.degrees, most) for graph in pairing.graphs]
    pairs = pairs[np.isin(pairs[:, 0], best[0]) | np.isin(pairs[:, 1], best[1])]
    pairs = pairs[np.argsort(-pairing.left.facts.degrees[pairs[:, 0]], kind="stable")]
    parts, rows = [], []
    for side, graph in enumerate(pairing.graphs):
        chosen = np.concatenate([pairs[:, side], np.setdiff1d(best[side], pairs[:, side])])
        pair = pl.when(pl.int_range(pl.len()) < len(pairs)).then(pl.int_range(pl.len()))
        parts.append(graph.entities.table[chosen].select(pl.lit(names[side]).alias("graph"), "id", "name", pair=pair))
        rows.append(vectors[side][chosen])
    x, y = principal_plane(np.concatenate(rows))
    return pl.concat(parts).with_columns(x=x, y=y)


def history_table(pairing: Pairing, standing: Standing) -> pl.DataFrame:
    """Every decision, the latest first."""
    rows = [
        (*step[:5], step.number in standing.undone, standing.is_replaced(decision, step), *decision)
        for step in reversed(standing.steps)
        for decision in step.decisions
    ]
    return with_names(pairing, pl.DataFrame(rows, HISTORY, orient="row"))


def with_names(pairing: Pairing, table: pl.DataFrame) -> pl.DataFrame:
    """For its columns of left and right ids. An entity that its graph no longer has is named by its id."""
    return table.with_columns(
        pl.col(side).replace(graph.entities.ids, graph.entities.names).alias(f"{side}_name")
        for side, graph in zip(("left", "right"), pairing.graphs, strict=True)
    )
