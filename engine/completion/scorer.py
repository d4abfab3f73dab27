"""What every completion model is: learned weights, bound to the facts that it may draw on."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints, int_rows
from engine.completion.ranking import BEST_TIER, QueryBatch, Ranking, by_query, query_batches
from engine.completion.signals.signal import DenseSignal, Signal
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.graph import Graph, Triple
from engine.progress import track

HUNCHES_A_QUERY = 2
SCOUTED_CELLS, SLOW_SCOUTED_QUERIES = 600_000_000, 100  # what a search of the whole graph may cost


@dataclass(frozen=True)
class Weights:
    """All that training leaves behind."""

    tensors: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)  # anything that JSON holds

    def shaped(self, name: str, *shape: int) -> NDArray[Any]:
        """A tensor whose shape begins so. Kernels check no bounds, so what they index is checked here."""
        if (tensor := self.tensors[name]).shape[: len(shape)] != shape:
            raise ValueError(f"{name} is of the wrong size")
        return tensor


@dataclass(frozen=True)
class Reason:
    """One piece of evidence for a triple, as a person reads it."""

    sentence: str
    paths: list[list[Triple]] = field(default_factory=list)  # the facts that make it apply here
    right: int = 0  # how often the rule held,
    cases: int = 0  # out of how many cases that were checked
    confidence: float | None = None
    scope: str = ""  # what those cases have in common, beyond the rule's condition

    @property
    def record(self) -> str:
        share = self.right / max(self.cases, 1)
        return f"Right in {self.right:,} of {self.cases:,} cases checked ({share:.0%}){self.scope}." * bool(self.cases)


class Scorer(ABC):
    """Higher is better, and `exp(score)` is roughly in proportion to the chance of being the answer.

    Relations may be inverses. Nothing changes between calls, since visitors share one scorer.
    """

    is_slow = False  # a language model: it is calibrated and tested on samples
    needs_rivals = True  # a score means something only beside those of the query's other answers
    reads_text = False  # it has `rank_for_newcomer`
    reads_questions = False  # it has `rank_for_question`
    signal_name = "Language model"  # what its answers rest on, as the evidence panel calls it
    coverage = ""  # a sentence for the page, if it does not simply score every entity

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, "Scorer"]) -> None:
        """`graph` gives names and types. Evidence comes from `facts` alone."""
        self.graph, self.facts = graph, facts
        self._stored = weights  # while it is held, the same checkpoint on other facts shares it

    @abstractmethod
    def rank(self, queries: Ints) -> Ranking:
        """Every entity as the answer to each `(entity, relation)`. Keep to a batch of `query_batches`."""

    def score(self, triples: Ints) -> Floats:
        return self.details(triples)["score"]

    def details(self, triples: Ints) -> dict[str, Floats]:
        """What lies behind the scores of triples (n, 3), each of shape (n,).

        There is always the `score`, and the `total`: the `log_totals` of its query's new answers if the model
        `needs_rivals`, or else 0.
        """
        details = defaultdict[str, Floats](lambda: np.empty(len(triples), np.float32))
        for batch in track(by_query(triples, self.facts.entity_count), "Scoring"):
            for name, values in self._details_of(batch).items():
                details[name][batch.positions] = values
        return {name: details[name] for name in ("score", "total", *details)}

    def _details_of(self, batch: QueryBatch) -> dict[str, Floats]:
        ranking = self.rank(batch.queries).leave_out(self.facts, batch.queries)
        return {"score": ranking.scores[batch.rows, batch.candidates], "total": ranking.log_totals()[batch.rows]}

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        """One query about an entity that is known only by its text: the catalog's single row."""
        raise NotImplementedError

    def rank_for_question(self, question: str, nearby: Ints) -> Ranking:
        """One question in plain words. `nearby` are the entities round the one that it is about."""
        raise NotImplementedError

    def explain(self, triple: Triple) -> list[Reason]:
        """Evidence that a person can check, the strongest first. It never rests on the triple itself."""
        return []

    def credits(self, triple: Triple) -> dict[str, float]:
        """How far each kind of signal speaks for a new triple, the strongest first. They add up to 1, or are none."""
        return {self.signal_name: 1.0}

    def text_read(self, entity: int) -> str | None:
        """What the model reads of an entity, if that is not simply the start of its text."""
        return None

    def entity_vectors(self) -> Floats | None:
        """Unit vectors that lie close for entities that the model treats alike, if it has any."""
        return None

    def newcomer_vector(self, newcomer: Catalog) -> Floats | None:
        """Where an entity that is known only by its text lies among `entity_vectors`."""
        return None

    def scouts(self) -> list["Scorer"]:
        """The models whose `hunches` this one judges when a whole graph is searched."""
        return [self]

    @property
    def affordable_queries(self) -> int:
        """For `hunches`."""
        return SLOW_SCOUTED_QUERIES if self.is_slow else SCOUTED_CELLS // self.facts.entity_count

    def hunches(self, queries: Ints, pulls: Floats) -> tuple[Ints, Floats]:
        """A few new triples for each query, and how promising each is. `pulls` are how many answers each may lack."""
        triples, strengths = [], []
        for batch in query_batches(len(queries), self.facts.entity_count, self.is_slow):
            ranking = self.rank(queries[batch]).leave_out(self.facts, queries[batch])
            top = ranking.top(HUNCHES_A_QUERY)
            rows, places = np.nonzero(top.tiers == BEST_TIER)
            triples.append(np.column_stack([queries[batch][rows], top.entities[rows, places]]))
            strengths.append(np.exp(top.scores[rows, places] - ranking.log_totals()[rows]) * pulls[batch][rows])
        return int_rows(np.concatenate(triples), 3), np.concatenate(strengths)

    def signals(self, queries: Ints) -> dict[str, Signal]:
        """What this model tells the blend. `score` is dense."""
        return {"score": DenseSignal(self.rank(queries).scores, nominees=50)}

    def features(self, triples: Ints) -> dict[str, Floats]:
        """What it tells the blend about shortlisted triples only."""
        return {}
