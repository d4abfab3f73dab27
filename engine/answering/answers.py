"""A reading's answers: those that the graph holds, or else a model's. Pages and commands both come here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.answering.interpreter import Interpreter, Reading
from engine.answering.walking import follow, route
from engine.completion.predictor import Predictor
from engine.completion.ranking import BEST_TIER
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.graph.readers.questions import QuestionRows
from engine.graph.readers.table import Problem
from engine.progress import track

MOST_PREDICTED = 10
COLUMNS = pl.Schema({
    "question": pl.String(), "rank": pl.Int64(), "answer": pl.String(), "answer_name": pl.String(),
    "predicted": pl.Boolean(), "probability": pl.Float64(), "entity": pl.String(), "reading": pl.String(),
    "unused_words": pl.String(),
})  # fmt: skip

ModelLoader = Callable[[], Predictor | None]  # called only when the graph holds no answer


@dataclass(frozen=True)
class Answer:
    entity: int
    probability: float | None  # None if the graph holds it
    route: list[int]  # the entities from the question's own to this one; empty if a model simply wrote it

    def triples(self, graph: Graph, reading: Reading) -> list[Triple]:
        return [graph.forwards(*step) for step in zip(self.route, reading.path, self.route[1:], strict=False)]


def answers_to(graph: Graph, question: str, reading: Reading, load_model: ModelLoader) -> list[Answer]:
    """The best first."""
    layers = follow(graph.facts, reading.entity, reading.path)
    if len(layers[-1].entities):
        known = [Answer(entity, None, route(layers, at)) for at, entity in enumerate(layers[-1].entities.tolist())]
        return sorted(known, key=lambda answer: answer.entity == reading.entity)
    if (model := load_model()) is None:
        return []
    if model.scorer.reads_questions:
        return written_answers(model, question, reading.entity, len(reading.path))
    layers = follow(graph.facts, reading.entity, reading.path, model)
    best = layers[-1].entities[:MOST_PREDICTED].tolist()
    return [Answer(entity, float(layers[-1].chances[at]), route(layers, at)) for at, entity in enumerate(best)]


def written_answers(model: Predictor, question: str, entity: int, steps: int) -> list[Answer]:
    """From a model that reads the question itself. The probabilities are its shares, and are not calibrated."""
    nearby = np.array([entity])
    for _ in range(steps):
        nearby = np.union1d(nearby, model.facts.edges_of_all(nearby)[2])
    ranking = model.scorer.rank_for_question(question, nearby[nearby != entity])
    top = ranking.top(MOST_PREDICTED)
    written, shares = top.tiers == BEST_TIER, np.exp(top.scores - ranking.log_totals())
    return [Answer(int(e), float(share), []) for e, share in zip(top.entities[written], shares[written], strict=True)]


def described(graph: Graph, reading: Reading) -> str:
    """Such as "Lyon → is located in → … ← borders ← ?"."""
    count, steps = len(graph.relations), []
    for relation in reading.path:
        arrow = "→" if relation < count else "←"
        steps.append(f"{arrow} {graph.relations.name(relation % count)} {arrow}")
    return f"{graph.entities.name(reading.entity)} {' … '.join(steps)} ?"


def answer_table(graph: Graph, question: str, reading: Reading, answers: list[Answer]) -> pl.DataFrame:
    entities, shared = graph.entities, (graph.entities.id(reading.entity), described(graph, reading))
    rows = [
        (question, rank, entities.id(a.entity), entities.name(a.entity), a.probability is not None, a.probability)
        for rank, a in enumerate(answers, start=1)
    ]
    table = pl.DataFrame([(*row, *shared, " ".join(reading.unused)) for row in rows], COLUMNS, orient="row")
    return table.with_columns(pl.col("probability").round_sig_figs(5))


def ask(
    interpreter: Interpreter, rows: QuestionRows, load_model: ModelLoader = lambda: None, top: int | None = None
) -> tuple[pl.DataFrame, list[Problem]]:
    """Each question's answers under its likeliest reading, and the rows that got none."""
    graph, tables, problems = interpreter.graph, [pl.DataFrame(schema=COLUMNS)], rows.problems
    for line, question in track(rows.usable["line", "question"].rows(), "Answering"):
        try:
            reading = interpreter.readings(question)[0]
        except LacunaError as error:
            problems.append(Problem(rows.source, line, str(error)))
            continue
        if answers := answers_to(graph, question, reading, load_model):
            tables.append(answer_table(graph, question, reading, answers[:top]))
        else:
            advice = "Nor has the model one." if load_model() else "Train a model to get a prediction."
            reason = f"The graph holds no answer to {described(graph, reading)} {advice}"
            problems.append(Problem(rows.source, line, reason))
    return pl.concat(tables), sorted(problems)
