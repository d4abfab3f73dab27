"""The graph: integer triples in their splits, with a catalog of entities and one of relations."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.arrays import Ints, int_rows, sample
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts, both_ways
from engine.graph.profile import Profile
from engine.graph.search import Finder
from engine.wording import counted

SPLITS = ("train", "valid", "test", "valid_false", "test_false")


class Triple(NamedTuple):
    head: int
    relation: int
    tail: int


class Review(NamedTuple):
    """A person's decision on a fact that a model proposed."""

    model: str
    relation: int
    log_odds: float  # the model's own, before any review had corrected them
    is_true: bool


def no_triples() -> Ints:
    return int_rows([], 3)


@dataclass(frozen=True, eq=False)
class Graph:
    entities: Catalog
    relations: Catalog
    train: Ints
    valid: Ints = field(default_factory=no_triples)
    test: Ints = field(default_factory=no_triples)
    valid_false: Ints = field(default_factory=no_triples)  # triples that the data labels as false
    test_false: Ints = field(default_factory=no_triples)
    rejected: Ints = field(default_factory=no_triples)  # triples that people have found false; they are not stored
    changes: Ints = field(default_factory=no_triples)  # the facts that people have added or removed
    reviews: Sequence[Review] = field(default=(), init=False)  # of a revised graph
    _imported: "Graph | None" = field(default=None, init=False)  # of a revised graph

    @property
    def splits(self) -> dict[str, Ints]:
        return {name: getattr(self, name) for name in SPLITS}

    @property
    def triples(self) -> Ints:
        """The true ones of all splits. One that stands in two splits comes twice."""
        return np.concatenate([self.train, self.valid, self.test])

    @cached_property
    def fact_count(self) -> int:
        return len(self.facts.keys) // 2

    @property
    def summary(self) -> str:
        entities, relations = (
            counted(len(self.entities), "entity", "entities"),
            counted(len(self.relations), "relation"),
        )
        return f"{entities}, {relations}, {counted(self.fact_count, 'fact')}"

    @cached_property
    def facts(self) -> Facts:
        """Every fact, held out or not."""
        return self.index(self.triples)

    @cached_property
    def train_facts(self) -> Facts:
        return self.index(self.train)

    @cached_property
    def rejections(self) -> Facts:
        return self.index(self.rejected)

    @cached_property
    def profile(self) -> Profile:
        return Profile(self.facts, self.entities)

    @cached_property
    def _train_profile(self) -> Profile:
        return Profile(self.train_facts, self.entities)

    def profile_of(self, facts: Facts) -> Profile:
        """Those of the graph's own two indexes are made once."""
        if facts is vars(self).get("facts"):
            return self.profile
        return self._train_profile if facts is vars(self).get("train_facts") else Profile(facts, self.entities)

    @cached_property
    def entity_finder(self) -> Finder:
        """That of the graph as imported serves for all its revisions."""
        return self._imported.entity_finder if self._imported else Finder(self.entities, "entity", self.facts.degrees)

    @cached_property
    def relation_finder(self) -> Finder:
        return Finder(self.relations, "relation", np.bincount(self.train[:, 1], minlength=len(self.relations)))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any fact, split or text does."""
        digest = hashlib.sha256()
        for catalog in (self.entities, self.relations):
            digest.update(catalog.table.write_ndjson().encode())
        for name, triples in self.splits.items():
            digest.update(name.encode() + triples.astype("<i4").tobytes())
        return digest.hexdigest()[:20]

    @property
    def revision(self) -> str:
        """Differs with the verdicts that have changed the facts. Empty if none has."""
        return hashlib.sha256(self.changes.astype("<i4").tobytes()).hexdigest()[:20] if len(self.changes) else ""

    def index(self, *parts: Ints) -> Facts:
        return Facts.of(np.concatenate(parts), len(self.entities), len(self.relations))

    def forwards(self, source: int, relation: int, target: int) -> Triple:
        """An edge as the fact that it stands for."""
        if relation < len(self.relations):
            return Triple(int(source), int(relation), int(target))
        return Triple(int(target), int(relation) - len(self.relations), int(source))

    def table(self, triples: Ints) -> pl.DataFrame:
        """The triples' exact ids, then their names."""
        catalogs = {"head": self.entities, "relation": self.relations, "tail": self.entities}
        parts = list(zip(catalogs.items(), triples.T, strict=True))
        ids = {part: catalog.ids.gather(numbers) for (part, catalog), numbers in parts}
        names = {f"{part}_name": catalog.names.gather(numbers) for (part, catalog), numbers in parts}
        return pl.DataFrame(ids | names)

    def numbered(self, table: pl.DataFrame) -> Ints:
        """The triples of a table of ids. Those that name what the graph lacks are left out."""
        catalogs = {"head": self.entities, "relation": self.relations, "tail": self.entities}
        triples = np.column_stack([catalog.numbers(table[part]) for part, catalog in catalogs.items()])
        return int_rows(triples[(triples >= 0).all(axis=1)], 3)

    def revised(self, true: Ints, false: Ints, reviews: Sequence[Review] = ()) -> "Graph":
        """After people's verdicts: new facts are training facts, and so is a test fact about the same pair.

        The fingerprint stays, so no model becomes stale.
        """
        added, removed = (
            self.index(true[~self.facts.contains(true)]).triples,
            self.index(false[self.facts.contains(false)]),
        )
        confirmed = self.index(true)
        splits = {
            name: _without(rows, confirmed if name.endswith("false") else removed) for name, rows in self.splits.items()
        }
        test, as_pair = splits["test"], np.array([1, 0, 1])
        is_given_away = self.index(added * as_pair, added[:, ::-1] * as_pair).contains(test * as_pair)
        splits |= {
            "train": np.concatenate([splits["train"], added, test[is_given_away]]),
            "test": test[~is_given_away],
        }
        changes = np.concatenate([added, removed.triples])
        graph = Graph(self.entities, self.relations, rejected=false, changes=changes, **splits)
        count = self.fact_count + len(added) - len(removed.keys) // 2
        vars(graph).update(_imported=self._imported or self, reviews=reviews)
        vars(graph).update(fingerprint=self.fingerprint, fact_count=count)  # fills cached properties
        return graph

    def with_fraction(self, fraction: float, seed: int) -> "Graph":
        """The graph with only that share of its training facts."""
        return (
            self
            if fraction == 1
            else replace(self, train=sample(self.train, max(1, round(fraction * len(self.train))), seed))
        )

    @cached_property
    def train_edges(self) -> Ints:
        """The training facts in both directions."""
        return both_ways(self.train, len(self.relations))

    def without_test(self) -> "Graph":
        """What training may see."""
        return replace(self, test=no_triples(), test_false=no_triples())


def _without(triples: Ints, unwanted: Facts) -> Ints:
    """Only the few whose heads are among those facts are looked up."""
    rows = np.flatnonzero((unwanted.degrees > 0)[triples[:, 0]])
    rows = rows[unwanted.contains(triples[rows])]
    return np.delete(triples, rows, axis=0) if len(rows) else triples
