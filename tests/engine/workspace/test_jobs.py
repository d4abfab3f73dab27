import time

import pytest

from engine.errors import LacunaError
from engine.progress import track
from engine.workspace.jobs import latest_job, running_as_job, start_job
from tests import planted


def finished(workspace):
    for _ in range(1200):
        if not (job := latest_job(workspace)).is_active:
            return job
        time.sleep(0.1)
    raise TimeoutError


def test_a_job_trains_in_another_process_one_at_a_time(workspace, tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text("raise SystemExit('the user has a train.py of their own')")
    monkeypatch.chdir(tmp_path)
    workspace.save_graph("g", planted.graph_of(tmp_path, ["a r b"]))
    start_job(workspace, "g", "frequency", "quick")
    with pytest.raises(LacunaError, match="Wait for it"):
        start_job(workspace, "g", "rules", "quick")
    assert finished(workspace).state == "done"
    assert [checkpoint.manifest.kind for checkpoint in workspace.checkpoints("g")] == ["frequency"]


def test_a_failed_job_says_why(workspace):
    with pytest.raises(LacunaError), running_as_job(workspace, "g", "text"):
        raise LacunaError("No text.")
    assert (latest_job(workspace).state, latest_job(workspace).error) == ("failed", "No text.")


def test_progress_is_on_disk_and_a_job_that_vanishes_has_failed(workspace):
    with pytest.raises(KeyboardInterrupt), running_as_job(workspace, "g", "rules"):
        next(track(range(5), "Mining"))
        assert (latest_job(workspace).state, latest_job(workspace).step.label) == ("running", "Mining")
        raise KeyboardInterrupt
    assert "was stopped" in latest_job(workspace).error
