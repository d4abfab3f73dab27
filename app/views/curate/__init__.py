"""Curate: decide pairs one at a time, with the alignment following; audit it; accept in bulk; look back."""

import streamlit as st

from app.pair_bench import PairBench
from app.views.curate import records, reviewing
from app.widgets.views import choose_view
from engine.alignment.following import Snapshot

VIEWS = {"review": "Review", "audit": "Audit", "bulk": "Accept in bulk", "conflicts": "Conflicts", "history": "History"}


def show(bench: PairBench, snapshot: Snapshot | None) -> None:
    st.caption("Decide which pairs are the same. Each decision is saved at once, and the alignment follows it.")
    if snapshot and snapshot.alignment.warning:
        st.warning(snapshot.alignment.warning)
    conflicts = bench.standing.with_several_partners() if bench.one_to_one else []
    titles = {name: title for name, title in VIEWS.items() if name != "conflicts" or conflicts}
    view = choose_view(titles, left=None, right=None, drawn=None, page=None, find=None)
    if view not in ("review", "audit"):
        reviewing.leave_desk(bench)
    if view == "history":
        records.history(bench)
    elif view == "conflicts":
        records.conflicts(bench, conflicts)
    elif snapshot and view == "bulk":
        records.bulk(bench, snapshot)
    elif snapshot:
        reviewing.Desk(bench, snapshot, is_audit=view == "audit").show()
