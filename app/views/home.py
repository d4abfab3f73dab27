"""Home: what Lacuna does, examples to start from, and the chosen graph at a glance."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import resources, tour, url
from app.bench import Bench
from app.widgets import markup
from app.widgets.canvas import Drawing, canvas_data, new_network, relation_label, show_canvas, wrapped
from app.widgets.colours import ACCENT, NEUTRAL, type_colour
from app.widgets.layout import rings, wheel
from app.widgets.question import examples_of
from app.widgets.text import escape, plain
from engine.graph.graph import Graph
from engine.graph.neighbourhood import neighbourhood
from engine.graph.outline import Outline
from engine.wording import counted

TITLE = "Find what your graph lacks"
PURPOSE = "Lacuna proposes the facts that a knowledge graph is missing, shows why, and records what you decide."
HEIGHT = 340


def show(bench: Bench | None, name: str | None) -> None:
    plain(PURPOSE, "lacuna-purpose")
    if bench:
        _examples(bench)
        _glance(bench)
    else:
        url.link("data", "Import a graph to begin")


def _examples(bench: Bench) -> None:
    examples = examples_of(bench.graph)
    first, stops = next(iter(examples.values())).__getitem__, tour.stops_for(bench.name)
    with st.container(key="examples"):
        complete, evidence, compare, curate = st.columns([4, 3, 3, 3], border=True)
    with _card(complete, 1, "Complete", "Pick a question to start the tour."):
        for label, ids in examples.items():
            tour.link("complete", escape(label), ids.__getitem__)
    with _card(evidence, 2, "See why", "Answers come with the rules and the paths behind them."):
        tour.link("classify", "Check the best answer", first)
        url.link("explore", "Walk the graph", entity=first("head"))
    with _card(compare, 3, "Compare", "Models are measured on facts that they have not seen."):
        tour.link("compare", f"Rank {counted(len(bench.models), 'model')}" if bench.models else "Leaderboard", first)
        url.link("compare", "Answers side by side", view="question", **{part: first(part) for part in tour.QUESTION})
    with _card(curate, 4, "Curate", "You decide, and each decision can be undone."):
        tour.link("discover", "Review missing facts")
        if "curate" in stops:
            tour.link("curate", "Pair two graphs")


def _card(column: DeltaGenerator, number: int, title: str, blurb: str) -> DeltaGenerator:
    card = column.container(gap="xxsmall")
    card.html(f'<p class="lacuna-text lacuna-lead"><span class="lacuna-number">{number}</span>{title}</p>')
    card.html(markup.paragraph(blurb, "lacuna-quiet"))
    return card


def _glance(bench: Bench) -> None:
    graph, outline = bench.graph, resources.outline_in(bench.edition)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            plain(f"{bench.name} at a glance", "lacuna-lead")
            plain(graph.summary, "lacuna-quiet")
        url.link("data", "Its health", view="health")
        url.link("data", "Bring your own graph")
    drawing, *lists = st.columns([9, *[3] * (1 + bool(outline.types))], gap="medium")
    with drawing:
        if any(head != tail for head, _, tail in outline.links):
            _draw_types(graph, outline)
        else:
            _draw_hub(graph)
    lists[0].html(_counts("Facts by relation", outline.relations, [ACCENT] * len(outline.relations)))
    if outline.types:
        lists[1].html(_counts("Entities by type", outline.types, [type_colour(graph, t) for t, _ in outline.types]))


def _counts(title: str, counts: Sequence[tuple[str, int]], colours: Sequence[str]) -> str:
    lines = (
        markup.labelled_bar(relation_label(name), f"{count:,}", count / counts[0][1], colour, name)
        for (name, count), colour in zip(counts, colours, strict=True)
    )
    return markup.paragraph(title, "lacuna-quiet") + markup.bars(lines, "lacuna-counts")


def _draw_types(graph: Graph, outline: Outline) -> None:
    """All relations between two types share one line. Those within a type stand under its name."""
    between, network = defaultdict(list), new_network()
    for head, relation, tail in outline.links:
        between[frozenset((head, tail))].append((head, relation, tail))
    numbers = {name: number for number, (name, _) in enumerate(outline.types)}
    for name, (x, y) in wheel([link[::2] for link in outline.links]).items():
        within = between.pop(frozenset([name]), [])
        lines = wrapped(name).splitlines() + ([f"↻ {_listed(within)}"] if within else [])
        network.add_node(
            numbers[name], label="\n".join(lines), title="\n".join([name, *map(" → ".join, within)]),
            color=type_colour(graph, name), size=14, x=x, y=y,
        )  # fmt: skip
    for links in between.values():
        start, _, end = links[0]
        network.add_edge(
            numbers[start], numbers[end], label=_listed(links), title="\n".join(map(" → ".join, links)), color=NEUTRAL,
            arrows={"to": {"enabled": True}, "from": {"enabled": any(link[0] != start for link in links)}},
        )  # fmt: skip
    show_canvas(canvas_data(network, "Types and their relations", HEIGHT))


def _listed(links: Sequence[tuple[str, str, str]]) -> str:
    return relation_label(links[0][1]) + f" +{len(links) - 1}" * (len(links) > 1)


def _draw_hub(graph: Graph) -> None:
    """For a graph whose types say little: the surroundings of its best-connected entity."""
    facts = neighbourhood(graph, centre := int(graph.profile.best_connected[0]), most=10).triples
    drawing = Drawing(graph, rings(centre, [(fact.head, fact.tail) for fact in facts]), large=[centre])
    drawing.add_facts(facts)
    show_canvas(drawing.data("The best-connected entity", HEIGHT))
