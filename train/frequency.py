"""The baseline learns nothing: it counts the facts that it is served with."""

from dataclasses import dataclass

from engine.completion.scorer import Weights
from engine.graph.graph import Graph
from train.shared.task import Cost, Task, Trained


@dataclass(frozen=True)
class Config:
    pass


PRESETS = {"quick": Config(), "standard": Config(), "full": Config()}


def cost(graph: Graph, config: Config) -> Cost:
    return Cost(len(graph.entities) ** 0.5 / 100, 0.1)


def fit(task: Task, config: Config) -> Trained:
    return Trained(Weights())
