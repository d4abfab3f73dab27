import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.arrays import int_rows
from engine.completion import cross_encoder
from engine.completion.adapters import with_adapters
from engine.completion.networks import learned
from engine.completion.ranking import BEST_TIER
from engine.device import choose_device
from engine.errors import LacunaError
from engine.graph.readers.files import File
from engine.text.encoder import load_encoder
from engine.workspace.transfer import packed, pick_up
from tests import planted
from tests.encoder import make_roberta
from train.run import train
from train.shared import fine_tuning, samplers
from train.shared.samplers import HEAD, RELATION, TAIL, Bernoulli, Sampler, sampler_called
from train.shared.scripts import preset_of
from train.shared.task import Task

BRIEF = {"fewest_steps": 20, "most_steps": 20}


def brief(workspace, tmp_path, kind, **settings):
    workspace.save_graph("g", planted.graph(tmp_path))
    train(workspace, "g", kind, "quick", config=replace(preset_of(kind, "quick"), **BRIEF | settings))
    return workspace.predictor("g", kind, train_only=True).scorer


@pytest.mark.parametrize("part", [HEAD, RELATION, TAIL])
def test_a_corruption_changes_one_part_and_is_no_known_fact(tmp_path, part):
    graph = planted.graph(tmp_path)
    corrupted, is_false = Sampler(graph.train_facts, 0).corrupt(graph.train, part)
    assert is_false.mean() > 0.99 and (graph.train_facts.contains(corrupted) == ~is_false).all()
    assert np.flatnonzero((corrupted != graph.train).any(axis=0)).tolist() == [part]


def test_bern_swaps_the_head_with_chance_tph_over_tph_plus_hpt(tmp_path):
    graph = planted.graph_of(tmp_path, ["a r b", "a r c", "a r d"])
    assert Bernoulli(graph.facts, 0).head_chances(np.array([0]))[0] == pytest.approx(3 / (3 + 1))


def test_kmeans_swaps_in_entities_of_the_same_type_more_often(tmp_path, monkeypatch):
    monkeypatch.setattr(samplers, "ANYWHERE", 0)
    graph = planted.graph(tmp_path)
    task, types = Task(graph, choose_device("cpu"), 0, tmp_path), graph.entities.main_types.to_numpy()

    def same_type(name):
        tails = sampler_called(name, task).corrupt(graph.train, TAIL)[0][:, TAIL]
        return np.mean(types[tails] == types[graph.train[:, TAIL]])

    assert same_type("kmeans") > same_type("bern") + 0.05


def test_lass_works_with_roberta(workspace, tmp_path):
    scorer = brief(
        workspace,
        tmp_path,
        "lass",
        encoder=str(make_roberta(tmp_path / "roberta")),
        fewest_steps=150,
        most_steps=150,
        learning_rate=0.005,
        descriptions="never",
        batch_size=32,
    )
    facts = scorer.graph.test[scorer.graph.test[:, 1] == scorer.graph.relations.number("speaks")]
    assert np.mean(scorer.score(facts) > scorer.score(facts[:, ::-1].copy())) > 0.9


def test_a_fraction_hides_the_other_facts_and_does_not_displace_a_whole_model(workspace, tmp_path):
    brief(workspace, tmp_path, "complex", fraction=0.2)
    facts, graph = workspace.predictor("g", train_only=True).facts, workspace.graph("g")
    assert facts.contains(graph.train).sum() == len(facts.keys) // 2 == round(0.2 * len(graph.train))
    for fraction in (1.0, 0.5):
        brief(workspace, tmp_path, "complex", fraction=fraction)
    assert workspace.checkpoint("g").manifest.fraction == 1


def test_on_a_large_graph_a_cross_encoder_reranks_the_blends_best(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "SMALL_GRAPH", 100)
    scorer = brief(workspace, tmp_path, "kg-bert")
    query, blend = int_rows(scorer.graph.test[0, :2], 2), workspace.predictor("g", "blend", train_only=True).scorer
    expected = blend.rank(query).leave_out(blend.facts, query).top(100).entities[0]
    ranking, size = scorer.rank(query), cross_encoder.SHORTLIST
    assert set(np.flatnonzero(ranking.tiers[0] == BEST_TIER)) == set(expected[:size]) and "reranks" in scorer.coverage
    assert (ranking.top(100).entities[0, size:] == expected[size:]).all()


