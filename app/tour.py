"""The tour that starts on Home: one question is followed from its answers to a decision. A bar leads the way."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from app import url
from app.bench import Bench
from app.menu import HOME
from app.resources import workspace
from engine.arrays import int_rows
from engine.completion.predictor import ASKED
from engine.workspace.decisions import partners_of

QUESTION = ("head", "relation")


class Stop(NamedTuple):
    title: str
    hint: str
    takes_question: bool = True
    view: str = ""


STOPS = {
    "complete": Stop("Complete a fact", "The likeliest answers come first. Click one to see why it is believed."),
    "classify": Stop(
        "Weigh the evidence", "Here is the verdict on the best answer, with the rules and the cases behind it."
    ),
    "compare": Stop("Compare the models", "They are ranked on facts that none has seen. Try One question, too."),
    "discover": Stop("Curate the facts", "Y accepts a fact, N rejects it, and U takes that back.", False),
    "curate": Stop(
        "Curate the pairs", "Are the two the same? Green lines join the neighbours that they share.", False, "audit"
    ),
}


def stops_for(name: str) -> list[str]:
    """Pairs are curated only where the graph has been aligned with another."""
    has_partner = set(partners_of(workspace, name)) & set(workspace.graph_names())
    return [page for page in STOPS if page != "curate" or has_partner]


def link(page: str, label: str, question: Callable[[str], str] = url.get) -> None:
    """To a stop. `question` gives the ids of the head and the relation."""
    values = {part: question(part) for part in QUESTION if STOPS[page].takes_question}
    url.link(page, label, tour="arriving" if page == "classify" else "on", view=STOPS[page].view, **values)


def guide(page: str, name: str, bench: Bench | None) -> None:
    if not url.get("tour") or page not in (stops := stops_for(name)):
        return
    place = stops.index(page)
    with st.container(horizontal=True, vertical_alignment="center", key="tour"):
        st.markdown(f"**Step {place + 1} of {len(stops)}.** {STOPS[page].hint}", width="stretch")
        if following := stops[place + 1 :]:
            link(following[0], f"Next: {STOPS[following[0]].title.lower()}")
        else:
            url.link("data", "Import a graph")
        url.link(HOME, "End")
    if url.get("tour") == "arriving" and bench:
        url.put(tail=_best_answer(bench), tour="on")


def _best_answer(bench: Bench) -> str | None:
    """Found only now, so that Home never waits for a model."""
    graph = bench.graph
    head, relation = url.number("head", graph.entities), url.number("relation", graph.relations)
    if head is None or relation is None or bench.checkpoint is None:
        return None
    answers = bench.predictor().answer(int_rows((head, relation, ASKED), 3), top=1, with_known=True)
    return graph.entities.id(answers["tail"][0]) if answers.height else None
