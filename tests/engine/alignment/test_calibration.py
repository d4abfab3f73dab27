"""A confident pair is right, however little two graphs have in common."""

import random

import numpy as np
import pytest

from engine import demo
from engine.alignment.aligner import Pairing
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import summary
from engine.alignment.known import Known, no_pairs, pair_keys
from tests import planted
from tests.benchmarks.overlapping import copies_of
from train import pair_calibration
from train.shared.alignment_tasks import Task
from train.shared.overlapping import cut


def firm(folder, seed):
    """People in teams in offices, all with made-up names. Any two firms have much the same shape."""
    rng, facts = random.Random(seed), []

    def name():
        return "".join(rng.choice("bdklmnprstv") + rng.choice("aeiou") for _ in range(4)).title()

    for office in (name() for _ in range(4)):
        for team, size in ((name(), rng.randrange(1, 16)) for _ in range(7)):
            people = [name() for _ in range(size)]
            facts += [(team, "sits_in", office), (team, "led_by", people[0]), *((p, "works_in", team) for p in people)]
    return planted.graph_of(folder, facts)


@pytest.fixture(scope="module")
def world():
    return copies_of(demo.read_world())


@pytest.mark.parametrize("one_to_one", [True, False])
def test_unrelated_graphs_of_one_shape_are_not_matched(tmp_path, one_to_one):
    alignment = Propagate(Pairing(firm(tmp_path, 1), firm(tmp_path, 2), one_to_one=one_to_one)).align(Known())
    assert len(alignment.proposals[0]) <= 5 and not len(alignment.confident)
    assert "seem unrelated" in summary(alignment, no_pairs())


def test_unlike_names_speak_against_a_pair_where_others_match_letter_for_letter(tmp_path):
    shelves = [
        ["Salsa in Sauces", "Ketchup in Sauces", "Mint in Lime", "Sauces in Shop", "Lime in Shop"],
        ["Salsa in Dances", "Mint in Coins", "Plaster in Lime", "Dances in Library", "Coins in Library"],
    ]
    left, right = (planted.graph_of(tmp_path, facts) for facts in shelves)
    alignment = Propagate(Pairing(left, right)).align(Known())
    assert all(left.entities.name(own) == right.entities.name(other) for own, other in alignment.confident)
    assert alignment.probability_of(left.entities.number("Sauces"), right.entities.number("Dances")) < 0.9


@pytest.mark.parametrize("overlap", [0.1, 0.5])
@pytest.mark.parametrize(("with_names", "seeds"), [(True, 0), (True, 20), (False, 20)])
def test_confident_pairs_are_right_at_any_overlap(world, overlap, with_names, seeds):
    left, right, pairs = cut(world, 2000, overlap, True, np.random.default_rng([2, 0]))
    alignment = Propagate(Pairing(left, right, with_names=with_names)).align(Known(pairs[:seeds]))
    is_right = np.isin(pair_keys(alignment.confident), pair_keys(pairs))
    assert is_right.sum() >= 0.9 * len(is_right) and not alignment.warning
    assert is_right.sum() >= 0.7 * (len(pairs) - seeds) or not with_names


def test_a_country_that_the_demos_other_graph_lacks_has_no_confident_partner():
    left, right = demo.read_world(), demo.read_world(demo.PARTNER_FOLDER)
    alignment = Propagate(Pairing(left, right)).align(Known(numbered(demo.read_pairs("seeds"), left, right)))
    assert left.entities.number("country:XK") not in alignment.confident[:, 0] and len(alignment.confident) > 200


def test_fitting_the_calibration_parts_right_pairs_from_wrong(world, monkeypatch):
    monkeypatch.setattr(pair_calibration, "STEPS", 40)
    monkeypatch.setattr(pair_calibration, "MEMBERS", 2)
    cuts = [cut(world, 600, 0.4, True, np.random.default_rng(seed)) for seed in range(3)]
    *seen, (pairs, is_right) = [pair_calibration.solved(Task("", Pairing(a, b), Known(), p)) for a, b, p in cuts]
    trust = pairs.anchors
    for stage in pair_calibration.fit_stages(seen):
        trust = stage.trust(pairs, pairs.describe(trust))
    assert trust[is_right].mean() > 0.8 and trust[~is_right].mean() < pairs.chances[~is_right].mean() / 2
