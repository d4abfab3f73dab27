"""Two processes under torchrun, against one."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from engine.device import Device
from engine.workspace.workspace import Workspace
from tests import planted
from train import run
from train.shared.scripts import preset_of

# bfloat16 rounds by the shape of a batch, which would hide a small difference between the two.
IN_FULL_PRECISION = "import torch; torch.cpu.get_capabilities = dict; from train.__main__ import main; main()"


def torchrun(workspace, kind, settings):
    flags = [part for name, value in settings.items() for part in (f"--{name.replace('_', '-')}", str(value))]
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]
    worker = ["--no-python", sys.executable, "-c", IN_FULL_PRECISION, kind, "g", "--preset", "quick", "--device", "cpu"]
    environment = os.environ | {"LACUNA_HOME": str(workspace.home), "OMP_NUM_THREADS": "1"}
    return subprocess.Popen([sys.executable, *launcher, *worker, *flags], env=environment)


def workspace_at(folder):
    folder.mkdir()
    (workspace := Workspace(folder / "home")).save_graph("g", planted.graph(folder, planted.tables()[0][:140], []))
    return workspace


def alone(folder, kind, settings, monkeypatch):
    monkeypatch.setattr(run, "choose_device", lambda name: Device(run.torch.device("cpu"), bfloat16=False))
    config = replace(preset_of(kind, "quick"), **settings)
    return run.train(workspace_at(folder), "g", kind, "quick", config=config).weights().tensors


def distance(one, other):
    return float(np.sqrt(sum(np.square(one[name].astype(float) - other[name]).sum() for name in one)))


@pytest.mark.parametrize("kind", ["kg-bert", "kgt5"])
def test_two_processes_learn_what_one_does(tmp_path, monkeypatch, kind):
    settings = {"fewest_steps": 12, "most_steps": 12, "checks": 1, "batch_size": 31}
    shared = workspace_at(tmp_path / "two")
    assert torchrun(shared, kind, settings).wait(300) == 0
    (checkpoint,) = shared.checkpoints("g")
    single, untrained = (
        alone(tmp_path / name, kind, settings | change, monkeypatch)
        for name, change in (("one", {}), ("none", {"learning_rate": 0}))
    )
    assert distance(checkpoint.weights().tensors, single) < 0.03 * distance(untrained, single)


def test_two_processes_go_on_after_a_scheduler_has_stopped_them(tmp_path):
    shared, settings = workspace_at(tmp_path / "two"), {"fewest_steps": 150, "most_steps": 150, "batch_size": 8}
    (job := tmp_path / "job").mkdir()
    first, curves = torchrun(shared, "lass", settings | {"job": job}), job / "curves.jsonl"
    for _ in range(6000):
        if curves.exists() and curves.read_text():
            break
        time.sleep(0.02)
    first.send_signal(signal.SIGTERM)
    assert first.wait(25) != 0 and not shared.checkpoints("g")
    assert torchrun(shared, "lass", settings | {"job": job}).wait(300) == 0 and shared.checkpoints("g")
    steps = [int(line.split(",")[2]) for line in curves.read_text().splitlines() if '"loss"' in line]
    assert steps == sorted(set(steps)) and steps[-1] > 140
