"""The five aligners' energies, losses and bootstrapping against small worked examples, and each of their variants."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.alignment.aligner import Pairing
from engine.alignment.decisions import numbered
from engine.alignment.known import Known, no_pairs
from engine.device import choose_device
from tests import planted
from train import iptranse, naea, transedge
from train.shared.bootstrapping import best_matching, edited, similar_pairs
from train.shared.joint import AlignTask, Joint, NearMisses, energies, limit_loss, unit
from train.shared.products import products
from train.shared.scripts import preset_of, script_of


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    left, right, ids = planted.two_graphs(tmp_path_factory.mktemp("twins"))
    pairs = numbered(ids, left, right)
    return AlignTask(Pairing(left, right), Known(pairs[:150]), pairs[150:], choose_device("cpu"), 0)


def test_energies_and_the_limit_loss():
    entities, relations = torch.tensor([[1.0, 0], [0, 1], [-1, 0]]), torch.tensor([[0.0, 1]])
    true, false = energies(entities, relations, torch.tensor([[0, 0, 1]]), torch.tensor([[0, 2]]))
    assert (true.tolist(), false.tolist()) == ([1], [[1, 5]])
    assert float(limit_loss(true, false, 0.01, 2, 0.2)) == pytest.approx(0.99 + 0.2 * 1)


def test_a_path_shares_the_resource_of_its_steps():
    edges = np.array([[0, 0, 1], [0, 0, 2], [1, 1, 3], [0, 2, 3], [0, 3, 4], [4, 4, 3]])
    paths, shares = iptranse.reliable_paths(edges)
    assert paths.tolist() == [[0, 1, 2], [3, 4, 2]] and shares == pytest.approx([1 / 3, 2 / 3])


def test_bootstrapping_matches_globally_edits_conflicts_and_respects_rejections():
    assert best_matching(np.array([[0, 5], [0, 6], [1, 5]]), np.array([0.9, 0.8, 0.85])).tolist() == [[0, 6], [1, 5]]
    vectors = np.array([[1.0, 0], [0.8, 0.6]]), np.array([[1.0, 0], [0, 1]])
    assert edited(np.array([[1, 0], [0, 0]]), vectors).tolist() == [[0, 0]]
    assert similar_pairs(vectors, Known(no_pairs(), np.array([[0, 0]])), 0.7)[0].tolist() == [[1, 0]]


def test_near_misses_are_near_and_from_the_same_graph(task):
    joint = Joint(task)
    angles = [np.linspace(0, np.pi, count) for count in task.pairing.counts]
    near_misses = NearMisses(joint, 0.1)
    near_misses.renew([np.column_stack([np.cos(own), np.sin(own)]) for own in angles])
    entities = torch.tensor([100, joint.split + 100])
    distances = (near_misses(entities, 200) - entities[:, None]).abs()
    assert (distances <= 25).float().mean() > 0.9 and distances.max() < 200


def test_transedge_projects_the_relation_off_its_context(task):
    space = transedge.Contextual(Joint(replace(task, device=replace(task.device, bfloat16=False))), 8, "projection")
    head, tail = space.entities()[1:3, None, None]
    edge = space.edge_vectors(head, unit(space.relations()[None, :1]), tail)[0, 0]
    normal = unit((space.from_head(head) + space.from_tail(tail)).tanh())[0, 0]
    assert ((edge @ normal).item(), edge.norm().item()) == pytest.approx((0, 1), abs=1e-5)


def test_products_and_their_gradients_are_those_of_plain_indexing():
    torch.manual_seed(0)
    inputs = [torch.randn(count, 5, dtype=torch.float64, requires_grad=True) for count in (600, 9)]
    rows = torch.randint(8, (600, 3))
    fast, plain = products(*inputs, rows), (inputs[1][rows] * inputs[0][:, None]).sum(2)
    slopes = (torch.autograd.grad(values.square().sum(), inputs) for values in (fast, plain))
    assert torch.allclose(fast, plain) and all(map(torch.allclose, *slopes))


def test_naea_with_even_attention_averages_an_entity_and_its_neighbours(task):
    joint = Joint(task)
    space = naea.Attentive(joint, naea.Config(width=8))
    torch.nn.init.zeros_(space.attention)
    entities, around = space.entities(), [0, *joint.edges[joint.edges[:, 0] == 0, 2]]
    expected = torch.nn.functional.normalize(entities[around].mean(0).tanh(), dim=0)
    assert torch.allclose(space.neighbourly(entities, space.relations())[0][0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mtranse", {"variant": "axis"}),
        ("mtranse", {"variant": "translation"}),
        ("iptranse", {"variant": "translation", "bootstrapping": "hard"}),
        ("iptranse", {"variant": "linear"}),
        ("iptranse", {"bootstrapping": "hard"}),
        ("transedge", {"context": "compression"}),
    ],
)
def test_each_variant_learns(task, kind, settings):
    torch.manual_seed(0)
    left, right = script_of(kind).fit(task, replace(preset_of(kind, "quick"), **settings))
    assert np.mean((left[task.validation[:, 0]] @ right.T).argmax(axis=1) == task.validation[:, 1]) > 0.3
