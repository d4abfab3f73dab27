"""Discover's searches, each in a thread of its own and one at a time. Visitors share them, and none waits."""

import threading

import streamlit as st

from app import resources
from app.resources import workspace
from engine.progress import Step, reported_to
from engine.workspace.findings import Findings, Search

_one_at_a_time = threading.Lock()


class Searching:
    def __init__(self, search: Search) -> None:
        self.step = Step("Waiting for another search", 0, 1, None)
        self.findings: Findings | None = None
        self.error: Exception | None = None
        threading.Thread(target=self._work, args=[search], daemon=True).start()

    @property
    def is_done(self) -> bool:
        return bool(self.findings or self.error)

    def _work(self, search: Search) -> None:
        try:
            with _one_at_a_time, reported_to(lambda step: setattr(self, "step", step)):
                self.step = Step("Loading the model", 0, 1, None)
                predictor = resources.predictor_in(search.checkpoint, search.edition, False)
                self.findings = search.run(workspace, predictor.graph, predictor)
        except Exception as error:  # raised again by whoever shows the findings
            self.error = error


@st.cache_resource(max_entries=16, show_spinner=False)
def searching(search: Search) -> Searching:
    return Searching(search)
