from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit, log_expit

from engine.arrays import int_rows
from engine.completion.models.blend import TreeReranker, feature_matrix
from engine.completion.negatives import corruptions
from engine.completion.questions import classify
from engine.completion.report import evaluate
from engine.completion.signals.traits import Traits
from engine.completion.verdicts import FITTED_TO_LABELS
from engine.graph.facts import both_ways
from engine.graph.readers.triples import TripleRows
from tests import planted
from train import blend
from train.complex import n3
from train.run import train
from train.shared import labelled
from train.shared.logistic import Precisions, fit_linear
from train.shared.products import softmax_loss
from train.shared.reranker import Boosting, Examples, SoftmaxLoss, binned, fit_reranker


def noise(queries, candidates):
    """Shortlists whose features say nothing about which candidate is right."""
    rng = np.random.default_rng(0)
    triples = int_rows([(query, 0, candidate) for query in range(queries) for candidate in range(candidates)], 3)
    features = {name: rng.random(len(triples), np.float32) for name in ("rules.share", "a", "b", "c")}
    return Examples(triples, features, triples[:, 2] == 0)


def logistic_fit(features, labels, groups):
    """The fitted probabilities of the cases themselves."""
    signs = np.where(labels, 1, -1)

    def loss(logits, unused):
        return -log_expit(signs * logits).sum(), -signs * expit(-signs * logits), np.zeros_like(unused)

    fit = fit_linear(features, groups, 2, loss, (np.zeros(1), 0), np.zeros(1), Precisions(weight=0.5, offset=4))
    return expit(features @ fit.weights + fit.intercept + fit.offsets[groups])


def test_a_logistic_fit_recovers_weights_and_each_relations_threshold():
    rng = np.random.default_rng(0)
    features, groups = rng.normal(3, 2, (20_000, 1)), rng.integers(2, size=20_000)
    truth = expit(1.5 * features[:, 0] - 4 + np.array([-1, 1])[groups])
    assert np.abs(logistic_fit(features, rng.random(20_000) < truth, groups) - truth).max() < 0.03


def test_two_cases_do_not_make_a_fit_certain():
    features = np.array([[1.0], [-1.0]])
    assert 0.5 < logistic_fit(features, np.array([True, False]), np.zeros(2, int))[0] < 0.8


def test_the_rerankers_gradient_is_that_of_its_loss():
    examples = noise(3, 4)
    examples.right[1] = True
    loss, zero = SoftmaxLoss(examples, {"rules": 1.0}), np.zeros(12)
    slopes = [(loss.value(step) - loss.value(-step)) / 2e-2 * examples.right.sum() for step in np.eye(12) * 1e-2]
    assert loss.derivatives(zero, None)[0] == pytest.approx(slopes, abs=1e-4)


def test_out_of_fold_scores_do_not_share_the_rerankers_overfitting():
    examples = noise(600, 10)
    greedy = Boosting(rounds=3, learning_rate=1, leaves=1000, leaf_weight=0, l2=0, feature_share=1)
    data = binned([feature_matrix(examples.shares, names := list(examples.shares))], names, examples.right)
    details, out_of_fold, scores = fit_reranker(examples, data, ["rules"], greedy, seed=0)
    assert scores == pytest.approx(out_of_fold(examples.triples, examples.shares), abs=1e-4)
    fitted, held_out = (
        np.mean(reranker(examples.triples, examples.shares).reshape(-1, 10).argmax(axis=1) == 0)
        for reranker in (TreeReranker(details), out_of_fold)
    )
    assert held_out < 0.15 and fitted > 0.25


def test_thresholds_follow_the_datas_own_negatives(trained, workspace, tmp_path):
    """Where false triples are absurd, a merely plausible one counts as true."""
    graph = planted.graph(tmp_path)
    absurd = {f"{name}_false": graph.splits[name][:, [2, 1, 2]].copy() for name in ("valid", "test")}
    workspace.save_graph("g", replace(graph, **absurd))
    train(workspace, "g", "frequency")
    own, made = (workspace.predictor("g", train_only=True), trained.predictor("people", "frequency", train_only=True))
    rows = TripleRows.single(*graph.table(graph.test).filter(relation="lives_in").row(0)[:3])
    fitted, plain = (classify(model, rows).row(0, named=True) for model in (own, made))
    assert (fitted["verdict"], fitted["note"]) == ("true", FITTED_TO_LABELS) and plain["verdict"] != "true"
    assert fitted["probability"] == pytest.approx(plain["probability"], abs=0.05)
    assert evaluate(own)["false_triples"] == "the data's own"


def test_the_written_out_gradients_are_those_of_the_plain_losses():
    torch.manual_seed(0)
    inputs = queries, table = [torch.randn(count, 6, dtype=torch.float64, requires_grad=True) for count in (9, 4)]
    answers, uses = torch.randint(4, (9,)), torch.tensor([2, 0, 1, 1])
    fast = softmax_loss(queries, table, answers) + n3(table, uses)
    plain = (
        torch.nn.functional.cross_entropy(queries @ table.T, answers)
        + (torch.view_as_complex(table.unflatten(-1, (-1, 2))).abs() ** 3).sum(1) @ uses.double()
    )
    assert torch.allclose(fast, plain)
    assert all(map(torch.allclose, torch.autograd.grad(fast, inputs), torch.autograd.grad(plain, inputs)))


def test_a_trait_is_predicted_from_the_others_and_never_from_itself(tmp_path):
    graph = planted.graph(tmp_path)
    tensors = blend.trait_tensors(graph.train_facts, blend.Config())
    assert not tensors["traits.weights"].diagonal().any()
    facts = graph.test[graph.test[:, 1] == graph.relations.number("speaks")]
    signals = Traits(tensors, graph.train_facts).signals(both_ways(facts, len(graph.relations))[:, :2])
    forwards, backwards = signals["of_entity"].values[: len(facts)], signals["of_candidate"].values[len(facts) :]
    assert np.mean(forwards.argmax(axis=1) == facts[:, 2]) > 0.9
    rows = np.arange(len(facts))
    assert forwards[rows, facts[:, 2]] == pytest.approx(backwards[rows, facts[:, 0]], abs=1e-4)


def test_labelled_false_triples_teach_trees_that_survive_saving(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "FEWEST_FOR_TREES", 50)
    graph = planted.graph(tmp_path)
    false = [corruptions(graph, rows, seed=0)[1] for rows in (graph.valid, graph.test)]
    workspace.save_graph("g", replace(graph, valid_false=false[0], test_false=false[1]))
    assert train(workspace, "g", "blend", "quick").calibration().labelled.trees
    assert evaluate(workspace.predictor("g", train_only=True))["accuracy"] > 0.75


def test_a_blend_does_without_the_signals_that_are_left_out(workspace, tmp_path):
    workspace.save_graph("g", planted.graph(tmp_path))
    config = replace(blend.PRESETS["quick"], without="text, complex,words,traits")
    checkpoint = train(workspace, "g", "blend", "quick", config=config)
    assert set(checkpoint.parents()) == {"rules", "frequency"} and not checkpoint.weights().tensors
    own, baseline = (model.manifest.metrics["test"]["mrr"] for model in (checkpoint, checkpoint.parents()["frequency"]))
    assert own > baseline + 0.1 and workspace.predictor("g").scorer.entity_vectors() is None
