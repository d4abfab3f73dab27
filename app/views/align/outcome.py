"""What comes of an alignment: what is left over, a map, the merged graph, and files."""

from functools import partial

import numpy as np
import polars as pl
import streamlit as st

from app import url
from app.pair_bench import PairBench
from app.resources import workspace
from app.widgets import charts
from app.widgets.downloads import download_menu, file_button
from app.widgets.problems import problem_list
from app.widgets.text import errors_shown, escape, plain
from app.widgets.views import choose_view, search_box
from engine.alignment.alignment import CONFIDENT
from engine.alignment.curation import add_mappings, tally
from engine.alignment.following import Snapshot
from engine.alignment.mappings.columns import MEANINGS, UnclearColumns
from engine.alignment.mappings.reading import read_mappings
from engine.alignment.mappings.writing import MAPPING_FORMATS, mapping_table
from engine.alignment.merging import Merger, pairs_to_join
from engine.alignment.tables import map_table, unmatched_table
from engine.graph.readers.files import File
from engine.graph.readers.formats import UPLOAD_ENDINGS
from engine.graph.readers.rdf import ENDINGS
from engine.graph.search import matching_text
from engine.wording import counted

ROWS_SHOWN = 1000
JOINS = {
    "confident": ("Decided and confident pairs", CONFIDENT),
    "decided": ("Decided pairs only", np.inf),
    "all": ("Every proposal too", 0.5),
}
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
    least = JOINS[choose_view({name: title for name, (title, _) in JOINS.items()}, "join")][1]
    joined = pairs_to_join(bench.pairing, bench.standing, bench.known, snapshot.alignment, least)
    merger = Merger(bench.pairing, joined, bench.names, bench.relation_log.standing().decisions)
    added, (own, other) = merger.added_facts(), map(escape, bench.names)
    st.markdown(merger.summary)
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
        download_menu("merged-relations", merger.relations, "Its relations")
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
        st.caption(
            "SSSOM and the plain table also keep “no partner”. Of the proposals, owl:sameAs takes the confident."
        )


def _import(bench: PairBench) -> None:
    file = st.file_uploader(
        "Two columns of ids or names, SSSOM, OAEI Alignment RDF, or owl:sameAs",
        type=[*UPLOAD_ENDINGS, *ENDINGS],
        key=f"mapping:{bench.names}",
    )
    if file and st.session_state.get("added mapping", [None])[0] != file.file_id:
        told = st.session_state.setdefault(f"meanings:{file.file_id}", {})
        try:
            mappings = read_mappings(File.holding(file.getvalue(), file.name), *bench.pairing.graphs, bench.names, told)
        except UnclearColumns as unclear:
            _ask_about(unclear, told)
            return
        st.session_state["added mapping"] = file.file_id, *add_mappings(bench.log, mappings, bench.reviewer)
        st.rerun()
    if file:
        _, added, problems = st.session_state["added mapping"]
        st.success(f"Added {tally(added)}. The history on the Curate page can undo them as one step.")
        if bench.one_to_one and (contested := bench.standing.with_several_partners()):
            st.warning(f"{counted(len(contested), 'entity has', 'entities have')} several partners now.")
            url.link("curate", "Choose which to keep", view="conflicts")
        problem_list(problems)


def _ask_about(unclear: UnclearColumns, told: dict[str, str]) -> None:
    """The answers go into `told`."""
    st.warning("Nothing has been added yet: a further column may say that a pair is not the same.")
    answers = {}
    for title, examples in unclear.examples.items():
        label = escape(f"What does the column “{title}” say?")
        answers[title] = st.selectbox(label, MEANINGS, None, MEANINGS.__getitem__)
        plain(f"It holds: {', '.join(examples)}", "lacuna-quiet")
    if st.button("Add the pairs", type="primary", disabled=not all(answers.values())):
        told.update({title: meaning for title, meaning in answers.items() if meaning})
        st.rerun()


def _with_proposals() -> bool:
    bound = url.bound("decided", not url.get("decided"), lambda is_on: "" if is_on else "1")
    return st.toggle("Include the proposals that nobody has checked", **bound)
