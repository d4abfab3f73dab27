"""The desk at which pairs are decided, one at a time. The URL holds the pair, so it never changes unasked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.resources import workspace
from app.views.curate.records import described, phrased
from app.widgets.pair_evidence import show_entities, show_reasons
from app.widgets.pickers import entity_picker
from app.widgets.text import escape, percent, plain
from engine.alignment import review
from engine.alignment.alignment import CONFIDENT
from engine.alignment.curation import decide
from engine.alignment.decisions import (
    ALONE,
    AUDIT,
    DIFFERENT,
    REVIEW,
    SAME,
    SKIPPED,
    Conflict,
    Decision,
    Held,
    numbered,
)
from engine.alignment.following import Snapshot
from engine.errors import LacunaError
from engine.wording import counted

CANDIDATES_SHOWN = 5
ACTIONS = {SAME: ("Same", "Y"), DIFFERENT: ("Different", "N"), ALONE: ("Has no partner", "X"), SKIPPED: ("Skip", "S")}
PAST_TENSE = {SAME: "Accepted", DIFFERENT: "Rejected", ALONE: "No partner for", SKIPPED: "Skipped"}


class Made(NamedTuple):
    step: int
    decision: Decision
    view: dict[str, str]  # the URL's values, to which an undo returns


class Contested(NamedTuple):
    """A step that has not been saved, since it contradicts earlier ones."""

    decisions: Sequence[Decision]
    origin: str
    earlier: Sequence[Held]
    view: dict[str, str]


def _view() -> dict[str, str]:
    return {name: url.get(name) for name in ("view", "left", "right", "drawn")}


@dataclass
class Sitting:
    """One visitor's work on two graphs."""

    made: list[Made] = field(default_factory=list)
    before: Snapshot | None = None  # as it was at their last step
    moves_on: bool = False
    contested: Contested | None = None
    error: str = ""


def leave_desk(bench: PairBench) -> None:
    """After other work, a key must not undo a step from before it."""
    st.session_state.pop(f"sitting:{bench.names}", None)


