"""Mining path rules: find the paths that join the ends of known facts, then count how often each is right."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints, int_rows, sample, sorted_distinct
from engine.completion.scorer import Weights
from engine.completion.signals.paths import (
    ANY,
    EDGE,
    END,
    LONGEST,
    NODE,
    PARENT,
    backwards,
    edge_span,
    new_tree,
    visits,
    walk,
)
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.kernels import across_cores, inner_kernel, kernel
from engine.progress import track
from train.shared.task import Cost, Task, Trained

MOST_PATHS_PER_FACT = 64  # of each length


@dataclass(frozen=True)
class Config:
    longest: int = 0  # 0 chooses by the graph's density
    examples: int = 1500  # facts searched for paths, per relation and direction
    candidates: int = 1500  # the commonest paths, whose confidence is then counted
    starts: int = 3000  # entities on which it is counted
    kept: int = 500
    smoothing: float = 5
    least_confidence: float = 0.002


PRESETS = {
    "quick": Config(examples=200, candidates=200, starts=400, kept=80),
    "standard": Config(),
    "full": Config(examples=4000, candidates=3000, starts=6000, kept=1000),
}


def cost(graph: Graph, config: Config) -> Cost:
    return Cost(1 + len(graph.entities) ** 0.5 / 100 + min(len(graph.train), 500_000) * config.starts / 4e7, 0.3)


def fit(task: Task, config: Config) -> Trained:
    facts = task.graph.train_facts
    edges = task.graph.train_edges
    longest = min(config.longest or _affordable_length(facts), LONGEST)
    effort = min(1.0, 24 / facts.relation_count) ** 0.5  # many relations share the same budget
    mined = []
    order = np.argsort(edges[:, 1], kind="stable")
    bounds = np.searchsorted(edges[:, 1], np.arange(2 * facts.relation_count + 1), sorter=order)
    for relation in track(range(2 * facts.relation_count), "Mining rules"):
        own = edges[order[bounds[relation] : bounds[relation + 1]]]
        examples = int_rows(sample(own, int(config.examples * effort), task.seed), 3)
        starts = sample(sorted_distinct(own[:, 0]), int(config.starts * effort**2), task.seed)
        paths = _commonest_paths(facts, examples, longest, int(config.candidates * effort))
        mined.append(_best_rules(facts, relation, paths, starts, config))
    tensors = {name: np.concatenate([rules[name] for rules in mined]) for name in mined[0]}
    return Trained(Weights(tensors | {"offsets": np.cumsum([0] + [len(rules["paths"]) for rules in mined])}))


def _affordable_length(facts: Facts) -> int:
    """Longer paths multiply with the degree, and say less."""
    degree = len(facts.keys) / np.count_nonzero(facts.degrees)
    return 4 if degree < 12 else 3 if degree < 50 else 2


def _commonest_paths(facts: Facts, examples: Ints, longest: int, most: int) -> Ints:
    found = np.concatenate(across_cores(lambda part: _joining_paths(facts, examples[part], longest), len(examples)))
    paths, counts = np.unique(found.view(f"V{found.itemsize * LONGEST}"), return_counts=True)
    paths = int_rows(paths.view(np.int32), LONGEST)
    lengths = (paths != END).sum(axis=1)
    return paths[np.argsort(-counts / 2.0**lengths, kind="stable")[:most]]


def _best_rules(facts: Facts, relation: int, paths: Ints, starts: Ints, config: Config) -> dict[str, np.ndarray]:
    right, cases = sum(across_cores(lambda part: _count(facts, relation, paths, starts[part]), len(starts)))  # type: ignore[misc]
    confidences = (right / (cases + config.smoothing)).astype(np.float32)
    sound = np.flatnonzero((right >= 2) & (confidences >= config.least_confidence))
    useful = sound[np.argsort(-(confidences * np.sqrt(right))[sound], kind="stable")[: config.kept]]
    best = useful[np.argsort(-confidences[useful], kind="stable")]
    return {"paths": paths[best], "confidences": confidences[best], "right": right[best], "cases": cases[best]}


@kernel
def _joining_paths(facts: Facts, examples: Ints, longest: int) -> Ints:
    """The relation paths between each example's ends, found by walking from both until the walks meet."""
    found = np.full((len(examples) * longest * MOST_PATHS_PER_FACT, LONGEST), END, np.int32)
    outward, inward, anywhere = new_tree(), new_tree(), np.full(LONGEST, ANY, np.int32)
    last_arrival, earlier_arrival = np.full(facts.entity_count, -1, np.int32), np.empty(len(inward), np.int32)
    size = 0
    for example in range(len(examples)):
        head, relation, tail = examples[example]
        for length in range(1, longest + 1):
            out_length, room = (length + 1) // 2, size + MOST_PATHS_PER_FACT
            in_low, in_high = walk(facts, tail, anywhere[: length - out_length], inward)
            for row in range(in_low, in_high):
                earlier_arrival[row], last_arrival[inward[row, NODE]] = last_arrival[inward[row, NODE]], row
            low, high = walk(facts, head, anywhere[:out_length], outward)
            for offset in range(high - low):
                row = low + (offset * 8191 + example) % (high - low)  # scattered, since room may run out
                other = last_arrival[outward[row, NODE]]
                is_the_fact = length == 1 and facts.relations[outward[row, EDGE]] == relation
                while other >= 0 and size < room and not is_the_fact:
                    size += _join(facts, outward, row, inward, other, out_length, found[size])
                    other = earlier_arrival[other]
            for row in range(in_low, in_high):
                last_arrival[inward[row, NODE]] = -1
    return found[:size]


@inner_kernel
def _join(facts: Facts, outward: Ints, row: int, inward: Ints, other: int, out_length: int, path: Ints) -> bool:
    """Write the path of two walks that meet, unless they also cross elsewhere."""
    before = inward[other, PARENT]
    while before >= 0:
        if visits(outward, row, inward[before, NODE]):
            return False
        before = inward[before, PARENT]
    for step in range(out_length - 1, -1, -1):
        path[step], row = facts.relations[outward[row, EDGE]], outward[row, PARENT]
    step = out_length
    while other > 0:
        path[step] = backwards(facts, facts.relations[inward[other, EDGE]])
        other, step = inward[other, PARENT], step + 1
    return True


@kernel
def _count(facts: Facts, relation: int, paths: Ints, starts: Ints) -> Ints:
    """For each path: how many of the entities that it reaches are answers, and how many it reaches."""
    counts = np.zeros((2, len(paths)), np.int64)
    tree = new_tree()
    answer_of, reached_in = np.full(facts.entity_count, -1), np.full(facts.entity_count, -1)
    turn = 0
    for start in starts:
        first, last = edge_span(facts, start, relation)
        for edge in range(first, last):
            answer_of[facts.targets[edge]] = start
        for rule in range(len(paths)):
            low, high = walk(facts, start, paths[rule], tree)
            turn += 1
            for end in tree[low:high, NODE]:
                if reached_in[end] != turn:
                    reached_in[end] = turn
                    counts[0, rule] += answer_of[end] == start
                    counts[1, rule] += 1
    return counts
