"""Ask on MetaQA: Hits@1 on the test questions of one, two and three steps, all taught together."""

import time
from dataclasses import replace

import numpy as np
import polars as pl

from engine.answering.answers import ask, written_answers
from engine.answering.interpreter import Interpreter
from engine.answering.lessons import SCHEMA, learn
from engine.answering.linking import Linker
from engine.arrays import sample
from engine.graph.readers.importing import read_graph
from engine.graph.readers.questions import read_questions
from engine.graph.split import hold_out
from engine.terminal import progress_shown
from engine.workspace.lessons import add_lessons
from engine.workspace.workspace import Workspace
from train.run import train

STEPS = (1, 2, 3)


def questions(data, steps, split):
    return read_questions(next((data / "metaqa").glob(f"{steps}hop-{split}.tsv*")), with_answers=True)


def taught(data, scratch, graph):
    workspace, started = Workspace(scratch / "home"), time.monotonic()
    lessons = learn(graph, [questions(data, steps, "train") for steps in STEPS])[0]
    workspace.save_graph("g", graph)
    add_lessons(workspace, "g", lessons)
    return workspace, Interpreter(graph, lessons), {"teach_s": time.monotonic() - started}


def hits(interpreter, rows, model=None):
    """A question without an answer is a miss."""
    first = dict(ask(interpreter, rows, lambda: model, top=1)[0]["question", "answer"].rows())
    return np.mean([first.get(question) in answers for question, answers in rows.rows["question", "answers"].rows()])


def whole(data, scratch):
    graph = read_graph([data / "metaqa" / "kb.txt.gz"])[0]
    _, interpreter, figures = taught(data, scratch, graph)
    for steps in STEPS:
        rows, started = questions(data, steps, "test"), time.monotonic()
        figures[f"{steps}_hits@1"] = hits(interpreter, rows)
        figures[f"{steps}_ms"] = 1000 * (time.monotonic() - started) / rows.rows.height
        bare = replace(rows, rows=rows.rows.with_columns(pl.col("question").str.replace_all(r"[\[\]]", "")))
        figures[f"{steps}_without_brackets"] = hits(interpreter, bare)
    untaught = Interpreter(graph, pl.DataFrame(schema=SCHEMA))
    return figures | {"1_untaught": hits(untaught, questions(data, 1, "test"))}


def half(data, scratch):
    """Half the facts are gone before anything is taught or trained."""
    graph = read_graph([data / "metaqa" / "kb.txt.gz"])[0]
    facts = graph.triples
    splits = dict(zip(("train", "valid", "test"), hold_out(sample(facts, len(facts) // 2), False), strict=True))
    workspace, interpreter, figures = taught(data, scratch, replace(graph, **splits))
    with progress_shown():
        figures["train_s"] = train(workspace, "g").manifest.seconds
    model = workspace.predictor("g")
    for steps in STEPS:
        figures[f"{steps}_facts_alone"] = hits(interpreter, questions(data, steps, "test"))
        figures[f"{steps}_with_blend"] = hits(interpreter, questions(data, steps, "test"), model)
    return figures


def kgt5(data, scratch):
    """No path is followed. As in the paper, reranking is told the entity and the number of steps."""
    graph = read_graph([data / "metaqa" / "kb.txt.gz"])[0]
    workspace, _, figures = taught(data, scratch, graph)
    with progress_shown():
        figures["train_s"] = train(workspace, "g", "kgt5").manifest.seconds
    model, linker = workspace.predictor("g", "kgt5"), Linker(graph)
    for steps in STEPS:
        right = []
        for question, answers in questions(data, steps, "test").rows["question", "answers"].rows():
            best = written_answers(model, question, linker.mentions(question)[0].entity, steps)[0]
            right.append(graph.entities.id(best) in answers)
        figures[f"{steps}_hits@1"] = np.mean(right)
    return figures


STUDIES = {"ask": whole, "ask-half": half, "ask-kgt5": kgt5}
