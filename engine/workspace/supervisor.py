"""A job's own small process. It waits for the job's turn, runs the training as a child, and records how that ended.

So even a training that the system kills, or that never looks up from its work, has its ending told.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from engine.workspace.home import Home
from engine.workspace.jobs import CANCELLED, DONE, FAILED, RUNNING, WAITING, Job, all_jobs, queue_lock

POLL_SECONDS = 0.3
GRACE_SECONDS = 15  # for a cancelled training to save where it stands


def supervise(folder: Path) -> None:
    home, job = Home(folder.parents[1]), Job.load(folder)
    assert job
    with FileLock(folder / "supervisor.lock"):
        status = _work(home, job) if _has_its_turn(home, job) else None
        if status == 0:
            job.save(DONE)
        elif status is None or job.is_cancelled:
            job.save(CANCELLED)
        else:
            job.save(FAILED, _cause(status, job.log()))


def _has_its_turn(home: Home, job: Job) -> bool:
    while not job.is_cancelled:
        with queue_lock(home):
            others = [other for other in all_jobs(home) if other.is_active and other.folder != job.folder]
            if not any(other.state == RUNNING or other.queued < job.queued for other in others):
                job.save(RUNNING)
                return True
        if job.state != WAITING:
            job = job.save(WAITING)
        time.sleep(POLL_SECONDS)
    return False


def _work(home: Home, job: Job) -> int:
    command = [
        sys.executable,
        "-P",
        "-m",
        "train",
        job.kind,
        *job.graphs,
        "--preset",
        job.preset,
        *job.flags,
        "--job",
        str(job.folder),
    ]
    with subprocess.Popen(command, env=os.environ | {"LACUNA_HOME": str(home.home)}) as worker:
        cancelled_for = 0.0
        while worker.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(POLL_SECONDS)
            cancelled_for += POLL_SECONDS * job.is_cancelled
            if cancelled_for > GRACE_SECONDS:
                worker.kill()
    return worker.returncode


def _cause(status: int, log: str) -> str:
    if status == -9:
        return "The system killed it, most likely for want of memory. Try the quick preset, or close other programs."
    if status < 0:
        return f"It was ended by a signal: {signal.strsignal(-status)}."
    return log.rpartition("\n")[2].removeprefix("Error: ") or f"It ended with the status {status}."


if __name__ == "__main__":
    supervise(Path(sys.argv[1]))
