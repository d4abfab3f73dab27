"""The baseline learns nothing: it counts the facts that it is served with."""

from dataclasses import dataclass

from engine.completion.scorer import Weights
from train.task import Task, Trained


@dataclass(frozen=True)
class Config:
    pass


PRESETS = {"quick": Config(), "standard": Config(), "full": Config()}


def fit(task: Task, config: Config) -> Trained:
    return Trained(Weights())
