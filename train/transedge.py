"""TransEdge (Sun et al., 2019): the translation is the edge's own vector, made from its relation and its two ends."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from engine.alignment.known import Known
from engine.arrays import Floats
from engine.errors import one_of
from engine.graph.graph import Graph
from engine.vectors import nearest
from train.bootea import Bootstrapped
from train.shared.bootstrapping import edited, similar_pairs
from train.shared.joint import AlignTask, Joint, NearMisses, Space, Vectors, aligning_cost, limit_loss, unit
from train.shared.task import Cost

CONTEXTS = ("projection", "compression")
HUB_NEIGHBOURS = 5


@dataclass(frozen=True)
class Config(Bootstrapped):
    epochs: float = 70
    batch_size: int = 4096
    most_steps: int = 6000
    width: int = 160
    rounds: int = 25
    negatives: int = 5
    low_limit: float = 0.2
    balance: float = 0.5
    context: str = "projection"  # or compression
    alignment_weight: float = 0.1


PRESETS = {
    "quick": Config(epochs=12, fewest_steps=200),
    "standard": Config(),
    "full": Config(epochs=300, most_steps=10**7, rounds=50, negatives=20),
}


class Contextual(Space):
    """An entity's own vector serves as its interaction vector, as the authors' code allows."""

    def __init__(self, joint: Joint, width: int, context: str) -> None:
        super().__init__(joint, width)
        self._compresses, self._device = context == "compression", joint.task.device
        self.from_head, self.from_tail = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.from_relation, self.combine = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def edge_vectors(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """Of unit length. A layer over `[h; t]` is the sum of one over h and one over t."""
        with self._device.mixed_precision():
            head, tail = self.from_head(heads), self.from_tail(tails)
            if self._compresses:
                for_head, for_tail = self.from_relation(relations).chunk(2, dim=-1)
                both = torch.cat([(head + for_head).expand_as(tail), tail + for_tail], -1)
                return unit(self.combine(both.tanh()).tanh().float())
            normal = unit((head + tail).tanh().float())
        return unit(relations - (relations * normal).sum(-1, keepdim=True) * normal)

    def energies(self, entities: Tensor, edges: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor]:
        heads, relations = embedding(edges[:, :1], entities), embedding(edges[:, 1:2], self.relations())
        tails = embedding(torch.cat([edges[:, 2:], rivals], dim=1), entities)
        both = (heads + self.edge_vectors(heads, relations, tails) - tails).square().sum(-1)
        return both[:, 0], both[:, 1:]


def cost(left: Graph, right: Graph, config: Config) -> Cost:
    return aligning_cost(left, right, config, 12 * (1 + config.negatives))


def fit(task: AlignTask, config: Config) -> Vectors:
    joint = Joint(task)
    space = Contextual(joint, config.width, one_of(CONTEXTS, config.context, "context"))
    space.share(joint.seeds)
    near_misses, found = NearMisses(joint, config.nearest_share), joint.seeds[:0]

    def loss_of(edges: Tensor) -> Tensor:
        entities, rivals = space.entities(), near_misses(edges[:, 2], config.negatives)
        loss = limit_loss(*space.energies(entities, edges, rivals), config.low_limit, config.high_limit, config.balance)
        gaps = (entities[found[:, 0]] - entities[found[:, 1]]).norm(dim=1)
        return loss + config.alignment_weight * gaps.sum() / joint.split

    def renew(vectors: Vectors) -> None:
        nonlocal found
        near_misses.renew(vectors)
        found = joint.numbered(edited(similar_pairs(vectors, task.known, config.threshold)[0], vectors))

    return _without_hubs(*joint.fit(space, config, loss_of, renew), task.known)


def _without_hubs(left: Floats, right: Floats, known: Known) -> Vectors:
    """CSLS, as in the authors' code: one more dimension holds a candidate back by how near it is to many entities."""
    free = left[~known.settled(0, len(left))]
    if len(free) < HUB_NEIGHBOURS:
        return left, right
    hubness = nearest(right, free, HUB_NEIGHBOURS)[0].mean(axis=1)
    return np.column_stack([left, np.ones_like(left[:, 0])]), np.column_stack([right, (hubness.mean() - hubness) / 2])
