"""How well a model ranks held-out facts."""

from dataclasses import dataclass
from functools import partial
from timeit import timeit

import numpy as np

from engine.arrays import Bools, Floats, Ints, sample
from engine.completion.ranking import BEST_TIER, by_query, filtered_ranks
from engine.completion.scorer import Scorer
from engine.graph.facts import Facts, both_ways
from engine.progress import track

PROTOCOL = "filtered, both directions, mean rank among ties, evidence from the training split alone"
SLOW_MODELS_SAMPLE = 700
MOST_TESTED_CELLS = 2_000_000_000  # queries x entities


@dataclass(frozen=True)
class Ranks:
    """For n facts: the ranks of their tails, then of their heads."""

    triples: Ints
    ranks: Floats
    shortlisted: Bools

    @property
    def mrr(self) -> float:
        return float(np.mean(1 / self.ranks))

    def metrics(self) -> dict[str, float]:
        return {
            "queries": len(self.ranks),
            "mrr": self.mrr,
            **{f"hits@{k}": float(np.mean(self.ranks <= k)) for k in (1, 3, 10)},
            "mean_rank": float(np.mean(self.ranks)),
            "shortlist_recall": float(np.mean(self.shortlisted)),
        }


def tested_facts(scorer: Scorer, test: Ints) -> Ints:
    """Large graphs are tested on a sample, and slow models on a part of that. It is the same for all models."""
    test = sample(test, max(SLOW_MODELS_SAMPLE, MOST_TESTED_CELLS // (2 * scorer.facts.entity_count)))
    return sample(test, SLOW_MODELS_SAMPLE) if scorer.is_slow else test


def rank_facts(scorer: Scorer, triples: Ints, true: Facts, quietly: bool = False) -> Ranks:
    """`true` filters the finished rankings. The scorer sees only the queries."""
    cases = both_ways(triples, true.relation_count)
    ranks, shortlisted = np.full(len(cases), np.nan), np.zeros(len(cases), bool)
    batches = by_query(cases, true.entity_count, scorer.is_slow)
    for queries, rows, answers, positions in batches if quietly else track(batches, "Evaluating"):
        ranking = scorer.rank(queries)
        shortlisted[positions] = ranking.tiers[rows, answers] == BEST_TIER
        ranks[positions] = filtered_ranks(ranking, queries, rows, answers, true)
    return Ranks(triples, ranks, shortlisted)


def latency_ms(scorer: Scorer, triples: Ints) -> float:
    """The median time to rank one query."""
    times = [timeit(partial(scorer.rank, query[None, :2]), number=1) for query in sample(triples, 9)]
    return round(1000 * float(np.median(times)), 1)


def probability_metrics(probabilities: Floats, truth: Bools) -> dict[str, float]:
    """The calibration error is the mean gap between probability and truth, over ten equal bins."""
    errors = probabilities - truth
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return {
        "brier": float(np.mean(errors**2)),
        "calibration_error": float(np.abs(np.bincount(bins, errors)).sum() / len(truth)),
    }
