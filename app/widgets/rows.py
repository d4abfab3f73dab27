"""A list in which a click, or an arrow key, chooses a row."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import streamlit as st

from app.widgets.colours import type_colour
from app.widgets.component import component
from app.widgets.text import detail
from engine.graph.graph import Graph


@dataclass(frozen=True)
class Row:
    id: str
    title: str
    tag: str = ""
    detail: str = ""
    badge: str = ""  # a word; widgets.css gives some a colour
    figure: str = ""
    share: float = 0  # of the bar under the figure
    colour: str = ""  # of a dot before the title


def entity_row(graph: Graph, entity: int) -> Row:
    entities, type_name = graph.entities, graph.entities.main_types[entity]
    colour = type_colour(graph, type_name) if type_name else ""
    return Row(entities.id(entity), entities.name(entity), type_name, detail(graph, entity), colour=colour)


def row_list(
    label: str, rows: Sequence[Row], selected: str | None, on_choose: Callable[[str], None], height: int = 560
) -> None:
    key = f"rows:{label}"
    component("rows")(
        key=key,
        data={"label": label, "rows": list(map(asdict, rows)), "selected": selected, "height": height},
        on_chosen_change=lambda: on_choose(st.session_state[key].chosen),
    )
