"""The training loop that every gradient-trained model shares."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

import torch

from engine.arrays import Ints, sample
from engine.completion.evaluation import rank_facts
from engine.completion.scorer import Scorer, Weights
from engine.device import Device
from engine.errors import LacunaError
from engine.progress import Measure, record, track
from engine.terminal import uninterrupted
from train.shared.bookmarks import Bookmarks
from train.shared.task import Task, setting
from train.shared.team import Team

VALIDATION_FACTS = 1000
LOSSES_RECORDED = 100
BOOKMARK_SECONDS = 120
AGREE, STOP = "agree", "stop"  # the leader's orders, beside batches


class AnyTask(Protocol):
    @property
    def device(self) -> Device: ...

    @property
    def can_validate(self) -> bool: ...

    @property
    def bookmarks(self) -> Bookmarks: ...

    @property
    def effort(self) -> float: ...

    @property
    def kind(self) -> str: ...


@dataclass(frozen=True)
class Schedule:
    """`epochs` passes over the facts, held between two numbers of steps so that any graph gets its due."""

    epochs: float
    fewest_steps: int
    most_steps: int
    batch_size: int
    checks: int = 8
    patience: int = 2

    def batch_size_for(self, examples: int) -> int:
        return min(self.batch_size, max(64, examples // 20), examples)

    def steps_for(self, examples: int) -> int:
        wanted = math.ceil(self.epochs * examples / self.batch_size_for(examples))
        return min(max(wanted, self.fewest_steps), self.most_steps)

    def examples_seen(self, examples: int) -> int:
        return self.steps_for(examples) * self.batch_size_for(examples)


@dataclass(frozen=True)
class FactSchedule(Schedule):
    fraction: float = setting(1.0, most=1)  # of the training facts, to study how much data a model needs


def validation_mrr(task: Task, scorer: type[Scorer]) -> Callable[[Weights], float]:
    graph = task.graph
    facts = sample(graph.valid, VALIDATION_FACTS // 2 if scorer.is_slow else VALIDATION_FACTS)

    def mrr(weights: Weights) -> float:
        return rank_facts(scorer(weights, graph, graph.train_facts, {}), facts, graph.facts, quietly=True).mrr

    return mrr


@dataclass(frozen=True)
class Learner:
    step: Callable[[torch.Tensor, float], torch.Tensor]  # from a batch and the share of steps done, to its loss
    snapshot: Callable[[], Weights]
    memory: Callable[[], Mapping[str, torch.Tensor]]  # the very tensors that steps change
    team: Team = field(default_factory=Team)  # if `step` takes only this process's share of the batch

    def stepped(self, batch: torch.Tensor, done: float) -> float:
        """The leader's side of a step. Returns the loss."""
        self.team.told((batch.cpu() if self.team.size > 1 else batch, done))
        return self.team.total(self.step(batch, done)).item()

    def agree(self) -> None:
        """The leader's side of giving all processes its state."""
        self.team.told(AGREE)
        self.team.copy_from_leader(self.memory().values())

    def follow(self, device: torch.device) -> Weights:
        """The others' side of a whole loop."""
        while (order := self.team.told()) != STOP:
            if order == AGREE:
                self.team.copy_from_leader(self.memory().values())
            else:
                self.team.total(self.step(order[0].to(device), order[1]))
        return self.snapshot()


@dataclass
class _Course:
    """How far a loop has come."""

    done: int = 0
    worse: int = 0  # checks since the best
    best_quality: float = -math.inf
    best: Weights | None = None

    def bookmark(self, memory: Mapping[str, torch.Tensor]) -> Weights:
        tensors = {f"memory.{name}": tensor.detach().cpu().numpy() for name, tensor in memory.items()}
        tensors |= {f"best.{name}": tensor for name, tensor in (self.best.tensors if self.best else {}).items()}
        return Weights(tensors, vars(self) | {"best": self.best and self.best.details})

    @classmethod
    def resumed(cls, bookmark: Weights, memory: Mapping[str, torch.Tensor]) -> "_Course":
        with torch.no_grad():
            for name, tensor in memory.items():
                tensor.copy_(torch.from_numpy(bookmark.tensors[f"memory.{name}"]).reshape(tensor.shape))
        best = {name[5:]: tensor for name, tensor in bookmark.tensors.items() if name.startswith("best.")}
        return cls(**{**bookmark.details, "best": Weights(best, bookmark.details["best"]) if best else None})


