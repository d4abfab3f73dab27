"""The log as seen from two graphs, for pairs, and from one, for facts."""

from collections.abc import Sequence
from typing import Any

from engine.alignment.decisions import REVIEW, Decision, Standing
from engine.alignment.relations import RelationDecision, RelationDecisions
from engine.discovery.verdicts import Verdict, Verdicts
from engine.errors import LacunaError
from engine.workspace.home import Home
from engine.workspace.log import Log, connected, topics


class DecisionLog(Log[Decision, Standing]):
    """The decisions about two graphs. Named the other way round, they are the same log with the sides swapped."""

    table = "decisions"

    def __init__(self, home: Home, left: str, right: str) -> None:
        if left == right:
            raise LacunaError("A graph cannot be aligned with itself. Choose two different graphs.")
        super().__init__(home, (left, right), Standing)
        self._is_flipped = left > right

    def _decision(self, row: Sequence[Any]) -> Decision:
        return self._row(Decision(*row))

    def _row(self, decision: Decision) -> Decision:
        return decision.flipped() if self._is_flipped else decision

    def test_pairs(self) -> list[tuple[str, str]]:
        """Pairs that came with the graphs to measure aligners by. No aligner is shown them."""
        with connected(self._home) as database:
            rows = database.execute("SELECT first, second FROM test_pairs WHERE topic = ?", [self._topic])
            return [row[::-1] if self._is_flipped else row for row in rows]

    def set_test_pairs(self, pairs: Sequence[tuple[str, ...]]) -> None:
        with connected(self._home, to_write=True) as database:
            database.execute("DELETE FROM test_pairs WHERE topic = ?", [self._topic])
            rows = ((self._topic, *(pair[::-1] if self._is_flipped else pair)) for pair in pairs)
            database.executemany("INSERT INTO test_pairs VALUES (?, ?, ?)", rows)


class RelationLog(Log[RelationDecision, RelationDecisions]):
    """Which relations of two graphs people have found the same or different, from either side."""

    table = "relations"

    def __init__(self, home: Home, left: str, right: str) -> None:
        super().__init__(home, (left, right), RelationDecisions)
        self._is_flipped = left > right

    def _decision(self, row: Sequence[Any]) -> RelationDecision:
        return self._row(RelationDecision(*row))

    def _row(self, decision: RelationDecision) -> RelationDecision:
        return decision._replace(left=decision.right, right=decision.left) if self._is_flipped else decision

    def decide(self, decision: RelationDecision, who: str = "") -> int | None:
        """One step, unless the decision stands already."""
        return self.record(lambda standing: [] if decision in standing.decisions else [decision], REVIEW, who=who)


class FactLog(Log[Verdict, Verdicts]):
    """What people have said of one graph's facts, stored or proposed."""

    table = "facts"

    def __init__(self, home: Home, name: str) -> None:
        super().__init__(home, (name,), Verdicts)

    def _decision(self, row: Sequence[Any]) -> Verdict:
        return Verdict(*row)

    def _row(self, decision: Verdict) -> Verdict:
        return decision

    def decide(self, verdicts: Sequence[Verdict], listing: str, model: str, who: str = "") -> int | None:
        """One step. It never overwrites another verdict: that has to be undone first."""

        def choose(standing: Verdicts) -> list[Verdict]:
            for verdict in (verdict for verdict in verdicts if verdict.ids in standing.held):
                earlier, step = standing.held[verdict.ids]
                if earlier.truth != verdict.truth:
                    raise LacunaError(f"{step.who} has decided that this is {earlier.truth}. Undo that first.")
            return [verdict for verdict in verdicts if verdict.ids not in standing.held]

        return self.record(choose, listing, model, who)


def partners_of(home: Home, name: str) -> list[str]:
    """The graphs that this one has decisions with, the latest first."""
    with connected(home) as database:
        return [pair[pair[0] == name] for pair in topics(database) if name in pair and len(pair) == 2]
