"""What the aligners from papers share: both graphs as one, a space of vectors, negatives and the training."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, layer_norm, normalize, relu

from engine.alignment.aligner import Pairing
from engine.alignment.known import Known
from engine.arrays import Floats, Ints, slices
from engine.completion.scorer import Weights
from engine.device import Device
from engine.graph.facts import both_ways
from engine.graph.graph import Graph
from engine.vectors import nearest
from train.shared.bookmarks import Bookmarks
from train.shared.loop import Learner, Schedule, descend, memory_of, train_with_early_stopping
from train.shared.products import products
from train.shared.task import Cost

POOL = 1000  # entities among which the nearest are sought, for truncated negatives

Vectors = tuple[Floats, Floats]


@dataclass(frozen=True)
class AlignTask:
    pairing: Pairing
    known: Known  # without the validation pairs
    validation: Ints
    device: Device
    seed: int
    bookmarks: Bookmarks = field(default_factory=Bookmarks)
    kind: str = ""
    effort: float = 1

    @property
    def can_validate(self) -> bool:
        return len(self.validation) > 0


@dataclass(frozen=True)
class Aligning(Schedule):
    epochs: float = 60
    fewest_steps: int = 400
    most_steps: int = 4000
    batch_size: int = 8192
    checks: int = 10
    patience: int = 5
    width: int = 128
    learning_rate: float = 0.1
    layer_pace: float = 0.1  # the learning rate of what all entities share, as a share of the vectors'
    rounds: int = 20  # how often negatives and found pairs are renewed


def aligning_cost(left: Graph, right: Graph, config: Aligning, vectors_an_edge: float) -> Cost:
    """`vectors_an_edge` is about how many a step handles for each edge of its batch."""
    edges, entities = 2 * (left.fact_count + right.fact_count), len(left.entities) + len(right.entities)
    numbers = (4 * entities + vectors_an_edge * config.batch_size_for(edges)) * config.width
    searching = config.rounds * entities**2 * (config.width + 100) / 4e11
    return Cost(3 + searching + config.steps_for(edges) * (0.003 + numbers / 7e8), 0.2 + numbers / 5e7)


class Joint:
    """The right graph's entities and relations are numbered after the left's. Edges run both ways."""

    def __init__(self, task: AlignTask) -> None:
        left, right = task.pairing.graphs
        self.task, self.split = task, len(left.entities)
        self.entity_count = self.split + len(right.entities)
        self.relation_count = len(left.relations) + len(right.relations)
        shift = np.array([self.split, len(left.relations), self.split])
        self.triples = np.concatenate([left.triples, right.triples + shift])
        self.edges = both_ways(self.triples, self.relation_count)
        self.seeds = self.numbered(task.known.same)

    def numbered(self, pairs: Ints) -> Tensor:
        return self.tensor(pairs + np.array([0, self.split]))

    def tensor(self, numbers: Ints) -> Tensor:
        return torch.from_numpy(numbers).long().to(self.task.device.where)

    def partners(self, *pairs: Tensor) -> Tensor:
        """Each entity's partner, or itself."""
        partners, joined = self.tensor(np.arange(self.entity_count)), torch.cat(pairs)
        partners[joined[:, 0]], partners[joined[:, 1]] = joined[:, 1], joined[:, 0]
        return partners

    def strangers(self, entities: Tensor, count: int) -> Tensor:
        """For each entity, random ones of the same graph."""
        is_right = (entities >= self.split)[:, None]
        sizes = torch.where(is_right, self.entity_count - self.split, self.split)
        return (
            torch.rand(len(entities), count, device=entities.device, dtype=torch.float64) * sizes
        ).long() + self.split * is_right

    def fit(
        self,
        space: "Space",
        config: Aligning,
        loss_of: Callable[[Tensor], Tensor],
        renew: Callable[[Vectors], None] | None = None,
    ) -> Vectors:
        """`loss_of` takes a batch of edges. `renew` is called at the start of each round but the first."""
        named = space.to(self.task.device.where).named_parameters()
        groups = [{"params": [value], "pace": 1 if "table" in name else config.layer_pace} for name, value in named]
        optimiser = torch.optim.Adam(groups, fused=True)
        round_ = 0

        def step(edges: Tensor, done: float) -> Tensor:
            nonlocal round_
            if renew and int(done * config.rounds) > round_:
                round_ = int(done * config.rounds)
                renew(self.vectors(space))
            return descend(optimiser, loss_of(edges), config.learning_rate, done)

        def snapshot() -> Weights:
            return Weights(dict(zip(("left", "right"), self.vectors(space), strict=True)))

        best = train_with_early_stopping(
            self.task, config, self.edges, Learner(step, snapshot, memory_of(optimiser)), self._validation_mrr
        ).tensors
        return best["left"], best["right"]

    def vectors(self, space: "Space") -> Vectors:
        with torch.no_grad():
            vectors = normalize(space.aligned()).cpu().numpy()
        return vectors[: self.split], vectors[self.split :]

    def _validation_mrr(self, weights: Weights) -> float:
        left, right, pairs = weights.tensors["left"], weights.tensors["right"], self.task.validation
        free = np.flatnonzero(~self.task.known.settled(1, len(right)))
        is_partner = np.append(free, -1)[nearest(left[pairs[:, 0]], right[free], 20)[1]] == pairs[:, [1]]
        return float((is_partner / np.arange(1, 21)).sum(axis=1).mean())


