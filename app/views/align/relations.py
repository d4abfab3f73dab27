"""The relations that are alike, what a merge does with each pair, and a person's word on it."""

from typing import Any

import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.resources import workspace
from app.widgets.downloads import download_menu
from app.widgets.rows import Row, row_list
from app.widgets.text import escape, plain
from app.widgets.views import Pager, search_box
from engine.alignment.decisions import DIFFERENT, SAME
from engine.alignment.following import Snapshot
from engine.alignment.merging import pairs_to_join
from engine.alignment.relations import REVERSED, RelationDecision, RelationDecisions
from engine.alignment.tables import relation_table
from engine.graph.catalog import Catalog
from engine.graph.search import matching_text
from engine.wording import counted


def review(bench: PairBench, snapshot: Snapshot) -> None:
    decided = bench.relation_log.standing()
    pairs = pairs_to_join(bench.pairing, bench.standing, bench.known, snapshot.alignment).pairs
    st.markdown("Two relations are merged if they have the same name or all but the same facts, or if you confirm it.")
    left, right = st.columns(2, gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            table = matching_text(relation_table(bench.pairing, pairs, decided.decisions), search_box("Search by name"))
            download_menu("relations", lambda: table)
        pager = Pager(table)
        rows = [Row(repr((row["left"], row["right"])), _title(row), badge=row["outcome"]) for row in pager.rows]
        chosen = next((number for number, row in enumerate(rows) if row.id == url.get("relations")), 0)
        if rows:
            row_list("Relations", rows, rows[chosen].id, lambda id_: url.put(relations=id_), height=440)
            pager.show()
        else:
            st.info("No such relations are alike. They may be once more entities are paired.")
    with right:
        if rows:
            with st.container(border=True):
                _details(bench, decided, pager.rows[chosen])
        _another_pair(bench)


def _title(row: dict[str, Any]) -> str:
    return f"{row['left_name']} and {row['right_name']}{', reversed' if row['is_reversed'] else ''}"


def _details(bench: PairBench, decided: RelationDecisions, row: dict[str, Any]) -> None:
    ids, (head, tail) = (row["left"], row["right"]), "BA" if row["is_reversed"] else "AB"
    plain(f"Does “{head} {row['right_name']} {tail}” always mean “A {row['left_name']} B”?", "lacuna-lead")
    st.markdown(
        f"Among paired entities they have **{counted(row['shared'], 'fact')} in common**, an overlap of "
        f"{row['agreement']:.0%}. They give different answers for {counted(row['conflicts'], 'entity', 'entities')}."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, verdict in (("Merge them", REVERSED if row["is_reversed"] else SAME), ("Keep apart", DIFFERENT)):
            st.button(
                label, f"{verdict}:{ids}", disabled=workspace.read_only or row["verdict"] == verdict,
                on_click=_decide, args=(bench, RelationDecision(verdict, *ids)),
            )  # fmt: skip
        if ids in decided.held:
            step = decided.held[ids][1]
            st.button(
                "Undo", f"undo:{step.number}", type="tertiary", disabled=workspace.read_only,
                on_click=bench.relation_log.undo, args=(step.number, bench.reviewer),
            )  # fmt: skip
            plain(f"Decided by {step.who} on {step.at[:10]}.", "lacuna-quiet")


def _another_pair(bench: PairBench) -> None:
    with st.expander("Merge two relations that are not listed"):
        left, right = (
            st.selectbox(f"Relation of {escape(name)}", graph.relations.ids, None, _labels(graph.relations).__getitem__)
            for name, graph in zip(bench.names, bench.pairing.graphs, strict=True)
        )
        verdict = REVERSED if st.checkbox("One runs the other way round") else SAME
        st.button(
            "Merge these two", disabled=workspace.read_only or not (left and right),
            on_click=_decide, args=(bench, RelationDecision(verdict, left or "", right or "")),
        )  # fmt: skip


def _labels(relations: Catalog) -> dict[str, str]:
    """By id. A name that several relations share comes with the id."""
    rows = zip(relations.ids, relations.names, relations.names.is_unique(), strict=True)
    return {id_: name if is_unique else f"{name} ({id_})" for id_, name, is_unique in rows}


def _decide(bench: PairBench, decision: RelationDecision) -> None:
    bench.relation_log.decide(decision, bench.reviewer)
    url.put(relations=repr(decision[1:]))
