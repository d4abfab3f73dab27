"""Classify: is this triple true? One, pasted rows, or a file."""

from typing import Any

import polars as pl
import streamlit as st

from app import url
from app.bench import Bench
from app.reports.answer import export_answer
from app.widgets.downloads import download_menu
from app.widgets.evidence import Evidence, explore_links
from app.widgets.meaning import meaning_of_percentages
from app.widgets.pickers import entity_picker, relation_picker
from app.widgets.progress import progress_bar
from app.widgets.rows import Row, row_list
from app.widgets.text import escape, headed, percent, plain, sentence, title_of
from app.widgets.views import Pager, choose_view
from engine.arrays import sample
from engine.completion.predictor import Predictor
from engine.completion.questions import classify, triple_of, with_evidence
from engine.completion.suggestions import likelier_rival
from engine.completion.verdicts import FALSE, FALSE_BELOW, TRUE, TRUE_FROM, UNKNOWN, UNSURE, VERDICTS
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.graph.readers.files import File
from engine.graph.readers.formats import UPLOAD_ENDINGS, read_table
from engine.graph.readers.table import Table, parse_table
from engine.graph.readers.triples import PARTS, TripleRows, triple_rows

SOURCES = {"one": "One triple", "rows": "Paste rows", "file": "Upload a file"}
KNOWN = {TRUE: "In the graph.", FALSE: "A reviewer has found it false."}
COLOURS = {TRUE: "green", UNSURE: "orange", FALSE: "red"}
MOST_ROWS, EXAMPLES = 50_000, 2
LONGEST_IN_URL = 1500  # characters of pasted rows


def show(bench: Bench) -> None:
    st.caption("Check whether triples are true, and see the evidence.")
    source = choose_view(SOURCES, "source", line=None, verdict=None, page=None)
    rows = {"one": _one_triple, "rows": _pasted_rows, "file": _uploaded_file}[source](bench.graph)
    if rows is None:
        return
    if bench.checkpoint is None:
        st.info("The verdicts will appear here once a model is trained.")
        return
    predictor, verdicts = bench.predictor(), _verdicts(bench, rows)
    if source == "one":
        with st.columns([3, 1])[0].container(border=True):
            _verdict(bench, predictor, verdicts.row(0, named=True))
            download_menu("verdict", lambda: with_evidence(predictor, verdicts))
    else:
        _many(bench, predictor, verdicts)
    st.caption(escape(_meaning(predictor)))


def _one_triple(graph: Graph) -> TripleRows | None:
    left, middle, right = st.columns(3)
    with left:
        head = entity_picker(graph, "Head", "head")
    with right:
        tail = entity_picker(graph, "Tail", "tail")
    with middle:
        relation = relation_picker(graph, head, tail)
    if head is None or relation is None or tail is None:
        st.markdown("Choose all three parts to get a verdict, or try a fact of the graph.")
        with st.container(horizontal=True):
            for number, fact in enumerate(graph.table(sample(graph.train, EXAMPLES)).to_dicts()):
                ids = {part: fact[part] for part in PARTS}
                st.button(escape(title_of(fact)), f"example:{number}", on_click=url.put, kwargs=ids)
        return None
    return TripleRows.single(graph.entities.id(head), graph.relations.id(relation), graph.entities.id(tail))


