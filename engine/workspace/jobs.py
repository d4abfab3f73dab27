"""Training as a detached process with its progress on disk, one job at a time."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import LacunaError
from engine.progress import Step, reported_to
from engine.workspace.files import write_json
from engine.workspace.workspace import Workspace

VERSION = 1
STARTUP_SECONDS = 30  # how long a new process may take to pick up its lock
REPORT_SECONDS = 0.25
FIRST_STEP = Step("Starting", 0, 1, None)


@dataclass(frozen=True)
class Job:
    graph: str
    kind: str
    state: str  # starting, running, done or failed
    started: float
    step: Step = FIRST_STEP
    error: str = ""

    @property
    def is_active(self) -> bool:
        return self.state in ("starting", "running")


def subject_of(*graphs: str) -> str:
    """What a job is about: its graph, or an aligner's two."""
    return " and ".join(graphs)


def start_job(workspace: Workspace, graph: str, kind: str, preset: str, right: str = "") -> None:
    graphs = [graph, right] if right else [graph]
    folder = workspace.writable("jobs")
    with FileLock(folder / "start.lock"):
        if (job := latest_job(workspace)) and job.is_active:
            raise LacunaError(f"{job.kind} is being trained on “{job.graph}”. Wait for it to finish.")
        _save(folder, Job(subject_of(*graphs), kind, "starting", time.time()))
        # -P keeps the current folder, which may hold the user's own train.py, off the path.
        command = [sys.executable, "-P", "-m", "train", kind, *graphs, "--preset", preset]
        with (folder / "latest.log").open("wb") as log:
            subprocess.Popen(
                [*command, "--job", str(workspace.home)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


def latest_job(workspace: Workspace) -> Job | None:
    """A job whose process has gone without a word counts as failed."""
    folder = workspace.home / "jobs"
    job = _load(folder)
    if job is None or not job.is_active:
        return job
    if (job.state == "starting" and time.time() - job.started < STARTUP_SECONDS) or _is_held(folder / "run.lock"):
        return job
    job = _load(folder) or job  # it may have finished just now
    return (
        replace(job, state="failed", error=f"The process was stopped. See {folder / 'latest.log'}.")
        if job.is_active
        else job
    )


@contextmanager
def running_as_job(workspace: Workspace, graph: str, kind: str) -> Iterator[None]:
    """In the job's own process: record the progress and the outcome of the work inside."""
    folder, job = workspace.writable("jobs"), Job(graph, kind, "running", time.time())
    reported = 0.0

    def record(step: Step) -> None:
        nonlocal reported
        if step.done == 0 or time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            _save(folder, replace(job, step=step))

    with FileLock(folder / "run.lock"), reported_to(record):
        _save(folder, job)
        try:
            yield
        except Exception as error:
            _save(folder, replace(job, state="failed", error=str(error) or type(error).__name__))
            raise
        _save(folder, replace(job, state="done"))


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0.05):  # long enough for another visitor's look to pass
            return False
    except Timeout:
        return True


def _save(folder: Path, job: Job) -> None:
    write_json(folder / "latest.json", {"version": VERSION, **asdict(job)})


def _load(folder: Path) -> Job | None:
    try:
        content = json.loads((folder / "latest.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return Job(**content | {"step": Step(**content["step"])}) if content.pop("version") == VERSION else None
