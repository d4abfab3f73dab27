"""Align: which entities of two graphs are the same, why, and what follows from it."""

import streamlit as st

from app.pair_bench import PairBench
from app.views.align import aligners, outcome, pairs, relations
from app.widgets.views import choose_view
from engine.alignment.following import Snapshot

VIEWS = {
    "pairs": ("Pairs", pairs.browse),
    "unmatched": ("Unmatched", outcome.unmatched),
    "entity": ("Look up", pairs.look_up),
    "aligners": ("Aligners", aligners.compare),
    "relations": ("Relations", relations.review),
    "map": ("Map", outcome.shared_map),
    "merge": ("Merge", outcome.merge),
}


def show(bench: PairBench, snapshot: Snapshot | None) -> None:
    st.caption("See which entities of two graphs are the same, and why.")
    if snapshot and snapshot.alignment.warning:
        st.warning(snapshot.alignment.warning)
    titles = {name: title for name, (title, _) in VIEWS.items()} | {"files": "Import and export"}
    view = choose_view(titles, page=None, find=None)
    if view == "files":
        outcome.files(bench, snapshot)
    elif snapshot:
        VIEWS[view][1](bench, snapshot)
