"""BERT-PKE: KG-BERT's triple classifier, on pruned descriptions and with a choice of sampler."""

from dataclasses import dataclass

from engine.completion.models.bert_pke import BertPke
from engine.graph.graph import Graph
from train.kg_bert import TripleClassifying, fit_classifier
from train.shared.fine_tuning import PAPER_SETTINGS, Tuner, can_start_from, parents, tuning_cost
from train.shared.task import Cost, Task, Trained, setting

__all__ = ["PRESETS", "Config", "can_start_from", "cost", "fit", "parents"]

SHARES_WORK = True


@dataclass(frozen=True)
class Config(TripleClassifying):
    epochs: float = 6.5
    most_steps: int = 2000
    sampler: str = "kmeans"
    around: int = setting(1)  # words kept on each side of the name
    phrases: int = setting(2)  # frequent n-grams kept


PRESETS = {
    "quick": Config(epochs=2, fewest_steps=150, most_steps=500, checks=2),
    "standard": Config(),
    "full": Config(**PAPER_SETTINGS, batch_size=32, learning_rate=5e-5, around=5, phrases=8),
}


def cost(graph: Graph, config: Config) -> Cost:
    return tuning_cost(graph, config, 1 + config.negatives)


def fit(task: Task, config: Config) -> Trained:
    tuner = Tuner(task, config, BertPke, pruning={"around": config.around, "phrases": config.phrases})
    return Trained(fit_classifier(task, config, tuner))
