"""A table's rows as questions in plain words, with their answers if they are examples."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.descriptions import listed
from engine.graph.readers.formats import read_table
from engine.graph.readers.table import Rows, Table, cell, filled_beyond

TITLES = {"question": ("question", "questions", "query", "问题"), "answers": ("answers", "answer", "答案")}
DELIMITERS = "\t,;"  # a bar parts the answers


@dataclass(frozen=True)
class QuestionRows(Rows):
    """The columns are line, question, answers and problem."""

    @classmethod
    def single(cls, question: str) -> "QuestionRows":
        return question_rows(Table("the arguments", pl.DataFrame({"line": [1], "cells": [[question.strip()]]})))


def read_questions(path: Path, with_answers: bool = False) -> QuestionRows:
    """In a plain list of questions, commas belong to the text."""
    is_table = with_answers or ".csv" in (suffix.lower() for suffix in path.suffixes)
    return question_rows(read_table(path, DELIMITERS if is_table else "\t"), with_answers)


def question_rows(table: Table, with_answers: bool = False) -> QuestionRows:
    header = table.find_header(TITLES, 2) or table.find_header({"question": TITLES["question"]}, 1)
    rows = table.below(header) if header else table.rows
    if rows.is_empty():
        raise LacunaError(f"{table.source} has no questions. Give one a row.")
    first = header.columns["question"] if header else table.first_column
    answers = header.columns.get("answers", first + 1) if header else first + 1
    has_answers = 2 * rows.filter(cell(answers).is_not_null()).height > rows.height
    if with_answers and not has_answers:
        raise LacunaError(f"{table.source} has no column of answers. Give the columns question and answers.")
    width = len(header.cells) if header else first + 1 + has_answers
    if width == first + 1 and "answers" not in (
        header.columns if header else ()
    ):  # a list of questions, whose commas were not quoted
        whole = pl.col("cells").list.filter(pl.element() != "").list.join(", ")
        rows, first = rows.with_columns(cells=pl.concat_list(whole)), 0
    problem = pl.coalesce(
        pl.when(filled_beyond(width)).then(pl.lit("too many cells; a text may hold the separator")),
        pl.when(cell(first).is_null()).then(pl.lit("no question")),
    )
    columns = {"question": cell(first), "answers": listed(answers).fill_null([]), "problem": problem}
    return QuestionRows(table.source, rows.select("line", **columns))
