"""Charts, each built from a plain table. A model keeps its colour on all of them."""

import html
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import polars as pl
import streamlit as st
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from engine.completion.registry import KINDS
from engine.progress import Measure

MOST_LABELS = 30
ACCENT = "#14a594"


def model_colour(kind: str) -> str:
    return qualitative.D3[list(KINDS).index(kind) % len(qualitative.D3)]


def literal(text: str, most: int = 40) -> str:
    """plotly reads tags in every label."""
    return html.escape(text if len(text) <= most else "…" + text[1 - most :], quote=False)


def show_chart(figure: go.Figure, height: int, key: str | None = None) -> None:
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 30, "b": 0}, legend=legend)
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key)


def rank_flow(lists: Mapping[str, Sequence[int]], names: Mapping[int, str]) -> go.Figure:
    """A line for each answer, through its rank in each model's list. Below the lists is "lower"."""
    places, figure = max(map(len, lists.values())), go.Figure()
    for answer, name in names.items():
        ranks = [listed.index(answer) + 1 if answer in listed else places + 1 for listed in lists.values()]
        labels = [literal(name, 24) if rank <= places else "" for rank in ranks]
        figure.add_scatter(
            x=list(lists), y=ranks, text=labels, hovertext=literal(name), hoverinfo="text",
            mode="lines+markers+text", textposition="top center", showlegend=False, line={"width": 1.5},
        )  # fmt: skip
    ticks = [*map(str, range(1, places + 1)), "lower"]
    figure.update_yaxes(range=[places + 1.4, 0.2], tickvals=list(range(1, places + 2)), ticktext=ticks, title="Rank")
    return figure.update_xaxes(range=[-0.35, len(lists) - 0.65], side="top")


def group_bars(table: pl.DataFrame) -> go.Figure:
    figure, groups = go.Figure(), table.unique("group", maintain_order=True)
    for (model,), own in table.group_by("model", maintain_order=True):
        places = [groups["group"].index_of(group) for group in own["group"]]
        figure.add_bar(
            y=places, x=own["mrr"], name=model, orientation="h", marker_color=model_colour(model), hoverinfo="x+name"
        )
    ticks = [f"{literal(group)} ({queries:,})" for group, queries in groups["group", "queries"].rows()]
    figure.update_yaxes(autorange="reversed", tickvals=list(range(len(ticks))), ticktext=ticks)
    return figure.update_xaxes(range=[0, 1], title="MRR", hoverformat=".3f")


def reliability_curves(table: pl.DataFrame) -> go.Figure:
    figure = go.Figure(
        go.Scatter(x=[0, 1], y=[0, 1], name="perfect", mode="lines", line={"dash": "dot", "color": "grey"})
    )
    for (model,), own in table.group_by("model", maintain_order=True):
        notes = [f"{queries:,} queries" for queries in own["queries"]]
        figure.add_scatter(x=own["said"], y=own["right"], name=model, hovertext=notes, line_color=model_colour(model))
    figure.update_xaxes(title="Probability given to the first answer", tickformat=".0%")
    return figure.update_yaxes(title="How often it was true", tickformat=".0%")


def entity_map(table: pl.DataFrame, colours: Mapping[str, str]) -> go.Figure:
    figure = go.Figure()
    for (type_name,), own in table.group_by("type", maintain_order=True):
        figure.add_scatter(
            x=own["x"], y=own["y"], name=literal(type_name or "other"), mode="markers",
            marker={"color": colours[type_name], "size": 6, "opacity": 0.8},
            hovertext=[literal(name, 80) for name in own["name"]], hoverinfo="text",
        )  # fmt: skip
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)


def pair_map(table: pl.DataFrame) -> go.Figure:
    """Both graphs' entities, and a line for each value of `pair`."""
    ends = table.drop_nulls("pair").group_by("pair", maintain_order=True).agg("x", "y")
    x, y = ([value for line in ends[axis].to_list() for value in (*line, None)] for axis in "xy")
    figure = go.Figure(
        go.Scatter(x=x, y=y, mode="lines", name="partners", line={"color": "rgba(152,162,173,0.35)", "width": 1})
    )
    styles = {"color": "#4e79a7", "size": 9, "symbol": "circle-open"}, {"color": "#e8830c", "size": 5}
    for ((graph,), own), marker in zip(table.group_by("graph", maintain_order=True), styles, strict=False):
        names = [literal(name, 80) for name in own["name"]]
        labels = [literal(name, 20) for name in own["name"][:MOST_LABELS]] if marker is styles[0] else []
        figure.add_scatter(
            x=own["x"],
            y=own["y"],
            name=literal(graph),
            text=labels,
            textposition="top center",
            mode="markers+text",
            marker=marker,
            hovertext=names,
            hoverinfo="text",
        )
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)


def count_bars(table: pl.DataFrame, across: str, up: str) -> go.Figure:
    bands, counts = table
    figure = go.Figure(go.Bar(x=bands, y=counts, marker_color=ACCENT, hoverinfo="y"))
    return figure.update_xaxes(title=across, type="category").update_yaxes(title=up)


def training_curves(measures: Sequence[Measure]) -> go.Figure:
    """A resumed training repeats some steps, of which the later run counts."""
    table = pl.DataFrame(measures, Measure._fields, orient="row").unique(
        Measure._fields[:3], keep="last", maintain_order=True
    )
    figure = make_subplots(cols=2, horizontal_spacing=0.1)
    for (part, name), own in table.sort("step", maintain_order=True).group_by("part", "name", maintain_order=True):
        kind, is_loss = part.partition(",")[0], name == "loss"
        line = {"color": model_colour(kind) if kind in KINDS else ACCENT, "dash": "solid" if kind == part else "dot"}
        figure.add_scatter(
            x=own["step"], y=own["value"], name=part, legendgroup=part, showlegend=is_loss, line=line,
            mode="lines" if is_loss else "lines+markers", row=1, col=1 if is_loss else 2,
        )  # fmt: skip
    figure.update_yaxes(title="Loss", col=1).update_yaxes(title="Validation score", col=2)
    return figure.update_xaxes(title="Step").update_layout(showlegend=True)