def test_kgt5_with_complex_hands_over_the_queries_that_have_answers(workspace, tmp_path):
    scorer = brief(workspace, tmp_path, "kgt5", with_complex=1, decoding="sampling")
    graph, complex_ = scorer.graph, workspace.predictor("g", "complex", train_only=True).scorer
    open_query = next(fact for fact in graph.test if not scorer.facts.answer_counts(fact[None])[0])
    queries = int_rows([graph.train[0, :2], open_query[:2]], 2)
    ranking = scorer.rank(queries)
    assert ranking.scores[0] == pytest.approx(complex_.rank(queries).scores[0], abs=1e-4)
    assert (ranking.tiers[1] != BEST_TIER).any() and ranking.scores[1].max() <= 0


def test_dkrl_with_cbow_knows_an_entity_by_its_description_alone(workspace, tmp_path):
    facts, entities = planted.tables()
    workspace.save_graph("g", planted.graph(tmp_path, facts, [*entities, ("x", "Person", "from firham", "Person")]))
    train(workspace, "g", "dkrl", config=replace(preset_of("dkrl", "quick"), reader="cbow"))
    scorer = workspace.predictor("g").scorer
    query = int_rows([scorer.graph.entities.number("x"), scorer.graph.relations.number("citizen_of")], 2)
    assert scorer.graph.entities.number("farsk") in scorer.rank(query).top(2).entities


def test_an_adapter_learns_a_correction_of_its_rank_and_leaves_the_matrix_alone():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(8, 8, bias=False), torch.eye(8)
    original = layer.weight.detach().clone()
    wanted = original + torch.randn(8, 2) @ torch.randn(2, 8)
    optimiser = torch.optim.Adam(learned(with_adapters(layer, 2)).values(), lr=0.05)
    for _ in range(300):
        optimiser.zero_grad()
        (layer(inputs) - wanted.T).square().sum().backward()
        optimiser.step()
    assert torch.allclose(layer.weight, wanted, atol=0.01)
    assert torch.equal(layer.parametrizations.weight.original, original)


def test_only_adapters_are_stored_and_the_served_encoder_has_them_added(workspace, tmp_path, trained):
    scorer = brief(workspace, tmp_path, "lass", adapter_rank=4, learning_rate=0.01)
    stored, whole = (own.weights().tensors for own in (workspace.checkpoint("g"), trained.checkpoint("people", "lass")))
    assert sum(tensor.nbytes for tensor in stored.values()) < sum(tensor.nbytes for tensor in whole.values()) / 4

    layer = "encoder.layer.0.attention.self.value"
    up, down = (stored[f"triples.encoder.{layer}.parametrizations.weight.0.{half}"] for half in ("up", "down"))
    served, original = (
        encoder.get_submodule(layer).weight.detach().cpu().numpy()
        for encoder in (scorer._reader.encoder, load_encoder(os.environ["LACUNA_ENCODER"])[1])
    )
    correction = up.astype(np.float32) @ down.astype(np.float32)
    assert np.abs(correction).max() > 0.001 and served == pytest.approx(original + correction, abs=1e-5)


def test_adapters_answer_only_with_the_encoder_that_they_were_trained_on(workspace, tmp_path, monkeypatch):
    encoder = shutil.copytree(os.environ["LACUNA_ENCODER"], tmp_path / "encoder")
    brief(workspace, tmp_path, "kg-bert", adapter_rank=2, encoder=str(encoder))
    with pytest.raises(LacunaError, match="an upload may not choose"):
        pick_up(workspace, "g", File.holding(packed(workspace.checkpoint("g")), "model.zip"))
    make_roberta(encoder)
    assert workspace.predictor("g").scorer.is_slow  # LACUNA_ENCODER names a copy
    monkeypatch.delenv("LACUNA_ENCODER")
    with pytest.raises(LacunaError, match="no longer the one"):
        workspace.predictor("g")
