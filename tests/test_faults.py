"""What a user is told, and what is left on disk, when something outside Lacuna goes wrong."""

import os
import shutil
import subprocess
import sys

import pytest

from engine.errors import LacunaError
from engine.workspace.decisions import DecisionLog
from engine.workspace.workspace import Workspace
from tests import planted

KILL = "lambda *_, **__: os.kill(os.getpid(), 9)"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"  # no file may grow beyond that


@pytest.fixture
def stored(trained, tmp_path):
    workspace = Workspace(shutil.copytree(trained.home, tmp_path / "home"))
    workspace.save_graph("twin", workspace.graph("people"))
    planted.graph(tmp_path, planted.tables()[0][:-9])
    planted.write_rows(tmp_path / "pairs.txt", [(f"{number:03}",) * 2 for number in range(200)])
    return workspace


def lacuna(workspace, command, fault=""):
    """The command in a process of its own, after the Python statements `fault`."""
    script = f"import os\n{fault}\nfrom app.cli import main; main()"
    environment = os.environ | {"LACUNA_HOME": str(workspace.home), "PYTHONDONTWRITEBYTECODE": "1"}
    arguments = [sys.executable, "-c", script, *command.split()]
    return subprocess.run(arguments, env=environment, cwd=workspace.home.parent, capture_output=True, text=True)


def holdings(workspace):
    return (
        {name: workspace.versions(name) for name in workspace.graph_names()},
        workspace.graph("people").fingerprint,
        [checkpoint.name for checkpoint in workspace.checkpoints("people")],
        workspace.unreadable_checkpoints(),
        len(DecisionLog(workspace, "people", "twin").standing().held),
    )


IMPORT, TRAIN, DECIDE = (
    "import people facts.tsv entities.tsv",
    "train people --model frequency --seed 1",
    "seeds people twin pairs.txt",
)
KILLED_BEFORE_RENAMING = f"from engine.workspace import files; files.sync = {KILL}"
KILLED_BEFORE_COMMITTING = f"from engine.workspace.decisions import DecisionLog; DecisionLog._row = {KILL}"


@pytest.mark.parametrize(
    ("command", "kill"),
    [(IMPORT, KILLED_BEFORE_RENAMING), (TRAIN, KILLED_BEFORE_RENAMING), (DECIDE, KILLED_BEFORE_COMMITTING)],
    ids=["import", "training", "decision"],
)
def test_a_full_disk_or_a_kill_changes_nothing_and_the_next_try_works(stored, command, kill):
    before = holdings(stored)
    refused = lacuna(stored, command, FULL_DISK)
    assert refused.returncode == 2 and len(refused.stderr.splitlines()) == 1, refused.stderr
    assert "free space" in refused.stderr or "the disk" in refused.stderr
    assert lacuna(stored, command, kill).returncode == -9
    assert holdings(stored) == before
    assert lacuna(stored, command).returncode == 0 and holdings(stored) != before


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json", "vocabulary.json", "calibration.json"])
def test_a_truncated_checkpoint_is_named_and_the_others_still_answer(stored, file):
    path = stored.checkpoint("people", "blend").folder / file
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(LacunaError, match=rf"{path.parent.name} is damaged"):
        stored.predictor("people", "blend")
    assert stored.predictor("people", "rules")


def test_a_training_that_cannot_fit_says_so_before_it_starts(stored, monkeypatch):
    monkeypatch.setenv("LACUNA_MEMORY_GB", "0.2")
    before, refused = holdings(stored), lacuna(stored, "train people --seed 1")
    assert refused.returncode == 2 and "GB of memory, and 0.2 GB are free" in refused.stderr
    assert holdings(stored) == before
