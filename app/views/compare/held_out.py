"""The current models on the test facts that they share: in all, by group, by calibration, and where they differ."""

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import resources, url
from app.bench import Bench
from app.reports import comparison as report
from app.reports.document import export_button
from app.widgets import charts, metrics
from app.widgets.downloads import download_menu
from app.widgets.rows import Row, row_list
from engine.completion import comparison
from engine.graph.readers.triples import PARTS

GROUPINGS = {
    "relation": "",
    "cardinality": "A relation's end is “many” from 1.5 answers on average.",
    "degree": "The degree is how many training facts the given entity has.",
}
COSTS = {"model": pl.String, "training_s": pl.Float64, "latency_ms": pl.Float64, "size_mb": pl.Float64}


class HeldOut:
    def __init__(self, bench: Bench) -> None:
        models = bench.current_models
        cases = resources.cases_in(tuple(model.folder for model in models.values()), bench.edition)
        self._bench, self._models, self._cases = bench, models, cases
        costs = [
            (kind, c.manifest.seconds, c.manifest.metrics["latency_ms"], c.size / 1e6) for kind, c in models.items()
        ]
        self._table = comparison.leaderboard(cases).join(
            pl.DataFrame(costs, COSTS, orient="row"), on="model", how="left", maintain_order="left"
        )

    def show(self, view: str, tools: DeltaGenerator) -> None:
        if view == "disagreements":
            self._disagreements()
            return
        with tools:
            export_button("comparison", lambda: report.on_held_out_facts(self._bench, self._table, self._cases))
        {"leaderboard": self._leaderboard, "groups": self._groups, "calibration": self._calibration}[view]()

    def _leaderboard(self) -> None:
        st.html(metrics.leaderboard(self._table))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(metrics.protocol(self._bench, self._cases))
            url.link("models", "Train more")
            download_menu("leaderboard", lambda: self._table)

    def _groups(self) -> None:
        grouping = url.get("groups") if url.get("groups") in GROUPINGS else "relation"
        st.radio("By", GROUPINGS, horizontal=True, label_visibility="collapsed", **url.bound("groups", grouping))
        table = comparison.by_group(self._bench.graph, self._cases, grouping)
        charts.show_chart(charts.group_grid(table, self._table["model"]))
        st.caption(f"{charts.GROUPS} {GROUPINGS[grouping]}")
        download_menu(f"by-{grouping}", lambda: table)

    def _calibration(self) -> None:
        table = comparison.reliability(self._cases)
        charts.show_chart(charts.reliability_curves(table))
        st.caption(f"{charts.CALIBRATION} Double-click a model's name to see it alone.")
        download_menu("calibration", lambda: table)

    def _disagreements(self) -> None:
        kinds = self._cases["model"].unique(maintain_order=True).to_list()
        if len(kinds) < 2:
            st.info("This needs a current model besides the baseline.")
            url.link("models", "Train one")
            return
        one, other = (
            str(column.selectbox(label, kinds, **url.bound(name, url.get(name) if url.get(name) in kinds else default)))
            for column, label, name, default in zip(
                st.columns(2), ("One model", "Another"), ("one", "other"), kinds, strict=False
            )
        )
        found = comparison.disagreements(self._cases, one, other, most=30)
        table = self._bench.graph.table(found.select(PARTS).to_numpy()).hstack(found.drop(PARTS))
        if table.is_empty():
            st.info("They rank every answer alike. Choose another model.")
            return
        rows = [
            Row(
                str(number),
                " → ".join("?" if part == case["asked"] else case[f"{part}_name"] for part in PARTS),
                detail=f"{case[case['asked'] + '_name']} is number {case['rank']:,.0f} for {one}, "
                f"and {case['other_rank']:,.0f} for {other}.",
            )
            for number, case in enumerate(table.to_dicts())
        ]

        def ask(number: str) -> None:
            case = table.row(int(number), named=True)
            question, compared = {part: case[part] for part in PARTS}, [k for k in (one, other) if k in self._models]
            url.put(view="question", ask=case["asked"], blind="1", models=compared, type=None, **question)

        row_list("Disagreements", rows, None, ask, height=440)
        st.caption(
            "These are the held-out facts that the two rank furthest apart. Click one to see both models' answers."
        )
        download_menu("disagreements", lambda: table)
