"""What every aligner gives: each left entity's best candidates on the right, with probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.alignment.known import NOBODY, Known
from engine.alignment.weighing import Weights
from engine.arrays import Bools, Floats, Ints, int_rows

CONFIDENT = 0.9
FEW_PROPOSALS = 0.05  # as a share of the left entities


@dataclass(frozen=True, eq=False)
class Alignment:
    """Arrays are left entities by places, the best first. A pair that `known` settles or excludes has probability 0."""

    known: Known
    candidates: Ints  # `NOBODY` in an empty place
    probabilities: Floats
    scores: Floats  # log-odds, before entities compete for a partner
    is_open: Bools  # whether the pair may be proposed; those come first
    weights: Weights
    checked_on: int  # how many held-back seeds the weights were fitted on
    beliefs: Floats  # the probabilities before any calibration, from which an aligner goes on
    one_to_one: bool = True
    reasons: Mapping[str, Floats] = field(default_factory=dict)  # each kind of evidence's part of the score

    @cached_property
    def is_match(self) -> Bools:
        """The proposals: the pairs that are more likely than not."""
        wanted = self.probabilities > 0.5
        if self.one_to_one:
            lefts, places = np.nonzero(wanted)
            order = np.argsort(-self.probabilities[wanted], kind="stable")
            losers = np.delete(order, np.unique(self.candidates[wanted][order], return_index=True)[1])
            wanted[lefts[losers], places[losers]] = False
        return wanted

    @cached_property
    def proposals(self) -> tuple[Ints, Floats]:
        """The pairs of `is_match` and their probabilities, the likeliest first."""
        pairs = np.column_stack([np.nonzero(self.is_match)[0], self.candidates[self.is_match]])
        order = np.argsort(-self.probabilities[self.is_match], kind="stable")
        return int_rows(pairs[order], 2), self.probabilities[self.is_match][order]

    @cached_property
    def pairs(self) -> Ints:
        """Seeds, and then proposals."""
        return np.concatenate([self.known.same, self.proposals[0]])

    @property
    def confident(self) -> Ints:
        pairs, probabilities = self.proposals
        return pairs[probabilities >= CONFIDENT]

    @property
    def warning(self) -> str:
        """For graphs without a seed or a confident pair, in which hardly any entity has a proposal."""
        if len(self.known.same) or len(self.confident) or len(self.proposals[0]) > FEW_PROPOSALS * len(self.candidates):
            return ""
        return (
            "The two graphs seem unrelated: no names or attributes tie them together. "
            "If they do overlap, add some pairs that are the same."
        )

    def place_of(self, left: int, right: int) -> int | None:
        places = np.flatnonzero(self.candidates[left] == right)
        return int(places[0]) if len(places) and right != NOBODY else None

    def probability_of(self, left: int, right: int) -> float:
        place = self.place_of(left, right)
        return 0.0 if place is None else float(self.probabilities[left, place])

    def candidates_of(self, entity: int, side: int = 0) -> list[tuple[int, float]]:
        """The other graph's entities with their probabilities, the best first."""
        if side == 0:
            own = self.is_open[entity]
            return list(
                zip(self.candidates[entity][own].tolist(), self.probabilities[entity][own].tolist(), strict=True)
            )
        cells = np.nonzero((self.candidates == entity) & self.is_open)
        order = np.lexsort((-self.scores[cells], -self.probabilities[cells]))
        return list(zip(cells[0][order].tolist(), self.probabilities[cells][order].tolist(), strict=True))