def _pasted_rows(graph: Graph) -> TripleRows | None:
    """Streamlit forgets a widget's value once the visitor leaves the page, so the session keeps a copy."""

    def remember() -> None:
        text = st.session_state["last pasted"] = st.session_state["pasted"]
        url.put(rows=text if len(text) <= LONGEST_IN_URL else None, line=None, verdict=None, page=None)

    st.session_state["pasted"] = url.get("rows") or st.session_state.get("last pasted", "")
    examples = (
        graph.table(graph.train[:: max(1, len(graph.train) // 2)][:2]).drop(PARTS).write_csv(include_header=False)
    )
    text = st.text_area(
        "One triple a row: head, relation, tail. Names or ids, separated by commas or tabs.",
        placeholder=examples, key="pasted", on_change=remember,
    )  # fmt: skip
    st.button("Check", type="primary")  # a click takes the focus from the text, which submits it
    if len(text) > LONGEST_IN_URL:
        st.caption("This is too long for a link. To share the verdicts, download them.")
    return _limited(parse_table(text, "The pasted text")) if text.strip() else None


def _uploaded_file(graph: Graph) -> TripleRows | None:
    file = st.file_uploader("A table of head, relation and tail, as names or ids", UPLOAD_ENDINGS, max_upload_size=50)
    if file:
        st.session_state["last upload"] = file.getvalue(), file.name
    elif "last upload" in st.session_state:
        plain(f"Showing {st.session_state['last upload'][1]}, which you uploaded earlier.", "lacuna-quiet")
    else:
        return None
    return _limited(read_table(File.holding(*st.session_state["last upload"])))


def _limited(table: Table) -> TripleRows:
    rows = triple_rows(table)
    if rows.rows.height > MOST_ROWS:
        raise LacunaError(f"This page checks up to {MOST_ROWS:,} rows. For more, use `lacuna classify`.")
    return rows


def _verdicts(bench: Bench, rows: TripleRows) -> pl.DataFrame:
    """Kept for the session, so that choosing a row does not judge them all again."""
    assert bench.checkpoint
    model = bench.edition, bench.checkpoint.folder
    last = st.session_state.get("verdicts")
    if not (last and last[0] == model and last[1].equals(rows.rows)):
        with progress_bar():
            last = st.session_state["verdicts"] = model, rows.rows, classify(bench.predictor(), rows)
    else:
        st.empty()
    return last[2]


def _many(bench: Bench, predictor: Predictor, verdicts: pl.DataFrame) -> None:
    left, right = st.columns([5, 6], gap="medium")
    with left:
        counts = dict(verdicts["verdict"].value_counts().rows())
        wanted = url.get("verdict") if url.get("verdict") in counts else None
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            only = st.pills(
                "Show only", [verdict for verdict in VERDICTS if verdict in counts], label_visibility="collapsed",
                format_func=lambda verdict: f"{counts[verdict]:,} {verdict}",
                **url.bound("verdict", wanted, page=None),
            )  # fmt: skip
            download_menu("verdicts", lambda: with_evidence(predictor, verdicts))
        pager = Pager(verdicts.filter(verdict=only) if only else verdicts)
        shown = pager.rows
        chosen = next((row for row in shown if str(row["line"]) == url.get("line")), shown[0])
        row_list("Verdicts", list(map(_row, shown)), str(chosen["line"]), lambda line: url.put(line=line), height=440)
        pager.show()
    with right, st.container(border=True):
        _verdict(bench, predictor, chosen)


def _row(verdict: dict[str, Any]) -> Row:
    probability, detail = verdict["probability"], KNOWN[verdict["verdict"]] if verdict["known"] else verdict["note"]
    figure = "" if probability is None or verdict["known"] else percent(probability)
    tag = f"line {verdict['line']}" if verdict["verdict"] == UNKNOWN else ""
    return Row(str(verdict["line"]), title_of(verdict), tag, detail, verdict["verdict"], figure, probability or 0)


def _verdict(bench: Bench, predictor: Predictor, verdict: dict[str, Any]) -> None:
    beside_title, word = headed(title := title_of(verdict), ""), verdict["verdict"]
    if word == UNKNOWN:
        st.markdown(":gray-badge[Unknown]")
        plain(verdict["note"])
        return
    triple, is_fact = triple_of(bench.graph, verdict), verdict["known"] and word == TRUE
    basis = KNOWN[word] if verdict["known"] else f"Not in the graph, and {percent(verdict['probability'])} likely."
    remark = verdict["note"] or ("" if verdict["known"] else _rival(predictor, triple))
    st.markdown(f":{COLOURS[word]}-badge[{word.title()}] {escape(basis)}")
    if remark:
        plain(remark, "lacuna-warning")
    evidence = Evidence.of(predictor.scorer, triple, predictor.explain_from_both_ends(triple), is_fact)
    with beside_title:
        export_answer(bench, bench.kind, title, f"{word.title()}. {basis} {remark}", evidence, _meaning(predictor))
    evidence.show()
    with st.container(horizontal=True):
        explore_links(bench.graph, triple.head, triple.tail)
        url.link("complete", "Other answers", head=verdict["head"], relation=verdict["relation"])


def _rival(predictor: Predictor, triple: Triple) -> str:
    rival = likelier_rival(predictor, triple)
    return f"One answer is usual here, and another is likelier: {sentence(predictor.graph, rival)}." if rival else ""


def _meaning(predictor: Predictor) -> str:
    verdicts = f"A triple is true from {TRUE_FROM:.0%}, false below {FALSE_BELOW:.0%}, and unsure in between."
    if predictor.calibration.labelled:
        verdicts = "The verdict says whether a triple is more like the data's facts or its labelled false triples."
    return f"{meaning_of_percentages(predictor)} {verdicts}"
