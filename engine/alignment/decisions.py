"""What people decide about pairs, and what stands once their decisions are replayed. Entities go by id here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from engine import history
from engine.alignment.known import NOBODY, Known, pair_keys
from engine.arrays import Ints, int_rows
from engine.errors import LacunaError
from engine.graph.graph import Graph

SAME, DIFFERENT, ALONE, SKIPPED = "same", "different", "no partner", "skipped"
# How a step came about. Attached seeds came with the graphs.
REVIEW, AUDIT, BULK, FILE, ATTACHED = "review", "audit", "bulk", "file", "attached"
PROPOSED = "proposed"  # in an export, the origin of a pair that nobody has decided


class Decision(NamedTuple):
    verdict: str
    left: str  # with `ALONE`, one of the two is empty
    right: str
    probability: float | None = None  # that the aligner gave the pair

    def flipped(self) -> "Decision":
        return Decision(self.verdict, self.right, self.left, self.probability)


Step = history.Step[Decision]


class Held(NamedTuple):
    decision: Decision
    step: Step


class Conflict(LacunaError):
    def __init__(self, earlier: Sequence[Held]) -> None:
        super().__init__("This contradicts an earlier decision. Choose which of them stands.")
        self.earlier = earlier


class Standing(history.History[Decision]):
    """The later decision on a pair wins. An entity that is given a partner is no longer alone."""

    def __init__(self, steps: Sequence[Step] = ()) -> None:
        super().__init__(steps)
        self.held: dict[tuple[str, str], Held] = {}
        self.skipped: dict[tuple[str, str], int] = {}  # and in which step
        self._pairs_of: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)  # by (left, "") or ("", right)
        for step in self.live_steps:
            for decision in step.decisions:
                self.take(decision, step)

    def take(self, decision: Decision, step: Step) -> None:
        verdict, left, right, _ = decision
        if verdict == SKIPPED:
            self.skipped[left, right] = step.number
            return
        if verdict == ALONE:
            for pair in list(self._pairs_of[left, right]):
                self._withdraw(pair)
        self._withdraw((left, right))
        self.held[left, right] = Held(decision, step)
        if verdict == SAME:
            for entity in ((left, ""), ("", right)):
                self.held.pop(entity, None)
                self._pairs_of[entity].add((left, right))

    def against(self, decision: Decision, one_to_one: bool = True) -> list[Held]:
        """The standing decisions that this one would contradict."""
        verdict, left, right, _ = decision
        if verdict == ALONE:
            return [self.held[pair] for pair in sorted(self._pairs_of.get((left, right), ()))]
        pairs = {(left, right)} if verdict != SKIPPED else set()
        if verdict == SAME:
            for entity in ((left, ""), ("", right)):
                pairs |= {entity, *(self._pairs_of.get(entity, ()) if one_to_one else ())}
        found = (self.held[pair] for pair in sorted(pairs) if pair in self.held)
        return [held for held in found if held.decision[:3] != decision[:3]]

    def holds(self, decision: Decision) -> bool:
        return (held := self.held.get(decision[1:3])) is not None and held.decision.verdict == decision.verdict

    def is_replaced(self, decision: Decision, step: Step) -> bool:
        """Whether a later decision has overruled this one."""
        return decision.verdict != SKIPPED and step.number not in self.undone and not self.holds(decision)

    def with_several_partners(self) -> list[list[Held]]:
        """For each such entity, its pairs."""
        return [[self.held[pair] for pair in sorted(pairs)] for pairs in self._pairs_of.values() if len(pairs) > 1]

    @property
    def decisions(self) -> list[Decision]:
        return [held.decision for held in self.held.values()]

    def _withdraw(self, pair: tuple[str, str]) -> None:
        if self.held.pop(pair, None):
            self._pairs_of[pair[0], ""].discard(pair)
            self._pairs_of["", pair[1]].discard(pair)


def numbered(pairs: Iterable[Sequence[str]], left: Graph, right: Graph) -> Ints:
    """Pairs of ids as numbers. Those that name an entity which the graphs no longer have are left out."""
    ids = np.array(list(pairs), dtype=object).reshape(-1, 2)
    numbers = np.column_stack(
        [g.entities.numbers(list(column)) for g, column in zip((left, right), ids.T, strict=True)]
    )
    return int_rows(numbers[((numbers != NOBODY) | (ids == "")).all(axis=1)], 2)


def known_from(standing: Standing, left: Graph, right: Graph) -> Known:
    """In order, so that the same decisions give the same alignment however they came about."""
    decisions = standing.decisions
    parts = [[d[1:3] for d in decisions if d.verdict == verdict] for verdict in (SAME, DIFFERENT, ALONE)]
    parts.append([pair for pair, held in standing.held.items() if held.step.origin == BULK])
    pairs = (numbered(part, left, right) for part in parts)
    return Known(*(part[np.argsort(pair_keys(part))] for part in pairs))
