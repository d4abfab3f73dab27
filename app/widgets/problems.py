"""The rows of a file that could not be used: all of them, with line and reason."""

from collections.abc import Sequence

import polars as pl

from app.widgets.downloads import download_menu
from app.widgets.text import problem_list
from engine.graph.readers.table import Problem

SHOWN = 8


def problem_table(problems: Sequence[Problem]) -> None:
    problem_list(problems, SHOWN)
    if len(problems) > SHOWN:
        rows = [(problem.source, problem.line, problem.reason) for problem in problems]
        download_menu(
            "unused-rows", lambda: pl.DataFrame(rows, ["file", "line", "reason"], orient="row"), "Download all"
        )
