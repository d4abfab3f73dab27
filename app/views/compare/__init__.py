"""Compare: the trained models on the same test facts, and on one question."""

import streamlit as st

from app import url
from app.bench import Bench
from app.views.compare import held_out, question
from app.widgets import charts
from app.widgets.colours import coloured_types
from app.widgets.downloads import download_menu
from app.widgets.views import choose_view
from engine.completion.suggestions import embedding_map
from engine.wording import counted

VIEWS = {
    "leaderboard": "Leaderboard", "question": "One question", "groups": "By group",
    "calibration": "Calibration", "disagreements": "Disagreements", "map": "Map",
}  # fmt: skip


def show(bench: Bench) -> None:
    st.caption("See which model suits this graph, and where they differ.")
    tools = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
    with tools:
        view = choose_view(VIEWS)
    if not bench.models:
        st.info("Models will be compared here once one is trained.")
    elif view == "question":
        question.show(bench, tools)
    elif view == "map":
        _map(bench)
    elif not len(bench.graph.test):
        st.info("This graph has no test facts to measure on.")
        url.link("compare", "Compare the answers to one question", view="question")
    else:
        held_out.HeldOut(bench).show(view, tools)


def _map(bench: Bench) -> None:
    graph, vectors = bench.graph, bench.predictor().scorer.entity_vectors()
    if vectors is None:
        st.info("This model has no vectors for entities. Choose one that has in the sidebar, such as the default.")
        return
    table = embedding_map(graph, vectors)
    charts.show_chart(charts.entity_map(table, coloured_types(graph)))
    download_menu("map", lambda: table)
    st.caption(
        f"The {counted(table.height, 'best-connected entity', 'best-connected entities')} as the sidebar's model sees "
        "them, along the two directions in which they differ most. Drag to zoom, and double-click to go back."
    )
