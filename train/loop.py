"""The training loop that every gradient-trained model shares."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import torch

from engine.arrays import Ints, sample
from engine.completion.evaluation import rank_facts
from engine.completion.scorer import Scorer, Weights
from engine.device import Device
from engine.errors import LacunaError
from engine.progress import track
from train.task import Task, setting

VALIDATION_FACTS = 1000


class AnyTask(Protocol):
    @property
    def device(self) -> Device: ...

    @property
    def can_validate(self) -> bool: ...


@dataclass(frozen=True)
class Schedule:
    """`epochs` passes over the facts, held between two numbers of steps so that any graph gets its due."""

    epochs: float
    fewest_steps: int
    most_steps: int
    batch_size: int
    checks: int = 8
    patience: int = 2


@dataclass(frozen=True)
class FactSchedule(Schedule):
    fraction: float = setting(1.0, most=1)  # of the training facts, to study how much data a model needs


def validation_mrr(task: Task, scorer: type[Scorer]) -> Callable[[Weights], float]:
    graph = task.graph
    facts = sample(graph.valid, VALIDATION_FACTS // 2 if scorer.is_slow else VALIDATION_FACTS)

    def mrr(weights: Weights) -> float:
        return rank_facts(scorer(weights, graph, graph.train_facts, {}), facts, graph.facts, quietly=True).mrr

    return mrr


def train_with_early_stopping(
    task: AnyTask,
    schedule: Schedule,
    examples: Ints,
    step: Callable[[torch.Tensor, float], torch.Tensor],
    snapshot: Callable[[], Weights],
    quality: Callable[[Weights], float] | None,
) -> Weights:
    """Call `step` with batches of `examples` and the share of steps done; it returns its loss.

    Returns the snapshot of the best `quality` on validation facts, or the last one if there are none.
    """
    batch_size = min(schedule.batch_size, max(64, len(examples) // 20), len(examples))
    wanted = math.ceil(schedule.epochs * len(examples) / batch_size)
    steps = min(max(wanted, schedule.fewest_steps), schedule.most_steps)
    checks = {steps * number // schedule.checks for number in range(1, schedule.checks + 1)}
    batches = _batches(torch.from_numpy(examples).long().to(task.device.where), batch_size)
    best, best_quality, worse = None, -math.inf, 0
    for done in track(range(steps), "Training"):
        if not torch.isfinite(step(next(batches), done / steps)):
            raise LacunaError("Training diverged: the loss is not a number. Lower the learning rate.")
        if done + 1 in checks and quality and task.can_validate:
            measured = quality(weights := snapshot())
            if measured > best_quality:
                best, best_quality, worse = weights, measured, 0
            else:
                worse += 1
            if worse == schedule.patience:
                break
    return best or snapshot()


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, peak_rate: float, done: float) -> torch.Tensor:
    """One step, at a rate that rises over the first twentieth of training and then falls to nothing."""
    for group in optimiser.param_groups:
        group["lr"] = peak_rate * min(0.1 + 20 * done, 1 - done)
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
    return loss


def _batches(examples: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
    while True:
        order = torch.randperm(len(examples))[: len(examples) // size * size].to(examples.device)
        yield from examples[order].split(size)
