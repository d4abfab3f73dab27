"""What a page works with: the chosen graph and model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from app import resources
from engine.completion.predictor import Predictor
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint


@dataclass(frozen=True)
class Bench:
    name: str
    folder: Path
    graph: Graph
    checkpoint: Checkpoint | None
    models: Mapping[str, Checkpoint]  # the newest of each kind, when the page began

    def predictor(self, train_only: bool = False) -> Predictor:
        """Loaded on first use, so that a page can draw its controls first."""
        assert self.checkpoint
        with st.spinner("Loading the model…"):
            return resources.predictor_in(self.checkpoint.folder, self.folder, train_only)
