"""`names`, the baseline: the most similar name, by its letters, words or meaning. It ignores the facts."""

from collections.abc import Iterator

from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.contest import Contest, has_seeds_to_fit, held_back
from engine.alignment.known import Known, distinct
from engine.alignment.weighing import Weights, prior_of
from engine.errors import LacunaError

NOMINEES = 10
EVIDENCE: dict[str, Weights] = {
    "Names": {"letters": 5, "words": 2, "close": 4, "equal": 3, "other_number": -3},
    "Meaning of the names": {"meaning": 6},
}
PRIOR = prior_of(EVIDENCE, bias=-4)


class ByNames(Aligner):
    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        if not (pairing.names and pairing.names.has_labels):
            raise LacunaError("The two graphs have no names to compare. Choose another aligner.")
        self._candidates = distinct(pairing.names.nominate(NOMINEES))
        found = pairing.names.describe(self._candidates)
        self._features = {name: values for name, values in found.items() if name in PRIOR}

    def refine(self, known: Known, earlier: Alignment | None = None) -> Iterator[Alignment]:
        contest = self._contest(known)
        if earlier:
            weights, checked_on = earlier.weights, earlier.checked_on
        elif has_seeds_to_fit(known):
            rest, seeds = held_back(known)
            weights, checked_on = self._contest(rest).fitted(seeds, PRIOR, PRIOR), len(seeds)
        else:
            weights, checked_on = contest.scaled(known.same[:0], PRIOR), 0
        yield contest.outcome(weights, checked_on, by_score=True, groups=EVIDENCE)

    def _contest(self, known: Known) -> Contest:
        return Contest(self.pairing, known, self._candidates, self._features)
