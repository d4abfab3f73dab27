"""Fixtures for the whole suite. No test needs the network: text is read by a tiny local encoder."""

import os
from dataclasses import replace

import pytest
from filelock import FileLock
from hypothesis import settings

from engine.completion.registry import KINDS
from engine.workspace.workspace import Workspace
from tests import planted
from tests.encoder import make_encoder
from train.run import train
from train.shared.scripts import preset_of

# Random weights need more steps than pretrained ones.
PATIENT = {"learning_rate": 0.001, "fewest_steps": 800, "most_steps": 800, "batch_size": 32, "checks": 1}
FOR_A_TINY_ENCODER = {
    "lass": PATIENT | {"fewest_steps": 450, "most_steps": 450},
    "kg-bert": PATIENT | {"negatives": 6, "learning_rate": 0.002},
    "bert-pke": PATIENT | {"negatives": 6, "learning_rate": 0.002},
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """The same for all processes of a run."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory, common_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACUNA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("LACUNA_ENCODER", str(encoder := common_folder / "encoder"))
        with FileLock(common_folder / "encoder.lock"):
            if not encoder.exists():
                make_encoder(encoder)  # only now, since the hub's library reads its variables when it is imported
        yield


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture(scope="session")
def trained(tmp_path_factory, common_folder, isolated, worker_id):
    """A workspace in which every model has been trained on the planted graph. Do not change it.

    The processes of a run share it, and each trains what no other has. Two work from opposite ends.
    """
    workspace = Workspace(common_folder / "trained")
    with FileLock(common_folder / "blend.lock"):
        if not workspace.home.exists():
            workspace.save_graph("people", planted.graph(tmp_path_factory.mktemp("people")))
            train(workspace, "people", "blend", "quick")
    for kind in sorted(KINDS, reverse=worker_id == "gw1"):
        with FileLock(common_folder / f"{kind}.lock"):
            if kind not in workspace.newest_checkpoints("people"):
                config = replace(preset_of(kind, "quick"), **FOR_A_TINY_ENCODER.get(kind, {}))
                train(workspace, "people", kind, "quick", config=config)
    return workspace
