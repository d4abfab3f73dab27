"""Why a triple is believed: the rules that fire, in words, and their paths drawn."""

import html
from collections.abc import Sequence

import streamlit as st

from app import url
from app.widgets.canvas import Drawing
from app.widgets.layout import lanes
from app.widgets.text import escape, plain, sentence
from engine.completion.scorer import Reason, Scorer
from engine.graph.graph import Graph, Triple

REASONS_SHOWN, PATHS_DRAWN = 4, 3


def show_evidence(scorer: Scorer, triple: Triple, reasons: Sequence[Reason], is_known: bool) -> None:
    graph = scorer.graph
    rules = [reason for reason in reasons if reason.paths][:REASONS_SHOWN]
    remarks = [reason for reason in reasons if not reason.paths]
    if rules:
        _draw(graph, triple, rules, is_known)
        st.html("".join(_as_html(graph, reason) for reason in rules + remarks))
    else:
        basis = "" if is_known else " The figure rests on what the model has learned in general."
        st.caption(f"No rule of this model supports it.{basis}")
        if remarks:
            st.html("".join(_as_html(graph, reason) for reason in remarks))
    for entity in dict.fromkeys((triple.head, triple.tail)):
        if kept := scorer.text_read(entity):
            plain(f"What pruning kept: “{kept}”", "lacuna-quiet")


def _draw(graph: Graph, triple: Triple, rules: Sequence[Reason], is_known: bool) -> None:
    """Each rule's first path, and then further ones while there is room."""
    paths = ([rule.paths[0] for rule in rules] + [path for rule in rules for path in rule.paths[1:]])[:PATHS_DRAWN]
    positions = lanes(triple.head, triple.tail, paths)
    drawing = Drawing(graph, positions, large=(triple.head, triple.tail))
    drawing.add_facts([fact for path in paths for fact in path] + [triple] * is_known)
    if not is_known:
        drawing.add_prediction(triple)
    heights = [y for _, y in positions.values()]
    drawing.show("Evidence", height=int(110 + 0.7 * (max(heights) - min(heights))))


def _as_html(graph: Graph, reason: Reason) -> str:
    notes = []
    if reason.paths:
        notes.append("Here: " + "; ".join(sentence(graph, fact) for fact in reason.paths[0]))
    if reason.cases:
        notes.append(reason.record)
    lines = "".join(f"<small>{html.escape(note)}</small>" for note in notes)
    return f'<div class="lacuna-reason">{html.escape(reason.sentence)}{lines}</div>'


def explore_link(graph: Graph, entity: int) -> None:
    label = f"Explore {escape(graph.entities.name(entity)[:30])}"
    url.link("explore", label, {"entity": graph.entities.id(entity)}, ":material/hub:")
