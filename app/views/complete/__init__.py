"""Complete: ask for the missing part of a fact, and see why each answer is believed."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import streamlit as st

from app import url
from app.bench import Bench
from app.reports.answer import export_answer
from app.views.complete.newcomer import complete_newcomer
from app.widgets.downloads import download_menu
from app.widgets.evidence import Evidence, explore_links
from app.widgets.meaning import meaning_of_percentages
from app.widgets.question import asked_part, example_questions, question_form
from app.widgets.rows import Row, entity_row, row_list
from app.widgets.text import escape, headed, percent, sentence
from engine.arrays import int_rows
from engine.completion.predictor import Predictor
from engine.completion.questions import answer_table
from engine.completion.translated import NEWER_THAN_MODEL
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS
from engine.wording import counted

NEW_ANSWERS, KNOWN_SHOWN = 20, 50


def show(bench: Bench) -> None:
    st.caption("Give two parts of a fact, and Lacuna proposes the third.")

    def offer_newcomer(asked: str) -> None:
        if asked != "relation" and bench.checkpoint:
            is_on = bool(url.get("newcomer"))
            st.toggle("For a new entity", **url.bound("newcomer", is_on, lambda on: "1" * on, answer=None))

    asked = asked_part(offer_newcomer)
    if url.get("newcomer") and asked != "relation" and bench.checkpoint:
        complete_newcomer(bench.predictor().scorer, asked)
        return
    question, of_type = question_form(bench.graph, asked)
    if question is None:
        example_questions(bench.graph)
    elif bench.checkpoint is None:
        st.info("The answers will appear here once a model is trained.")
    else:
        _answers(bench, question, asked, of_type)


def _answers(bench: Bench, question: Triple, asked: str, of_type: str | None) -> None:
    predictor, graph, questions = bench.predictor(), bench.graph, int_rows(question, 3)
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
        st.caption(escape(_meaning(predictor, shown[chosen], asked)))
    with right, st.container(border=True):
        _why(bench, predictor, shown[chosen], asked, rows)


def _row(graph: Graph, answer: dict[str, Any], asked: str) -> Row:
    number, relations = answer[asked], graph.relations
    if asked == "relation":
        row = Row(relations.id(number), relations.name(number), detail=relations.descriptions[number])
    else:
        row = entity_row(graph, number)
    if answer["known"]:
        return replace(row, badge="known")
    return replace(row, badge="new", figure=percent(answer["probability"]), share=answer["probability"])


def _meaning(predictor: Predictor, answer: dict[str, Any], asked: str) -> str:
    if asked == "relation":
        return meaning_of_percentages(predictor)
    return f"{meaning_of_percentages(predictor, answer['relation'])} {predictor.scorer.coverage}"


def _why(bench: Bench, predictor: Predictor, answer: dict[str, Any], asked: str, rows: list[Row]) -> None:
    graph, triple, backwards = bench.graph, Triple(*(answer[part] for part in PARTS)), asked == "head"
    status = "Known: it is in the graph." if answer["known"] else f"New, and {percent(answer['probability'])} likely."
    reasons = predictor.explain_from_both_ends(triple) if asked == "relation" else predictor.explain(triple, backwards)
    evidence = Evidence.of(predictor.scorer, triple, reasons, answer["known"], backwards)
    with headed(title := sentence(graph, triple), status):
        export_answer(bench, bench.kind, title, status, evidence, _meaning(predictor, answer, asked), rows)
    evidence.show()
    with st.container(horizontal=True):
        explore_links(graph, triple.head, triple.tail)
        url.link("classify", "Check it", **graph.table(np.array([triple])).select(PARTS).row(0, named=True))
