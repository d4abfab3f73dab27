"""Several models' answers to one question, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import url
from app.bench import Bench
from app.reports import comparison as report
from app.reports.document import export_button
from app.widgets import charts
from app.widgets.colours import dotted, model_colour
from app.widgets.downloads import download_menu
from app.widgets.question import asked_part, example_questions, question_form
from app.widgets.rows import Row, row_list
from app.widgets.text import HOW_SURE, errors_shown, percent, plain, sentence
from engine.arrays import int_rows
from engine.completion.questions import answer_table

PLACES, MOST_SIDE_BY_SIDE = 8, 4
BLIND = "The held-out facts are hidden from the models. An answer that is one of them is marked as true."


def show(bench: Bench, tools: DeltaGenerator) -> None:
    graph, asked = bench.graph, asked_part()
    question, of_type = question_form(graph, asked)
    kinds, is_blind = _choose_models(bench)
    if question is None:
        example_questions(graph)
        return
    questions, lists, tables = int_rows(question, 3), dict[str, list[Row]](), []
    for kind, column in zip(kinds, st.columns(len(kinds)), strict=True):
        with column, errors_shown():
            model = bench.models[kind]
            st.html(f"<b>{dotted(kind + ' (stale)' * model.is_stale(graph), model_colour(kind))}</b>")
            answers = replace(bench, checkpoint=model).predictor(is_blind).answer(questions, PLACES, of_type=of_type)
            tables.append(table := answer_table(graph, questions, answers).with_columns(model=pl.lit(kind)))
            lists[kind] = [
                Row(id_, name, badge="true" * is_known, figure=percent(chance), share=chance)
                for id_, name, is_known, chance in table[asked, f"{asked}_name", "known", "probability"].rows()
            ]
            if lists[kind]:
                row_list(f"Answers of {kind}", lists[kind], url.get("answer"), lambda id_: url.put(answer=id_))
            else:
                st.caption("It has no answer.")
    if not lists:
        return
    notes = [HOW_SURE, *[BLIND] * is_blind, *_overlaps(lists), *filter(None, [bench.staleness(lists)])]
    plain(" ".join(notes), "lacuna-quiet")
    if len(lists) > 1 and any(lists.values()):
        charts.show_chart(charts.rank_flow(lists))
    download_menu("compared", lambda: pl.concat(tables))
    with tools:
        export_button("comparison", lambda: report.on_one_question(bench, sentence(graph, question), lists, notes))


def _choose_models(bench: Bench) -> tuple[list[str], bool]:
    """And whether they are to be blind to the held-out facts."""
    kinds = [kind for kind in dict.fromkeys(st.query_params.get_all("models")) if kind in bench.models]
    kinds = kinds[:MOST_SIDE_BY_SIDE] or list(bench.models)[:3]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect("Models", bench.models, max_selections=MOST_SIDE_BY_SIDE, **url.bound("models", kinds))
        bound = url.bound("blind", bool(url.get("blind")), lambda on: "1" * on)
        return kinds, st.toggle("Hide the held-out facts from them", **bound)


def _overlaps(lists: Mapping[str, Sequence[Row]]) -> list[str]:
    ids = {kind: {row.id for row in rows} for kind, rows in lists.items()}
    shared = [f"{one} and {other}: {len(ids[one] & ids[other])}" for one, other in combinations(ids, 2)]
    return [f"New answers in common, of the first {PLACES}. {'; '.join(shared)}."] * bool(shared)
