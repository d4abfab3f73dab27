"""What comes of an alignment: what is left over, the relations that agree, a map, the merged graph, and files."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.resources import workspace
from app.widgets import charts
from app.widgets.downloads import download_menu, file_button
from app.widgets.problems import problem_list
from app.widgets.text import errors_shown, escape
from app.widgets.views import search_box
from engine.alignment.curation import add_mappings
from engine.alignment.following import Snapshot
from engine.alignment.mappings.reading import read_mappings
from engine.alignment.mappings.writing import MAPPING_FORMATS, mapping_table
from engine.alignment.merging import Merger
from engine.alignment.tables import map_table, relation_table, unmatched_table
from engine.graph.readers.files import File
from engine.graph.readers.formats import UPLOAD_ENDINGS
from engine.graph.readers.rdf import ENDINGS
from engine.graph.search import matching_text
from engine.wording import counted

ROWS_SHOWN = 1000
FORMAT_NAMES = {".sssom.tsv": "SSSOM", ".rdf": "OAEI Alignment RDF", ".nt": "owl:sameAs"}


def unmatched(bench: PairBench, snapshot: Snapshot) -> None:
    table = unmatched_table(bench.pairing, bench.names, snapshot.alignment.pairs, bench.known)
    counts = (f"{table.filter(graph=name).height:,} of {escape(name)}" for name in bench.names)
    st.markdown(f"Entities that are in no seed and no proposal: {' and '.join(counts)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        found = matching_text(table, search_box("Search by graph, name or id"))
        download_menu("unmatched", lambda: found)
    _first_rows(found.select(Name="name", Graph="graph", Decided="is_decided", Id="id"))


def _first_rows(table: pl.DataFrame) -> None:
    st.dataframe(table.head(ROWS_SHOWN), height=min(420, 38 + 35 * max(table.height, 1)))
    if table.height > ROWS_SHOWN:
        st.caption(f"These are the first {ROWS_SHOWN:,}. The download has them all.")


def relations(bench: PairBench, snapshot: Snapshot) -> None:
    table = relation_table(bench.pairing, snapshot.alignment.pairs)
    if table.is_empty():
        st.info("No relations agree yet. They will once paired entities have facts in common.")
        return
    columns: dict[str, Any] = {
        "left_name": bench.names[0],
        "right_name": bench.names[1],
        "is_reversed": st.column_config.CheckboxColumn("Reversed", help="One relation's head is the other's tail."),
        "shared": st.column_config.NumberColumn("Shared facts"),
        "agreement": st.column_config.ProgressColumn("Agreement", format="percent", min_value=0, max_value=1),
    }
    st.dataframe(table, column_order=list(columns), column_config=columns)
    download_menu("relations", lambda: table)
    st.caption(
        "Agreement is how far the two relations' facts overlap among paired entities: 100% if they are the same."
    )


def shared_map(bench: PairBench, snapshot: Snapshot) -> None:
    table = map_table(
        bench.pairing, bench.names, snapshot.alignment.pairs, snapshot.aligner.vectors(snapshot.alignment)
    )
    charts.show_chart(charts.pair_map(table))
    download_menu("map", lambda: table)
    st.caption(
        "The best-connected entities of both graphs as the aligner sees them, with a line between partners. "
        "Drag to zoom, and double-click to go back."
    )


def merge(bench: PairBench, snapshot: Snapshot) -> None:
    merger = Merger(bench.pairing, snapshot.alignment.pairs if _with_proposals() else bench.known.same, bench.names)
    added, (own, other) = merger.added_facts(), map(escape, bench.names)
    if merger.warning:
        st.warning(merger.warning)
    st.markdown(
        f"**{other} holds {counted(added.height, 'fact')} that {own} lacks.** "
        f"Facts that need no new entity or relation come first: {added.filter(brings='a new fact').height:,}."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        found = matching_text(added, search_box("Search the facts"))
        download_menu("added-facts", lambda: found, "These facts")
        download_menu("merged-facts", merger.facts, "The merged graph's facts")
        download_menu("merged-entities", merger.entities, "Its entities")
    source = pl.concat_str("source_head_name", "source_relation_name", "source_tail_name", separator=" → ")
    columns = {"Head": "head_name", "Relation": "relation_name", "Tail": "tail_name", "Brings": "brings"}
    _first_rows(found.select(**columns, Source=source))


def files(bench: PairBench, snapshot: Snapshot | None) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Import a mapping**")
        if workspace.read_only:
            st.caption("Lacuna was started read-only.")
        else:
            with errors_shown():
                _import(bench)
    with right:
        st.markdown("**Export the mapping**")
        alignment = snapshot.alignment if snapshot and _with_proposals() else None
        table = partial(mapping_table, bench.pairing, bench.standing, bench.known, alignment)
        stem = "-".join(bench.names)
        for ending, title in FORMAT_NAMES.items():
            content = partial(lambda write: write(table(), bench.names), MAPPING_FORMATS[ending])
            file_button(title, stem + ending, content)
        download_menu(stem, table, "A plain table")
        st.caption("SSSOM and the plain table also keep rejections and “no partner”.")


def _import(bench: PairBench) -> None:
    file = st.file_uploader(
        "Two columns of ids or names, SSSOM, OAEI Alignment RDF, or owl:sameAs",
        type=[*UPLOAD_ENDINGS, *ENDINGS],
        key=f"mapping:{bench.names}",
    )
    if file and st.session_state.get("added mapping", [None])[0] != file.file_id:
        mappings = read_mappings(
            File.holding(file.getvalue(), file.name), bench.pairing.left, bench.pairing.right, bench.names
        )
        st.session_state["added mapping"] = file.file_id, *add_mappings(bench.log, mappings, bench.reviewer)
        st.rerun()
    if file:
        _, added, problems = st.session_state["added mapping"]
        st.success(f"Added {counted(added, 'decision')}. The history on the Curate page can undo them as one step.")
        if bench.one_to_one and (contested := bench.standing.with_several_partners()):
            st.warning(f"{counted(len(contested), 'entity has', 'entities have')} several partners now.")
            url.link("curate", "Choose which to keep", view="conflicts")
        problem_list(problems)


def _with_proposals() -> bool:
    bound = url.bound("decided", not url.get("decided"), lambda is_on: "" if is_on else "1")
    return st.toggle("Include the proposals that nobody has checked", **bound)
