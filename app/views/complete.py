"""Complete: ask for the missing part of a fact, and see why each answer is believed."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import streamlit as st

from app import url
from app.bench import Bench
from app.widgets.downloads import download_menu
from app.widgets.evidence import explore_link, show_evidence
from app.widgets.pickers import entity_picker, relation_picker
from app.widgets.rows import Row, entity_row, row_list
from app.widgets.text import escape, percent, plain, sentence
from engine.arrays import int_rows
from engine.completion.predictor import ASKED, Predictor
from engine.completion.questions import NEWER_THAN_MODEL, answer_table
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS
from engine.wording import counted

NEW_ANSWERS, KNOWN_SHOWN, MOST_TYPES = 20, 50, 500
EXAMPLES = 3


def show(bench: Bench) -> None:
    st.caption("Give two parts of a fact, and Lacuna proposes the third.")
    asked = url.get("ask") if url.get("ask") in PARTS else "tail"
    question, of_type = _question_form(bench.graph, asked)
    if question is None:
        _examples(bench.graph)
    elif bench.checkpoint is None:
        st.info("The answers will appear here once a model is trained.")
    else:
        _answers(bench.predictor(), question, asked, of_type)


def _question_form(graph: Graph, asked: str) -> tuple[Triple | None, str | None]:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Ask for the", width="content")
        st.segmented_control(
            "Ask for", ("tail", "head", "relation"), required=True, label_visibility="collapsed",
            **url.bound("ask", asked, answer=None, type=None),
        )  # fmt: skip
    left, middle, right = st.columns(3)
    ends: dict[str, int | None] = {}
    of_type = None
    for part, column in (("head", left), ("tail", right)):
        with column:
            if part == asked:
                ends[part], of_type = None, _type_limit(graph, part)
            else:
                ends[part] = entity_picker(graph, part.title(), part, answer=None)
    with middle:
        if asked == "relation":
            st.text_input("Relation", "?", disabled=True)
        else:
            ends["relation"] = relation_picker(graph, ends["head"], ends["tail"], answer=None, type=None)
    parts: list[Any] = [ASKED if part == asked else ends[part] for part in PARTS]
    return (None if None in parts else Triple(*parts)), of_type


def _type_limit(graph: Graph, part: str) -> str | None:
    types = graph.entities.type_names[:MOST_TYPES]
    if not types:
        st.text_input(part.title(), "?", disabled=True)
        return None
    chosen = url.get("type") if url.get("type") in types else None
    return st.selectbox(
        part.title(), types, index=None, placeholder="?  (any type)", **url.bound("type", chosen, answer=None)
    )


def _examples(graph: Graph) -> None:
    st.markdown("Not sure where to start? Try one of these.")
    with st.container(horizontal=True):
        for entity, relation in graph.profile.likely_gaps(EXAMPLES).tolist():
            values = {
                "ask": None,
                "answer": None,
                "type": None,
                "head": graph.entities.id(entity),
                "relation": graph.relations.id(relation),
            }
            label = f"{graph.entities.name(entity)} → {graph.relations.name(relation)} → ?"
            st.button(escape(label), key=f"example:{relation}", on_click=url.put, kwargs=values)


def _answers(predictor: Predictor, question: Triple, asked: str, of_type: str | None) -> None:
    graph, questions = predictor.graph, int_rows(question, 3)
    answers = predictor.answer(questions, NEW_ANSWERS, with_known=True, of_type=of_type)
    if not predictor.covers(questions)[0]:
        st.info(NEWER_THAN_MODEL)
        if answers.is_empty():
            return
    known, new = answers.filter("known"), answers.filter(~pl.col("known"))
    left, right = st.columns([5, 6], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Answers**" + f" · {known.height:,} known" * bool(known.height), width="stretch")
            hides_known = known.height > 0 and st.toggle(
                "New only", **url.bound("new", bool(url.get("new")), lambda on: "1" * on)
            )
            download_menu("answers", lambda: answer_table(graph, questions, answers))
        shown = (new if hides_known else pl.concat([known.head(KNOWN_SHOWN), new])).to_dicts()
        if not shown:
            st.info("There is no other answer.")
            return
        rows = [_row(graph, answer, asked) for answer in shown]
        chosen = next((index for index, row in enumerate(rows) if row.id == url.get("answer")), 0)
        row_list("Answers", rows, rows[chosen].id, lambda id_: url.put(answer=id_), height=480)
        if known.height > KNOWN_SHOWN and not hides_known:
            st.caption(f"The download has all {counted(known.height, 'known answer')}.")
        st.caption(_meaning(predictor, asked))
    with right, st.container(border=True):
        _why(predictor, shown[chosen], asked)


def _row(graph: Graph, answer: dict[str, Any], asked: str) -> Row:
    number, relations = answer[asked], graph.relations
    if asked == "relation":
        row = Row(relations.id(number), relations.name(number), detail=relations.descriptions[number])
    else:
        row = entity_row(graph, number)
    if answer["known"]:
        return replace(row, badge="known")
    return replace(row, badge="new", figure=percent(answer["probability"]), share=answer["probability"])


def _meaning(predictor: Predictor, asked: str) -> str:
    place = "between these two" if asked == "relation" else "here"
    meaning = f"The percentage is the chance that an answer is right, supposing that a fact is missing {place}."
    if facts := predictor.calibration.facts:
        return f"{meaning} It was fitted on {counted(facts, 'held-out fact')}."
    return f"{meaning} It is a rough guess: the graph is too small to check it."


def _why(predictor: Predictor, answer: dict[str, Any], asked: str) -> None:
    graph, triple = predictor.graph, Triple(*(answer[part] for part in PARTS))
    plain(sentence(graph, triple), "lacuna-lead")
    plain(
        "Known: it is in the graph." if answer["known"] else f"New, and {percent(answer['probability'])} likely.",
        "lacuna-quiet",
    )
    reasons = (
        predictor.explain_from_both_ends(triple)
        if asked == "relation"
        else predictor.explain(triple, backwards=asked == "head")
    )
    show_evidence(graph, triple, reasons, answer["known"])
    with st.container(horizontal=True):
        for entity in dict.fromkeys((triple.head, triple.tail)):
            explore_link(graph, entity)
        ids = graph.table(np.array([triple])).select(PARTS).row(0, named=True)
        url.link("classify", "Check it", ids, ":material/fact_check:")
