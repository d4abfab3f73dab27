"""The blend: its members are trained first, and its reranker on the shortlists of validation queries."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from engine.arrays import Floats, sample
from engine.completion.advisers import group_totals, leaders
from engine.completion.evaluation import MOST_TESTED_CELLS
from engine.completion.models.blend import feature_matrix
from engine.completion.ranking import query_batches
from engine.completion.registry import OPTIONAL_SIGNALS, SPARABLE_SIGNALS
from engine.completion.scorer import Scorer, Weights
from engine.completion.shortlist import Shortlister
from engine.completion.signals.mentions import mention_tensors
from engine.completion.signals.traits import holders, trait_keys
from engine.errors import one_of
from engine.graph.facts import Facts, both_ways
from engine.graph.graph import Graph
from engine.progress import track
from engine.text.words import has_text
from train.shared.reranker import Boosting, Examples, binned, fit_reranker
from train.shared.task import Cost, Task, Trained, setting

FEWEST_HOLDERS, FEWEST_QUERIES_FOR_TREES = 5, 60
ADVISED_QUERIES = 1000
DOUBT = 20.0  # how hard an adviser's weight is drawn towards nothing


@dataclass(frozen=True)
class Config(Boosting):
    queries: int = 10_000
    breadth: float = setting(1.0, least=0.1)  # of the shortlist
    traits: int = 4000
    trait_penalty: float = 60
    also: str = ""  # further models to hear, with commas: the graph's newest trained one of each kind
    without: str = ""  # signals to leave out, with commas


PRESETS = {
    "quick": Config(queries=1000, breadth=0.6, traits=500, rounds=50, learning_rate=0.25, leaves=12, patience=5),
    "standard": Config(),
    "full": Config(queries=24_000, breadth=1.25, traits=6000, rounds=600, learning_rate=0.07, leaves=32, patience=20),
}


def parents(graph: Graph, config: Config) -> tuple[str, ...]:
    return tuple(kind for kind in ("rules", "frequency", "complex", "text") if kind not in _left_out(config))


def _left_out(config: Config) -> list[str]:
    return _listed(config.without, SPARABLE_SIGNALS, "signal to leave out")


def _listed(names: str, choices: Collection[str], noun: str) -> list[str]:
    return [one_of(choices, name.strip(), noun) for name in names.split(",") if name.strip()]


def borrowed(config: Config) -> list[str]:
    """Parents that are taken as they are, whatever their settings."""
    return _listed(config.also, OPTIONAL_SIGNALS, "further signal")


def cost(graph: Graph, config: Config) -> Cost:
    fitted = min(config.queries, 2 * len(graph.valid))
    asked = 2 * fitted + min(2 * len(graph.test), MOST_TESTED_CELLS // len(graph.entities))
    return Cost(
        2 + fitted * config.rounds**0.5 / 3000 + asked * (2 + len(graph.entities) / 60_000) / 1000,
        0.3 + config.breadth * fitted / 10_000 + min(len(graph.entities), 1_000_000) / 1_000_000,
    )


def fit(task: Task, config: Config) -> Trained:
    graph = task.graph
    tensors = mention_tensors(graph.entities) if "words" not in _left_out(config) and has_text(graph.entities) else {}
    tensors |= trait_tensors(graph.train_facts, config) if "traits" not in _left_out(config) else {}
    members = {kind: parent for kind, parent in task.parents.items() if not parent.is_slow}
    breadth = {"breadth": config.breadth}
    shortlister = Shortlister(Weights(tensors, breadth), graph, graph.train_facts, members)
    examples, data = _collect_examples(task, shortlister, config, members)
    details, out_of_fold, scores = fit_reranker(examples, data, list(members), config, task.seed)
    if advisers := {kind: parent for kind, parent in task.parents.items() if parent.is_slow}:
        details["advisers"] = _adviser_weights(examples, scores, advisers)
    return Trained(Weights(tensors, details | breadth), lambda blend: blend.reranked_by(out_of_fold))


def trait_tensors(facts: Facts, config: Config) -> dict[str, NDArray[Any]]:
    """The commonest traits, and the weights that predict each from the others, in closed form."""
    keys, counts = np.unique(trait_keys(facts), return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(config.traits, (counts >= FEWEST_HOLDERS).sum())]
    if len(common) < 2:
        return {}
    has = holders(facts, traits := np.sort(keys[common]))
    precision = linalg.inv(
        (has.T @ has).toarray() + np.float32(config.trait_penalty) * np.eye(len(traits), dtype=np.float32)
    )
    weights = np.eye(len(traits), dtype=np.float32) - precision / precision.diagonal()
    return {"traits.keys": traits, "traits.weights": weights.astype(np.float16)}


def _adviser_weights(examples: Examples, scores: Floats, advisers: Mapping[str, Scorer]) -> dict[str, float]:
    """The weights under which the right ones among each query's leaders are likeliest. None is negative."""
    if not len(examples.right):
        return dict.fromkeys(advisers, 0.0)
    starts = examples.query_starts
    queries = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(examples.right)))
    rows = leaders(queries, scores)
    rows = rows[np.isin(queries[rows], sample(np.unique(queries[rows][examples.right[rows]]), ADVISED_QUERIES))]
    opinions = np.column_stack([adviser.score(examples.triples[rows]) for adviser in advisers.values()])
    is_right = examples.right[rows]

    def loss(weights: Floats) -> float:
        advised = scores[rows] + opinions.astype(float) @ weights
        right = group_totals(queries[rows][is_right], advised[is_right])[np.unique(queries[rows])]
        return (
            group_totals(queries[rows], advised)[np.unique(queries[rows])] - right
        ).sum() + DOUBT * weights @ weights

    fitted = (
        optimize.minimize(loss, np.zeros(len(advisers)), bounds=optimize.Bounds(0)).x
        if len(rows)
        else np.zeros(len(advisers))
    )
    return dict(zip(advisers, fitted.tolist(), strict=True))


def _collect_examples(
    task: Task, shortlister: Shortlister, config: Config, members: Iterable[str]
) -> tuple[Examples, lightgbm.Dataset | None]:
    """And their features, if there are enough for trees."""
    graph, share_names = task.graph, [f"{member}.share" for member in members]
    valid = graph.index(graph.valid)
    queries = sample(np.unique(both_ways(graph.valid, len(graph.relations))[:, :2], axis=0), config.queries, task.seed)
    found, matrices, names = [graph.valid[:0]], [], share_names
    for batch in track(query_batches(len(queries), len(graph.entities)), "Making shortlists"):
        shortlist = shortlister(queries[batch])
        is_answered = np.isin(shortlist.rows, shortlist.rows[valid.contains(shortlist.triples)])
        if is_answered.any():
            found.append(shortlist.triples[is_answered])
            matrices.append(feature_matrix(shortlist.features, names := list(shortlist.features))[is_answered])
    triples, nothing = np.concatenate(found), np.zeros(0, np.float32)
    shares = {name: np.concatenate([nothing, *(m[:, names.index(name)] for m in matrices)]) for name in share_names}
    examples = Examples(triples, shares, valid.contains(triples))
    has_trees = len(examples.query_starts) >= FEWEST_QUERIES_FOR_TREES
    return examples, binned(matrices, names, examples.right) if has_trees else None
