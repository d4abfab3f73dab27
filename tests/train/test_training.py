from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.completion.questions import classify, predict
from engine.completion.scorer import Weights
from engine.device import choose_device
from engine.errors import LacunaError
from engine.graph.readers.triples import TripleRows
from engine.progress import reported_to
from tests import planted
from train.run import train
from train.shared.loop import Learner, Schedule, train_with_early_stopping
from train.shared.scripts import preset_of
from train.shared.task import Task


def blend_of(workspace, graph):
    workspace.save_graph("g", graph)
    return train(workspace, "g", "blend", "quick").manifest


def baseline_mrr(workspace):
    return workspace.checkpoint("g", "frequency").manifest.metrics["test"]["mrr"]


def test_the_blend_is_far_ahead_of_the_baseline(trained):
    blend, baseline = (trained.checkpoint("people", kind).manifest.metrics["test"] for kind in ("blend", "frequency"))
    assert blend["mrr"] > baseline["mrr"] + 0.2


def test_test_facts_never_reach_a_model_and_a_seed_repeats_a_run(trained, workspace):
    blend_of(workspace, trained.graph("people").without_test())
    for kind in ("rules", "complex", "text", "blend"):
        blind, sighted = workspace.checkpoint("g", kind), trained.checkpoint("people", kind)
        for file in ("weights.safetensors", "model.json"):
            assert (blind.folder / file).read_bytes() == (sighted.folder / file).read_bytes(), (kind, file)
        assert blind.calibration().train_only == sighted.calibration().train_only


def test_a_graph_without_text_gets_a_blend_of_the_rest(workspace, tmp_path):
    facts, entities = planted.tables()
    codes = {row[0]: f"Q{number}" for number, row in enumerate(entities)}
    manifest = blend_of(workspace, planted.graph_of(tmp_path, [(codes[h], r, codes[t]) for h, r, t in facts]))
    assert (set(manifest.parents), manifest.waiting) == ({"rules", "frequency", "complex"}, [])
    assert manifest.metrics["test"]["mrr"] > baseline_mrr(workspace) + 0.15
    with pytest.raises(LacunaError, match="no names or descriptions"):
        train(workspace, "g", "text", "quick")


def test_chinese_text_is_used(workspace, tmp_path):
    """Nothing but the description says where a person lives."""
    facts, entities = planted.tables()
    towns = dict(zip(planted.TOWNS, planted.CHINESE_CHARACTERS[4:], strict=False))
    homes = {person: town for person, relation, town in facts if relation == "lives_in"}
    entities = [(town, name, "", "") for town, name in towns.items()]
    entities += [(person, "人", f"来自{towns[town]}的人", "") for person, town in homes.items()]
    facts = [fact for fact in facts if fact[1] in ("lives_in", "married_to")]
    assert "text" in blend_of(workspace, planted.graph(tmp_path, facts, entities)).parents
    predictor = workspace.predictor("g", train_only=True)
    held_out = predictor.graph.table(predictor.graph.test).filter(relation="lives_in")["head"]
    best = [predict(predictor, TripleRows.single(person, "lives_in", "?"))[0]["tail"][0] for person in held_out]
    assert np.mean([town == homes[person] for person, town in zip(held_out, best, strict=True)]) > 0.9


def test_without_the_network_the_blend_says_what_waits(workspace, tmp_path, monkeypatch):
    monkeypatch.delenv("LACUNA_ENCODER")
    manifest = blend_of(workspace, planted.graph(tmp_path))
    assert "text" not in manifest.parents and "could not be downloaded" in manifest.waiting[0]
    assert manifest.metrics["test"]["mrr"] > baseline_mrr(workspace) + 0.15


def test_a_graph_too_small_for_a_reranker_follows_its_rules(workspace, tmp_path):
    pairs = ["ann bob", "cat dan", "eve fay", "gus hal"]
    facts = [(a, "married_to", b) for pair in pairs for a, b in (pair.split(), pair.split()[::-1])]
    blend_of(workspace, planted.graph_of(tmp_path, [*facts, ("ivy", "married_to", "jon")]))
    predictor = workspace.predictor("g")
    assert predictor.fit.facts == 0
    assert predict(predictor, TripleRows.single("jon", "married_to", "?"))[0]["tail"][0] == "ivy"
    verdicts = [
        classify(predictor, TripleRows.single("jon", "married_to", tail))["verdict"][0] for tail in ("ivy", "bob")
    ]
    assert verdicts == ["true", "false"]


@pytest.mark.parametrize("facts", [["a r a"], ["a r b"], ["a r b", "c r d", "e r f"]])
def test_the_smallest_graphs_train_and_answer(workspace, tmp_path, facts):
    blend_of(workspace, planted.graph_of(tmp_path, facts))
    answers, _ = predict(workspace.predictor("g"), TripleRows.single("a", "r", "?"), with_known=True)
    assert answers["known"].to_list() == [True] + [False] * (len(workspace.graph("g").entities) - 1)
    assert (answers.filter(known=False)["probability"] < 0.5).all()


def test_finished_members_are_not_trained_again_and_progress_has_the_time_left(workspace, tmp_path):
    workspace.save_graph("g", planted.graph(tmp_path))
    steps = []
    with reported_to(steps.append):
        complex_ = train(workspace, "g", "complex", "quick")
    assert any(step.label == "complex: Training" and step.time_left.endswith("s left") for step in steps)
    assert train(workspace, "g", "blend", "quick").manifest.parents["complex"] == complex_.name


def test_training_stops_early_and_keeps_its_best_weights(tmp_path):
    graph, steps = planted.graph(tmp_path), []

    weights = train_with_early_stopping(
        Task(graph, choose_device("cpu"), 0, tmp_path),
        Schedule(epochs=0, fewest_steps=100, most_steps=100, batch_size=8, checks=10, patience=2),
        graph.train,
        Learner(
            lambda batch, done: steps.append(done) or torch.tensor(1.0),
            lambda: Weights(details={"step": len(steps)}),
            dict,
        ),
        lambda weights: -abs(weights.details["step"] - 20),
    )
    assert (weights.details["step"], len(steps)) == (20, 40)


def test_a_diverging_run_says_so_and_leaves_no_checkpoint(workspace, tmp_path):
    workspace.save_graph("g", planted.graph(tmp_path))
    with pytest.raises(LacunaError, match="diverged"):
        train(workspace, "g", "complex", config=replace(preset_of("complex", "quick"), learning_rate=1e30))
    assert workspace.checkpoints("g") == []


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_mixed_precision_follows_the_hardware(monkeypatch, has_bfloat16):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    with choose_device("cpu").mixed_precision():
        assert ((torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.bfloat16) == has_bfloat16
