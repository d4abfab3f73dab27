"""What each figure is called and what it means, and the leaderboard that shows models or aligners by them."""

import html
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from app.bench import Bench
from app.widgets import markup
from app.widgets.colours import dotted, model_colour
from engine.alignment.registry import ALIGNERS
from engine.completion.registry import BASELINE_KIND, KINDS
from engine.wording import counted
from engine.workspace.workspace import is_bundled


class Metric(NamedTuple):
    title: str
    form: str
    meaning: str

    def written(self, value: float | None) -> str:
        """A time or a size is never nothing."""
        text = "" if value is None else self.form.format(value)
        return re.sub(r"^0(\.0)? ", lambda zero: "<0.1 " if zero[1] else "<1 ", text)


METRICS = {
    "mrr": Metric("MRR", "{:.3f}", "The mean of 1 / the right answer's rank."),
    "margin": Metric("±", "{:.3f}", "Half of the MRR's 95% interval."),
    "hits@1": Metric("Hits@1", "{:.3f}", "How often the right answer comes first."),
    "hits@3": Metric("Hits@3", "{:.3f}", "How often it is among the first three."),
    "hits@10": Metric("Hits@10", "{:.3f}", "How often it is among the first ten."),
    "mean_rank": Metric("Mean rank", "{:,.1f}", "Its average place. Lower is better."),
    "precision": Metric("Precision", "{:.3f}", "The share of the checkable proposals that is right."),
    "recall": Metric("Recall", "{:.3f}", "The share of the test pairs that is proposed."),
    "proposed": Metric("Proposed", "{:,}", "Pairs that are more likely than not."),
    "training_s": Metric("Training", "{:,.0f} s", "With its parts, where it was trained."),
    "latency_ms": Metric("Latency", "{:,.1f} ms", "Of one query, on that machine."),
    "size_mb": Metric("Size", "{:,.1f} MB", "On disk, with its parts."),
}
SUMMARIES = {name: kind.summary for name, kind in KINDS.items()} | {
    name: kind.summary for name, kind in ALIGNERS.items()
}


def leaderboard(table: pl.DataFrame) -> str:
    """HTML. The first column holds kinds. Each of `METRICS` among the others is shown, and explained below."""
    kinds, shown = table.columns[0], {name: metric for name, metric in METRICS.items() if name in table}

    def cells(row: Mapping[str, Any]) -> list[str]:
        kind, colour = row[kinds], model_colour(row[kinds])
        figures = {name: html.escape(metric.written(row[name])) for name, metric in shown.items()}
        if figures.get("mrr"):
            figures["mrr"] = f'<div class="lacuna-score">{markup.bar(row["mrr"], colour)}<b>{figures["mrr"]}</b></div>'
        return [f'<b title="{html.escape(SUMMARIES[kind])}">{dotted(kind, colour)}</b>', *figures.values()]

    titles = [kinds.title(), *(metric.title for metric in shown.values())]
    key = "".join(f"<div><b>{metric.title}</b> {html.escape(metric.meaning)}</div>" for metric in shown.values())
    return markup.table(titles, map(cells, table.to_dicts())) + f'<div class="lacuna-key">{key}</div>'


def protocol(bench: Bench, cases: pl.DataFrame) -> str:
    """How the models on a leaderboard were measured."""
    facts = counted(cases.height // cases["model"].n_unique() // 2, "held-out fact")
    sentences = [
        f"All are measured on the same {facts}, asked from both ends, with other true answers set aside.",
        f"The baseline to beat is {BASELINE_KIND}.",
    ]
    if any(is_bundled(model.folder) for model in bench.current_models.values()):
        sentences.append("The demo's own models were trained in minutes, and are far smaller than their papers'.")
    if stale := bench.staleness(bench.models):
        sentences.append(f"{stale} Such models are left out.")
    return " ".join(sentences)
