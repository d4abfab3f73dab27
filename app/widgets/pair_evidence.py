"""Why two entities may be the same: what is known of each, their neighbourhoods side by side, and the reasons."""

import html

import streamlit as st
from pyvis.network import Network

from app.widgets import markup
from app.widgets.canvas import canvas_data, new_network, relation_label, show_canvas
from app.widgets.colours import BAD, GOOD, NEUTRAL, OF_SIDES
from app.widgets.text import detail, plain
from engine.alignment.aligner import Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.explanation import Explanation, Link, explain
from engine.graph.graph import Graph

SHARED_DRAWN, OTHERS_DRAWN, ROW_GAP = 5, 3, 44
SIDE_COLOURS = [f"{colour}66" for colour in OF_SIDES]
DOT = {"enabled": True, "type": "circle", "scaleFactor": 0.25}
STOPS_AT_BOXES = {"arrows": {"to": DOT, "from": DOT}, "arrowStrikethrough": False}


def show_entities(pairing: Pairing, names: tuple[str, str], pair: tuple[int, int]) -> None:
    cards = "".join(_card(*given) for given in zip(pairing.graphs, names, pair, SIDE_COLOURS, strict=True))
    st.html(f'<div class="lacuna-cards">{cards}</div>')


def _card(graph: Graph, graph_name: str, entity: int, colour: str) -> str:
    row = graph.entities.table.row(entity, named=True)
    lines = {
        "lacuna-tag": " · ".join(filter(None, (graph_name, ", ".join(row["types"][:2])))),
        "lacuna-lead": row["name"],
        "lacuna-detail": " · ".join(filter(None, (detail(graph, entity), ", ".join(row["aliases"][:6])))),
    }
    text = "".join(f'<div class="{style}" dir="auto">{html.escape(line)}</div>' for style, line in lines.items())
    return f'<div style="border-color:{colour}" title="Id: {html.escape(row["id"])}">{text}</div>'


def show_reasons(pairing: Pairing, alignment: Alignment, pair: tuple[int, int]) -> None:
    why = explain(pairing, alignment, *pair)
    sure = sum(link.has_partner for link, _ in why.shared)
    perhaps = f", and perhaps {len(why.shared) - sure:,} (dashed)" * (len(why.shared) > sure)
    others = sum(map(len, why.unshared))
    rest = f" Next to only one of the two: {others:,} (grey)." * bool(others)
    st.markdown(f"**Neighbours in common: {sure:,}{perhaps}.**{rest}")
    if why.shared or any(why.unshared):
        _draw(pairing, pair, why)
    for own_key, other_key, value in why.attributes[:3]:
        plain(f"Both have the value “{value}”, as {own_key} and as {other_key}.", "lacuna-quiet")
    if why.reasons:
        st.html(markup.bars(map(_weight, why.reasons, why.reasons.values())))


def _weight(reason: str, weight: float) -> str:
    """A bar that is full at a weight of ten. It is plain HTML, since a chart would slow each key press."""
    colour, side = (GOOD, "for") if weight >= 0 else (BAD, "against")
    strength = ("nothing", "a little", "clearly", "strongly")[sum(abs(weight) > step for step in (0.3, 2, 5))]
    said = "neutral" if strength == "nothing" else f"{strength} {side}"
    return markup.labelled_bar(reason, said, abs(weight) / 10, colour, f"{weight:+.1f} in log-odds")


def _draw(pairing: Pairing, pair: tuple[int, int], why: Explanation) -> None:
    """Each entity stands outside, with its neighbours in a column. A green line joins two that are matched."""
    network, shared = new_network(), why.shared[:SHARED_DRAWN]
    columns = [[links[side] for links in shared] + why.unshared[side][:OTHERS_DRAWN] for side in (0, 1)]
    rows = max(map(len, columns))
    for side, (graph, entity, links) in enumerate(zip(pairing.graphs, pair, columns, strict=True)):
        sign, style = 2 * side - 1, {"shape": "box"}
        centre = _label(graph, entity)
        network.add_node(
            f"{side}", **centre, **style, color=SIDE_COLOURS[side], x=370 * sign, y=ROW_GAP * (rows - 1) / 2
        )
        for row, link in enumerate(links):
            colour = f"{GOOD}44" if row < len(shared) else f"{NEUTRAL}33"
            node = f"{side} {row}"
            network.add_node(
                node, **_label(graph, link.neighbour), **style, color=colour, x=100 * sign, y=ROW_GAP * row
            )
            _add_link(network, graph, f"{side}", node, link)
    for row, (link, _) in enumerate(shared):
        line = {"color": GOOD, "width": 3, "dashes": not link.has_partner, **STOPS_AT_BOXES}
        network.add_edge(f"0 {row}", f"1 {row}", title="The same" if link.has_partner else "Perhaps the same", **line)
    show_canvas(canvas_data(network, "Both neighbourhoods", height=30 + 42 * rows))


def _label(graph: Graph, entity: int) -> dict[str, str]:
    name = graph.entities.name(entity)
    return {"label": name if len(name) <= 18 else name[:17] + "…", "title": name}


def _add_link(network: Network, graph: Graph, centre: str, node: str, link: Link) -> None:
    count = len(graph.relations)
    name, ends = (
        graph.relations.name(link.relation % count),
        (centre, node) if link.relation < count else (node, centre),
    )
    network.add_edge(*ends, label=relation_label(name), title=name, color=NEUTRAL, arrowStrikethrough=False)
