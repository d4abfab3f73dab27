"""Fixtures for the whole suite. No test needs the network: text is read by a tiny local encoder."""

import os
from dataclasses import replace

import pytest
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
    "lass": PATIENT,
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


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACUNA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("LACUNA_ENCODER", str(make_encoder(tmp_path_factory.mktemp("encoder"))))
        yield


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture(scope="session")
def trained(tmp_path_factory, isolated):
    """A workspace in which every model has been trained on the planted graph. Do not change it."""
    workspace = Workspace(tmp_path_factory.mktemp("trained"))
    workspace.save_graph("people", planted.graph(tmp_path_factory.mktemp("people")))
    train(workspace, "people", "blend", "quick")
    for kind in KINDS.keys() - workspace.newest_checkpoints("people"):
        train(
            workspace,
            "people",
            kind,
            "quick",
            config=replace(preset_of(kind, "quick"), **FOR_A_TINY_ENCODER.get(kind, {})),
        )
    return workspace
