"""One contract for every aligner, and then what is particular to `propagate`."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from engine.alignment.aligner import Pairing
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import limited_to, metrics
from engine.alignment.known import NOBODY, Known
from engine.alignment.matching import shares, vacancies
from engine.alignment.registry import ALIGNERS
from engine.alignment.review import doubtful_seeds
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.workspace.aligners import aligner_checkpoints
from engine.workspace.workspace import Workspace
from tests import planted
from train.aligning import aligner_for

SEEDS = 120


@pytest.fixture(scope="module")
def home(tmp_path_factory, twins):
    home = Workspace(tmp_path_factory.mktemp("aligners"))
    for name, graph in zip("ab", twins[0].graphs, strict=True):
        home.save_graph(name, graph)
    return home


@pytest.fixture(scope="module", params=ALIGNERS)
def aligner(request, home, twins):
    pairing, pairs = twins
    return request.param, aligner_for(home, ("a", "b"), pairing, Known(pairs[:SEEDS]), request.param, "quick")


def test_it_finds_planted_pairs_one_to_one(aligner, twins):
    (kind, aligner), pairs = aligner, twins[1]
    alignment = aligner.align(Known(pairs[:SEEDS]))
    assert metrics(alignment, pairs)["hits@1"] >= (0.6 if ALIGNERS[kind].is_trained else 0.95)  # chance is 0.006
    assert metrics(alignment, pairs)["pairs"] == len(pairs) - SEEDS
    assert (alignment.probabilities >= 0).all() and alignment.probabilities.sum(axis=1).max() <= 1.0001
    assert all(len(set(side)) == len(side) for side in alignment.pairs.T.tolist())


def test_it_follows_each_kind_of_decision(aligner, twins):
    aligner, pairs = aligner[1], twins[1]
    before = aligner.align(Known(pairs[:SEEDS]))
    rejected, alone, accepted = pairs[SEEDS : SEEDS + 3]
    known = Known(np.vstack([pairs[:SEEDS], accepted]), rejected[None], np.array([[alone[0], NOBODY]]))
    after = next(aligner.refine(known, before))
    assert rejected[1] not in dict(after.candidates_of(rejected[0]))
    assert after.candidates_of(alone[0]) == after.candidates_of(accepted[1], side=1) == []
    assert metrics(after, pairs)["pairs"] == len(pairs) - SEEDS - 3


def test_a_trained_aligner_is_used_again_until_the_seeds_change_and_survives_a_new_graph(home, twins, tmp_path):
    pairing, pairs = twins
    for _ in range(2):
        aligner_for(home, ("a", "b"), pairing, Known(pairs[:SEEDS]), "iptranse", "quick")
    [checkpoint] = [c for c in aligner_checkpoints(home, "a", "b") if c.manifest.kind == "iptranse"]
    assert not checkpoint.is_current(pairing, Known(pairs[:10])) and home.unreadable_checkpoints() == {}
    grown = planted.graph_of(tmp_path, [("A", "r", "L11"), ("L11", "r", "L12")])
    alignment = checkpoint.load(replace(pairing, left=grown)).align(Known())
    assert alignment.candidates_of(0) == [] and alignment.candidates_of(1)[0][0] == pairs[1, 1]


def test_matching_is_exact_on_a_small_case():
    odds, candidates = np.array([[4.0, 1.0], [3.0, 0.0]]), np.array([[0, 1], [0, NOBODY]], np.int32)
    worlds = {(a, b): [*odds[0], 1][a] * [*odds[1], 1][b] for a, b in [*permutations(range(3), 2), (2, 2)]}
    expected = [[sum(w for key, w in worlds.items() if key[left] == right) for right in (0, 1)] for left in (0, 1)]
    assert shares(odds * vacancies(candidates, odds, 2)) == pytest.approx(np.array(expected) / sum(worlds.values()))


@pytest.mark.parametrize(("seeds", "with_names"), [(0, True), (20, False), (200, False)])
def test_propagate_starts_from_names_or_from_seeds_and_leaves_strangers_unmatched(twins, seeds, with_names):
    pairing, pairs = twins
    alignment = Propagate(replace(pairing, with_names=with_names)).align(Known(pairs[:seeds]))
    assert metrics(alignment, pairs)["recall"] > 0.95
    assert len(np.setdiff1d(alignment.pairs[:, 0], pairs[:, 0])) <= 1


def test_codes_are_not_names(tmp_path):
    left, right, _ = planted.two_graphs(tmp_path, names=False)
    with pytest.raises(LacunaError, match="neither seeds nor names"):
        Propagate(Pairing(left, right)).align(Known())


def bare(tmp_path, **columns):
    graph = planted.graph_of(tmp_path, ["0 r 0"])
    ids = pl.Series([str(number) for number in range(len(next(iter(columns.values()))))])
    return replace(graph, entities=Catalog.of(ids, pl.DataFrame({"id": ids, **columns})))


def born(*years):
    return [[{"key": "born", "value": year}] for year in years]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ({"name": ["Nobody", "Mao Zedong", "Moskva"]}, {"name": ["Кто-то", "Москва", "毛泽东"]}),
        ({"name": ["Nobody", "Apollo 11", "Apollo 12"]}, {"name": ["Else", "apollo_12", "APOLLO-11"]}),
        (
            {"name": ["Nobody", "Bombay", "Peking"]},
            {"aliases": [["Else"], ["Beijing", "Peking"], ["Mumbai", "Bombay"]]},
        ),
        ({"attributes": born("1", "1815", "1912")}, {"attributes": born("2", "1912.0", "1815")}),
    ],
)
def test_scripts_numbers_aliases_and_attributes(tmp_path, left, right):
    alignment = Propagate(Pairing(bare(tmp_path, **left), bare(tmp_path, **right))).align(Known())
    assert sorted(alignment.pairs.tolist()) == [[1, 2], [2, 1]]


def test_without_one_to_one_a_duplicate_is_matched_too(tmp_path):
    left, right = bare(tmp_path, name=["Nobody", "Ada Lovelace"]), bare(tmp_path, name=["Else", *["Ada Lovelace"] * 2])
    found = [Propagate(Pairing(left, right, one_to_one=is_on)).align(Known()).pairs.tolist() for is_on in (True, False)]
    assert len(found[0]) <= 1 and sorted(found[1]) == [[1, 1], [1, 2]]


def test_candidates_can_be_limited(twins):
    pairing, pairs = twins
    known = limited_to(Known(pairs[:50]), pairs[:0, 0], pairs[50:60, 1], pairing.counts)
    assert sorted(Propagate(pairing).align(known).proposals[0].tolist()) == sorted(pairs[50:60].tolist())


def test_swapped_seeds_are_doubted_and_no_others(twins):
    pairing, pairs = twins
    seeds = pairs[:200].copy()
    seeds[:2, 1] = seeds[1::-1, 1].copy()
    doubted = doubtful_seeds(Propagate(pairing).align(Known(seeds)))
    assert sorted(doubted.tolist()) == sorted(np.hstack([seeds[:2], pairs[:2]]).tolist())


def test_decisions_about_vanished_entities_are_left_out(twins):
    left, right = twins[0].graphs
    assert numbered([("gone", "R70"), ("L10", ""), ("L10", "gone")], left, right).tolist() == [[2, NOBODY]]
