"""Models side by side on the same test facts, from their ranks."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from engine.completion.calibration import Calibration
from engine.completion.evaluation import Ranks, rank_facts, tested_facts
from engine.completion.models.frequency import Frequency
from engine.completion.registry import BASELINE_KIND
from engine.completion.scorer import Weights
from engine.graph.facts import both_ways, forward_triples
from engine.graph.graph import Graph
from engine.graph.health import DEGREE_BANDS, cardinalities, degree_bands

CASE = ["head", "relation", "tail", "asked"]


def shared_cases(graph: Graph, ranks: Mapping[str, Ranks]) -> pl.DataFrame:
    """One row for each model and test query that all models have answered, with the query's groups.

    The baseline is ranked here if it has no stored ranks.
    """
    if BASELINE_KIND not in ranks:
        baseline = Frequency(Weights(), graph, graph.train_facts, {})
        ranks = {**ranks, BASELINE_KIND: rank_facts(baseline, tested_facts(baseline, graph.test), graph.facts)}
    tables, count = [], len(graph.relations)
    shapes, degrees = cardinalities(graph), np.bincount(graph.train[:, ::2].ravel(), minlength=len(graph.entities))
    for model, own in ranks.items():
        cases = both_ways(own.triples, count)
        table = pl.DataFrame(forward_triples(cases, count), schema=CASE[:3], orient="row").with_columns(
            asked=np.where(cases[:, 1] < count, "tail", "head"),
            model=pl.lit(model),
            rank=own.ranks,
            cardinality=shapes.gather(cases[:, 1] % count),
            band=degree_bands(degrees[cases[:, 0]]),
        )
        tables.append(table)
    return pl.concat(tables).filter(pl.len().over(CASE) == len(ranks))


def leaderboard(cases: pl.DataFrame) -> pl.DataFrame:
    """`margin` is half of the MRR's 95% interval. A fact's two queries count as one observation."""
    rank = pl.col("rank")
    by_fact = cases.group_by("model", *CASE[:3]).agg(reciprocal=(1 / rank).mean())
    margins = by_fact.group_by("model").agg(margin=1.96 * pl.col("reciprocal").std().fill_null(0) / pl.len().sqrt())
    hits = {f"hits@{k}": (rank <= k).mean() for k in (1, 3, 10)}
    figures = cases.group_by("model").agg(mrr=(1 / rank).mean(), **hits, mean_rank=rank.mean())
    return (
        figures.join(margins, on="model")
        .select("model", "mrr", "margin", *hits, "mean_rank")
        .sort("mrr", "model", descending=True)
    )


def by_group(graph: Graph, cases: pl.DataFrame, grouping: str) -> pl.DataFrame:
    """Each model's MRR in each group. The degree is that of the entity which the query gives."""
    labels = {
        "relation": graph.relations.names.gather(cases["relation"]),
        "cardinality": cases["cardinality"],
        "degree": pl.Series(list(DEGREE_BANDS.values())).gather(cases["band"]),
    }
    order = pl.col("band").first() if grouping == "degree" else -pl.len().cast(int)
    groups = cases.with_columns(group=labels[grouping]).group_by("group", "model")
    table = groups.agg(mrr=(1 / pl.col("rank")).mean(), queries=pl.len(), order=order)
    return table.sort("order", "group", "model").drop("order")


def reliability(calibrations: Mapping[str, Calibration]) -> pl.DataFrame:
    """For each model and range of probabilities: their mean, the share of those answers that is true, and how many."""
    rows = [(model, *row) for model, own in calibrations.items() for row in own.reliability]
    return pl.DataFrame(rows, {"model": str, "said": float, "right": float, "answers": int}, orient="row")


def disagreements(cases: pl.DataFrame, one: str, other: str, most: int) -> pl.DataFrame:
    """The queries whose answers the two rank furthest apart, as `rank` and `other_rank`."""
    own, others = (cases.filter(model=model).select(*CASE, "rank") for model in (one, other))
    both = own.join(others.rename({"rank": "other_rank"}), on=CASE).filter(pl.col("rank") != pl.col("other_rank"))
    return both.sort((pl.col("rank") / pl.col("other_rank")).log().abs(), *CASE, descending=True).head(most)
