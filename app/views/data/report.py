"""The health report."""

import streamlit as st

from app import resources, url
from app.bench import Bench
from app.widgets.charts import count_bars, show_chart
from app.widgets.downloads import download_menu
from app.widgets.problems import problem_list
from app.widgets.text import escape
from app.widgets.training import training_status

SIZES = {
    "median degree": "Half of the entities have at most this many facts.",
    "highest degree": "The facts of the best-connected entity.",
    "components": "Groups of entities that no fact joins to each other.",
}
COLUMNS = {
    "name": "Relation",
    "facts": st.column_config.NumberColumn("Facts", format="localized"),
    "heads": st.column_config.NumberColumn("Heads", format="localized"),
    "tails": st.column_config.NumberColumn("Tails", format="localized"),
    "cardinality": st.column_config.Column("Cardinality", help="An end is “many” from 1.5 answers on average."),
    "symmetric": st.column_config.Column("Symmetric", help="At least half of its facts are stored both ways."),
    "inverse_of": "Inverse of",
    "mirrored": st.column_config.NumberColumn("Mirrored", format="percent", help="Its facts that have their reverse."),
    "id": None,
}


def show(bench: Bench) -> None:
    name, report = st.session_state.get("imported", ("", None))
    if name == bench.name:
        st.success(escape(" ".join([f"Imported {name}.", *report.remarks])))
        problem_list(report.problems)
    training_status(bench)
    health = resources.health_in(bench.edition)
    for column, (title, count) in zip(st.columns(len(health.sizes)), health.sizes.items(), strict=True):
        column.metric(title.capitalize(), f"{count:,}", help=SIZES.get(title))
    left, right = st.columns([6, 5], gap="medium")
    with left:
        st.markdown("\n".join(f"- {escape(finding)}" for finding in health.findings))
        with st.container(horizontal=True, vertical_alignment="center"):
            url.link("explore", "Explore it")
            url.link("discover", "See what it lacks")
            if health.namesakes.height:
                download_menu("namesakes", lambda: health.namesakes, "Shared names")
    with right:
        show_chart(count_bars(health.degrees, "Facts of an entity", "Entities"))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Relations**", width="stretch")
        download_menu("relations", lambda: health.relations)
    st.dataframe(health.relations, column_config=COLUMNS, placeholder="")
