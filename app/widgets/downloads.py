"""The download menu that goes with every table."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from engine.graph.writers import FORMATS

LABELS = {".xlsx": "Excel", ".csv": "CSV, for spreadsheets", ".tsv": "TSV, for programs"}


def download_menu(name: str, table: Callable[[], pl.DataFrame], label: str = "Download") -> None:
    """The table is made only when a file is asked for."""
    with st.popover(label, icon=":material/download:", type="tertiary", key=f"download:{name}"):
        for ending, text in LABELS.items():
            content = partial(lambda write: write(table()), FORMATS[ending])
            st.download_button(
                text, content, name + ending, key=f"download:{name}{ending}", on_click="ignore", type="tertiary"
            )
