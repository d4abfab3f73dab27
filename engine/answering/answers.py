"""A reading's answers: those that the graph holds, or else a model's. Pages and commands both come here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.answering.filters import of_types
from engine.answering.interpreter import Interpreter
from engine.answering.reading import Reading, described
from engine.answering.schema import Schema
from engine.answering.walking import route
from engine.completion.predictor import Predictor
from engine.completion.ranking import BEST_TIER
from engine.errors import LacunaError
from engine.graph.graph import Graph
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
    route: list[int]  # the entities from the question's own to this one; empty if a model simply wrote it
    is_predicted: bool = False
    probability: float | None = None  # of a predicted answer that has a route


def answers_to(schema: Schema, question: str, reading: Reading, load_model: ModelLoader) -> list[Answer]:
    """The best first."""
    layers = reading.layers(schema)
    if len(layers[-1].entities):
        known = [Answer(entity, route(layers, at)) for at, entity in enumerate(layers[-1].entities.tolist())]
        return sorted(known, key=lambda answer: answer.entity == reading.entity)
    if (model := load_model()) is None:
        return []
    layers = reading.layers(schema, model)
    predicted = [
        Answer(entity, route(layers, at), True, float(layers[-1].chances[at]))
        for at, entity in enumerate(layers[-1].entities[:MOST_PREDICTED].tolist())
    ]
    if model.scorer.reads_questions:
        written = np.array(written_answers(model, question, reading.entity, len(reading.path)), int)
        end, routed = schema.end(reading.path[-1]), {answer.entity for answer in predicted}
        filters = [
            of_types(schema, end.types),
            *(filter_ for place, filter_ in reading.filters if place == len(reading.path)),
        ]
        kept = np.all([filter_.keeps(written) for filter_ in filters], axis=0)
        predicted += [Answer(entity, [], True) for entity in written[kept].tolist() if entity not in routed]
    return predicted


def written_answers(model: Predictor, question: str, entity: int, steps: int) -> list[int]:
    """From a model that reads the question itself, the best first. Its scores for them are no probabilities."""
    nearby = np.array([entity])
    for _ in range(steps):
        nearby = np.union1d(nearby, model.facts.edges_of_all(nearby)[2])
    top = model.scorer.rank_for_question(question, nearby[nearby != entity]).top(MOST_PREDICTED)
    return top.entities[top.tiers == BEST_TIER].tolist()


def answer_table(graph: Graph, question: str, reading: Reading, answers: list[Answer]) -> pl.DataFrame:
    """`unused_words` is empty, since a question with an unused word gets no answer."""
    entities, shared = graph.entities, (graph.entities.id(reading.entity), described(graph, reading), "")
    rows = [
        (question, rank, entities.id(a.entity), entities.name(a.entity), a.is_predicted, a.probability, *shared)
        for rank, a in enumerate(answers, start=1)
    ]
    return pl.DataFrame(rows, COLUMNS, orient="row").with_columns(pl.col("probability").round_sig_figs(5))


def ask(
    interpreter: Interpreter, rows: QuestionRows, load_model: ModelLoader = lambda: None, top: int | None = None
) -> tuple[pl.DataFrame, list[Problem]]:
    """Each question's answers and the rows that got none."""
    graph, tables, problems = interpreter.graph, [pl.DataFrame(schema=COLUMNS)], rows.problems
    for line, question in track(rows.usable["line", "question"].rows(), "Answering"):
        try:
            reading = interpreter.readings(question)[0]
        except LacunaError as error:
            problems.append(Problem(rows.source, line, str(error)))
            continue
        if answers := answers_to(interpreter.schema, question, reading, load_model):
            tables.append(answer_table(graph, question, reading, answers[:top]))
        else:
            advice = "Nor has the model one." if load_model() else "Train a model to get a prediction."
            reason = f"The graph holds no answer to {described(graph, reading)} {advice}"
            problems.append(Problem(rows.source, line, reason))
    return pl.concat(tables), sorted(problems)
