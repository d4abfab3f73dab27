"""Keeping a list's percentages up with the decisions on it. Its order stays, so that a reviewer keeps their place."""

from pathlib import Path

import polars as pl
import streamlit as st

from app import background, resources
from engine.discovery.missing import rescored
from engine.graph.readers.triples import PARTS
from engine.workspace.workspace import Edition


def kept_up(rows: pl.DataFrame, checkpoint: Path, edition: Edition) -> pl.DataFrame:
    """The rows with the latest `probability` and `offset` that are ready. Newer ones are computed in the background."""
    name, triples = f"rescored:{edition.name}:{checkpoint}", rows.select(PARTS)
    work = background.started(
        "rescore",
        (checkpoint, edition, tuple(triples.rows())),
        lambda: rescored(resources.predictor_in(checkpoint, edition, False), triples),
        only_if_wanted=True,
    )
    if work.error:
        raise work.error
    if work.result is None:
        background.follow(work)
    else:
        st.session_state[name] = work.result
    return rows.update(st.session_state[name], on=PARTS) if name in st.session_state else rows
