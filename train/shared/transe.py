"""TransE (Bordes et al., 2013): its loss, which DKRL extends, and quick entity vectors for clustering."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from engine.arrays import Bools, Floats, Ints
from engine.completion.scorer import Weights
from train.shared.loop import Learner, Schedule, descend, memory_of, train_with_early_stopping
from train.shared.task import Task

DIMENSIONS, MARGIN, LEARNING_RATE = 50, 2.0, 0.02
SCHEDULE = Schedule(epochs=20, fewest_steps=200, most_steps=1000, batch_size=8192)


def energy(head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
    return (head + relation - tail).abs().sum(-1)


def margin_loss(true: Tensor, corrupted: Tensor, is_false: Tensor, margin: float) -> Tensor:
    """Over energies: each fact should be `margin` below its corruption."""
    return ((margin + true - corrupted).relu() * is_false).mean()


def transe_vectors(task: Task, corrupt: Callable[[Ints], tuple[Ints, Bools]]) -> Floats:
    device = task.device.where
    entities, relations = (
        (0.1 * torch.randn(len(catalog), DIMENSIONS)).to(device).requires_grad_()
        for catalog in (task.graph.entities, task.graph.relations)
    )
    optimiser = torch.optim.Adam([entities, relations], fused=True)

    def step(batch: Tensor, done: float) -> Tensor:
        corrupted, is_false = (torch.from_numpy(array).to(device) for array in corrupt(batch.cpu().numpy()))
        tables = (unit := normalize(entities)), relations, unit
        energies = (energy(*map(torch.embedding, tables, rows.T)) for rows in (batch, corrupted))
        return descend(optimiser, margin_loss(next(energies), next(energies), is_false, MARGIN), LEARNING_RATE, done)

    def snapshot() -> Weights:
        return Weights({"entities": normalize(entities).detach().cpu().numpy()})

    return train_with_early_stopping(
        task, SCHEDULE, task.graph.train, Learner(step, snapshot, memory_of(optimiser)), quality=None
    ).tensors["entities"]