def unit(vectors: Tensor) -> Tensor:
    """A layer norm gives unit length several times as fast as `normalize`, and costs one dimension."""
    width = vectors.shape[-1]
    return layer_norm(vectors, [width], vectors.new_full([width], width**-0.5), eps=1e-12)


class Space(nn.Module):
    """TransE's vectors: all have length 1. A relation read backwards is its negative."""

    rows: Tensor

    def __init__(self, joint: Joint, width: int) -> None:
        super().__init__()
        self.entity_table = nn.Parameter(torch.randn(joint.entity_count, width) / width**0.5)
        self.relation_table = nn.Parameter(0.1 * torch.randn(joint.relation_count, width) / width**0.5)
        self.register_buffer("rows", torch.arange(joint.entity_count))

    def share(self, pairs: Tensor) -> None:
        """From now on, the two of each pair have one vector."""
        self.rows[pairs[:, 1].to(self.rows.device)] = pairs[:, 0].to(self.rows.device)

    def entities(self) -> Tensor:
        return unit(embedding(self.rows, self.entity_table))

    def relations(self) -> Tensor:
        forwards = normalize(self.relation_table)
        return torch.cat([forwards, -forwards])

    def aligned(self) -> Tensor:
        """The vectors by which entities of the two graphs are compared."""
        return self.entities()


def energies(entities: Tensor, relations: Tensor, edges: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor]:
    """|h + r - t|² of each edge, and of each with its tail swapped for its rivals. Entities have unit length."""
    aims = embedding(edges[:, 0], entities) + embedding(edges[:, 1], relations)
    tails = torch.cat([edges[:, 2:], rivals], dim=1)
    both = aims.square().sum(1, keepdim=True) + 1 - 2 * products(aims, entities, tails)
    return both[:, 0], both[:, 1:]


def limit_loss(true: Tensor, false: Tensor, low: float, high: float, balance: float) -> Tensor:
    """BootEA's: facts should fall below one limit, and their corruptions rise above another."""
    return (relu(true - low) + balance * relu(high - false).sum(1)).mean()


def copied_across(edges: Tensor, partners: Tensor, chances: Tensor) -> Tensor:
    """Each end is swapped for its partner by its own chance, so that a pair learns from the facts of both."""
    edges, ends = edges.clone(), edges[:, ::2]
    edges[:, ::2] = torch.where(torch.rand(ends.shape, device=ends.device) < chances[ends], partners[ends], ends)
    return edges


class NearMisses:
    """Truncated negatives: an entity's rivals come from the nearest `share` of its own graph."""

    def __init__(self, joint: Joint, share: float) -> None:
        self._joint, self._count = joint, max(2, round(share * POOL))
        self._rng = np.random.default_rng(joint.task.seed)
        self._nearest: Tensor | None = None

    def renew(self, vectors: Vectors) -> None:
        """The nearest tenth of a random pool is a sample of the nearest tenth of all, and far cheaper to find."""
        parts = []
        for side, first in zip(vectors, (0, self._joint.split), strict=True):
            for rows in slices(len(side), POOL):
                pool = self._rng.choice(len(side), POOL, replace=len(side) < POOL)
                parts.append(first + pool[nearest(side[rows], side[pool], self._count)[1]])
        self._nearest = self._joint.tensor(np.concatenate(parts))

    def __call__(self, entities: Tensor, count: int) -> Tensor:
        """Until the first renewal they come from anywhere, as does one that would be the entity itself."""
        strangers = self._joint.strangers(entities, count)
        if self._nearest is None:
            return strangers
        near = self._nearest[entities[:, None], torch.randint_like(strangers, self._count)]
        return torch.where(near == entities[:, None], strangers, near)
