"""Every verdict on the graph's facts, with a way to take each back."""

import polars as pl
import streamlit as st

from app import url
from app.bench import Bench
from app.resources import workspace
from app.views.discover.judging import key_of
from app.widgets.downloads import download_menu
from app.widgets.rows import Row, row_list
from app.widgets.sidebar import reviewer
from app.widgets.text import plain, title_of
from app.widgets.views import Pager, search_box
from engine.discovery.verdicts import history_table
from engine.graph.search import matching_text
from engine.workspace.decisions import FactLog


def show(bench: Bench) -> None:
    log = FactLog(workspace, bench.name)
    table = history_table(bench.graph, log.standing())
    if table.is_empty():
        st.info("Nothing has been decided yet. Accept or reject a missing fact, and it is listed here.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        table = matching_text(table, search_box("Search by name, id, reviewer or outcome"))
        download_menu("decisions", lambda: table)
        url.link("data", "Export the graph", view="export")
    if bench.checkpoint and bench.checkpoint.manifest.revision != bench.graph.revision:
        st.caption("Answers already draw on these decisions. The next training will learn from them too.")
    if table.is_empty():
        st.info("There is no such decision.")
        return
    pager, (left, right) = (
        Pager(table.with_columns(pl.col("at").str.head(16).str.replace("T", " "))),
        st.columns([7, 4]),
    )
    rows = [
        Row(
            f"{row['step']}\t{key_of(row)}",
            title_of(row),
            f"{row['who']}, {row['at']} UTC, proposed by {row['model']}",
            badge="undone" if row["is_undone"] else row["outcome"],
        )
        for row in pager.rows
    ]
    chosen = next((number for number, row in enumerate(rows) if row.id == url.get("fact")), 0)
    with left:
        row_list("Decisions", rows, rows[chosen].id, lambda id_: url.put(fact=id_), height=470)
        pager.show()
    with right, st.container(border=True):
        entry = pager.rows[chosen]
        plain(rows[chosen].title, "lacuna-lead")
        plain(f"{entry['outcome'].capitalize()} by {rows[chosen].tag}.", "lacuna-quiet")
        if not entry["is_undone"]:
            arguments = entry["step"], reviewer()
            st.button(
                "Undo it", f"undo:{entry['step']}", disabled=workspace.read_only, on_click=log.undo, args=arguments
            )
