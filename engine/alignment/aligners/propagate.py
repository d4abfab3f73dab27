"""`propagate`: matched pairs are evidence for their neighbours, round after round. It needs no training."""

from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.aligners import names
from engine.alignment.alignment import Alignment
from engine.alignment.contest import Contest, has_seeds_to_fit, held_back
from engine.alignment.credibility import BestPairs
from engine.alignment.known import NOBODY, Known, distinct
from engine.alignment.signals.neighbours import Beliefs, Edges, Neighbours
from engine.alignment.signals.surroundings import Surroundings
from engine.alignment.weighing import Weights, prior_of, stretched
from engine.errors import LacunaError
from engine.progress import announce

BELIEVED, FAINT = 3, 0.03  # how many of an entity's candidates are evidence for its neighbours, from what probability
BY_NEIGHBOURS, BY_NAME = 16, 4  # nominees
MOST_ROUNDS, SETTLED = 40, 0.004  # the share of the matched entities that may still change in the last round
EVIDENCE: dict[str, Weights] = {
    **names.EVIDENCE,
    "Attributes": {"attributes": 6},
    "Shared neighbours": {
        "shared": 1,
        "sharp": 3,
        "strongest": 1.5,
        "cosine": 3,
        "left_share": 1.2,
        "right_share": 1.2,
    },
    "Missing neighbours": {"left_missing": -0.7, "right_missing": -0.3, "degree_gap": -0.4},
    "Wider surroundings": {"two_steps": 2, "kinds": 2},
}
PRIOR = prior_of(EVIDENCE, bias=-5)
CAUTIOUS = stretched(PRIOR, 0.8, -1)  # once the matches have spread, unless there are seeds to fit weights on
VIEWS = {
    "names": {name: PRIOR[name] for name in (*names.PRIOR, "attributes")},
    "structure": {name: PRIOR[name] for name in PRIOR if name not in (*names.PRIOR, "attributes")} | {"bias": -5},
}


class Propagate(Aligner):
    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        self._edges = Edges.of(pairing.left.facts), Edges.of(pairing.right.facts)
        self._surroundings = Surroundings(*pairing.graphs)
        self._namesakes = [pairing.names.nominate(BY_NAME)] if pairing.names else []

    def refine(self, known: Known, earlier: Alignment | None = None) -> Iterator[Alignment]:
        return (alignment for _, alignment in self._rounds(known, earlier, VIEWS))

    def best_pairs(self, known: Known) -> BestPairs:
        """Of the settled alignment, for fitting the calibration. It needs no earlier fit."""
        contest, alignment = deque(self._rounds(known, None, None), maxlen=1)[0]
        return contest.best_pairs(alignment.weights, VIEWS, alignment.checked_on)

    def _rounds(
        self, known: Known, earlier: Alignment | None, views: Mapping[str, Weights] | None
    ) -> Iterator[tuple[Contest, Alignment]]:
        if not len(known.same) and not self.pairing.names:
            raise LacunaError("There are neither seeds nor names to start from. Import some pairs that are the same.")
        if earlier is None or not (len(earlier.known.same) or earlier.beliefs.max(initial=0) > 0.5):
            earlier = self._first(known)
        for _ in range(MOST_ROUNDS):
            contest = self._contest(known, earlier)
            latest = contest.outcome(earlier.weights, earlier.checked_on, groups=EVIDENCE, views=views)
            yield contest, latest
            if _has_settled(earlier, latest):
                return
            earlier = latest

    def _first(self, known: Known) -> Alignment:
        """Spread boldly, since caution would stop it early. With enough seeds, the weights follow those held back."""
        is_fitted = has_seeds_to_fit(known)
        known, seeds = held_back(known) if is_fitted else (known, known.same[:0])
        earlier, weights = None, PRIOR
        for number in range(1, MOST_ROUNDS + 1):
            announce(f"Aligning, round {number}")
            contest = self._contest(known, earlier)
            weights = contest.fitted(seeds, weights, PRIOR) if is_fitted else weights
            latest = contest.outcome(weights, len(seeds))
            if earlier and _has_settled(earlier, latest, 3 * SETTLED):
                break
            earlier = latest
        return latest if is_fitted else contest.outcome(CAUTIOUS, 0)

    def _contest(self, known: Known, earlier: Alignment | None) -> Contest:
        beliefs = self._beliefs(known, earlier)
        neighbours = Neighbours(*self._edges, beliefs)
        nominees = neighbours.nominate(BY_NEIGHBOURS, known.settled(1, self.pairing.counts[1]))
        candidates = distinct(beliefs.partners, nominees, *self._namesakes)
        features = neighbours.describe(candidates) | self._surroundings.describe(beliefs, candidates)
        if self.pairing.names:
            features |= self.pairing.names.describe(candidates)
        return Contest(self.pairing, known, candidates, features)

    def _beliefs(self, known: Known, earlier: Alignment | None) -> Beliefs:
        count, right_count = self.pairing.counts
        partners, chances = np.full((count, BELIEVED), NOBODY, np.int32), np.zeros((count, BELIEVED), np.float32)
        if earlier:
            partners[:], chances[:] = earlier.candidates[:, :BELIEVED], earlier.beliefs[:, :BELIEVED]
            chances[(chances < FAINT) | known.excludes(partners, right_count)] = 0
            partners[chances == 0] = NOBODY
        partners[known.same[:, 0], 0], chances[known.same[:, 0], 0] = known.same[:, 1], 1
        claimed = np.bincount(partners.clip(0).ravel(), chances.ravel(), right_count).astype(np.float32)
        return Beliefs(partners, chances, chances.sum(axis=1).clip(max=1), claimed.clip(max=1))


def _has_settled(earlier: Alignment, latest: Alignment, tolerance: float = SETTLED) -> bool:
    before, after = (alignment.beliefs[:, 0].sum() + len(alignment.known.same) for alignment in (earlier, latest))
    return earlier.known is latest.known and abs(after - before) <= tolerance * latest.beliefs[:, 0].sum()
