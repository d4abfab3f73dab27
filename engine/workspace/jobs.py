"""Trainings as detached processes that wait their turn, with their state on disk.

A job's folder holds `job.json`, which its supervisor writes, and what its worker reports: see `supervisor`.
"""

import json
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from engine.progress import Measure, Step, measured_for, reported_to
from engine.workspace.files import remove_folder, write_json
from engine.workspace.home import Home

VERSION = 2
STARTUP_SECONDS = 30  # how long a new supervisor may take to pick up its lock
REPORT_SECONDS = 0.25
ENDED_JOBS_KEPT = 20
STARTING, WAITING, RUNNING, DONE, FAILED, CANCELLED = "starting", "waiting", "running", "done", "failed", "cancelled"
VANISHED = "Its process was stopped from outside, perhaps by a restart of the computer."


class Cancelled(KeyboardInterrupt):
    """Raised in the worker, between two steps."""


@dataclass(frozen=True)
class Job:
    folder: Path
    graphs: Sequence[str]  # one, or an aligner's two
    kind: str
    preset: str
    state: str
    queued: float
    flags: Sequence[str] = ()  # further ones for `python -m train`
    error: str = ""

    @classmethod
    def load(cls, folder: Path) -> "Job | None":
        try:
            content = json.loads((folder / "job.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return cls(folder, **content) if content.pop("version") == VERSION else None

    def save(self, state: str, error: str = "") -> "Job":
        job = replace(self, state=state, error=error)
        write_json(
            self.folder / "job.json", {"version": VERSION} | {k: v for k, v in asdict(job).items() if k != "folder"}
        )
        return job

    @property
    def is_active(self) -> bool:
        return self.state in (STARTING, WAITING, RUNNING)

    @property
    def is_cancelled(self) -> bool:
        """It may not have stopped yet."""
        return (self.folder / "cancel").exists()

    @property
    def step(self) -> Step:
        with suppress(FileNotFoundError):
            if self.state == RUNNING:
                return Step(**json.loads((self.folder / "step.json").read_bytes()))
        return Step("Waiting for its turn" if self.state == WAITING else "Starting", 0, 1, None)

    def measures(self) -> list[Measure]:
        """A last line that is still being written is left out."""
        with suppress(FileNotFoundError):
            return [Measure(*json.loads(line)) for line in (self.folder / "curves.jsonl").read_text().split("\n")[:-1]]
        return []

    def log(self) -> str:
        with suppress(FileNotFoundError):
            return (self.folder / "log").read_bytes()[-4000:].decode(errors="replace").strip()
        return ""


def start_job(home: Home, graphs: Sequence[str], kind: str, preset: str, flags: Sequence[str] = ()) -> Job:
    """The same training is never in the queue twice."""
    with queue_lock(home):
        jobs = all_jobs(home)
        same = [
            job for job in jobs if [*job.graphs, job.kind, job.preset, *job.flags] == [*graphs, kind, preset, *flags]
        ]
        if active := [job for job in same if job.is_active]:
            return active[0]
        for job in [job for job in jobs if not job.is_active][:-ENDED_JOBS_KEPT] + [j for j in same if j.state != DONE]:
            remove_folder(job.folder)
        return _launched(
            Job(home.writable("jobs") / uuid.uuid4().hex[:12], list(graphs), kind, preset, STARTING, 0, flags)
        )


def resume(home: Home, job: Job) -> None:
    """At the end of the queue. Training itself finds where it left off."""
    with queue_lock(home):
        if job.folder.exists() and not latest(home, job).is_active:
            for name in ("cancel", "step.json"):
                (job.folder / name).unlink(missing_ok=True)
            _launched(job)


def cancel(home: Home, job: Job) -> None:
    with suppress(FileNotFoundError):
        (home.writable("jobs") / job.folder.name / "cancel").touch()


def forget(home: Home, job: Job) -> None:
    with queue_lock(home):
        if not latest(home, job).is_active:
            remove_folder(job.folder)


def all_jobs(home: Home) -> list[Job]:
    """In the order of the queue."""
    jobs = (_checked(job) for folder in home.home.glob("jobs/[!.]*/") if (job := Job.load(folder)))
    return sorted(jobs, key=lambda job: job.queued)


def latest(home: Home, job: Job) -> Job:
    """Its state now. One that has been dismissed meanwhile counts as cancelled."""
    return next((other for other in all_jobs(home) if other.folder == job.folder), replace(job, state=CANCELLED))


def jobs_of(home: Home, *graphs: str) -> list[Job]:
    """The active ones in their order, and then the ended ones from the latest."""
    own = [job for job in all_jobs(home) if tuple(job.graphs) == graphs]
    return sorted(own, key=lambda job: (not job.is_active, job.queued if job.is_active else -job.queued))


def queue_lock(home: Home) -> FileLock:
    return FileLock(home.writable("jobs") / "queue.lock")


@contextmanager
def working_on(folder: Path) -> Iterator[None]:
    """In the worker: report the progress of what is inside, and stop it when the job is cancelled."""
    reported = 0.0

    def report(step: Step) -> None:
        nonlocal reported
        if step.done == 0 or time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            write_json(folder / "step.json", asdict(step))
            if (folder / "cancel").exists():
                raise Cancelled

    with (
        FileLock(folder / "worker.lock"),
        (folder / "curves.jsonl").open("a", buffering=1) as curves,
        reported_to(report),
        measured_for(lambda measure: print(json.dumps(measure), file=curves)),
    ):
        yield


def _launched(job: Job) -> Job:
    job = replace(job, queued=time.time()).save(STARTING)
    with (job.folder / "log").open("wb") as log:
        # -P keeps the current folder, which may hold the user's own train.py, off the path.
        command = [sys.executable, "-P", "-m", "engine.workspace.supervisor", str(job.folder)]
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    return job


def _checked(job: Job) -> Job:
    """A job whose processes have gone without a word counts as failed."""
    is_young = job.state == STARTING and time.time() - job.queued < STARTUP_SECONDS
    if not job.is_active or is_young or any(_is_held(job.folder / f"{name}.lock") for name in ("supervisor", "worker")):
        return job
    stored = Job.load(job.folder) or job  # it may have ended just now
    return replace(job, state=FAILED, error=VANISHED) if stored == job else _checked(stored)


def _is_held(lock: Path) -> bool:
    """A second try lets another visitor's look pass."""
    try:
        with FileLock(lock, timeout=0.01, poll_interval=0.005):
            return False
    except Timeout:
        return True
