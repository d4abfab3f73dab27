"""The training loop that every gradient-trained model shares."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch

from engine.arrays import sample
from engine.completion.evaluation import rank_facts
from engine.completion.scorer import Scorer, Weights
from engine.errors import LacunaError
from engine.graph.facts import both_ways
from engine.progress import track
from train.task import Task

VALIDATION_FACTS = 1000


@dataclass(frozen=True)
class Schedule:
    """`epochs` passes over the facts, held between two numbers of steps so that any graph gets its due."""

    epochs: float
    fewest_steps: int
    most_steps: int
    batch_size: int
    checks: int = 8
    patience: int = 2


def train_with_early_stopping(
    task: Task,
    schedule: Schedule,
    step: Callable[[torch.Tensor, float], torch.Tensor],
    snapshot: Callable[[], Weights],
    scorer: type[Scorer],
) -> Weights:
    """Call `step` with batches of facts in both directions and the share of steps done; it returns its loss.

    Returns the snapshot with the best validation MRR, or the last one if there are no validation facts.
    """
    graph = task.graph
    edges = torch.from_numpy(both_ways(graph.train, len(graph.relations))).long().to(task.device.where)
    batch_size = min(schedule.batch_size, max(64, len(edges) // 20), len(edges))
    wanted = math.ceil(schedule.epochs * len(edges) / batch_size)
    steps = min(max(wanted, schedule.fewest_steps), schedule.most_steps)
    checks = {steps * number // schedule.checks for number in range(1, schedule.checks + 1)}
    validation = sample(graph.valid, VALIDATION_FACTS)
    batches = _batches(edges, batch_size)
    best, best_mrr, worse = None, -1.0, 0
    for done in track(range(steps), "Training"):
        if not torch.isfinite(step(next(batches), done / steps)):
            raise LacunaError("Training diverged: the loss is not a number. Lower the learning rate.")
        if done + 1 in checks and len(validation):
            weights = snapshot()
            mrr = rank_facts(scorer(weights, graph, graph.train_facts, {}), validation, graph.facts, quietly=True).mrr
            best, best_mrr, worse = (weights, mrr, 0) if mrr > best_mrr else (best, best_mrr, worse + 1)
            if worse == schedule.patience:
                break
    return best or snapshot()


def _batches(edges: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
    while True:
        order = torch.randperm(len(edges))[: len(edges) // size * size].to(edges.device)
        yield from edges[order].split(size)
