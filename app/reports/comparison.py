"""Models side by side: on the held-out facts, or on one question."""

from collections.abc import Mapping, Sequence

import polars as pl

from app.bench import Bench
from app.reports.answer import answer_list
from app.reports.document import Report
from app.widgets import charts, markup, metrics
from app.widgets.colours import dotted, model_colour
from app.widgets.rows import Row
from engine.completion import comparison


def on_held_out_facts(
    bench: Bench, leaderboard: pl.DataFrame, cases: pl.DataFrame, reliability: pl.DataFrame, protocol: str
) -> Report:
    report = Report(bench, f"The models of {bench.name}, compared")
    report.add(metrics.leaderboard(leaderboard))
    report.note(protocol)
    report.heading("By relation")
    report.chart(charts.group_grid(comparison.by_group(bench.graph, cases, "relation"), leaderboard["model"]))
    report.note(charts.GROUPS)
    report.heading("Can their percentages be trusted?")
    report.chart(charts.reliability_curves(reliability))
    report.note(charts.CALIBRATION)
    _describe(report, leaderboard["model"].to_list())
    return report


def on_one_question(bench: Bench, question: str, answers: Mapping[str, Sequence[Row]], notes: Sequence[str]) -> Report:
    report = Report(bench, question)
    report.add(f'<div class="side-by-side">{"".join(map(answer_list, answers.values(), answers))}</div>')
    for note in notes:
        report.note(note)
    if len(answers) > 1 and any(answers.values()):
        report.heading("Each answer's rank, from model to model")
        report.chart(charts.rank_flow(answers))
    _describe(report, list(answers))
    return report


def _describe(report: Report, kinds: Sequence[str]) -> None:
    report.heading("The models")
    lines = (f"<div><b>{dotted(k, model_colour(k))}</b>{markup.paragraph(metrics.SUMMARIES[k])}</div>" for k in kinds)
    report.add(f'<div class="lacuna-key">{"".join(lines)}</div>')
