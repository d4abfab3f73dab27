"""The state of a graph's training: progress, failure, or what there is to gain from a run."""

import streamlit as st

from app.bench import Bench
from app.resources import workspace
from app.widgets.text import escape
from engine.completion.registry import DEFAULT_KIND
from engine.workspace.jobs import latest_job, start_job


def training_status(bench: Bench) -> None:
    job, checkpoint = latest_job(workspace), bench.checkpoint
    if job and job.is_active and job.graph == bench.name:
        _progress(bench.name, len(workspace.checkpoints(bench.name)))
    elif job and job.state == "failed" and job.graph == bench.name and not _is_superseded(bench, job.started):
        _offer(bench, f"Training stopped. {job.error}", "Train again")
    elif checkpoint is None:
        _offer(
            bench,
            "This graph has no model yet. Training takes seconds on a small graph, and minutes on a large one.",
            "Train",
        )
    elif checkpoint.is_stale(bench.graph):
        _offer(
            bench,
            "The graph has changed since this model was trained. It cannot answer about what is new.",
            "Train again",
        )
    elif checkpoint.manifest.waiting:
        waiting = "The text model waits for a download, so answers do not use the meaning of names and descriptions."
        _offer(
            bench, f"{waiting} Everything else works. {' '.join(checkpoint.manifest.waiting)}", "Try again"
        )


def _is_superseded(bench: Bench, started: float) -> bool:
    """Whether the default model has been trained since, from a terminal."""
    return any(
        c.manifest.kind == DEFAULT_KIND and c.folder.stat().st_mtime > started
        for c in workspace.checkpoints(bench.name)
    )


def _offer(bench: Bench, message: str, action: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(escape(message), width="stretch")
        if not workspace.read_only:
            preset = bench.checkpoint.manifest.preset if bench.checkpoint else "standard"
            st.button(
                action, type="primary", on_click=start_job, args=(workspace, bench.name, DEFAULT_KIND, preset)
            )


@st.fragment(run_every=0.7)
def _progress(name: str, checkpoints_seen: int) -> None:
    """The page is drawn again whenever a better model has become available."""
    job = latest_job(workspace)
    if not (job and job.is_active) or len(workspace.checkpoints(name)) != checkpoints_seen:
        st.rerun()
    step = job.step
    note = "You can ask already; answers improve as each part finishes." if checkpoints_seen else ""
    text = f"Training the model. {step.label}{', ' + step.time_left if step.time_left else ''}. {note}"
    st.progress(step.done / step.total, escape(text))
