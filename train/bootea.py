"""BootEA (Sun et al., 2018): the limit loss against near misses, and one-to-one labels that are edited as it learns."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from engine.alignment.known import no_pairs
from engine.graph.graph import Graph
from train.shared.bootstrapping import relabelled
from train.shared.joint import (
    Aligning,
    AlignTask,
    Joint,
    NearMisses,
    Space,
    Vectors,
    aligning_cost,
    copied_across,
    energies,
    limit_loss,
)
from train.shared.task import Cost, setting


@dataclass(frozen=True)
class Bootstrapped(Aligning):
    negatives: int = 10
    nearest_share: float = setting(0.1, most=1)
    low_limit: float = 0.01
    high_limit: float = 2.0
    balance: float = 0.2  # of the corruptions' part of the loss
    threshold: float = setting(0.6, most=1)  # the cosine from which a pair may be labelled
    copying: float = setting(0.06, most=1)  # how often a found pair's facts are copied; more, and a wrong pair sticks


@dataclass(frozen=True)
class Config(Bootstrapped):
    epochs: float = 80
    width: int = 160
    likelihood_weight: float = 0.01


PRESETS = {
    "quick": Config(epochs=12, fewest_steps=200),
    "standard": Config(),
    "full": Config(epochs=300, most_steps=10**7, rounds=50),
}


class Labels:
    """The seeds with the pairs found so far, and the near misses, both renewed each round."""

    def __init__(self, joint: Joint, config: Bootstrapped) -> None:
        self._joint, self._threshold, self._found = joint, config.threshold, no_pairs()
        self.near_misses = NearMisses(joint, config.nearest_share)
        self.pairs, self.partners = joint.seeds, joint.partners(joint.seeds)
        self._chances = torch.full([joint.entity_count], config.copying, device=joint.seeds.device)
        self._chances[joint.seeds] = 0.5

    def renew(self, vectors: Vectors) -> None:
        self.near_misses.renew(vectors)
        self._found = relabelled(self._found, vectors, self._joint.task.known, self._threshold)
        self.pairs = torch.cat([self._joint.seeds, self._joint.numbered(self._found)])
        self.partners = self._joint.partners(self.pairs)

    def copied(self, edges: Tensor) -> Tensor:
        return copied_across(edges, self.partners, self._chances)

    def cosines(self, units: Tensor) -> Tensor:
        return units[self.pairs].prod(1).sum(1)


def cost(left: Graph, right: Graph, config: Config) -> Cost:
    return aligning_cost(left, right, config, 4 + config.negatives)


def fit(task: AlignTask, config: Config) -> Vectors:
    joint = Joint(task)
    space, labels = Space(joint, config.width), Labels(joint, config)

    def loss_of(edges: Tensor) -> Tensor:
        entities, edges = space.entities(), labels.copied(edges)
        true, false = energies(entities, space.relations(), edges, labels.near_misses(edges[:, 2], config.negatives))
        loss = limit_loss(true, false, config.low_limit, config.high_limit, config.balance)
        return loss - config.likelihood_weight * logsigmoid(labels.cosines(entities)).mean()

    return joint.fit(space, config, loss_of, labels.renew)
