"""What example questions teach: for each wording, the path that gives the examples' answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.answering.linking import Linker, Mention
from engine.answering.matching import Matcher
from engine.answering.reading import Reading
from engine.answering.schema import Schema
from engine.answering.vocabulary import Vocabulary
from engine.answering.walking import Steps, connecting_paths
from engine.answering.wording import ARTICLES, BE, CONDITIONS, Words, stems
from engine.arrays import Ints
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.questions import QuestionRows
from engine.graph.readers.table import Problem
from engine.progress import track

STEP = pl.Struct({"relation": pl.String, "backwards": pl.Boolean})
SCHEMA = pl.Schema(
    {"question": pl.String(), "answers": pl.List(pl.String), "wording": pl.String(), "path": pl.List(STEP)}
)
CLEAR_LEAD, MOST_WITNESSES = 2.5, 40  # a wording is settled when one path leads by this much, or after so many examples
MENTIONS_TRIED, LEAST_PRECISION = 4, 0.5
OWN_READING = 0.3  # its lead over another path that gives the same answers
NO_PATH = "No path of up to three facts leads to just these answers. List all of them, and leave out conditions."

Case = tuple[Words, str]  # a wording, and the type of the entity that it is about


class Lesson(NamedTuple):
    question: str
    wording: str
    path: Steps


def learn(graph: Graph, files: Sequence[QuestionRows]) -> tuple[pl.DataFrame, list[Problem]]:
    """The examples that could be used, in `SCHEMA` and with ids, and the others."""
    teacher, problems, studied = _Teacher(graph), [problem for rows in files for problem in rows.problems], []
    examples = [(rows.source, row) for rows in files for row in rows.usable["line", "question", "answers"].rows()]
    for source, (line, question, names) in track(examples, "Learning the questions"):
        try:
            answers = _entities(graph, names)
            studied.append((source, line, question, answers, teacher.study(question, answers)))
        except LacunaError as error:
            problems.append(Problem(source, line, str(error)))
    paths, count, lessons = teacher.paths(), len(graph.relations), []
    ids, relation_ids = graph.entities.ids.to_list(), graph.relations.ids.to_list()
    for source, line, question, answers, case in studied:
        if path := paths.get(case):
            steps = [{"relation": relation_ids[r % count], "backwards": r >= count} for r in path]
            lessons.append((question, [ids[answer] for answer in answers], " ".join(case[0]), steps))
        else:
            problems.append(
                Problem(
                    source,
                    line,
                    NO_PATH,
                )
            )
    problems.sort()
    if not lessons:
        raise LacunaError(f"No example could be used. {problems[0]}")
    return pl.DataFrame(lessons, SCHEMA, orient="row"), problems


def _entities(graph: Graph, names: Sequence[str]) -> Ints:
    if not names:
        raise LacunaError("The row has no answer.")
    found = [entity for name in names for entity in graph.entity_finder.matches(name)]
    found = found or graph.entity_finder.matches("|".join(names))
    if not found:
        raise LacunaError(f"No entity is called “{names[0]}”.")
    return np.unique(found)


class _Teacher:
    """Each example gives each path its F1 against the answers, and the examples of one case add theirs up."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._schema, self._linker = graph, Schema(graph), Linker(graph)
        self._matcher = Matcher(Vocabulary(self._schema))
        self._votes: dict[Case, dict[Steps, float]] = defaultdict(lambda: defaultdict(float))
        self._witnesses: Counter[Case] = Counter()

    def study(self, question: str, answers: Ints) -> Case:
        mentions = self._linker.mentions(question)
        if not mentions:
            raise LacunaError("The question names no entity of the graph.")
        cases = [(mention.wording, self._graph.entities.main_types[mention.entity]) for mention in mentions]
        if settled := next(filter(self._is_settled, cases), None):
            return settled
        tried = [
            (case, self._scores(mention, answers))
            for case, mention in zip(cases[:MENTIONS_TRIED], mentions, strict=False)
        ]
        case, scores = max(tried, key=lambda trial: max(trial[1].values(), default=0))
        for path, score in scores.items():
            self._votes[case][path] += score
        self._witnesses[case] += bool(scores)
        return case

    def paths(self) -> dict[Case, Steps]:
        """Between equals, the path that the words name most of, and then the shorter."""

        def merit(case: Case, path: Steps) -> tuple[float, Steps]:
            named = self._matcher.relations_named(case[0]).intersection(step % self._schema.count for step in path)
            return self._votes[case][path] + 0.05 * len(named) - 0.06 * len(path), path

        return {case: max(merit(case, path) for path in votes)[1] for case, votes in self._votes.items() if votes}

    def _is_settled(self, case: Case) -> bool:
        best, second, *_ = [*sorted(self._votes.get(case, {}).values(), reverse=True), 0, 0]
        return best - second >= CLEAR_LEAD or self._witnesses[case] >= MOST_WITNESSES

    def _scores(self, mention: Mention, answers: Ints) -> dict[Steps, float]:
        """A path with many answers beside the example's has dropped a condition, and gets no score.

        What the words say by themselves wins unless the answers contradict it: the graph may lack this very fact.
        """
        scores, least_precision = {}, 1 if CONDITIONS.intersection(mention.wording) else LEAST_PRECISION
        for path in connecting_paths(self._graph.facts, mention.entity, answers):
            path = tuple(map(self._schema.shown_as, path))
            reached = Reading(mention.entity, path).layers(self._schema)[-1].entities
            if (right := np.isin(reached, answers).sum()) and right >= least_precision * len(reached):
                scores[path] = 2 * right / (len(reached) + len(answers))
        if len(readings := self._matcher.readings(mention)) == 1:
            path, reached = readings[0].path, readings[0].layers(self._schema)[-1].entities
            could_be = all(
                self._schema.overlaps(path[-1], self._schema.entity(answer)) for answer in answers[:3].tolist()
            )
            if np.isin(answers, reached).all() or (could_be and not len(reached)):
                scores[path] = 1 + OWN_READING
        return scores


