"""Complete, for an entity that is not in the graph."""

import polars as pl
import streamlit as st

from app import url
from app.widgets.downloads import download_menu
from app.widgets.evidence import explore_links
from app.widgets.pickers import relation_picker
from app.widgets.question import type_limit
from app.widgets.rows import entity_row, row_list
from app.widgets.text import plain
from engine.completion.newcomers import answers_for, newcomer, types_for
from engine.completion.scorer import Scorer

ANSWERS, TYPES_SHOWN, LONGEST_TEXT = 20, 3, 1000


def complete_newcomer(scorer: Scorer, asked: str) -> None:
    graph, columns = scorer.graph, st.columns(3)
    if not scorer.reads_text:
        st.info(
            "This model does not read text, so it knows only the graph's own entities. Choose another in the sidebar."
        )
        return
    given, wanted = (columns[0], columns[2]) if asked == "tail" else (columns[2], columns[0])
    name = given.text_input("Name", max_chars=LONGEST_TEXT, **url.bound("name", url.get("name")))
    with columns[1]:
        relation = relation_picker(graph, None, None, answer=None)
    with wanted:
        of_type = type_limit(graph, asked)
    description = st.text_input(
        "Description", max_chars=LONGEST_TEXT, **url.bound("description", url.get("description"))
    )
    if not (name and name.strip()):
        st.markdown("Give the new entity a name, and describe it in a sentence.")
        return
    entity = newcomer(name, description or "")
    if types := list(types_for(scorer, entity))[:TYPES_SHOWN]:
        plain(f"Suggested types: {', '.join(types)}")
    if relation is None:
        return
    along = relation + len(graph.relations) * (asked == "head")
    answers = answers_for(scorer, entity, along, ANSWERS, of_type)
    if not answers:
        st.info("The model has no such answer.")
        return
    rows = [entity_row(graph, other) for other in answers]
    chosen = next((other for other in answers if graph.entities.id(other) == url.get("answer")), next(iter(answers)))
    with st.columns([2, 1])[0]:
        row_list("Answers", rows, graph.entities.id(chosen), lambda id_: url.put(answer=id_), height=400)
        with st.container(horizontal=True, vertical_alignment="center"):
            explore_links(graph, chosen)
            table = graph.entities.table[list(answers)].select("id", "name", "description")
            download_menu("answers", lambda: table.with_columns(share=pl.Series(list(answers.values()))))
    st.caption("The best answers come first. They rest on your words alone, so the graph gives them no percentage.")
