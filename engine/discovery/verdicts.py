"""What people say of facts, by id, and the graph as it stands after that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import logit

from engine.completion.reviews import LEAST_DOUBT
from engine.graph.graph import Graph, Review
from engine.graph.readers.triples import PARTS
from engine.history import History, Step

TRUE, FALSE = "true", "false"
MISSING, SUSPECT = "missing", "suspect"  # how a step came about: the list that the triple was on
OUTCOMES = {
    (MISSING, TRUE): "accepted",
    (MISSING, FALSE): "rejected",
    (SUSPECT, TRUE): "kept",
    (SUSPECT, FALSE): "removed",
}

Ids = tuple[str, str, str]


class Verdict(NamedTuple):
    truth: str
    head: str
    relation: str
    tail: str
    probability: float | None = None  # that the list gave it
    offset: float = 0  # what earlier reviews had added to the log-odds of that

    @property
    def ids(self) -> Ids:
        return self.head, self.relation, self.tail


class Verdicts(History[Verdict]):
    def __init__(self, steps: Sequence[Step[Verdict]] = ()) -> None:
        super().__init__(steps)
        self.held = {verdict.ids: (verdict, step) for step in self.live_steps for verdict in step.decisions}

    def as_of(self, version: int) -> "Verdicts":
        return Verdicts([step for step in self.steps if step.number <= version])

    def table(self, only_standing: bool = True) -> pl.DataFrame:
        """The latest first."""
        schema = {"verdict": str, **dict.fromkeys(PARTS, str), "probability": float, "list": str, "model": str}
        rows = [
            (
                verdict.truth,
                *verdict.ids,
                verdict.probability,
                step.origin,
                step.source,
                step.who,
                step.at,
                step.number,
                step.number in self.undone,
            )
            for step in reversed(self.live_steps if only_standing else self.steps)
            for verdict in step.decisions
        ]
        return pl.DataFrame(rows, schema | {"who": str, "at": str, "step": int, "is_undone": bool}, orient="row")

    def applied_to(self, graph: Graph) -> Graph:
        """A verdict that names what the graph no longer has waits until that returns."""
        if not self.held:
            return graph
        table = self.table()
        true, false = (graph.numbered(table.filter(verdict=truth)) for truth in (TRUE, FALSE))
        return graph.revised(true, false, self._reviews(graph))

    def _reviews(self, graph: Graph) -> list[Review]:
        """The decisions on proposed facts."""
        proposed = [
            (verdict, step.source)
            for verdict, step in self.held.values()
            if step.origin == MISSING and verdict.probability is not None
        ]
        relations = graph.relations.numbers(pl.Series([verdict.relation for verdict, _ in proposed], dtype=pl.String))
        log_odds = logit(np.clip([verdict.probability for verdict, _ in proposed], LEAST_DOUBT, 1 - LEAST_DOUBT))
        return [
            Review(model, int(relation), float(odds - verdict.offset), verdict.truth == TRUE)
            for (verdict, model), relation, odds in zip(proposed, relations, log_odds, strict=True)
            if relation >= 0
        ]


def history_table(graph: Graph, verdicts: Verdicts) -> pl.DataFrame:
    """With names, and each `outcome` in a word. A fact that replaced a suspect was on no list, and is accepted."""
    table = verdicts.table(only_standing=False)
    catalogs = dict(zip(PARTS, (graph.entities, graph.relations, graph.entities), strict=True))
    names = {f"{part}_name": pl.col(part).replace(own.ids, own.names) for part, own in catalogs.items()}
    outcomes = [
        OUTCOMES[MISSING if chance is None else listing, truth]
        for listing, truth, chance in table["list", "verdict", "probability"].rows()
    ]
    return table.with_columns(**names, outcome=pl.Series(outcomes, dtype=pl.String))
