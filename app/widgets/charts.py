"""Charts, each built from a plain table. A model keeps its colour on all of them."""

import html
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import polars as pl
import streamlit as st
from plotly.subplots import make_subplots

from app.widgets.colours import ACCENT, NEUTRAL, OF_SIDES, model_colour
from app.widgets.rows import Row
from engine.progress import Measure

MOST_LABELS, MOST_GROUPS = 12, 15
GROUPS = (
    "Each cell is an MRR: 1 if the right answer always comes first. In brackets, the number of queries; "
    f"the {MOST_GROUPS} largest groups are drawn."
)
CALIBRATION = (
    "A model above the dotted line is too modest, and one below it too sure. In training, each was asked a sample of "
    "all questions without the held-out facts. Those among its answers show how many are true, scaled by the "
    "estimated number of missing facts."
)


def literal(text: str, most: int = 40) -> str:
    """plotly reads tags in every label."""
    return html.escape(text if len(text) <= most else "…" + text[1 - most :], quote=False)


def show_chart(figure: go.Figure, key: str | None = None) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key)


def _framed(figure: go.Figure, height: int) -> go.Figure:
    legend, margin = (
        {"orientation": "h", "y": 1, "yanchor": "bottom", "font_size": 14},
        {"l": 0, "r": 0, "t": 30, "b": 0},
    )
    figure.update_xaxes(tickfont_size=14).update_yaxes(tickfont_size=14)
    return figure.update_layout(height=height, margin=margin, legend=legend, font_size=14)


def rank_flow(lists: Mapping[str, Sequence[Row]]) -> go.Figure:
    """A line for each answer, through its rank in each model's list. Below the lists is "lower"."""
    places, figure = max(map(len, lists.values())), go.Figure()
    ranked = [{row.id: rank for rank, row in enumerate(rows, start=1)} for rows in lists.values()]
    for answer, name in {row.id: row.title for rows in lists.values() for row in rows}.items():
        ranks = [own.get(answer, places + 1) for own in ranked]
        labels = [literal(name, 24) if rank <= places else "" for rank in ranks]
        figure.add_scatter(
            x=list(lists), y=ranks, text=labels, hovertext=literal(name), hoverinfo="text", showlegend=False,
            mode="lines+markers+text", textposition="top center", line={"width": 1.2, "color": NEUTRAL},
            marker={"size": 9, "color": list(map(model_colour, lists))},
        )  # fmt: skip
    ticks = [*map(str, range(1, places + 1)), "lower"]
    figure.update_yaxes(range=[places + 1.4, 0.2], tickvals=list(range(1, places + 2)), ticktext=ticks, title="Rank")
    return _framed(figure.update_xaxes(range=[-0.35, len(lists) - 0.65], side="top").update_yaxes(showgrid=False), 400)


def group_grid(table: pl.DataFrame, models: pl.Series) -> go.Figure:
    """Groups by models, the more colour the better."""
    grid = table.pivot("model", index=["group", "queries"], values="mrr").head(MOST_GROUPS)
    figure = go.Figure(
        go.Heatmap(
            z=grid.select(models.to_list()).rows(), x=models.to_list(), zmin=0, zmax=1, xgap=2, ygap=2, showscale=False,
            colorscale=["rgba(20,165,148,0.04)", "rgba(20,165,148,0.8)"], texttemplate="%{z:.2f}",
            textfont_size=15, hoverinfo="skip",
        )
    )  # fmt: skip
    ticks = [f"{literal(group)} ({queries:,})" for group, queries in grid["group", "queries"].rows()]
    figure.update_yaxes(autorange="reversed", tickvals=list(range(len(ticks))), ticktext=ticks, zeroline=False)
    return _framed(figure.update_xaxes(side="top").update_yaxes(showgrid=False), 50 + 42 * grid.height)


