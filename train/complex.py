"""ComplEx with the N3 penalty (Lacroix et al., 2018) and relation prediction (Chen et al., 2021)."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from engine.arrays import Floats
from engine.completion.models.complex import ComplEx
from engine.completion.scorer import Weights
from engine.graph.graph import Graph
from train.shared.loop import FactSchedule, Learner, train_with_early_stopping, validation_mrr
from train.shared.products import softmax_loss
from train.shared.task import Cost, Task, Trained


@dataclass(frozen=True)
class Config(FactSchedule):
    epochs: float = 8
    fewest_steps: int = 1600
    most_steps: int = 4000
    batch_size: int = 1024
    patience: int = 3
    dimensions: int = 128  # complex ones
    negatives: int = 2048  # sampled entities, beside the batch's own
    learning_rate: float = 0.3
    penalty: float = 0.15  # divided by the root of the facts per entity: sparse graphs overfit sooner
    relation_loss: float = 0.25
    head_start: float = 0  # entities start alike and relations apart, so the first steps learn what is common
    fewest_epochs: float = 2  # even beyond `most_steps`, since an entity learns only from its own facts

    def steps_for(self, examples: int) -> int:
        return max(super().steps_for(examples), int(self.fewest_epochs * examples / self.batch_size_for(examples)))


PRESETS = {
    "quick": Config(
        epochs=2.5, fewest_epochs=1, fewest_steps=400, most_steps=2000, batch_size=512, checks=2,
        dimensions=48, negatives=128, penalty=0.1, head_start=0.1,
    ),
    "standard": Config(),
    "full": Config(
        epochs=18, fewest_epochs=4, fewest_steps=3000, most_steps=10_000, patience=5,
        dimensions=256, learning_rate=0.2, relation_loss=0.5,
    ),
}  # fmt: skip


class RowAdagrad:
    """A table of vectors with one Adagrad sum a row, so that a step costs only the rows that it touches."""

    def __init__(self, rows: int, width: int, learning_rate: float, device: torch.device) -> None:
        self.vectors = (torch.randn(rows, width) * 1e-2).to(device)
        self.sums = torch.zeros(rows, device=device)
        self._learning_rate = learning_rate

    def take(self, rows: Tensor) -> Tensor:
        return self.vectors.index_select(0, rows).requires_grad_()

    def update(self, rows: Tensor, taken: Tensor) -> None:
        gradient = taken.grad
        assert gradient is not None
        self.sums[rows] += torch.linalg.vector_norm(gradient, dim=1).square() / gradient.shape[1]
        rates = self._learning_rate / (self.sums[rows].sqrt() + 1e-10)
        self.vectors.index_copy_(0, rows, torch.addcmul(taken.detach(), gradient, rates[:, None], value=-1))


def product(left: Tensor, right: Tensor) -> Tensor:
    """The complex product of vectors whose real and imaginary parts alternate."""
    left, right = (torch.view_as_complex(vectors.unflatten(-1, (-1, 2))) for vectors in (left, right))
    return torch.view_as_real(left * right).flatten(-2)


def n3(vectors: Tensor, uses: Tensor) -> Tensor:
    """The summed cubed moduli of the rows, each as often as it is used.

    The gradient of |z|³ is 3|z|z, which this gives with far fewer passes than autograd would.
    """
    with torch.no_grad():
        moduli = torch.hypot(vectors[:, 0::2], vectors[:, 1::2]) * (3 * uses[:, None])
        slopes = vectors * torch.view_as_real(torch.complex(moduli, moduli)).flatten(1)
    value = torch.dot(vectors.flatten(), slopes.flatten())
    return value - value.detach() * (2 / 3)


def loss_of(
    entities: Tensor,
    relations: Tensor,
    batch: Tensor,
    relation_weight: float,
    penalty: float,
    offsets: Tensor | None = None,
) -> Tensor:
    """`batch` indexes `entities`, all of which compete to be the tail, with `offsets` added to their scores."""
    head, relation, tail = (
        table.index_select(0, column) for table, column in zip((entities, relations, entities), batch.T, strict=True)
    )
    conjugate = torch.tensor([1.0, -1.0], device=head.device).repeat(head.shape[1] // 2)
    tail_loss = softmax_loss(product(head, relation), entities, batch[:, 2], offsets)
    relation_loss = softmax_loss(product(head * conjugate, tail), relations, batch[:, 1])
    uses = (
        torch.bincount(rows.flatten(), minlength=len(table))
        for table, rows in ((entities, batch[:, ::2]), (relations, batch[:, 1]))
    )
    cubes = sum(map(n3, (entities, relations), uses)) / len(batch)
    return tail_loss + relation_weight * relation_loss + penalty * cubes


def _rarities(graph: Graph, config: Config) -> Floats:
    """Minus the log of each entity's chance to be in a step. A rare rival stands in for those that are not."""
    degrees, edges = graph.train_facts.degrees, len(graph.train_facts.keys)
    draws = 2 * config.batch_size_for(2 * len(graph.train)) * degrees / edges + config.negatives / len(degrees)
    return -np.log(-np.expm1(-draws))


