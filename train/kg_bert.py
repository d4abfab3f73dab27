"""KG-BERT: the triple classifier, and then the classifier that names the relation."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from engine.arrays import Ints, sample
from engine.completion.models.kg_bert import Classifier, KgBert
from engine.completion.scorer import Weights
from engine.graph.graph import Graph
from train.shared.fine_tuning import PAPER_SETTINGS, FineTuning, Tuner, can_start_from, parents, tuning_cost
from train.shared.samplers import sampler_called
from train.shared.task import Cost, Task, Trained

__all__ = ["PRESETS", "Config", "can_start_from", "cost", "fit", "parents"]

SHARES_WORK = True


@dataclass(frozen=True)
class TripleClassifying(FineTuning):
    epochs: float = 6
    fewest_steps: int = 400
    most_steps: int = 3000
    batch_size: int = 32
    negatives: int = 3
    sampler: str = "unif"


@dataclass(frozen=True)
class Config(TripleClassifying):
    relation_effort: float = 0.3  # the relation classifier's steps, as a share of the other's


PRESETS = {
    "quick": Config(epochs=2, fewest_steps=150, most_steps=500, checks=2),
    "standard": Config(),
    "full": Config(**PAPER_SETTINGS, batch_size=32, learning_rate=5e-5, relation_effort=4),
}


def cost(graph: Graph, config: Config) -> Cost:
    return tuning_cost(graph, config, 1 + config.negatives + config.relation_effort)


def fit(task: Task, config: Config) -> Trained:
    tuner = Tuner(task, config, KgBert)
    triples, relations = fit_classifier(task, config, tuner), _fit_relations(task, config, tuner)
    return Trained(Weights({**triples.tensors, **relations.tensors}, triples.details))


def fit_classifier(task: Task, config: TripleClassifying, tuner: Tuner) -> Weights:
    sampler = sampler_called(config.sampler, task)
    return tuner.fit_triples(Classifier, lambda facts: [sampler.corrupt(np.repeat(facts, config.negatives, axis=0))])


def _fit_relations(task: Task, config: Config, tuner: Tuner) -> Weights:
    reader, effort = tuner.new_reader(Classifier, outputs=len(task.graph.relations)), config.relation_effort

    def loss_of(facts: Ints) -> Tensor:
        logits = reader(tuner.entities[facts[:, 0]], tuner.entities[facts[:, 2]])
        return cross_entropy(logits, torch.from_numpy(facts[:, 1]).long().to(logits.device), reduction="sum")

    schedule = replace(config, epochs=effort * config.epochs, most_steps=max(1, round(effort * config.most_steps)))
    valid = sample(task.graph.valid, 1000)
    return tuner.fit(reader, "relations.", schedule, loss_of, lambda: -float(loss_of(valid)) / len(valid))
