"""Graphs and models in memory: one copy of each, shared by all visitors."""

from contextlib import suppress
from pathlib import Path

import polars as pl
import streamlit as st

from engine import demo
from engine.answering.interpreter import Interpreter
from engine.arrays import int_rows
from engine.completion.comparison import shared_cases
from engine.completion.predictor import ASKED, Predictor
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.graphs import open_graph
from engine.workspace.lessons import lessons_file, stored_lessons
from engine.workspace.loading import load_predictor
from engine.workspace.workspace import Workspace

workspace = Workspace()


@st.cache_resource(max_entries=4, show_spinner=False)
def graph_in(folder: Path) -> Graph:
    graph = open_graph(folder)
    graph.entity_finder.search("")
    return graph


@st.cache_resource(max_entries=8, show_spinner=False)
def predictor_in(checkpoint_folder: Path, graph_folder: Path, train_only: bool) -> Predictor:
    """One question is asked at once, so that no visitor waits for compiled code to load."""
    predictor = load_predictor(Checkpoint.open(checkpoint_folder), graph_in(graph_folder), train_only)
    fact = Triple(*predictor.graph.train[0].tolist())
    predictor.answer(int_rows((fact.head, fact.relation, ASKED), 3), top=1)
    predictor.explain(fact)
    return predictor


@st.cache_resource(max_entries=4, show_spinner=False)
def cases_in(checkpoint_folders: tuple[Path, ...], graph_folder: Path) -> pl.DataFrame:
    checkpoints = map(Checkpoint.open, checkpoint_folders)
    return shared_cases(graph_in(graph_folder), {c.manifest.kind: c.test_ranks() for c in checkpoints})


def interpreter_of(name: str, graph_folder: Path) -> Interpreter:
    file = lessons_file(workspace, name)
    return _interpreter(name, graph_folder, file.stat().st_mtime_ns if file.exists() else 0)


@st.cache_resource(max_entries=4, show_spinner=False)
def _interpreter(name: str, graph_folder: Path, last_taught: int) -> Interpreter:
    return Interpreter(graph_in(graph_folder), stored_lessons(workspace, name))


def default_graph_name() -> str | None:
    """The one imported last, except for the demo's second."""
    names = [name for name in workspace.graph_names() if name != demo.PARTNER] or workspace.graph_names()
    return max(names, key=lambda name: workspace.graph_folder(name).stat().st_mtime, default=None)


def warm_up() -> None:
    """Load what the first page will need while the server and the browser start."""
    with suppress(LacunaError):  # the page will say what is wrong
        if name := default_graph_name():
            predictor_in(workspace.checkpoint(name).folder, workspace.graph_folder(name), False)
