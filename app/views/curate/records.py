"""Decisions in numbers: accepting in bulk, resolving second partners, and the history."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.resources import workspace
from app.views.align.pairs import MEANING, pair_row
from app.widgets.downloads import download_menu
from app.widgets.rows import Row, row_list
from app.widgets.text import escape, plain
from app.widgets.views import ROWS_A_PAGE, Pager, search_box
from engine.alignment.curation import accept_in_bulk, decide
from engine.alignment.decisions import ALONE, BULK, DIFFERENT, REVIEW, SAME, SKIPPED, Conflict, Decision, Held
from engine.alignment.following import Snapshot
from engine.alignment.review import expected_errors, open_proposals
from engine.alignment.tables import history_table, pair_table
from engine.graph.search import matching_text
from engine.wording import counted

THRESHOLDS = (50, 70, 80, 90, 95, 98, 99)
CONFLICTS_SHOWN = 10
PHRASES = {SAME: "{} = {}", DIFFERENT: "{} ≠ {}", ALONE: "{}{} has no partner", SKIPPED: "{} and {}, skipped"}


def phrased(bench: PairBench, decision: Decision) -> str:
    names = (
        id_ if (number := graph.entities.number(id_)) is None else graph.entities.name(number)
        for graph, id_ in zip(bench.pairing.graphs, decision[1:3], strict=True)
    )
    return PHRASES[decision.verdict].format(*names)


def described(bench: PairBench, held: Held) -> str:
    step = held.step
    return f"{phrased(bench, held.decision)} ({_origin(step.who, step.at, step.origin, step.source)})"


def _origin(who: str, at: str, origin: str, source: str) -> str:
    how = {"review": "", "audit": ", in an audit", "bulk": ", in bulk"}.get(origin, f", from {source}")
    return f"{who}, {at[:16].replace('T', ' ')} UTC{how}"


def bulk(bench: PairBench, snapshot: Snapshot) -> None:
    least = url.integer("least", 95) if url.integer("least", 95) in THRESHOLDS else 95
    pairs, probabilities = open_proposals(snapshot.alignment, bench.known, bench.pairing.counts[1])
    is_wanted = probabilities >= least / 100
    table = pair_table(bench.pairing, pairs[is_wanted], probability=probabilities[is_wanted]).reverse()
    left, right = st.columns(2, gap="large")
    with left:
        st.select_slider(
            "Accept all proposals of at least", THRESHOLDS, format_func="{}%".format, **url.bound("least", least, str)
        )
        expected = f"Expect {expected_errors(float((1 - probabilities[is_wanted]).sum()))}."
        st.markdown(f"That is **{counted(table.height, 'pair')}**. {expected}" if table.height else "There is none.")
        st.button(
            f"Accept {counted(table.height, 'pair')}", type="primary", disabled=table.is_empty() or workspace.read_only,
            on_click=_accept, args=(bench, table),
        )  # fmt: skip
        st.caption("They become seeds in one step, which can be undone. Whatever a person has decided stays as it is.")
        st.caption(MEANING)
        if last := next((step for step in reversed(bench.standing.live_steps) if step.origin == BULK), None):
            _undo_button(bench, last.number, f"Undo the last bulk of {counted(len(last.decisions), 'pair')}")
    with right:
        if table.height:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown("**The least likely of them**", width="stretch")
                download_menu("bulk", lambda: table)
            rows = [pair_row(number, pair) for number, pair in enumerate(table.head(ROWS_A_PAGE).to_dicts())]
            row_list("Preview", rows, None, lambda _: None, height=460)


def _accept(bench: PairBench, table: pl.DataFrame) -> None:
    pairs = [Decision(SAME, *row) for row in table["left", "right", "probability"].rows()]
    step = accept_in_bulk(bench.log, pairs, bench.proposer, bench.reviewer, bench.one_to_one)
    count = sum(len(made.decisions) for made in bench.log.standing().steps if made.number == step)
    st.session_state["notice"] = f"Accepted {counted(count, 'pair')}."


def _undo_button(bench: PairBench, step: int, label: str) -> None:
    arguments = step, bench.reviewer
    st.button(label, f"undo step:{step}", disabled=workspace.read_only, on_click=bench.log.undo, args=arguments)


def conflicts(bench: PairBench, groups: Sequence[Sequence[Held]]) -> None:
    st.markdown(
        f"{counted(len(groups), 'entity has', 'entities have')} more than one partner. Keep one, or else switch off "
        "**One partner each** in the sidebar's settings."
    )
    for number, group in enumerate(groups[:CONFLICTS_SHOWN]):
        with st.container(border=True):
            for held in group:
                with st.container(horizontal=True, vertical_alignment="center"):
                    key = f"keep:{number}:{held.decision}"
                    st.button("Keep this", key, disabled=workspace.read_only, on_click=_keep, args=(bench, held, group))
                    url.link("curate", "Evidence", **dict(zip(("left", "right"), held.decision[1:3], strict=True)))
                    plain(described(bench, held))


def _keep(bench: PairBench, kept: Held, group: Sequence[Held]) -> None:
    rejections = [Decision(DIFFERENT, *held.decision[1:3]) for held in group if held is not kept]
    try:
        decide(bench.log, rejections, REVIEW, bench.proposer, bench.reviewer, {held.step.number for held in group})
    except Conflict:
        st.session_state["notice"] = "Someone has just decided one of these. Look at them again."


def history(bench: PairBench) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        table = matching_text(
            history_table(bench.pairing, bench.standing), search_box("Search by name, id, reviewer or verdict")
        )
        download_menu("history", lambda: table)
    if table.is_empty():
        st.info("There is no such decision.")
        return
    left, right = st.columns([7, 4], gap="medium")
    with left:
        pager = Pager(table)
        rows = [
            Row(
                f"{row['step']} {row['left']} {row['right']}",
                PHRASES[row["verdict"]].format(row["left_name"], row["right_name"]),
                _origin(row["who"], row["at"], row["origin"], row["source"]),
                badge="undone" * row["is_undone"] or "replaced" * row["is_replaced"],
            )
            for row in pager.rows
        ]
        chosen = next((number for number, row in enumerate(rows) if row.id == url.get("entry")), 0)
        row_list("History", rows, rows[chosen].id, lambda id_: url.put(entry=id_), height=470)
        pager.show()
    with right, st.container(border=True):
        entry = pager.rows[chosen]
        count = next(len(step.decisions) for step in bench.standing.steps if step.number == entry["step"])
        plain(rows[chosen].title, "lacuna-lead")
        st.caption(escape(rows[chosen].tag + f". One of {count:,} decisions in the same step" * (count > 1) + "."))
        if not entry["is_undone"]:
            _undo_button(bench, entry["step"], "Undo it" if count == 1 else f"Undo all {count:,}")
        if entry["left"] and entry["right"]:
            url.link("curate", "Look at this pair", **{side: entry[side] for side in ("left", "right")})
