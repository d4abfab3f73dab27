"""Scores and evidence against small worked examples."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine.arrays import int_rows
from engine.completion.advisers import Panel
from engine.completion.models.complex import ComplEx
from engine.completion.models.rules import Rules
from engine.completion.negatives import corruptions
from engine.completion.ranking import BEST_TIER
from engine.completion.scorer import Weights
from engine.completion.shortlist import Shortlist
from engine.completion.signals.paths import END
from engine.completion.suggestions import similar_entities
from engine.graph.graph import Triple
from tests import planted
from tests.planted import graph_of


def rules_for(graph, relation, paths, confidences):
    offsets = np.where(np.arange(2 * len(graph.relations) + 1) > relation, len(paths), 0)
    tensors = {
        "offsets": offsets,
        "paths": int_rows([path + [END] * (4 - len(path)) for path in paths], 4),
        "confidences": np.array(confidences, np.float32),
        "right": np.full(len(paths), 8),
        "cases": np.full(len(paths), 10),
    }
    return Rules(Weights(tensors), graph, graph.facts, {})


def test_complex_scores_the_real_part_of_the_trilinear_product(tmp_path):
    graph = graph_of(tmp_path, ["a r b"])
    tensors = {
        "entities": np.array([[1, 2], [3, -1]], np.float32),
        "relations": np.array([[0.5, 1], [0, 0]], np.float32),
    }
    score = ComplEx(Weights(tensors), graph, graph.facts, {}).score(int_rows([0, 0, 1], 3))
    assert score[0] == ((1 + 2j) * (0.5 + 1j) * (3 - 1j).conjugate()).real


def test_path_rules_fire_once_each_and_read_as_sentences(tmp_path):
    graph = graph_of(tmp_path, ["a p b", "a p c", "b p d", "c p d", "d q a", "x r y"])
    a, b, c, d = range(4)
    p, q, r = range(3)
    rules = rules_for(graph, r, [[p, p], [q + 3]], [0.8, 0.5])
    signals = {
        name: signal.at(np.zeros(6, int), np.arange(6)) for name, signal in rules.signals(int_rows([a, r], 2)).items()
    }
    assert signals["paths"].tolist() == pytest.approx([0, 0, 0, 0.8 + 0.2 * 0.5 / 2, 0, 0])
    assert (signals["best_path"][d], signals["path_length"][d]) == pytest.approx((0.8, 2))
    first, second = rules.explain(Triple(a, r, d))
    assert first.sentence == "If A “p” B and B “p” C, then A “r” C."
    assert first.paths == [[(a, p, b), (b, p, d)], [(a, p, c), (c, p, d)]]
    assert (second.sentence, second.paths) == ("If B “q” A, then A “r” B.", [[(d, q, a)]])


def test_peer_rules_count_other_entities_from_either_end(tmp_path):
    facts = [f"{x} uses euro" for x in "abcd"] + ["a on europe", "b on europe", "c on africa"]
    graph = graph_of(tmp_path, facts)
    d, europe, on = graph.entities.number("d"), graph.entities.number("europe"), 0
    rules = rules_for(graph, on, [], [])
    (forwards,), (backwards,) = rules.explain(Triple(d, on, europe)), rules.explain(Triple(europe, on + 2, d))
    assert forwards.sentence == backwards.sentence == "If A “uses” euro, then A “on” europe."
    assert ((forwards.right, forwards.cases), (backwards.right, backwards.cases)) == ((2, 3), (2, 4))


def test_asking_about_a_triple_does_not_put_it_on_the_shortlist(trained):
    blend = trained.predictor("people", "blend", train_only=True).scorer
    query = int_rows(blend.graph.test[0, :2], 2)
    ranking = blend.rank(query)
    outsiders = np.flatnonzero(ranking.tiers[0] != BEST_TIER)
    assert len(outsiders)
    totals = blend.details(int_rows([(*query[0], outsider) for outsider in outsiders], 3))["total"]
    assert totals == pytest.approx(ranking.log_totals()[0])


def test_corruptions_are_false_and_of_the_right_type(tmp_path):
    graph = planted.graph(tmp_path)
    originals, false = corruptions(graph, graph.valid, seed=0)
    assert ((false != graph.valid[originals]).sum(axis=1) == 1).all()

    def shapes(triples):
        types = graph.entities.main_types
        return {(types[head], relation, types[tail]) for head, relation, tail in triples.tolist()}

    assert len(false) == len(graph.valid) and not graph.facts.contains(false).any()
    assert shapes(false) <= shapes(graph.train)


def test_without_a_model_similar_entities_are_those_that_share_facts(tmp_path):
    graph = graph_of(tmp_path, ["a r x", "a r y", "b r x", "b r y", "c r x", "d s x"])
    assert similar_entities(graph, None, 0) == pytest.approx({1: 1, 2: 0.5**0.5})


def test_an_adviser_reorders_only_the_leaders_and_keeps_their_total():
    triples = np.array([[0, 0, tail] for tail in (*range(12), 3, 11)])
    shortlist, scores = Shortlist(np.zeros(14, int), triples, {}, 12, {}), -triples[:, 2].astype(np.float32)
    adviser = SimpleNamespace(score=lambda triples: 10.0 * (triples[:, 2] == 3))
    advised = scores + Panel({"lass": adviser}, {"lass": 0.5}).corrections(shortlist, scores)["lass"]
    assert advised.argmax() == 3 and advised[12] == advised[3] and (advised[[10, 11, 13]] == scores[[10, 11, 13]]).all()
    assert np.exp(advised[:12]).sum() == pytest.approx(np.exp(scores[:12]).sum())
