"""What the five aligners from papers leave behind: a vector for each entity, in a space that both graphs share."""

from collections.abc import Iterator

import numpy as np

from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.contest import Contest
from engine.alignment.known import NOBODY, Known, distinct
from engine.alignment.signals.surroundings import products
from engine.alignment.weighing import Weights
from engine.arrays import Bools, Floats, Ints
from engine.vectors import nearest

NOMINEES = 24
PRIOR: Weights = {"cosine": 12, "bias": -9}


class Embedded(Aligner):
    """It ranks by cosine. A decision takes entities out of the contest, but moves no vector until it is retrained."""

    def __init__(self, pairing: Pairing, left: Floats, right: Floats, weights: Weights, checked_on: int) -> None:
        super().__init__(pairing)
        self._left, self._right, self._weights, self._checked_on = left, right, weights, checked_on

    def refine(self, known: Known, earlier: Alignment | None = None) -> Iterator[Alignment]:
        is_usable = earlier and not (earlier.known.settled(1, len(self._right)) & ~self._taken(known)).any()
        candidates = earlier.candidates if earlier and is_usable else self._search(known)
        yield self._contest(known, candidates).outcome(self._weights, self._checked_on, by_score=True)

    def fitted(self, known: Known, seeds: Ints) -> Weights:
        """Weights for probabilities, from seeds that the vectors have not been trained on."""
        contest = self._contest(known, self._search(known))
        if not len(seeds):
            return contest.scaled(seeds, PRIOR)
        return contest.fitted(seeds, contest.fitted(seeds, PRIOR, PRIOR), PRIOR)

    def vectors(self, alignment: Alignment) -> tuple[Floats, Floats]:
        return self._left, self._right

    def _taken(self, known: Known) -> Bools:
        return known.settled(1, len(self._right)) & self.pairing.one_to_one

    def _search(self, known: Known) -> Ints:
        free = np.flatnonzero(~self._taken(known))
        found = np.append(free, NOBODY)[nearest(self._left, self._right[free], NOMINEES)[1]]
        return distinct(np.where(np.linalg.norm(self._left, axis=1, keepdims=True) > 0, found, NOBODY))

    def _contest(self, known: Known, candidates: Ints) -> Contest:
        return Contest(self.pairing, known, candidates, {"cosine": products(self._left, self._right, candidates)})
