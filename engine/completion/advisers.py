"""Language models as further signals of the blend. They are slow, so they only reorder each query's leaders."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Ints
from engine.completion.scorer import Scorer
from engine.completion.shortlist import Shortlist

LEADERS = 10
NO_TOTAL = -1e9  # of a group without scores


class Panel:
    """The advisers that earned a weight on validation facts. It is false if there are none."""

    def __init__(self, models: Mapping[str, Scorer], weights: Mapping[str, float]) -> None:
        self._advisers = {kind: (models[kind], weight) for kind, weight in weights.items() if weight > 0}

    def __bool__(self) -> bool:
        return bool(self._advisers)

    def corrections(self, shortlist: Shortlist, scores: Floats) -> dict[str, Floats]:
        """What each adds to the scores. A query's leaders together stay as likely as they were."""
        if not (self._advisers and shortlist.size):
            return {}
        rows = leaders(shortlist.rows[: shortlist.size], scores[: shortlist.size])
        queries, advised, corrections = shortlist.rows[rows], scores[rows], {}
        keys = shortlist.rows.astype(np.int64) << 32 | shortlist.triples[:, 2]
        places = np.searchsorted(keys[rows], keys).clip(max=len(rows) - 1)  # also of leaders that were asked about
        for kind, (adviser, weight) in self._advisers.items():
            opinions = weight * adviser.score(shortlist.triples[rows])
            opinions -= (group_totals(queries, advised + opinions) - group_totals(queries, advised))[queries]
            corrections[kind] = np.where(keys[rows][places] == keys, opinions[places], 0).astype(np.float32)
            advised = advised + opinions
        return corrections


def leaders(queries: Ints, scores: Floats) -> Ints:
    """The rows of each query's best scores, in their order. `queries` rise."""
    order = np.lexsort((-scores, queries))
    return np.sort(order[np.arange(len(order)) - np.searchsorted(queries, queries) < LEADERS])


def group_totals(groups: Ints, scores: Floats, count: int | None = None) -> Floats:
    """For each number of a group, or each below `count`, the log of its summed `exp(score)`."""
    totals = np.full(count or groups.max() + 1, NO_TOTAL)
    np.logaddexp.at(totals, groups, scores)
    return totals
