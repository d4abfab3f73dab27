"""NAEA (Zhu et al., 2019): an entity's own vector, mixed with one that attends to its neighbours. It bootstraps."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, leaky_relu, normalize

from engine.graph.graph import Graph
from train.bootea import Bootstrapped, Labels
from train.shared.joint import AlignTask, Joint, Space, Vectors, aligning_cost, energies, limit_loss
from train.shared.task import Cost, setting

PAIRS_A_STEP, SHARPNESS = 1500, 10.0


@dataclass(frozen=True)
class Config(Bootstrapped):
    epochs: float = 25
    layer_pace: float = 0.01
    rounds: int = 12
    threshold: float = setting(0.8, most=1)
    negatives: int = 5
    balance: float = 0.4
    heads: int = 2
    neighbour_share: float = setting(0.8, most=1)
    likelihood_weight: float = 1.0


PRESETS = {
    "quick": Config(epochs=12, fewest_steps=200),
    "standard": Config(),
    "full": Config(epochs=300, most_steps=10**7, rounds=50, heads=4, negatives=10, balance=0.2),
}


class Attentive(Space):
    sources: Tensor
    along: Tensor
    targets: Tensor
    starts: Tensor

    def __init__(self, joint: Joint, config: Config) -> None:
        super().__init__(joint, config.width)
        self._share, width = config.neighbour_share, config.width
        own = np.arange(joint.entity_count)
        loops = np.column_stack([own, np.full_like(own, 2 * joint.relation_count), own])
        edges = np.concatenate([joint.edges, loops])
        by_source = torch.from_numpy(edges[np.argsort(edges[:, 0], kind="stable")]).long()
        for name, column in zip(("sources", "along", "targets"), by_source.T.contiguous(), strict=True):
            self.register_buffer(name, column)
        self.register_buffer("starts", torch.searchsorted(self.sources, torch.from_numpy(own)))
        self.projection = nn.Parameter(torch.eye(width))
        self.attention = nn.Parameter(0.1 * torch.randn(3, width, config.heads))  # for the entity, relation, neighbour

    def neighbourly(self, entities: Tensor, relations: Tensor) -> tuple[Tensor, Tensor]:
        """The neighbour-level vectors of entities and of relations. The heads are averaged."""
        entities, relations = entities @ self.projection, relations @ self.projection
        with_loop = torch.cat([relations, torch.zeros_like(relations[:1])])
        parts = zip(
            (entities, with_loop, entities), self.attention, (self.sources, self.along, self.targets), strict=True
        )
        own, via, other = ((vectors @ asking).index_select(0, rows) for vectors, asking, rows in parts)
        heed = leaky_relu(own + via + other, 0.2).clamp(max=30).exp()
        totals = heed.new_zeros(len(entities), heed.shape[1]).index_add(0, self.sources, heed)
        shares = (heed / totals.index_select(0, self.sources)).mean(1)
        gathered = embedding_bag(self.targets, entities, self.starts, mode="sum", per_sample_weights=shares)
        return normalize(gathered.tanh()), relations

    def aligned(self) -> Tensor:
        """Their cosine is the mix of the two levels' cosines."""
        entities = self.entities()
        neighbourly = self.neighbourly(entities, self.relations())[0]
        return torch.cat([self._share**0.5 * neighbourly, (1 - self._share) ** 0.5 * entities], dim=1)


def cost(left: Graph, right: Graph, config: Config) -> Cost:
    return aligning_cost(left, right, config, 40 + 2 * config.negatives)


def fit(task: AlignTask, config: Config) -> Vectors:
    joint = Joint(task)
    space, labels, share = Attentive(joint, config), Labels(joint, config), config.neighbour_share

    def loss_of(edges: Tensor) -> Tensor:
        edges, plain = labels.copied(edges), (space.entities(), space.relations())
        rivals, attentive = labels.near_misses(edges[:, 2], config.negatives), space.neighbourly(*plain)
        limits = config.low_limit, config.high_limit, config.balance
        own, near = (limit_loss(*energies(*level, edges, rivals), *limits) for level in (plain, attentive))
        drawn = labels.pairs[torch.randperm(len(labels.pairs))[:PAIRS_A_STEP]]
        chances = share * _own_partner(attentive[0], drawn) + (1 - share) * _own_partner(plain[0], drawn)
        return share * near + (1 - share) * own - config.likelihood_weight * chances.log().mean()

    return joint.fit(space, config, loss_of, labels.renew)


def _own_partner(units: Tensor, pairs: Tensor) -> Tensor:
    """The chance that each left entity picks its partner among the right ones of these pairs."""
    lefts, rights = embedding(pairs.T, units)
    return (SHARPNESS * lefts @ rights.T).softmax(1).diagonal()
