"""An answer with its evidence, and the other answers to the same question."""

import html
from collections.abc import Sequence

from app.bench import Bench
from app.reports.document import Report, export_button
from app.widgets import markup
from app.widgets.colours import dotted
from app.widgets.evidence import Evidence
from app.widgets.rows import Row
from engine.completion.registry import KINDS


def export_answer(
    bench: Bench,
    kind: str,
    title: str,
    status: str,
    evidence: Evidence,
    meaning: str,
    answers: Sequence[Row] = (),
    reading: str = "",
) -> None:
    """The button. `kind` is the model's, `status` says how sure it is, and `meaning` what that percentage is.

    `reading` says how a question in plain words was read.
    """

    def report() -> Report:
        made = Report(bench, title)
        if reading:
            made.add(markup.paragraph(reading))
        made.add(markup.paragraph(status, "lacuna-lead"))
        made.heading("The evidence")
        if evidence.drawing:
            made.drawing(evidence.drawing)
        made.add(evidence.words)
        if answers:
            made.heading("The answers to this question")
            made.add(answer_list(answers))
        made.note(meaning)
        if kind:
            made.note(f"The model is {kind}. {KINDS[kind].summary} {bench.staleness([kind])}")
        return made

    export_button("answer", report)


def answer_list(rows: Sequence[Row], title: str = "Answer") -> str:
    """A page's list of rows, as a table that needs no script."""

    def cells(row: Row) -> tuple[str, str]:
        name = dotted(row.title, row.colour) if row.colour else html.escape(row.title)
        tag, detail = html.escape(" · ".join(filter(None, (row.tag, row.badge)))), html.escape(row.detail)
        words = f'<b>{name}</b> <span class="lacuna-tag">{tag}</span><div class="lacuna-detail">{detail}</div>'
        return words, html.escape(row.figure) + markup.bar(row.share) * bool(row.figure)

    return markup.table((title, "How sure"), map(cells, rows))