class Desk:
    def __init__(self, bench: PairBench, snapshot: Snapshot, is_audit: bool) -> None:
        self._bench, self._snapshot, self._alignment, self._is_audit = bench, snapshot, snapshot.alignment, is_audit
        self._left, self._right = (graph.entities for graph in bench.pairing.graphs)
        self._sitting: Sitting = st.session_state.setdefault(f"sitting:{bench.names}", Sitting())

    def show(self) -> None:
        pair = self._pair()
        st.caption(self._audit_line() if self._is_audit else self._progress_line())
        if pair is None:
            st.success("No undecided entity has a candidate left." if not self._is_audit else "No proposal is left.")
            with st.container(horizontal=True, vertical_alignment="center"):
                for view, label in (("unmatched", "See what is unmatched"), ("merge", "Merge"), ("files", "Export")):
                    url.link("align", label, view=view)
                self._undo_button()
            return
        with st.container(border=True):
            show_entities(self._bench.pairing, self._bench.names, pair)
            with st.container(horizontal=True, vertical_alignment="center"):
                if (contested := self._sitting.contested) and contested.view == _view():
                    self._conflict(contested.decisions, contested.origin, contested.earlier)
                else:
                    self._actions(pair)
        plain(self._sitting.error or self._news(), "lacuna-warning" if self._sitting.error else "lacuna-news")
        left, right = st.columns([3, 8], gap="medium")
        with left:
            self._candidates(pair)
        with right:
            show_reasons(self._bench.pairing, self._alignment, pair)

    def _pair(self) -> tuple[int, int] | None:
        left, right = url.number("left", self._left), url.number("right", self._right)
        if left is not None and right is not None and not self._sitting.moves_on:
            return left, right
        bench, self._sitting.moves_on, self._sitting.contested = self._bench, False, None
        skipped = numbered(
            sorted(bench.standing.skipped, key=bench.standing.skipped.__getitem__), *bench.pairing.graphs
        )
        given = bench.pairing, self._alignment, bench.known, skipped
        pairs = review.audit_queue(*given, bench.standing) if self._is_audit else review.queue(*given)
        ids = (self._left.id(pairs[0, 0]), self._right.id(pairs[0, 1])) if len(pairs) else ("", "")
        url.put(left=ids[0], right=ids[1], drawn=ids[1] * self._is_audit)
        return (int(pairs[0, 0]), int(pairs[0, 1])) if len(pairs) else None

    def _progress_line(self) -> str:
        proposed = review.open_proposals(self._alignment, self._bench.known, len(self._right))[1]
        return (
            f"{counted(len(self._bench.known.same), 'seed')} (settled pairs) · {len(proposed):,} proposed, "
            f"{(proposed >= CONFIDENT).sum():,} of them confident · "
            f"Deciding as {escape(self._bench.reviewer)} · Pairs are chosen to teach most, so many are hard or wrong."
        )

    def _audit_line(self) -> str:
        audit = review.Audit.of(self._bench.standing, self._bench.proposer)
        if not audit.judged:
            return "These proposals are drawn at random. Judge some thirty to learn how many of the rest are right."
        low, high = audit.interval
        skipped = f", and {audit.skipped:,} skipped" if audit.skipped else ""
        return (
            f"Right: {audit.right} of {counted(audit.judged, 'random proposal')}{skipped}. So, with 95% confidence, "
            f"**{low:.0%} to {high:.0%} of the rest are right**. Stop once the lower figure is enough for you."
        )

    def _actions(self, pair: tuple[int, int]) -> None:
        """A button's key holds its pair, so a key press that comes too late decides nothing."""
        ids, chance = (self._left.id(pair[0]), self._right.id(pair[1])), self._alignment.probability_of(*pair)
        for verdict, (label, key) in ACTIONS.items():
            decision = Decision(verdict, ids[0], "" if verdict == ALONE else ids[1], chance)
            st.button(
                label, f"{verdict}:{ids}", shortcut=key, type="primary" if verdict == SAME else "secondary",
                disabled=workspace.read_only, on_click=self._decide, args=self._step(decision),
            )  # fmt: skip
        self._undo_button()
        standing, same = self._bench.standing, Decision(SAME, *ids)
        if held := standing.held.get(ids) or next(iter(standing.against(same, self._bench.one_to_one)), None):
            plain(f"Decided already: {described(self._bench, held)}", "lacuna-warning")
        elif not self._is_audit:  # where it would sway the judge
            plain(f"{percent(chance)} likely the same", "lacuna-lead")
            for best, best_chance in self._listed(pair[0])[:1]:
                if best != pair[1] and best_chance >= CONFIDENT:  # the alignment has moved on since it was drawn
                    plain(f"{self._right.name(best)} is likelier. Press 1 to see it.", "lacuna-warning")

    def _step(self, decision: Decision) -> tuple[list[Decision], str]:
        """In an audit, the first decision says whether the pair that was drawn is right."""
        drawn = Decision(DIFFERENT, decision.left, url.get("drawn"))
        if not (self._is_audit and drawn.right) or (
            decision.right != drawn.right and decision.verdict in (DIFFERENT, SKIPPED)
        ):
            return [decision], REVIEW
        return [decision] if decision.right == drawn.right else [drawn, decision], AUDIT

    def _decide(
        self, decisions: Sequence[Decision], origin: str, against: Sequence[Held] = (), both: bool = False
    ) -> None:
        bench, sitting = self._bench, self._sitting
        sitting.contested, sitting.error = None, ""
        overruled = {held.step.number for held in against}
        try:
            step = decide(
                bench.log, decisions, origin, bench.proposer, bench.reviewer, overruled, bench.one_to_one and not both
            )
        except Conflict as conflict:
            sitting.contested = Contested(decisions, origin, conflict.earlier, _view())
        except LacunaError as error:
            sitting.error = f"This was not saved. {error}"
        else:
            sitting.made.append(Made(step or 0, decisions[-1], _view()))
            sitting.before, sitting.moves_on = self._snapshot, True

    def _conflict(self, decisions: Sequence[Decision], origin: str, earlier: Sequence[Held]) -> None:
        with st.container():
            plain(f"Not saved yet: {phrased(self._bench, decisions[-1])}", "lacuna-lead")
            for held in earlier:
                plain(f"It contradicts {described(self._bench, held)}", "lacuna-warning")
        st.button("Keep the earlier", shortcut="K", on_click=lambda: setattr(self._sitting, "moves_on", True))
        st.button("Replace it with mine", shortcut="O", on_click=self._decide, args=(decisions, origin, earlier))
        if {decision.verdict for decision in (decisions[-1], *(held.decision for held in earlier))} == {SAME}:
            st.button("Keep both", shortcut="B", on_click=self._decide, args=(decisions, origin, (), True))

    def _undo_button(self) -> None:
        """For this visitor's own steps here. The history can undo any."""

        def undo() -> None:
            self._bench.log.undo(made[-1].step, self._bench.reviewer)
            self._sitting.before = None
            st.session_state["notice"] = escape(f"Undone: {phrased(self._bench, made[-1].decision)}")
            url.put(**made[-1].view)

        made = [step for step in self._sitting.made if step.step not in self._bench.standing.undone]
        st.button(
            "Undo",
            f"undo:{len(made)}:{len(self._sitting.made)}",
            shortcut="U",
            type="tertiary",
            disabled=not made,
            on_click=undo,
        )

    def _news(self) -> str:
        """The visitor's last decision, and what came of it."""
        sitting = self._sitting
        if sitting.before is None or sitting.before.aligner is not self._snapshot.aligner:
            return ""
        step, decision, _ = sitting.made[-1]
        if step in self._bench.standing.undone:
            return ""
        decided = numbered([decision[1:3]], *self._bench.pairing.graphs)
        names = [self._left.name(left) for left in decided[:, 0]]
        names += [self._right.name(right) for right in decided[:, 1] if decision.verdict != ALONE]
        said = f"{PAST_TENSE[decision.verdict]} {' and '.join(names)}."
        if decision.verdict == SKIPPED or self._snapshot.version < step:
            return said + " Updating…" * (decision.verdict != SKIPPED)
        gained, lost = review.effect_of(self._bench.pairing, sitting.before.alignment, self._alignment, decided)
        more, fewer = counted(gained, "more pair is", "more pairs are"), counted(lost, "pair is", "pairs are")
        effects = [f"{more} now confident."] * bool(gained) + [f"{fewer} no longer confident."] * bool(lost)
        return " ".join([said, *(effects or ["No other pair changed."])])

    def _listed(self, left: int) -> list[tuple[int, float]]:
        """Its candidates that are still open, the best first."""
        known = self._bench.known
        free = ~known.settled(1, len(self._right)) | (not self._bench.one_to_one)
        rejected = known.different[known.different[:, 0] == left, 1]
        return [(c, chance) for c, chance in self._alignment.candidates_of(left) if free[c] and c not in rejected]

    def _candidates(self, pair: tuple[int, int]) -> None:
        left, listed = pair[0], self._listed(pair[0])[:CANDIDATES_SHOWN]
        entity_picker(self._bench.pairing.right, "Search for another candidate (press /)", "right", "/")
        names = Counter(self._right.name(candidate) for candidate, _ in listed)
        with st.container(gap="xsmall"):
            for number, (candidate, chance) in enumerate(listed, start=1):
                name, told_by = (
                    self._right.name(candidate),
                    self._right.main_types[candidate] or self._right.id(candidate),
                )
                label = name[:40] + f", {told_by[:20]}" * (names[name] > 1)
                label += f" ({percent(chance)})" * (not self._is_audit)
                st.button(
                    escape(label), f"candidate:{left}:{candidate}", shortcut=str(number), width="stretch",
                    icon=":material/check:" if candidate == pair[1] else None,
                    on_click=url.put, kwargs={"right": self._right.id(candidate)},
                )  # fmt: skip
