"""From uploaded files to a stored graph, by way of a preview. Nothing is stored before the button is pressed."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import streamlit as st

from app import url
from app.bench import Bench
from app.resources import workspace
from app.views.data.columns import correct
from app.widgets.problems import problem_list
from app.widgets.text import errors_shown, escape, plain
from engine.graph.graph import Graph
from engine.graph.readers.files import File
from engine.graph.readers.importing import graph_from
from engine.graph.readers.sources import guess_sources
from engine.graph.readers.two_graphs import holds_two_graphs
from engine.workspace.importing import Import

FACTS_SHOWN = 5
FORMATS = """
| You have | Lacuna reads |
|---|---|
| A table of facts | CSV, TSV, Excel or Parquet, with columns such as `head`, `relation` and `tail` |
| Names and descriptions | A second table or sheet with `id`, `name`, `aliases`, `description`, `type` and attributes |
| RDF or an ontology | N-Triples, Turtle, RDF/XML, OWL or JSON-LD |
| A graph database's export | Node and edge files of Neo4j or KGX |
| A benchmark | A zipped folder in the layout of KG-BERT, OpenKE, OpenEA or DBP15K |
"""

Made = TypeVar("Made")


def show(bench: Bench | None) -> None:
    if workspace.read_only:
        st.info("Lacuna was started read-only, so nothing can be imported.")
        return
    uploads = st.file_uploader(
        "The files of one graph, plain, gzipped or zipped",
        accept_multiple_files=True,
        key=f"upload:{st.session_state.setdefault('imports', 0)}",
    )
    if not uploads:
        st.session_state.pop("reading", None)
        st.markdown(FORMATS)
        return
    files, ids = [File.holding(u.getvalue(), u.name) for u in uploads], tuple(upload.file_id for upload in uploads)
    are_two = _kept("kind", ids, lambda: holds_two_graphs(files))
    left, right = st.columns([7, 4], gap="medium")
    panel = right.container(border=True)
    with panel:
        name, add = _destination(None if are_two else bench, files[0], ids)
    read, prepared = None, None
    if are_two:
        left.info("This is a benchmark of two graphs. They are imported side by side, with their seeds.")
    else:
        with left:
            sources = _kept("sources", ids, lambda: guess_sources(files))
            tables = [correct(source, f"{ids}:{number}") for number, source in enumerate(sources.tables)]
            language = _language(sources.rdf)
            if not all(tables):
                panel.info("Say which column is what, and the result appears here.")
                return
            sources = replace(sources, tables=list(filter(None, tables)))
            choices = ids, repr([(source.role, source.chosen) for source in sources.tables]), language, add
            read = _kept("graph", choices, lambda: graph_from(sources, language, add))
            _sample(read[0])
    with panel, errors_shown():
        prepared = _kept(
            "import",
            (ids, read, name),
            lambda: Import.of_one(workspace, name, *read, add) if read else Import.of_two(workspace, name, files),
        )
        _offer(prepared, add, files[0].name)
    with left:
        problem_list(prepared.report.problems if prepared else [])


def _kept(name: str, key: object, make: Callable[[], Made]) -> Made:
    """Made again only when `key` changes, so that a click does not read the files again."""
    kept = st.session_state.setdefault("reading", {})
    if name not in kept or kept[name][0] != key:
        with st.spinner("Reading…"):
            kept[name] = key, make()
    return kept[name][1]


def _destination(bench: Bench | None, first: File, ids: Hashable) -> tuple[str, bool]:
    """The graph's name, and whether the files are added to it."""
    if bench and st.radio(
        "Import as",
        (False, True),
        format_func=lambda add: f"More facts for {escape(bench.name)}" if add else "A graph of its own",
    ):
        return bench.name, True
    stem = re.sub(r"[^\w.-]+", "-", re.sub(r"[-_.](edges|nodes)$", "", first.plain.stem)).strip(".-")[:50] or "graph"
    taken = workspace.graph_names()
    free = next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)
    return st.text_input("Name", free, key=f"name:{ids}").strip(), False


def _language(files: Sequence[File]) -> str:
    if not files:
        return "en"
    with st.container(border=True):
        plain(", ".join(file.name for file in files), "lacuna-lead")
        st.caption("Read as RDF. Labels become names, comments descriptions, and other literals attributes.")
        return st.text_input("Preferred language of names", "en", max_chars=12, width=220).strip() or "en"


def _sample(graph: Graph) -> None:
    if len(graph.train):
        st.markdown("**Some facts, as they were read**")
        spread = graph.train[:: -(-len(graph.train) // FACTS_SHOWN)]
        table = graph.table(spread).select(Head="head_name", Relation="relation_name", Tail="tail_name")
        st.dataframe(table, height="content")


def _offer(prepared: Import, add: bool, source: str) -> None:
    for line in prepared.summary(verb=""):
        plain(line)
    for remark in prepared.report.remarks:
        plain(remark, "lacuna-quiet")
    replaced = [name for name, earlier in prepared.earlier.items() if earlier and not add]
    if not st.button(f"Replace {escape(' and '.join(replaced))}" if replaced else "Import", type="primary"):
        return
    st.session_state["reading"].pop("import")
    with st.spinner("Storing…"):
        prepared.store(workspace, source)
    name = next(iter(prepared.graphs))
    st.session_state.update(imports=st.session_state["imports"] + 1, reading={}, imported=(name, prepared.report))
    url.switch_graph(name, view="health")
    st.rerun()
