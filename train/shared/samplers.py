"""False examples for training, made by swapping one part of a fact."""

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.errors import one_of
from engine.graph.facts import Facts
from engine.vectors import kmeans
from train.shared.task import Task
from train.shared.transe import transe_vectors

HEAD, RELATION, TAIL = range(3)
SAMPLERS = ("unif", "bern", "kmeans")
ATTEMPTS = 8
CLUSTERS, ANYWHERE = 8, 0.5


class Sampler:
    """`unif`: either end with equal chance, for any entity."""

    def __init__(self, facts: Facts, seed: int) -> None:
        self._facts, self._rng = facts, np.random.default_rng(seed)

    def corrupt(self, triples: Ints, part: int | None = None) -> tuple[Ints, Bools]:
        """A changed copy of each triple, and whether it is false: where nearly all swaps are facts, one may remain."""
        rows = np.arange(len(triples))
        if part is None:
            parts = np.where(self._rng.random(len(triples)) < self.head_chances(triples[:, RELATION]), HEAD, TAIL)
        else:
            parts = np.full(len(triples), part)
        corrupted = triples.copy()
        for attempt in range(ATTEMPTS):
            if part == RELATION:
                corrupted[rows, RELATION] = self._rng.integers(self._facts.relation_count, size=len(rows))
            else:
                corrupted[rows, parts[rows]] = self._replacements(triples[rows, parts[rows]], attempt)
            rows = rows[self._facts.contains(corrupted[rows])]
        return corrupted, ~np.isin(np.arange(len(triples)), rows)

    def head_chances(self, relations: Ints) -> Floats:
        return np.full(len(relations), 0.5)

    def _replacements(self, entities: Ints, attempt: int) -> Ints:
        return self._rng.integers(self._facts.entity_count, size=len(entities))


class Bernoulli(Sampler):
    """`bern`: the head with chance tph / (tph + hpt), so the end whose swap is less likely to be true."""

    def __init__(self, facts: Facts, seed: int) -> None:
        super().__init__(facts, seed)
        heads, tails = (facts.relation_usage().sign().sum(axis=0) + 1e-9).reshape(2, -1)
        self._head_chances = tails / (heads + tails)  # tph is facts / heads, and hpt is facts / tails

    def head_chances(self, relations: Ints) -> Floats:
        return self._head_chances[relations]


class Clustered(Bernoulli):
    """`kmeans`: as `bern`, for an entity of the same cluster.

    A share of swaps, and those that keep failing, take any entity: a model that has only met near misses
    cannot tell what is absurd.
    """

    def __init__(self, facts: Facts, seed: int, clusters: Ints) -> None:
        super().__init__(facts, seed)
        self._clusters, self._members = clusters, np.argsort(clusters, kind="stable")
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(clusters))])

    def _replacements(self, entities: Ints, attempt: int) -> Ints:
        own = self._clusters[entities]
        alike = self._members[self._rng.integers(self._starts[own], self._starts[own + 1])]
        is_free = self._rng.random(len(entities)) < (ANYWHERE if attempt < ATTEMPTS // 2 else 1)
        return np.where(is_free, super()._replacements(entities, attempt), alike)


def sampler_called(name: str, task: Task) -> Sampler:
    one_of(SAMPLERS, name, "sampler")
    facts = task.graph.train_facts
    if name != "kmeans":
        return (Sampler if name == "unif" else Bernoulli)(facts, task.seed)
    vectors = transe_vectors(task, Bernoulli(facts, task.seed).corrupt)
    return Clustered(facts, task.seed, kmeans(vectors, CLUSTERS, task.seed))
