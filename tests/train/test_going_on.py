"""Trainings that build on earlier work: after an interruption, and after the graph has changed."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from engine.alignment.registry import ALIGNERS
from engine.completion.registry import KINDS, PRESETS
from engine.discovery.verdicts import MISSING, TRUE, Verdict
from engine.errors import LacunaError
from engine.progress import measured_for, reported_to
from engine.workspace.decisions import FactLog
from engine.workspace.housekeeping import delete_checkpoint
from engine.workspace.workspace import Workspace
from tests import planted
from train import run
from train.shared.estimates import estimate
from train.shared.scripts import preset_of


def steps_of(*arguments, **options):
    """A training's checkpoint, and the steps at which it recorded a loss."""
    measures = []
    with measured_for(measures.append):
        checkpoint = run.train(*arguments, **options)
    return checkpoint, [measure.step for measure in measures if measure.name == "loss"]


def interrupt(label, done):
    def listen(step):
        if label in step.label and step.done == done:
            raise KeyboardInterrupt

    return reported_to(listen)


@pytest.mark.parametrize("kind", ["complex", "text"])
@pytest.mark.parametrize(("label", "done"), [("Training", 140), ("Evaluating", 0)])
def test_an_interrupted_training_goes_on(workspace, trained, kind, label, done):
    workspace.save_graph("g", trained.graph("people"))
    with pytest.raises(KeyboardInterrupt), interrupt(label, done):
        run.train(workspace, "g", kind, "quick")
    assert not workspace.checkpoints("g")
    checkpoint, steps = steps_of(workspace, "g", kind, "quick")
    assert min(steps) > done if done else not steps
    whole = trained.checkpoint("people", kind).manifest.metrics["test"]["mrr"]
    assert checkpoint.manifest.metrics["test"]["mrr"] == pytest.approx(whole, abs=0.05)
    assert not list(workspace.home.glob("unfinished/*/*"))


@pytest.mark.parametrize("kind", ["complex", "text", "kg-bert"])
def test_training_starts_warm_after_a_change(trained, tmp_path, kind):
    workspace = Workspace(shutil.copytree(trained.home, tmp_path / "home"))
    earlier = workspace.checkpoint("people", kind).manifest
    FactLog(workspace, "people").decide([Verdict(TRUE, "000", "lives_in", "arvon")], MISSING, "blend")
    config = replace(preset_of(kind, "quick"), **earlier.settings)
    checkpoint, steps = steps_of(workspace, "people", kind, "quick", config=config)
    assert checkpoint.manifest.warm_from == [earlier.fingerprint] and checkpoint.manifest.revision
    assert max(steps) < config.fewest_steps / 2
    assert checkpoint.manifest.metrics["test"]["mrr"] > earlier.metrics["test"]["mrr"] - 0.05


def test_training_starts_cold_if_a_learned_fact_is_now_held_out(workspace, tmp_path):
    workspace.save_graph("g", graph := planted.graph(tmp_path))
    run.train(workspace, "g", "complex", "quick")
    workspace.save_graph("g", replace(graph, train=graph.train[1:], test=np.concatenate([graph.test, graph.train[:1]])))
    assert run.train(workspace, "g", "complex", "quick").manifest.warm_from == []


@pytest.mark.parametrize("kind", [*KINDS, *(name for name, kind in ALIGNERS.items() if kind.is_trained)])
def test_a_larger_preset_is_never_estimated_to_take_less(trained, kind):
    graphs = [trained.graph("people")] * (1 + (kind in ALIGNERS))
    seconds = [estimate(graphs, kind, preset).seconds for preset in PRESETS]
    assert seconds == sorted(seconds) and seconds[0] > 0


def test_the_blend_hears_further_models_and_is_no_worse_than_the_best(trained, tmp_path):
    workspace, further = Workspace(shutil.copytree(trained.home, tmp_path / "home")), ["lass", "kgt5", "dkrl"]
    config = replace(preset_of("blend", "quick"), also=",".join(further))
    checkpoint = run.train(workspace, "people", "blend", "quick", config=config)
    parents, details = checkpoint.parents(), checkpoint.weights().details
    assert list(details["advisers"]) == further[:2] and "dkrl" in details["shares"]
    best = max(parent.manifest.metrics["test"]["mrr"] for parent in parents.values())
    assert checkpoint.manifest.metrics["test"]["mrr"] > best - 0.01
    with pytest.raises(LacunaError, match="is built on this"):
        delete_checkpoint(workspace, parents["lass"].folder)