class Lessons:
    """The taught wordings. One applies to questions with its own words, and to entities that can take its path."""

    def __init__(self, schema: Schema, table: pl.DataFrame) -> None:
        self._schema, numbers = schema, {id_: number for number, id_ in enumerate(schema.graph.relations.ids)}
        self.taught: list[Lesson] = []
        self._by_template: dict[Words, list[Lesson]] = defaultdict(list)  # the newest first
        rows = table.unique(["wording", "path"], keep="last", maintain_order=True)
        for question, wording, steps in rows["question", "wording", "path"].rows():
            if all(step["relation"] in numbers for step in steps):
                path = tuple(numbers[step["relation"]] + len(numbers) * step["backwards"] for step in steps)
                self.taught.append(lesson := Lesson(question, wording, tuple(map(schema.shown_as, path))))
                self._by_template[template(wording.split())].insert(0, lesson)

    def reading_of(self, mention: Mention) -> Reading | None:
        lessons = self._by_template.get(template(mention.wording), [])
        steps = self._schema.entity(mention.entity).steps if lessons else frozenset()
        return next(
            (Reading(mention.entity, own.path, example=own.question) for own in lessons if own.path[0] in steps), None
        )


def without_wordings(table: pl.DataFrame, questions: Sequence[str]) -> pl.DataFrame:
    """Without these taught questions, and all others of their wordings."""
    if unknown := set(questions).difference(table["question"]):
        raise LacunaError(f"“{min(unknown)}” has not been taught. Give the question as its example has it.")
    templates = [template(wording.split()) for wording in table["wording"]]
    unwanted = {own for own, question in zip(templates, table["question"], strict=True) if question in questions}
    return table.filter(pl.Series([own not in unwanted for own in templates], dtype=pl.Boolean))


def template(wording: Sequence[str]) -> Words:
    """A wording without the differences that change no meaning: articles, tense, number, and "which" for "what"."""
    same = (
        dict.fromkeys(BE, "be") | dict.fromkeys(("does", "did"), "do") | {"which": "what", "whom": "who", "has": "have"}
    )
    return stems(same.get(word, word) for word in wording if word not in ARTICLES and word != "please")
