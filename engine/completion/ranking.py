"""Rankings, their best entries, and the one rank function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints, int_rows, slices
from engine.errors import LacunaError
from engine.graph.facts import Facts
from engine.kernels import across_cores, in_parallel, kernel

BEST_TIER, LOWER_TIER, UNKNOWN_TO_MODEL, LEFT_OUT = range(4)
MOST_CELLS, MOST_CELLS_IF_LARGE = 4_000_000, 32_000_000  # queries x entities in one batch
MOST_QUERIES, FEW_QUERIES = 512, 32
CACHED_CELLS = 150_000  # scores that stay in the processor's cache between passes
GLANCE = 256  # entities that are passed over together

Tiers = NDArray[np.uint8]


class Top(NamedTuple):
    """Queries by places. A row with too few candidates ends in entity -1."""

    entities: Ints
    scores: Floats
    tiers: Tiers


@dataclass
class Ranking:
    """Queries by entities. A lower tier number comes first, and scores order only within a tier."""

    scores: Floats
    tiers: Tiers
    # From rows and entities of the best tier to their `Scorer.details`, where ranking has worked those out anyway.
    details: Callable[[Ints, Ints], dict[str, Floats]] | None = None

    @classmethod
    def of(cls, scores: Floats) -> "Ranking":
        return cls(np.ascontiguousarray(scores, np.float32), np.zeros(scores.shape, np.uint8))

    def __post_init__(self) -> None:
        assert self.scores.shape == self.tiers.shape
        if np.isnan(self.scores.max(initial=0)):
            raise LacunaError("The model gave a score that is not a number. Train it again.")

    def leave_out(self, facts: Facts, queries: Ints) -> "Ranking":
        self.tiers[facts.answers(queries)] = LEFT_OUT
        return self

    def keep_only(self, entities: Bools) -> None:
        self.tiers[:, ~entities] = LEFT_OUT

    def top(self, count: int) -> Top:
        """The best candidates; ties go to the lower entity number."""
        entities = np.full((len(self.scores), min(count, self.scores.shape[1])), -1, np.int32)
        across_cores(lambda rows: _top(self.scores[rows], self.tiers[rows], entities[rows]), len(entities))
        scores, tiers = (np.take_along_axis(values, entities, 1) for values in (self.scores, self.tiers))
        return Top(entities, np.where(entities < 0, -np.inf, scores), np.where(entities < 0, LEFT_OUT, tiers))

    def log_totals(self, tier: int = BEST_TIER) -> Floats:
        """For each query, the log of the summed `exp(score)` of one tier; 0 where the tier is empty."""

        def total(rows: slice) -> Floats:
            scores = np.where(self.tiers[rows] == tier, self.scores[rows], np.float32(-np.inf))
            best = scores.max(axis=1, keepdims=True, initial=np.finfo(np.float32).min)
            scores -= best
            sums = np.exp(scores, out=scores).sum(axis=1)
            return np.where(sums > 0, best[:, 0] + np.log(np.maximum(sums, 1)), 0)

        parts = slices(len(self.scores), 1 + CACHED_CELLS // self.scores.shape[1])
        return np.concatenate([np.zeros(0, np.float32), *in_parallel(total, parts)])


def filtered_ranks(ranking: Ranking, queries: Ints, rows: Ints, answers: Ints, true: Facts) -> Floats:
    """Each answer's place when the other true answers are set aside; among ties, the mean place."""
    own_tiers = ranking.tiers[rows, answers]
    ranking.leave_out(true, queries)
    return _ranks(ranking.scores, ranking.tiers, rows.astype(np.int32), answers.astype(np.int32), own_tiers)


def query_batches(count: int, entity_count: int, slow: bool = False) -> list[slice]:
    """A large graph's vectors take long to read, so a batch is not made too small to share that."""
    size = max(1, MOST_CELLS // entity_count, min(FEW_QUERIES, MOST_CELLS_IF_LARGE // entity_count))
    return list(slices(count, min(size, FEW_QUERIES if slow else MOST_QUERIES)))


class QueryBatch(NamedTuple):
    queries: Ints
    rows: Ints  # for each of the batch's triples, the row of its query,
    candidates: Ints  # its last entity,
    positions: Ints  # and where it stood among all the triples


def by_query(triples: Ints, entity_count: int, slow: bool = False) -> list[QueryBatch]:
    """The triples in batches of bounded size, with each distinct query asked once."""
    queries, rows = np.unique(triples[:, :2], axis=0, return_inverse=True)
    order = np.argsort(rows, kind="stable")
    batches = []
    for part in query_batches(len(queries), entity_count, slow):
        start, stop = np.searchsorted(rows, [part.start, part.stop], sorter=order)
        own = order[start:stop]
        batches.append(QueryBatch(int_rows(queries[part], 2), rows[own] - part.start, triples[own, 2], own))
    return batches


@kernel
def _top(scores: Floats, tiers: Tiers, out: Ints) -> None:
    for row in range(len(scores)):
        fill_with_best(scores[row], tiers[row], out[row])


@kernel
def fill_with_best(score: Floats, tier: Tiers, best: Ints) -> int:
    """With positions, by insertion into a sorted list, which few enter once it is full. Returns how many."""
    size, worst_tier, worst_score = 0, LEFT_OUT - 1, np.float32(-np.inf)
    for start in range(0, len(score), GLANCE):
        stop = min(start + GLANCE, len(score))
        if not _has_better(score[start:stop], tier[start:stop], worst_score, worst_tier):
            continue
        for entity in range(start, stop):
            if tier[entity] > worst_tier or (tier[entity] == worst_tier and score[entity] <= worst_score):
                continue
            size = min(size + 1, len(best))
            place = size - 1
            while place > 0:
                rival = best[place - 1]
                if tier[rival] < tier[entity] or (tier[rival] == tier[entity] and score[rival] >= score[entity]):
                    break
                best[place] = rival
                place -= 1
            best[place] = entity
            if size == len(best):
                worst_tier, worst_score = tier[best[-1]], score[best[-1]]
    return size


@kernel
def _has_better(score: Floats, tier: Tiers, worst_score: Any, worst_tier: int) -> bool:
    """Without a branch, so that it runs on the vector units."""
    better = False
    for entity in range(len(score)):
        better |= (tier[entity] < worst_tier) | ((tier[entity] == worst_tier) & (score[entity] > worst_score))
    return better


@kernel
def _ranks(scores: Floats, tiers: Tiers, rows: Ints, answers: Ints, own_tiers: Tiers) -> Floats:
    ranks = np.empty(len(rows))
    for case in range(len(rows)):
        score, tier = scores[rows[case]], tiers[rows[case]]
        own_score, own_tier = score[answers[case]], own_tiers[case]
        ahead, level = 0, 0
        for entity in range(len(score)):
            ahead += (tier[entity] < own_tier) | ((tier[entity] == own_tier) & (score[entity] > own_score))
            level += (tier[entity] == own_tier) & (score[entity] == own_score) & (entity != answers[case])
        ranks[case] = 1 + ahead + level / 2
    return ranks
