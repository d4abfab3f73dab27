"""Models: train any model or aligner, follow the queue, and keep the trained ones in order."""

import streamlit as st

from app.bench import Bench
from app.views.models import queue, trained
from app.widgets.views import choose_view

VIEWS = {"train": "Train", "trained": "Trained models"}


def show(bench: Bench) -> None:
    st.caption("Training goes on if you close this tab or stop the app.")
    (trained.show if choose_view(VIEWS, checkpoint=None) == "trained" else queue.show)(bench)
