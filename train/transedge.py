"""TransEdge (Sun et al., 2019): the translation is the edge's own vector, made from its relation and its two ends."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize

from train.bootea import Bootstrapped
from train.bootstrapping import edited, similar_pairs
from train.joint import AlignTask, Joint, NearMisses, Space, Vectors, limit_loss
from train.task import one_of

CONTEXTS = ("projection", "compression")


@dataclass(frozen=True)
class Config(Bootstrapped):
    epochs: float = 50
    batch_size: int = 4096
    most_steps: int = 5000
    width: int = 75
    negatives: int = 5
    low_limit: float = 0.2
    balance: float = 0.8
    context: str = "projection"  # or compression
    alignment_weight: float = 1.0


PRESETS = {
    "quick": Config(epochs=12, fewest_steps=200),
    "standard": Config(),
    "full": Config(epochs=300, most_steps=10**7, rounds=50, negatives=20),
}


class Contextual(Space):
    """Each entity has a second, interaction vector, from which its edges' vectors are made."""

    def __init__(self, joint: Joint, width: int, context: str) -> None:
        super().__init__(joint, width)
        self._compresses = context == "compression"
        self.interaction_table = nn.Parameter(torch.randn(joint.entity_count, width) / width**0.5)
        self.relation_table = nn.Parameter(torch.randn(2 * joint.relation_count, width) / width**0.5)
        self.from_head, self.from_tail = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.from_relation, self.combine = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def edge_vectors(self, heads: Tensor, along: Tensor, tails: Tensor) -> Tensor:
        """A layer over `[h; t]` is the sum of one over h and one over t, so those are applied once an entity."""
        contexts, relations = normalize(embedding(self.rows, self.interaction_table)), normalize(self.relation_table)
        head, tail = embedding(heads, self.from_head(contexts)), embedding(tails, self.from_tail(contexts))
        if self._compresses:
            for_head, for_tail = embedding(along, self.from_relation(relations)).chunk(2, dim=-1)
            return self.combine(torch.cat([(head + for_head).expand_as(tail), tail + for_tail], -1).tanh()).tanh()
        normal, relation = (head + tail).tanh(), embedding(along, relations)
        lengths = normal.square().sum(-1, keepdim=True) + 1e-9
        return relation - (relation * normal).sum(-1, keepdim=True) / lengths * normal

    def energies(self, entities: Tensor, edges: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor]:
        heads, tails = edges[:, :1], torch.cat([edges[:, 2:], rivals], dim=1)
        gaps = embedding(heads, entities) + self.edge_vectors(heads, edges[:, 1:2], tails) - embedding(tails, entities)
        both = gaps.square().sum(-1)
        return both[:, 0], both[:, 1:]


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

    return joint.fit(space, config, loss_of, renew)
