"""The rows of a file that could not be used: all of them, with line and reason."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from app.widgets.downloads import download_menu
from app.widgets.text import plain
from engine.graph.readers.table import Problem
from engine.wording import counted

SHOWN = 8


def problem_list(problems: Sequence[Problem]) -> None:
    if problems:
        st.warning(f"{counted(len(problems), 'row')} could not be used.")
    for problem in problems[:SHOWN]:
        plain(str(problem), "lacuna-quiet")
    if len(problems) > SHOWN:
        rows = [(problem.source, problem.line, problem.reason) for problem in problems]
        download_menu(
            "unused-rows", lambda: pl.DataFrame(rows, ["file", "line", "reason"], orient="row"), "Download all"
        )
