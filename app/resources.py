"""Graphs and models in memory: one copy of each, shared by all visitors."""

import gc
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from engine import demo
from engine.answering.interpreter import Interpreter
from engine.arrays import int_rows
from engine.completion.predictor import ASKED, Predictor
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.graph.health import Health, health_of
from engine.graph.outline import Outline, outline_of
from engine.memory import total_memory
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.decisions import FactLog
from engine.workspace.graphs import open_graph
from engine.workspace.lessons import lessons_file, stored_lessons
from engine.workspace.loading import load_predictor, memory_for
from engine.workspace.shelf import Shelf
from engine.workspace.workspace import Edition, Workspace

if TYPE_CHECKING:
    from train.shared.estimates import Estimate

MODELS_SHARE, MOST_MODELS = 0.5, 16  # of the memory; at once

workspace = Workspace()
_models = Shelf[Predictor](lambda: MODELS_SHARE * total_memory(), MOST_MODELS)


def stored_graph_in(edition: Edition) -> Graph:
    return _stored_graph(edition.folder, edition.fingerprint)


@st.cache_resource(max_entries=4, show_spinner=False)
def _stored_graph(folder: Path, fingerprint: str) -> Graph:
    """A folder alone would not do as the key, since a deleted graph's name may be used again."""
    return open_graph(folder)


@st.cache_resource(max_entries=4, show_spinner=False)
def graph_in(edition: Edition) -> Graph:
    return FactLog(workspace, edition.name).standing().as_of(edition.verdicts).applied_to(stored_graph_in(edition))


@st.cache_resource(max_entries=4, show_spinner=False)
def health_in(edition: Edition) -> Health:
    return health_of(graph_in(edition))


@st.cache_resource(max_entries=4, show_spinner=False)
def outline_in(edition: Edition) -> Outline:
    return outline_of(graph_in(edition))


def estimate_for(editions: list[Edition], kind: str, preset: str, settings: Mapping[str, str]) -> "Estimate":
    from train.shared.estimates import estimate
    from train.shared.scripts import preset_of

    return estimate(list(map(graph_in, editions)), kind, preset, replace(preset_of(kind, preset), **settings))


def predictor_in(checkpoint_folder: Path, edition: Edition, train_only: bool) -> Predictor:
    graph = graph_in(edition)

    def load() -> Predictor:
        """One question is asked at once, so that no visitor waits for compiled code to load."""
        predictor = load_predictor(Checkpoint.open(checkpoint_folder), graph, train_only)
        for fact in map(Triple._make, predictor.graph.train[:1].tolist()):
            predictor.answer(int_rows((fact.head, fact.relation, ASKED), 3), top=1)
            predictor.explain(fact)
        return predictor

    def size() -> float:
        return memory_for(Checkpoint.open(checkpoint_folder), graph)

    return _models.get((checkpoint_folder, edition, train_only), size, load)


def interpreter_of(edition: Edition) -> Interpreter:
    file = lessons_file(workspace, edition.name)
    return _interpreter(edition, file.stat().st_mtime_ns if file.exists() else 0)


@st.cache_resource(max_entries=4, show_spinner=False)
def _interpreter(edition: Edition, last_taught: int) -> Interpreter:
    return Interpreter(graph_in(edition), stored_lessons(workspace, edition.name))


def default_graph_name() -> str | None:
    """The one imported last, except for the demo's second."""
    names = [name for name in workspace.graph_names() if name != demo.PARTNER] or workspace.graph_names()
    return max(names, key=lambda name: workspace.graph_folder(name).stat().st_mtime, default=None)


def warm_up() -> None:
    """Load what the first page will need while the server and the browser start."""
    with suppress(LacunaError):  # the page will say what is wrong
        if name := default_graph_name():
            predictor_in(workspace.checkpoint(name).folder, edition := workspace.edition(name), False)
            graph_in(edition).entity_finder.prepare()
    gc.freeze()  # or else a full collection, which walks all of torch's objects, now and then holds up a click
