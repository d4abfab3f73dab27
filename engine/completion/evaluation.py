"""How well a model ranks held-out facts."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.completion.ranking import BEST_TIER, by_query, filtered_ranks
from engine.completion.scorer import Scorer
from engine.graph.facts import Facts, both_ways
from engine.progress import track

PROTOCOL = "filtered, both directions, mean rank among ties, evidence from the training split alone"


@dataclass(frozen=True)
class Ranks:
    """For n facts: the ranks of their tails, then of their heads."""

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


def rank_facts(scorer: Scorer, triples: Ints, true: Facts, quietly: bool = False) -> Ranks:
    """`true` filters the finished rankings. The scorer sees only the queries."""
    cases = both_ways(triples, true.relation_count)
    ranks, shortlisted = np.empty(len(cases)), np.empty(len(cases), bool)
    batches = by_query(cases, true.entity_count)
    for batch in batches if quietly else track(batches, "Evaluating"):
        ranking = scorer.rank(batch.queries)
        shortlisted[batch.positions] = ranking.tiers[batch.rows, batch.candidates] == BEST_TIER
        ranks[batch.positions] = filtered_ranks(ranking, batch.queries, batch.rows, batch.candidates, true)
    return Ranks(ranks, shortlisted)


def classification_metrics(probabilities: Floats, truth: Bools) -> dict[str, float]:
    """The calibration error is the mean gap between probability and truth, over ten equal bins."""
    errors = probabilities - truth
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return {
        "triples": len(truth),
        "accuracy": float(np.mean((probabilities >= 0.5) == truth)),
        "brier": float(np.mean(errors**2)),
        "calibration_error": float(np.abs(np.bincount(bins, errors)).sum() / len(truth)),
    }
