"""The form for a question with one part missing."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from app import url
from app.widgets.pickers import entity_picker, relation_picker
from app.widgets.text import escape, sentence
from engine.completion.predictor import ASKED
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS

MOST_TYPES, EXAMPLES = 500, 3


def asked_part(extra: Callable[[str], object] = lambda asked: None) -> str:
    """`extra` draws whatever else belongs on that line."""
    asked = url.get("ask") if url.get("ask") in PARTS else "tail"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Ask for the", width="content")
        st.segmented_control(
            "Ask for", ("tail", "head", "relation"), required=True, label_visibility="collapsed",
            **url.bound("ask", asked, answer=None, type=None),
        )  # fmt: skip
        extra(asked)
    return asked


def question_form(graph: Graph, asked: str) -> tuple[Triple | None, str | None]:
    """The question once it is whole, and the type that its answers are limited to."""
    left, middle, right = st.columns(3)
    ends: dict[str, int | None] = {}
    of_type = None
    for part, column in (("head", left), ("tail", right)):
        with column:
            if part == asked:
                ends[part], of_type = None, type_limit(graph, part)
            else:
                ends[part] = entity_picker(graph, part.title(), part, answer=None)
    with middle:
        if asked == "relation":
            st.text_input("Relation", "?", disabled=True)
        else:
            ends["relation"] = relation_picker(graph, ends["head"], ends["tail"], answer=None, type=None)
    parts: list[Any] = [ASKED if part == asked else ends[part] for part in PARTS]
    return (None if None in parts else Triple(*parts)), of_type


def type_limit(graph: Graph, part: str) -> str | None:
    types = graph.entities.type_names[:MOST_TYPES]
    if not types:
        st.text_input(part.title(), "?", disabled=True)
        return None
    chosen = url.get("type") if url.get("type") in types else None
    return st.selectbox(
        part.title(), types, index=None, placeholder="?  (any type)", **url.bound("type", chosen, answer=None)
    )


def examples_of(graph: Graph) -> dict[str, dict[str, str]]:
    """Questions worth asking, each with the ids of its head and its relation."""
    return {
        sentence(graph, Triple(head, relation, ASKED)): {
            "head": graph.entities.id(head),
            "relation": graph.relations.id(relation),
        }
        for head, relation in graph.profile.likely_gaps(EXAMPLES).tolist()
    }


def example_questions(graph: Graph) -> None:
    st.markdown("Not sure where to start? Try one of these.")
    with st.container(horizontal=True):
        for number, (label, ids) in enumerate(examples_of(graph).items()):
            values = {"ask": None, "answer": None, "type": None, **ids}
            st.button(escape(label), key=f"example:{number}", on_click=url.put, kwargs=values)
