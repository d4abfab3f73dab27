"""Drawing part of a graph. pyvis builds the network, and its own vis-network draws it in a component."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyvis
import streamlit as st
from pyvis.network import Network

from app.widgets.colours import NEUTRAL, PREDICTED, dotted, type_colour
from app.widgets.component import component
from app.widgets.layout import Position
from app.widgets.text import detail, percent, sentence
from engine.graph.graph import Graph, Triple
from engine.graph.neighbourhood import Hidden

VIS_NETWORK = Path(pyvis.__file__).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"  # its own pages use a CDN
MOST_LABELLED_EDGES = 60


def hidden_node(index: int) -> int:
    """Entities are nodes by their numbers, so the markers for hidden edges count down from -1."""
    return -1 - index


class Drawing:
    def __init__(self, graph: Graph, positions: Mapping[int, Position], large: Iterable[int] = ()) -> None:
        self._graph, self._positions = graph, positions
        self._network = new_network()
        entities, large = graph.entities, set(large)
        for entity, (x, y) in positions.items():
            if entity >= 0:
                name, type_name = entities.name(entity), entities.main_types[entity]
                self._network.add_node(
                    entity,
                    label=wrapped(name),
                    title="\n".join(filter(None, (name, type_name, detail(graph, entity)[:300]))),
                    color=type_colour(graph, type_name),
                    size=16 if entity in large else 9,
                    x=x,
                    y=y,
                )

    def add_facts(self, triples: Iterable[Triple]) -> None:
        """All facts between two entities share one line."""
        between = defaultdict(list)
        for triple in dict.fromkeys(triples):
            between[min(triple.head, triple.tail), max(triple.head, triple.tail)].append(triple)
        for (low, high), facts in between.items():
            names = list(dict.fromkeys(self._graph.relations.name(fact.relation) for fact in facts))
            label = relation_label(names[0]) + (f" +{len(names) - 1}" if names[1:] else "")
            ends = {
                "to": any(fact.tail == high for fact in facts),
                "from": any(fact.head == high != low for fact in facts),
            }
            self._network.add_edge(
                low,
                high,
                label=label if len(between) <= MOST_LABELLED_EDGES else "",
                title="\n".join(sentence(self._graph, fact) for fact in facts),
                arrows={end: {"enabled": enabled} for end, enabled in ends.items()},
                color=NEUTRAL,
            )

    def add_prediction(self, triple: Triple, probability: float | None = None) -> None:
        """Drawn dashed, and bent where the two entities are joined already."""
        is_joined = any({edge["from"], edge["to"]} == {triple.head, triple.tail} for edge in self._network.edges)
        label = relation_label(self._graph.relations.name(triple.relation))
        self._network.add_edge(
            triple.head,
            triple.tail,
            label=f"{label}?" if probability is None else f"{label} {percent(probability)}",
            title=f"Predicted: {sentence(self._graph, triple)}",
            color=PREDICTED,
            dashes=[7, 6],
            width=2,
            smooth={"enabled": is_joined, "type": "curvedCW", "roundness": 0.2},
        )

    def add_hidden(self, groups: Sequence[Hidden]) -> None:
        count = len(self._graph.relations)
        for index, group in enumerate(groups):
            node, relation = hidden_node(index), self._graph.relations.name(group.relation % count)
            x, y = self._positions[node]
            self._network.add_node(
                node,
                label=f"+{group.count:,} more",
                title="Click to draw more",
                shape="box",
                color=f"{NEUTRAL}44",
                x=x,
                y=y,
            )
            ends = (group.entity, node) if group.relation < count else (node, group.entity)
            self._network.add_edge(*ends, label=relation_label(relation), color=NEUTRAL)

    def data(self, label: str, height: int) -> dict[str, Any]:
        return canvas_data(self._network, label, height)

    def show_legend(self) -> None:
        types = {self._graph.entities.main_types[node] for node in self._positions if node >= 0}
        keys = [f"<span>{dotted(name, type_colour(self._graph, name))}</span>" for name in sorted(types - {""})]
        if any(edge.get("dashes") for edge in self._network.edges):
            keys.append(f'<span><b style="color:{PREDICTED}">- - -</b> predicted</span>')
        st.html(f'<div class="lacuna-legend">{"".join(keys)}</div>')


def new_network() -> Network:
    return Network(directed=True, cdn_resources="remote")  # its HTML is never made


def canvas_data(network: Network, label: str, height: int) -> dict[str, Any]:
    """What canvas.js draws, on a page or in a report."""
    nodes, edges, *_ = network.get_network_data()
    return {"label": label, "nodes": nodes, "edges": edges, "height": height, "selected": None, "zoom": False}


def show_canvas(
    data: Mapping[str, Any], selected: int | None = None, on_click: Callable[[int], None] | None = None
) -> None:
    key = f"canvas:{data['label']}"
    component("canvas")(
        key=key,
        data={**data, "selected": selected, "zoom": bool(on_click)},
        on_clicked_change=lambda: on_click and on_click(int(st.session_state[key].clicked["node"])),
    )


def wrapped(text: str, width: int = 18) -> str:
    return textwrap.fill(text if len(text) <= 2 * width else text[: 2 * width - 1] + "…", width)


def relation_label(name: str) -> str:
    """A long name keeps its end, which is where path-like names differ."""
    return name if len(name) <= 28 else "…" + name[-26:]