def train_with_early_stopping(
    task: AnyTask, schedule: Schedule, examples: Ints, learner: Learner, quality: Callable[[Weights], float] | None
) -> Weights:
    """The snapshot of the best `quality` on validation facts, or the last one if there are none.

    An interrupted loop leaves a bookmark, and goes on from it the next time.
    """
    if not learner.team.leads:
        return learner.follow(task.device.where)
    loop = task.bookmarks.next_loop()
    if (weights := task.bookmarks.load(f"loop-{loop}-finished")) is None:
        weights = _lead(task, schedule, examples, learner, quality if task.can_validate else None, loop)
        task.bookmarks.save(f"loop-{loop}-finished", weights)
    learner.team.told(STOP)
    return weights


def _lead(
    task: AnyTask,
    schedule: Schedule,
    examples: Ints,
    learner: Learner,
    quality: Callable[[Weights], float] | None,
    loop: int,
) -> Weights:
    name, part = f"loop-{loop}", task.kind + f", stage {loop}" * (loop > 1)
    steps, course = math.ceil(task.effort * schedule.steps_for(len(examples))), _Course()
    checks = {steps * number // schedule.checks for number in range(1, schedule.checks + 1)}
    batches = _batches(torch.from_numpy(examples).to(task.device.where), schedule.batch_size_for(len(examples)))
    if bookmark := task.bookmarks.load(name):
        learner.stepped(next(batches), 0)  # an optimiser makes its tensors in its first step
        course = _Course.resumed(bookmark, learner.memory())
        batches = islice(batches, course.done, None)
    learner.agree()
    losses, saved_at = [], time.monotonic()
    try:
        for done in track(range(course.done, steps), "Training"):
            with uninterrupted():
                losses.append(learner.stepped(next(batches), done / steps))
                course.done = done + 1
            if not math.isfinite(losses[-1]):
                task.bookmarks.clear()
                raise LacunaError("Training diverged: the loss is not a number. Lower the learning rate.")
            if len(losses) * LOSSES_RECORDED >= steps:
                record(Measure(part, "loss", course.done, sum(losses) / len(losses)))
                losses.clear()
            if course.done in checks and quality:
                record(Measure(part, "validation", course.done, measured := quality(weights := learner.snapshot())))
                course = _Course(course.done, 0, measured, weights) if measured > course.best_quality else course
                course.worse += course.best is not weights
                if course.worse >= schedule.patience:
                    break
            if time.monotonic() - saved_at > BOOKMARK_SECONDS:
                task.bookmarks.save(name, course.bookmark(learner.memory()))
                saved_at = time.monotonic()
    except KeyboardInterrupt:
        with uninterrupted():
            if course.done:
                task.bookmarks.save(name, course.bookmark(learner.memory()))
        raise
    return course.best or learner.snapshot()


def memory_of(optimiser: torch.optim.Optimizer) -> Callable[[], dict[str, torch.Tensor]]:
    """Its parameters, and what it keeps about each."""
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    return lambda: {
        f"{number}.{name}": tensor
        for number, parameter in enumerate(parameters)
        for name, tensor in {"value": parameter, **optimiser.state.get(parameter, {})}.items()
    }


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, peak_rate: float, done: float) -> torch.Tensor:
    loss.backward()
    advance(optimiser, peak_rate, done)
    return loss


def advance(optimiser: torch.optim.Optimizer, peak_rate: float, done: float) -> None:
    """One step, at a rate that rises over the first twentieth of training and then falls to nothing."""
    for group in optimiser.param_groups:
        group["lr"] = group.get("pace", 1) * peak_rate * min(0.1 + 20 * done, 1 - done)
    optimiser.step()
    optimiser.zero_grad()


def _batches(examples: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
    while True:
        order = torch.randperm(len(examples))[: len(examples) // size * size].to(examples.device)
        yield from (examples[rows].long() for rows in order.split(size))
