"""Rankings, their best entries, and the one rank function."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints, int_rows, slices
from engine.errors import LacunaError
from engine.graph.facts import Facts
from engine.kernels import across_cores, kernel

BEST_TIER, LOWER_TIER, UNKNOWN_TO_MODEL, LEFT_OUT = range(4)
MOST_CELLS = 4_000_000  # queries x entities in one batch
MOST_QUERIES, MOST_SLOW_QUERIES = 512, 32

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

    @classmethod
    def of(cls, scores: Floats) -> "Ranking":
        return cls(np.ascontiguousarray(scores, np.float32), np.zeros(scores.shape, np.uint8))

    def __post_init__(self) -> None:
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
            best = np.nan_to_num(scores.max(axis=1, keepdims=True), neginf=0)
            scores -= best
            return best[:, 0] + np.log(np.maximum(np.exp(scores, out=scores).sum(axis=1), 1))

        return np.concatenate(across_cores(total, len(self.scores)))


def filtered_ranks(ranking: Ranking, queries: Ints, rows: Ints, answers: Ints, true: Facts) -> Floats:
    """Each answer's place when the other true answers are set aside; among ties, the mean place."""
    own_tiers = ranking.tiers[rows, answers]
    ranking.leave_out(true, queries)
    return _ranks(ranking.scores, ranking.tiers, rows.astype(np.int32), answers.astype(np.int32), own_tiers)


def query_batches(count: int, entity_count: int, slow: bool = False) -> list[slice]:
    return list(slices(count, max(1, min(MOST_SLOW_QUERIES if slow else MOST_QUERIES, MOST_CELLS // entity_count))))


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
    """Insertion into a sorted list, which few entities enter once it is full."""
    count = out.shape[1]
    for row in range(len(scores)):
        score, tier, best = scores[row], tiers[row], out[row]
        size, worst_tier, worst_score = 0, LEFT_OUT - 1, np.float32(-np.inf)
        for entity in range(len(score)):
            if tier[entity] > worst_tier or (tier[entity] == worst_tier and score[entity] <= worst_score):
                continue
            size = min(size + 1, count)
            place = size - 1
            while place > 0:
                rival = best[place - 1]
                if tier[rival] < tier[entity] or (tier[rival] == tier[entity] and score[rival] >= score[entity]):
                    break
                best[place] = rival
                place -= 1
            best[place] = entity
            if size == count:
                worst_tier, worst_score = tier[best[-1]], score[best[-1]]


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
