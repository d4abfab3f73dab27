"""Choosing an entity or a relation. The choice goes into the URL."""

from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import streamlit as st

from app import url
from app.widgets.component import component
from app.widgets.rows import Row, entity_row
from app.widgets.text import plain
from engine.arrays import Floats
from engine.graph.graph import Graph


def entity_picker(graph: Graph, label: str, name: str, shortcut: str = "", /, **also: None) -> int | None:
    """The entity under `name` in the URL. Picking one removes `also` from there. The key `shortcut` leads here."""
    _search_box(graph, label, name, shortcut, also)
    chosen = url.number(name, graph.entities)
    if chosen is None and url.get(name):
        plain(f"The link names the id “{url.get(name)}”, which this graph lacks.", "lacuna-quiet")
    return chosen


@st.fragment
def _search_box(graph: Graph, label: str, name: str, shortcut: str, also: dict[str, None]) -> None:
    """The search runs on the server, so that only the matches reach the browser."""
    key, chosen = f"picker:{name}", url.number(name, graph.entities)
    text = (st.session_state.get(key) or {}).get("text") or ""
    result = component("picker")(
        key=key,
        data={
            "label": label,
            "placeholder": "Search by name, alias or id",
            "chosen": "" if chosen is None else graph.entities.name(chosen),
            "searched": text,
            "shortcut": shortcut,
            "rows": list(map(asdict, _matches(graph, text))),
        },
        on_text_change=lambda: None,
        on_picked_change=lambda: None,
    )
    if result.picked:
        url.put(**{name: result.picked["id"]}, **also)
        st.rerun()


def _matches(graph: Graph, text: str) -> list[Row]:
    """Namesakes show their ids as well."""
    rows = [entity_row(graph, entity) for entity in graph.entity_finder.search(text)]
    titles = Counter(row.title for row in rows)
    return [
        replace(row, tag=" · ".join(filter(None, (row.tag, row.id)))) if titles[row.title] > 1 else row for row in rows
    ]


def relation_picker(
    graph: Graph, head: int | None, tail: int | None, unchosen: str = "", /, **also: None
) -> int | None:
    """Relations that suit the chosen entities come first."""
    relations, fits = graph.relations, _fits(graph, head, tail)
    namesakes = relations.names.is_duplicated()

    def label(relation: int) -> str:
        return relations.name(relation) + (f" ({relations.id(relation)})" if namesakes[relation] else "")

    return st.selectbox(
        "Relation",
        np.argsort(-fits, kind="stable").tolist(),
        index=None,
        format_func=label,
        placeholder=unchosen or "Choose a relation",
        label_visibility="collapsed" if unchosen else "visible",
        **url.bound(
            "relation", url.number("relation", relations), lambda r: None if r is None else relations.id(r), **also
        ),
    )


def _fits(graph: Graph, head: int | None, tail: int | None) -> Floats:
    count = len(graph.relations)
    fits = graph.profile.users[:count] ** 0.01  # among equals, the commoner
    if head is not None:
        fits = fits * graph.profile.fit_of_all(head)[:count]
    if tail is not None:
        fits = fits * graph.profile.fit_of_all(tail)[count:]
    return fits
