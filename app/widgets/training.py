"""The state of a graph's training: progress, failure, or what there is to gain from a run."""

from collections.abc import Callable, Mapping
from pathlib import Path

import streamlit as st

from app.bench import Bench
from app.resources import workspace
from app.widgets.text import escape
from engine.completion.registry import DEFAULT_KIND
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.jobs import FAILED, Job, jobs_of, latest, resume, start_job

NO_MODEL = "This graph has no model yet. Training takes seconds on a small graph, and minutes on a large one."
STALE = "The graph has changed since this model was trained. It cannot answer about what is new."
WAITING = (
    "The text model waits for a download, so answers and similar entities do not use the meaning of names and "
    "descriptions. Everything else works."
)


def training_status(bench: Bench) -> None:
    def has_news() -> bool:
        return _folders(workspace.newest_checkpoints(bench.name)) != _folders(bench.models)

    job, checkpoint = next(iter(jobs_of(workspace, bench.name)), None), bench.checkpoint
    if job and job.is_active:
        note = "You can ask already; answers improve as each part finishes." if bench.models else ""
        job_progress(job, "Training the model", note, has_news)
    elif has_news():  # the job has ended since the sidebar was drawn, so nothing else would notice
        st.rerun()
    elif job and job.state == FAILED and not _is_trained_since(bench, job):
        _offer(bench, f"Training stopped. {job.error}", "Resume", stopped=job)
    elif checkpoint is None:
        _offer(bench, NO_MODEL, "Train")
    elif checkpoint.is_stale(bench.graph):
        _offer(bench, STALE, "Train again")
    elif checkpoint.manifest.waiting:
        _offer(bench, WAITING, "Try again", detail=" ".join(checkpoint.manifest.waiting))


def _folders(models: Mapping[str, Checkpoint]) -> list[Path]:
    return [checkpoint.folder for checkpoint in models.values()]


def _is_trained_since(bench: Bench, job: Job) -> bool:
    return job.kind in bench.models and bench.models[job.kind].folder.stat().st_mtime > job.queued


def _offer(bench: Bench, message: str, action: str, detail: str = "", stopped: Job | None = None) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(escape(message), width="stretch", help=escape(detail) or None)
        is_accepted = not workspace.read_only and st.button(action, type="primary")
    if is_accepted and stopped:
        resume(workspace, stopped)
        st.rerun()
    elif is_accepted:
        kind, preset = DEFAULT_KIND, "standard"
        if (shown := bench.checkpoint) and (shown.manifest.waiting or shown.is_stale(bench.graph)):
            kind, preset = shown.manifest.kind, shown.manifest.preset
        start_job(workspace, [bench.name], kind, preset)
        st.rerun()


@st.fragment(run_every=0.7)
def job_progress(job: Job, title: str, note: str = "", has_news: Callable[[], bool] = lambda: False) -> None:
    """The page is drawn again when the job ends, or has news such as a better model."""
    if not (job := latest(workspace, job)).is_active or has_news():
        st.rerun()
    step = job.step
    st.progress(step.done / step.total, escape(f"{title} · {step}. {note}"))
