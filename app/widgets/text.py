"""Wording that the pages share, and the one escape for users' text."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app.widgets.markup import paragraph
from engine.completion.predictor import ASKED
from engine.errors import LacunaError, explained
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS
from engine.text.encoder import EncoderUnavailable

EXPECTED = LacunaError, OSError, MemoryError
HOW_SURE = "The percentage is the chance that the fact is true, given this graph."
UNEXPECTED = "Something went wrong in Lacuna. Reload the page to go on. The server's log has the details."


def escape(text: str) -> str:
    """Text for a place that Streamlit reads as Markdown.

    Punctuation is escaped. Emoji codes, arrows and bare links are found after escapes are undone, so an
    invisible word joiner goes inside those.
    """
    unlinked = re.sub(
        r"(:(?=\S)|@(?=\w)|(?<=www)(?=\.)|[<>~-](?=[->=]))", "\\1\u2060", " ".join(text.split()), flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def plain(text: str, style: str = "") -> None:
    """A paragraph exactly as given. `style` is a class of widgets.css."""
    st.html(paragraph(text, style))


def headed(title: str, subtitle: str) -> DeltaGenerator:
    """A panel's first lines. Returns the place beside them, for a button."""
    line = st.container(horizontal=True, vertical_alignment="top", wrap=False)
    line.html(paragraph(title, "lacuna-lead") + paragraph(subtitle, "lacuna-quiet"), width="stretch")
    return line


@contextmanager
def errors_shown() -> Iterator[None]:
    """A user's mistake becomes a message in place, and the rest of the page goes on."""
    try:
        yield
    except EncoderUnavailable as error:
        st.info(escape(f"{error} The models that need no encoder answer as usual."), icon=":material/cloud_off:")
    except EXPECTED as error:
        st.error(escape(explained(error)))


def on_page_error(error: Exception) -> bool:
    """For what `errors_shown` cannot catch, such as a button's callback. Streamlit logs it, and shows no details."""
    st.error(escape(explained(error) if isinstance(error, EXPECTED) else UNEXPECTED))
    return True


def percent(probability: float) -> str:
    """Only a known fact is shown as certain."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"


def sentence(graph: Graph, triple: Triple) -> str:
    catalogs = graph.entities, graph.relations, graph.entities
    return " → ".join("?" if part == ASKED else own.name(part) for own, part in zip(catalogs, triple, strict=True))


def title_of(row: Mapping[str, Any]) -> str:
    """`sentence` for a table's row that holds the three names."""
    return " → ".join(row[f"{part}_name"] or "…" for part in PARTS)


def detail(graph: Graph, entity: int) -> str:
    """What tells an entity from its namesakes: its description, or else a few of its facts."""
    if description := graph.entities.descriptions[entity]:
        return description
    name, relation_name = graph.entities.name, graph.relations.name
    facts = [
        graph.forwards(entity, relation, target)
        for relation, target in zip(*(part[:2] for part in graph.facts.edges_of(entity)), strict=True)
    ]
    return " · ".join(
        f"{relation_name(fact.relation)} → {name(fact.tail)}" if fact.head == entity else sentence(graph, fact)
        for fact in facts
    )
