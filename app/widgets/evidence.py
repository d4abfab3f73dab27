"""Why a triple is believed: the rules that fire, in words, and their paths drawn."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from app import url
from app.widgets import markup
from app.widgets.canvas import Drawing, show_canvas
from app.widgets.layout import lanes
from app.widgets.text import escape, sentence
from engine.arrays import int_rows
from engine.completion.cases import similar_cases
from engine.completion.models.rules import Rules
from engine.completion.scorer import Reason, Scorer
from engine.graph.facts import reversed_triples
from engine.graph.graph import Graph, Triple

REASONS_SHOWN, PATHS_DRAWN = 4, 3
LEAST_CREDIT = 0.02


@dataclass(frozen=True)
class Evidence:
    """The same on a page and in a report."""

    drawing: dict[str, Any] | None  # the canvas's data
    words: str  # HTML

    @classmethod
    def of(
        cls, scorer: Scorer, triple: Triple, reasons: Sequence[Reason], is_known: bool, backwards: bool = False
    ) -> "Evidence":
        """`backwards` says that the head was asked for."""
        graph, credits = scorer.graph, {} if is_known else _credits(scorer, triple, backwards)
        rules = [reason for reason in reasons if reason.paths][:REASONS_SHOWN]
        parts = [] if rules else [markup.paragraph(_without_rules(credits), "lacuna-quiet")]
        if len(credits) > 1:
            shares = (markup.labelled_bar(name, f"{share:.0%}", share) for name, share in credits.items())
            lead = markup.paragraph("What lifts it above the other candidates", "lacuna-quiet")
            parts.append(f"<div>{lead}{markup.bars(shares, 'lacuna-credits')}</div>")
        parts += [_reason(graph, reason) for reason in rules + [reason for reason in reasons if not reason.paths]]
        if cases := similar_cases(scorer, triple):
            parts.append(_noted("The most similar known cases", (sentence(graph, case) for case in cases)))
        for entity in dict.fromkeys((triple.head, triple.tail)):
            if kept := scorer.text_read(entity):
                parts.append(markup.paragraph(f"What pruning kept: “{kept}”", "lacuna-quiet"))
        words = f'<div class="lacuna-evidence">{"".join(parts)}</div>'
        return cls(_drawing(graph, triple, rules, is_known) if rules else None, words)

    def show(self) -> None:
        if self.drawing:
            show_canvas(self.drawing)
        st.html(self.words)


def _credits(scorer: Scorer, triple: Triple, backwards: bool) -> dict[str, float]:
    asked = reversed_triples(int_rows(triple, 3), len(scorer.graph.relations))[0].tolist() if backwards else triple
    return {name: share for name, share in scorer.credits(Triple(*asked)).items() if share >= LEAST_CREDIT}


def _without_rules(credits: dict[str, float]) -> str:
    if learned := [name.lower() for name in credits if name != Rules.signal_name]:
        return f"No rule of this model supports it. The figure rests only on this: {', '.join(learned)}."
    return "No rule of this model supports it."


def _drawing(graph: Graph, triple: Triple, rules: Sequence[Reason], is_known: bool) -> dict[str, Any]:
    """Each rule's first path, and then further ones while there is room."""
    paths = ([rule.paths[0] for rule in rules] + [path for rule in rules for path in rule.paths[1:]])[:PATHS_DRAWN]
    positions = lanes(triple.head, triple.tail, paths)
    drawing = Drawing(graph, positions, large=(triple.head, triple.tail))
    drawing.add_facts([fact for path in paths for fact in path] + [triple] * is_known)
    if not is_known:
        drawing.add_prediction(triple)
    heights = [y for _, y in positions.values()]
    return drawing.data("Evidence", height=max(140, int(110 + 0.7 * (max(heights) - min(heights)))))


def _reason(graph: Graph, reason: Reason) -> str:
    here = ["Here: " + "; ".join(sentence(graph, fact) for fact in path) for path in reason.paths[:1]]
    return _noted(reason.sentence, filter(None, (*here, reason.record)))


def _noted(text: str, notes: Iterable[str]) -> str:
    lines = "".join(f"<small>{html.escape(note)}</small>" for note in notes)
    return f'<div class="lacuna-reason">{html.escape(text)}{lines}</div>'


def explore_links(graph: Graph, *entities: int) -> None:
    for entity in dict.fromkeys(entities):
        url.link("explore", f"Explore {escape(graph.entities.name(entity)[:30])}", entity=graph.entities.id(entity))
