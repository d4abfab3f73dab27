"""What a page works with: the chosen graph and model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import streamlit as st

from app import resources
from engine.completion.predictor import Predictor
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint, current
from engine.workspace.workspace import Edition


@dataclass(frozen=True)
class Bench:
    edition: Edition
    graph: Graph
    checkpoint: Checkpoint | None
    models: Mapping[str, Checkpoint]  # the newest of each kind, when the page began

    @property
    def name(self) -> str:
        return self.edition.name

    @property
    def kind(self) -> str:
        """The chosen model's, if there is one."""
        return self.checkpoint.manifest.kind if self.checkpoint else ""

    @property
    def current_models(self) -> dict[str, Checkpoint]:
        return current(self.models, self.graph)

    def staleness(self, kinds: Iterable[str]) -> str:
        """A sentence, if any of these models is stale."""
        stale = [kind for kind in kinds if kind not in self.current_models]
        return f"The graph has changed since the training of {', '.join(stale)}." * bool(stale)

    def predictor(self, train_only: bool = False) -> Predictor:
        """Loaded on first use, so that a page can draw its controls first."""
        assert self.checkpoint
        with st.spinner("Loading the model…"):
            return resources.predictor_in(self.checkpoint.folder, self.edition, train_only)
