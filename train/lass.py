"""LASS: each fact against corrupted heads, relations and tails."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Ints
from engine.completion.models.lass import Lass, Translation
from engine.graph.graph import Graph
from train.shared.fine_tuning import PAPER_SETTINGS, FineTuning, Tuner, can_start_from, parents, tuning_cost
from train.shared.samplers import HEAD, RELATION, TAIL, Sampler
from train.shared.task import Cost, Task, Trained

__all__ = ["PRESETS", "Config", "can_start_from", "cost", "fit", "parents"]

SHARES_WORK = True


@dataclass(frozen=True)
class Config(FineTuning):
    epochs: float = 5
    fewest_steps: int = 300
    most_steps: int = 2000
    batch_size: int = 64


PRESETS = {
    "quick": Config(epochs=2, fewest_steps=150, most_steps=500, checks=2),
    "standard": Config(),
    "full": Config(**PAPER_SETTINGS, batch_size=128, learning_rate=3e-5),
}


def cost(graph: Graph, config: Config) -> Cost:
    return tuning_cost(graph, config, 1 + 3 * config.negatives)


def fit(task: Task, config: Config) -> Trained:
    tuner = Tuner(task, config, Lass)
    sampler = Sampler(task.graph.train_facts, task.seed)

    def corrupt(facts: Ints) -> list[tuple[Ints, Bools]]:
        return [sampler.corrupt(np.repeat(facts, config.negatives, axis=0), part) for part in (HEAD, RELATION, TAIL)]

    return Trained(tuner.fit_triples(Translation, corrupt, true_weight=3))  # the fact is in each of the three losses
