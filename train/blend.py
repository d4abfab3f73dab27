"""The blend: its members are trained first, and its reranker on the shortlists of validation queries."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import sample
from engine.completion.models.blend import Blend
from engine.completion.ranking import query_batches
from engine.completion.scorer import Weights
from engine.completion.shortlist import Shortlister
from engine.completion.signals.mentions import mention_tensors
from engine.graph.facts import both_ways
from engine.graph.graph import Graph
from engine.progress import track
from engine.text.words import has_text
from train.reranker import Boosting, Examples, fit_reranker
from train.task import Cost, Task, Trained


@dataclass(frozen=True)
class Config(Boosting):
    queries: int = 10_000


PRESETS = {
    "quick": Config(queries=2000, rounds=80, learning_rate=0.2, patience=8),
    "standard": Config(),
    "full": Config(queries=30_000, rounds=1500, learning_rate=0.04, patience=50),
}


def parents(graph: Graph, config: Config) -> tuple[str, ...]:
    return "rules", "frequency", "complex", "text"


def cost(graph: Graph, config: Config) -> Cost:
    fitted = min(config.queries, 2 * len(graph.valid))
    asked = fitted + min(2 * len(graph.valid), 6000) + 2 * len(graph.test)
    return Cost(
        2 + fitted * config.rounds**0.5 / 5000 + asked * (1 + len(graph.entities) / 10_000) / 1000, 0.3 + fitted / 6000
    )


def fit(task: Task, config: Config) -> Trained:
    graph = task.graph
    tensors = mention_tensors(graph.entities) if has_text(graph.entities) else {}
    examples = _collect_examples(task, Shortlister(Weights(tensors), graph, graph.train_facts, task.parents), config)
    details, out_of_fold = fit_reranker(examples, list(task.parents), config, task.seed)
    weights = Weights(tensors, details)
    stand_in = Blend(weights, graph, graph.train_facts, task.parents)
    stand_in.reranker = out_of_fold
    return Trained(weights, stand_in)


def _collect_examples(task: Task, shortlister: Shortlister, config: Config) -> Examples:
    graph = task.graph
    valid = graph.index(graph.valid)
    queries = sample(np.unique(both_ways(graph.valid, len(graph.relations))[:, :2], axis=0), config.queries, task.seed)
    parts = []
    for batch in track(query_batches(len(queries), len(graph.entities)), "Making shortlists"):
        shortlist = shortlister(queries[batch])
        right = valid.contains(shortlist.triples)
        answered = np.isin(shortlist.rows, shortlist.rows[right])
        parts.append(Examples(shortlist.triples, shortlist.features, right).where(answered))
    if not parts:
        return Examples(graph.valid, {f"{member}.share": np.zeros(0) for member in task.parents}, np.zeros(0, bool))
    features = {name: np.concatenate([part.features.pop(name) for part in parts]) for name in list(parts[0].features)}
    return Examples(np.concatenate([p.triples for p in parts]), features, np.concatenate([p.right for p in parts]))
