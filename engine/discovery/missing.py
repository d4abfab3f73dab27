"""The most probable missing facts of a whole graph. Cheap scouts nominate, and the model judges from both ends."""

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints, int_rows, slices
from engine.completion.predictor import Predictor
from engine.completion.scorer import Scorer
from engine.graph.facts import forward_triples
from engine.graph.readers.triples import PARTS
from engine.progress import announce, track

JUDGED, JUDGED_OF_A_RELATION, SLOW_SHARE = 1500, 500, 0.2
LEAST_PROBABILITY = 0.01


def missing_facts(predictor: Predictor, relation: int | None = None) -> pl.DataFrame:
    """Ids, names and `probability`, the likeliest first. None is stored or has been rejected."""
    scorer, graph, profile = predictor.scorer, predictor.graph, predictor.profile
    announce("Looking for gaps")
    queries, pulls = profile.gaps(relation)
    is_known = predictor.vocabulary.knows(queries)
    triples = nominees(scorer, queries[is_known], pulls[is_known], JUDGED if relation is None else JUDGED_OF_A_RELATION)
    triples = triples[predictor.vocabulary.knows(triples)]
    chances = predictor.judge(triples).probabilities
    table = graph.table(triples).with_columns(probability=chances).filter(pl.col("probability") >= LEAST_PROBABILITY)
    return table.sort("probability", descending=True, maintain_order=True)


def rescored(predictor: Predictor, findings: pl.DataFrame) -> pl.DataFrame:
    """The ids of those that are still open, with today's `probability`, and the `offset` that reviews add to it."""
    triples = predictor.graph.numbered(findings)
    judged = predictor.judge(triples)
    table = predictor.graph.table(triples).select(PARTS)
    table = table.with_columns(probability=judged.probabilities, offset=predictor.review_offsets[triples[:, 1]])
    return table.filter(~judged.known)


def nominees(scorer: Scorer, queries: Ints, pulls: Floats, count: int) -> Ints:
    """The scouts take turns to name their strongest hunches. `queries` come in the order of their `pulls`."""
    graph, lists = scorer.graph, []
    for scout in scorer.scouts():
        affordable = min(len(queries), scout.affordable_queries)
        found: list[tuple[Ints, Floats]] = [(graph.train[:0], np.zeros(0))]
        for part in track(list(slices(affordable, max(32, affordable // 20))), "Looking for candidates"):
            found.append(scout.hunches(queries[part], pulls[part]))
        triples, strengths = (np.concatenate(parts) for parts in zip(*found, strict=True))
        triples = forward_triples(triples[np.argsort(-strengths, kind="stable")], len(graph.relations))
        is_loop = (triples[:, 0] == triples[:, 2]) & ~graph.profile_of(scorer.facts).allows_loops[triples[:, 1]]
        lists.append(triples[~is_loop & ~graph.rejections.contains(triples)][: 2 * count])
    turns = np.concatenate(lists)[np.argsort(np.concatenate([np.arange(len(own)) for own in lists]), kind="stable")]
    firsts = np.sort(np.unique(turns, axis=0, return_index=True)[1])
    return int_rows(turns[firsts[: round(count * (SLOW_SHARE if scorer.is_slow else 1))]], 3)
