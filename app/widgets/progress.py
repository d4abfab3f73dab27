"""The progress of work that a page does itself."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.progress import Step, reported_to


@contextmanager
def progress_bar() -> Iterator[None]:
    """It takes one element's place, and is gone afterwards."""
    bar, shown = st.empty(), ""

    def show(step: Step) -> None:
        nonlocal shown
        text = str(step)
        if step.done and text != shown:
            shown = text
            bar.progress(step.done / step.total, text)

    with reported_to(show):
        yield
    bar.empty()
