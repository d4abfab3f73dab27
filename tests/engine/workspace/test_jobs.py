import time

import psutil
import pytest

from engine.workspace import jobs
from tests import planted


def until(workspace, job, test):
    for _ in range(1800):
        if test(job := next(other for other in jobs.all_jobs(workspace) if other.folder == job.folder)):
            return job
        time.sleep(0.1)
    raise TimeoutError(job)


def ended(workspace, job):
    return until(workspace, job, lambda job: not job.is_active)


def processes_of(job):
    """The supervisor, and then its worker."""
    return [
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != "zombie" and str(job.folder) in child.cmdline()
    ]


@pytest.fixture
def graph(workspace, tmp_path):
    workspace.save_graph("g", planted.graph_of(tmp_path, ["a r b"]))
    return ["g"]


def test_jobs_take_turns_and_a_failed_one_says_why(workspace, graph, tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text("raise SystemExit('the user has a train.py of their own')")
    monkeypatch.chdir(tmp_path)
    first, second, third = (jobs.start_job(workspace, graph, kind, "quick") for kind in ("text", "rules", "frequency"))
    assert jobs.start_job(workspace, graph, "frequency", "quick").folder == third.folder
    jobs.cancel(workspace, second)
    until(workspace, third, lambda job: job.state not in (jobs.STARTING, jobs.WAITING))
    assert [job.state for job in jobs.all_jobs(workspace)[:2]] == [jobs.FAILED, jobs.CANCELLED]
    assert ended(workspace, first).error.startswith("The entities have no names")
    assert ended(workspace, third).state == jobs.DONE
    assert [checkpoint.manifest.kind for checkpoint in workspace.checkpoints("g")] == ["frequency"]


def test_a_cancelled_job_resumes_where_it_stopped(workspace, tmp_path):
    workspace.save_graph("g", planted.graph(tmp_path))
    job = jobs.start_job(workspace, ["g"], "kgt5", "quick", ["--batch-size", "32", "--beams", "4"])
    until(workspace, job, lambda job: job.measures())
    jobs.cancel(workspace, job)
    assert ended(workspace, job).state == jobs.CANCELLED and not workspace.checkpoints("g")
    jobs.resume(workspace, job)
    assert ended(workspace, job).state == jobs.DONE and workspace.checkpoints("g")
    steps = [measure.step for measure in job.measures() if measure.name == "loss"]
    assert steps == sorted(set(steps)) and "validation" in {measure.name for measure in job.measures()}


@pytest.mark.parametrize(("spared", "cause"), [(1, "want of memory"), (0, "stopped from outside")])
def test_a_killed_job_says_so(workspace, graph, spared, cause):
    job = until(
        workspace,
        jobs.start_job(workspace, graph, "rules", "quick"),
        lambda job: len(processes_of(job)) == 2 and "train" in processes_of(job)[1].cmdline(),
    )
    for process in processes_of(job)[spared:]:
        process.kill()
    assert cause in ended(workspace, job).error and not workspace.checkpoints("g")
