"""Why a triple is believed: the rules that fire, in words, and their paths drawn."""

import html
from collections.abc import Sequence

import streamlit as st

from app import url
from app.widgets.canvas import Drawing
from app.widgets.layout import lanes
from app.widgets.text import escape, plain, sentence
from engine.arrays import int_rows
from engine.completion.cases import similar_cases
from engine.completion.models.rules import Rules
from engine.completion.scorer import Reason, Scorer
from engine.graph.facts import reversed_triples
from engine.graph.graph import Graph, Triple

REASONS_SHOWN, PATHS_DRAWN = 4, 3
LEAST_CREDIT = 0.02


def show_evidence(
    scorer: Scorer, triple: Triple, reasons: Sequence[Reason], is_known: bool, backwards: bool = False
) -> None:
    """`backwards` says that the head was asked for."""
    graph = scorer.graph
    rules = [reason for reason in reasons if reason.paths][:REASONS_SHOWN]
    remarks = [reason for reason in reasons if not reason.paths]
    asked = reversed_triples(int_rows(triple, 3), len(graph.relations))[0].tolist() if backwards else triple
    credits = (
        {}
        if is_known
        else {name: share for name, share in scorer.credits(Triple(*asked)).items() if share >= LEAST_CREDIT}
    )
    if rules:
        _draw(graph, triple, rules, is_known)
    elif learned := [name.lower() for name in credits if name != Rules.signal_name]:
        st.caption(escape(f"No rule supports it. The figure rests only on this: {', '.join(learned)}."))
    else:
        st.caption("No rule of this model supports it.")
    if len(credits) > 1:
        st.html(f'<div class="lacuna-weights lacuna-credits">{"".join(map(_credit, credits, credits.values()))}</div>')
    if rules or remarks:
        st.html("".join(_as_html(graph, reason) for reason in rules + remarks))
    if cases := similar_cases(scorer, triple):
        lines = "".join(f"<small>{html.escape(sentence(graph, case))}</small>" for case in cases)
        st.html(f'<div class="lacuna-reason">The most similar known cases{lines}</div>')
    for entity in dict.fromkeys((triple.head, triple.tail)):
        if kept := scorer.text_read(entity):
            plain(f"What pruning kept: “{kept}”", "lacuna-quiet")


def _credit(name: str, share: float) -> str:
    bar = f'<div class="lacuna-bar"><div style="width:{share:.0%}"></div></div>'
    meaning = "Its share of what lifts this answer above the other candidates"
    return f'<div title="{meaning}">{html.escape(name)} <span class="lacuna-tag">{share:.0%}</span>{bar}</div>'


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
