"""The ways in which decisions enter the log. None of them overwrites an earlier one without being told to."""

import getpass
from collections import Counter
from collections.abc import Collection, Sequence

from engine.alignment.decisions import ATTACHED, BULK, DIFFERENT, FILE, SAME, Conflict, Decision, Standing, Step
from engine.alignment.mappings.reading import Mappings
from engine.graph.readers.table import Problem
from engine.wording import counted
from engine.workspace.decisions import DecisionLog


def decide(
    log: DecisionLog,
    decisions: Sequence[Decision],
    origin: str,
    aligner: str,
    who: str = "",
    overruling: Collection[int] = (),
    one_to_one: bool = True,
) -> int | None:
    """A person's step. It raises `Conflict` if it contradicts any step but those that it is `overruling`.

    A key press can arrive twice. It is one step all the same, so that one undo takes it back.
    """
    who, repeated = who or getpass.getuser(), None

    def choose(standing: Standing) -> list[Decision]:
        nonlocal repeated
        if standing.steps and _says_the_same(standing.steps[-1], decisions, origin, who):
            repeated = standing.version
            return []
        earlier = {held.decision: held for d in decisions for held in standing.against(d, one_to_one)}
        if any(held.step.number not in overruling for held in earlier.values()):
            raise Conflict(list(earlier.values()))
        own = {decision[1:3] for decision in decisions}
        displaced = [Decision(DIFFERENT, *d[1:3]) for d in earlier if d.verdict == SAME and d[1:3] not in own]
        return [*decisions, *displaced]

    return log.record(choose, origin, aligner, who) or repeated


def _says_the_same(step: Step, decisions: Sequence[Decision], origin: str, who: str) -> bool:
    """Probabilities aside. A step's own decisions come before those that they displaced."""
    said = [decision[:3] for decision in step.decisions[: len(decisions)]]
    return (step.who, step.origin) == (who, origin) and said == [decision[:3] for decision in decisions]


def accept_in_bulk(
    log: DecisionLog, pairs: Sequence[Decision], aligner: str, who: str = "", one_to_one: bool = True
) -> int | None:
    """One step. Whatever has been decided since the pairs were proposed is left as it is."""

    def choose(standing: Standing) -> list[Decision]:
        return [pair for pair in pairs if not standing.holds(pair) and not standing.against(pair, one_to_one)]

    return log.record(choose, BULK, aligner, who)


def add_mappings(log: DecisionLog, mappings: Mappings, who: str = "") -> tuple[list[Decision], list[Problem]]:
    """One step. Returns the decisions that were new, and the rows that were not taken.

    A second partner is taken, for a person to keep or to resolve.
    """
    outcome: list[tuple[list[Decision], list[Problem]]] = []

    def choose(standing: Standing) -> list[Decision]:
        outcome.append(_admitted(standing, mappings))
        return outcome[0][0]

    log.record(choose, FILE, mappings.source, who)
    return outcome[0]


def tally(decisions: Sequence[Decision]) -> str:
    """Such as "3 decisions (2 same, 1 different)"."""
    kinds = ", ".join(f"{count:,} {verdict}" for verdict, count in Counter(d.verdict for d in decisions).items())
    return counted(len(decisions), "decision") + (f" ({kinds})" if kinds else "")


def for_one_run(standing: Standing, seeds: Mappings | None, no_seeds: bool) -> tuple[Standing, list[Problem]]:
    """What would stand with other seeds than the attached ones, or with none at all. Rejections always hold."""
    if no_seeds:
        kept = (held for held in standing.held.values() if held.decision.verdict != SAME)
        return Standing([step._replace(decisions=[decision]) for decision, step in kept]), []
    if seeds is None:
        return standing, []
    standing = Standing([step for step in standing.steps if step.origin != ATTACHED])
    taken, problems = _admitted(standing, seeds)
    return Standing([*standing.steps, Step(-1, "", "", FILE, seeds.source, None, taken)]), problems


def _admitted(standing: Standing, mappings: Mappings) -> tuple[list[Decision], list[Problem]]:
    taken, problems = [], list(mappings.problems)
    for line, decision in mappings.rows:
        if earlier := standing.against(decision, one_to_one=False):
            other, step = earlier[0]
            said = f"“{other.verdict}” for {' and '.join(filter(None, other[1:3]))}"
            problems.append(Problem(mappings.source, line, f"{step.who} decided otherwise on {step.at[:10]}: {said}."))
        elif not standing.holds(decision):
            taken.append(decision)
    return taken, sorted(problems)


def attach(log: DecisionLog, seeds: Sequence[tuple[str, ...]], test: Sequence[tuple[str, ...]], source: str) -> None:
    """The pairs that come with two graphs take the place of those that came with them before, and of nothing else."""
    decisions = [Decision(SAME, left, right) for left, right in sorted(set(seeds))]
    log.set_test_pairs(test)
    earlier = [step for step in log.standing().steps if step.origin == ATTACHED]
    if earlier and earlier[-1].decisions == decisions:
        return

    def choose(standing: Standing) -> list[Decision]:
        own = Standing([step for step in standing.steps if step.origin != ATTACHED])
        return [decision for decision in decisions if not own.against(decision) and not own.holds(decision)]

    log.record(choose, ATTACHED, source)
    for step in earlier:
        log.undo(step.number)