def reliability_curves(table: pl.DataFrame) -> go.Figure:
    figure = go.Figure(
        go.Scatter(x=[0, 1], y=[0, 1], name="perfect", mode="lines", line={"dash": "dot", "color": NEUTRAL})
    )
    for (model,), own in table.group_by("model", maintain_order=True):
        notes = [f"{answers:,} answers" for answers in own["answers"]]
        figure.add_scatter(x=own["said"], y=own["right"], name=model, hovertext=notes, line_color=model_colour(model))
    figure.update_xaxes(title="Probability given to an answer", tickformat=".0%")
    return _framed(figure.update_yaxes(title="How often it was true", tickformat=".0%"), 460)


def entity_map(table: pl.DataFrame, colours: Mapping[str, str]) -> go.Figure:
    """The types that have no colour are drawn as one."""
    figure, shown = go.Figure(), pl.when(pl.col("type").is_in(list(colours))).then("type")
    for (type_name,), own in table.group_by(shown, maintain_order=True):
        figure.add_scatter(
            x=own["x"], y=own["y"], name=literal(type_name or "other"), mode="markers",
            marker={"color": colours.get(type_name, NEUTRAL), "size": 6, "opacity": 0.8},
            hovertext=[literal(name, 80) for name in own["name"]], hoverinfo="text",
        )  # fmt: skip
    return _framed(figure.update_xaxes(visible=False).update_yaxes(visible=False), 520)


def pair_map(table: pl.DataFrame) -> go.Figure:
    """Both graphs' entities, and a line for each value of `pair`."""
    ends = table.drop_nulls("pair").group_by("pair", maintain_order=True).agg("x", "y")
    x, y = ([value for line in ends[axis].to_list() for value in (*line, None)] for axis in "xy")
    figure = go.Figure(
        go.Scatter(x=x, y=y, mode="lines", name="partners", line={"color": "rgba(152,162,173,0.35)", "width": 1})
    )
    styles = {"color": OF_SIDES[0], "size": 9, "symbol": "circle-open"}, {"color": OF_SIDES[1], "size": 5}
    for ((graph,), own), marker in zip(table.group_by("graph", maintain_order=True), styles, strict=False):
        names = [literal(name, 80) for name in own["name"]]
        labels = _spread_labels(own) if marker is styles[0] else []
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
    return _framed(figure.update_xaxes(visible=False).update_yaxes(visible=False), 520)


def _spread_labels(table: pl.DataFrame) -> list[str]:
    """The names of the first points that have room for one."""
    x, y = (((pl.col(axis) - pl.col(axis).min()) / (pl.col(axis).max() - pl.col(axis).min())) for axis in "xy")
    taken: list[tuple[float, float]] = []
    labels = []
    for name, across, up in table.select("name", x, y).iter_rows():
        has_room = len(taken) < MOST_LABELS and all(abs(across - a) > 0.14 or abs(up - b) > 0.08 for a, b in taken)
        taken += [(across, up)] * has_room
        labels.append(literal(name, 20) if has_room else "")
    return labels


def count_bars(table: pl.DataFrame, across: str, up: str) -> go.Figure:
    bands, counts = table
    figure = go.Figure(go.Bar(x=bands, y=counts, marker_color=ACCENT, hoverinfo="y"))
    return _framed(figure.update_xaxes(title=across, type="category").update_yaxes(title=up), 220)


def training_curves(measures: Sequence[Measure]) -> go.Figure:
    """A resumed training repeats some steps, of which the later run counts."""
    table = pl.DataFrame(measures, Measure._fields, orient="row").unique(
        Measure._fields[:3], keep="last", maintain_order=True
    )
    figure = make_subplots(cols=2, horizontal_spacing=0.1)
    for (part, name), own in table.sort("step", maintain_order=True).group_by("part", "name", maintain_order=True):
        kind, is_loss = part.partition(",")[0], name == "loss"
        line = {"color": model_colour(kind), "dash": "solid" if kind == part else "dot"}
        figure.add_scatter(
            x=own["step"], y=own["value"], name=part, legendgroup=part, showlegend=is_loss, line=line,
            mode="lines" if is_loss else "lines+markers", row=1, col=1 if is_loss else 2,
        )  # fmt: skip
    figure.update_yaxes(title="Loss", col=1).update_yaxes(title="Validation score", col=2)
    return _framed(figure.update_xaxes(title="Step").update_layout(showlegend=True), 220)