def _suited(config: Config, graph: Graph) -> Config:
    """Where a step meets most entities anyway, a graph gains from twice as many steps of half the size."""
    if len(graph.entities) > 2 * config.negatives:
        return config
    return replace(
        config,
        fewest_steps=2 * config.fewest_steps,
        learning_rate=config.learning_rate / 2,
        patience=2 * config.patience,
    )


def cost(graph: Graph, config: Config) -> Cost:
    config = _suited(config, graph)
    edges, entities = 2 * len(graph.train), len(graph.entities)
    rivals = min(entities, config.negatives + 2 * config.batch_size_for(edges))
    work = config.examples_seen(edges) * (rivals + 1000) * (config.dimensions + 128)
    return Cost(
        1 + entities**0.5 / 50 + work / 6e10 + config.steps_for(edges) / 1000,
        0.2 + entities * config.dimensions / 2.5e7,
    )


def can_start_from(earlier: Weights, graph: Graph, config: Config) -> bool:
    return "entities.sums" in earlier.tensors


def fit(task: Task, config: Config) -> Trained:
    config, entity_count, device = _suited(config, task.graph), len(task.graph.entities), task.device.where
    entities = RowAdagrad(entity_count, 2 * config.dimensions, config.learning_rate, device)
    relations = RowAdagrad(2 * len(task.graph.relations), 2 * config.dimensions, config.learning_rate, device)
    if config.head_start:
        entities.vectors[:, 0::2] += config.head_start
        relations.vectors.normal_(std=7 * config.head_start)
    memory = {
        "entities": entities.vectors, "entities.sums": entities.sums,
        "relations": relations.vectors, "relations.sums": relations.sums,
    }  # fmt: skip
    if task.warm:
        for name, tensor in memory.items():
            task.warm.fill(tensor, name, task.warm.entities if name.startswith("entities") else task.warm.relations)
    every_relation = torch.arange(len(relations.vectors), device=device)
    penalty = config.penalty / max(1, len(task.graph.train) / entity_count) ** 0.5
    rarities = torch.from_numpy(_rarities(task.graph, config)).float().to(device)

    def step(batch: Tensor, _: float) -> Tensor:
        sampled = torch.randint(entity_count, (config.negatives,)).to(device)
        rows, places = torch.cat([batch[:, 0], batch[:, 2], sampled]).unique(return_inverse=True)
        local = torch.stack([places[: len(batch)], batch[:, 1], places[len(batch) : 2 * len(batch)]], 1)
        some_entities, all_relations = entities.take(rows), relations.take(every_relation)
        with task.device.mixed_precision():
            loss = loss_of(some_entities, all_relations, local, config.relation_loss, penalty, rarities[rows])
        loss.backward()
        entities.update(rows, some_entities)
        relations.update(every_relation, all_relations)
        return loss

    def snapshot() -> Weights:
        return Weights({name: tensor.cpu().numpy().copy() for name, tensor in memory.items()})

    quality = validation_mrr(task, ComplEx)
    return Trained(
        train_with_early_stopping(
            task, config, task.graph.train_edges, Learner(step, snapshot, lambda: memory), quality
        )
    )
