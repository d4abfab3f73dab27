"""The current models on the test facts that they share: in all, by group, by calibration, and where they differ."""

from functools import partial
from pathlib import Path

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import background, resources, url
from app.bench import Bench
from app.reports import comparison as report
from app.reports.document import Report, export_button
from app.resources import workspace
from app.widgets import charts, metrics
from app.widgets.downloads import download_menu
from app.widgets.rows import Row, row_list
from app.widgets.text import escape
from engine.completion import comparison
from engine.completion.evaluation import Ranks
from engine.errors import LacunaError
from engine.graph.readers.triples import PARTS
from engine.workspace.measurements import current_ranks, stored_ranks
from engine.workspace.workspace import Edition

GROUPINGS = {
    "relation": "",
    "cardinality": "A relation's end is “many” from 1.5 answers on average.",
    "degree": "The degree is how many training facts the given entity has.",
}
COSTS = {"model": pl.String, "training_s": pl.Float64, "latency_ms": pl.Float64, "size_mb": pl.Float64}


def _measured(bench: Bench) -> tuple[dict[str, Ranks], list[str]]:
    """The ranks that hold for the graph as it stands, and a sentence on each model that has none yet.

    After people have changed the facts, the models are measured again in the background, the quickest first.
    """
    models, remarks = bench.current_models, []
    stored = {kind: stored_ranks(workspace, model, bench.graph) for kind, model in models.items()}
    ranks = {kind: own for kind, own in stored.items() if own}
    waiting = sorted(models.keys() - ranks.keys(), key=lambda kind: models[kind].manifest.metrics["latency_ms"])
    failures = st.session_state.setdefault(f"unmeasured:{bench.edition}", {})
    for place, kind in enumerate(waiting):
        if kind not in failures:
            measure = partial(current_ranks, workspace, models[kind], bench.graph)
            work = background.started("measure", (models[kind].folder, bench.edition), measure, only_if_wanted=True)
            if not work.is_done():
                remarks.append(f"Facts have been decided, so {', '.join(waiting[place:])} must be measured again.")
                background.follow(work, partial("Measuring {} again · {}".format, kind))
                break
            if work.result:
                ranks[kind] = work.result
                continue
            if not isinstance(work.error, LacunaError):
                raise work.error or AssertionError("work that is asked for is never dropped")
            failures[kind] = str(work.error)
        remarks.append(f"{kind} could not be measured again. {failures[kind]}")
    return {kind: ranks[kind] for kind in models if kind in ranks}, remarks


@st.cache_resource(max_entries=4, show_spinner=False)
def _cases_in(checkpoint_folders: tuple[Path, ...], edition: Edition, _ranks: dict[str, Ranks]) -> pl.DataFrame:
    """The ranks are those of the checkpoints, so they need not be part of the key."""
    return comparison.shared_cases(resources.graph_in(edition), _ranks)


class HeldOut:
    def __init__(self, bench: Bench) -> None:
        ranks, self._remarks = _measured(bench)
        models = {kind: model for kind, model in bench.current_models.items() if kind in ranks}
        cases = _cases_in(tuple(model.folder for model in models.values()), bench.edition, ranks)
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
            export_button("comparison", self._report)
        {"leaderboard": self._leaderboard, "groups": self._groups, "calibration": self._calibration}[view]()

    def _report(self) -> Report:
        return report.on_held_out_facts(self._bench, self._table, self._cases, self._reliability(), self._protocol())

    def _protocol(self) -> str:
        return " ".join([metrics.protocol(self._bench, self._cases), *self._remarks])

    def _reliability(self) -> pl.DataFrame:
        return comparison.reliability({kind: model.calibration() for kind, model in self._bench.current_models.items()})

    def _leaderboard(self) -> None:
        st.html(metrics.leaderboard(self._table))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(escape(self._protocol()))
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
        table = self._reliability()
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
