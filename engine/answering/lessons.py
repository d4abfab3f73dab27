"""What example questions teach: for each wording, the path that gives the examples' answers."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from engine.answering.glossary import Glossary
from engine.answering.linking import Linker, Mention
from engine.answering.walking import Steps, connecting_paths, follow
from engine.answering.wording import Words, content, terms
from engine.arrays import Floats, Ints, unit_rows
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
MENTIONS_TRIED, PATHS_OFFERED = 4, 4
MOST_WORDINGS, LEAST_COSINE, RIDGE = 3000, 0.4, 0.05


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
    for source, line, question, answers, wording in studied:
        if path := paths.get(wording):
            steps = [{"relation": relation_ids[r % count], "backwards": r >= count} for r in path]
            lessons.append((question, [ids[answer] for answer in answers], " ".join(wording), steps))
        else:
            problems.append(Problem(source, line, "No path of up to three facts leads to these answers."))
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
    """Each example gives each path its F1 against the answers, and a wording's examples add theirs up."""

    def __init__(self, graph: Graph) -> None:
        self._facts, self._linker, self._glossary = graph.facts, Linker(graph), Glossary(graph)
        self._votes: dict[Words, dict[Steps, float]] = defaultdict(lambda: defaultdict(float))
        self._witnesses: Counter[Words] = Counter()

    def study(self, question: str, answers: Ints) -> Words:
        """Returns the example's wording."""
        mentions = self._linker.mentions(question)
        if not mentions:
            raise LacunaError("The question names no entity of the graph.")
        for mention in mentions:
            if self._is_settled(mention.wording):
                return mention.wording
        tried = [(mention.wording, self._scores(mention, answers)) for mention in mentions[:MENTIONS_TRIED]]
        wording, scores = max(tried, key=lambda trial: max(trial[1].values(), default=0))
        for path, score in scores.items():
            self._votes[wording][path] += score
        self._witnesses[wording] += bool(scores)
        return wording

    def paths(self) -> dict[Words, Steps]:
        """Between equals, the path that the words name, and then the shorter."""

        def merit(wording: Words, path: Steps) -> tuple[float, Steps]:
            return self._votes[wording][path] + 0.2 * self._glossary.coverage(wording, path) - 0.02 * len(path), path

        return {w: max(merit(w, path) for path in votes)[1] for w, votes in self._votes.items() if votes}

    def _is_settled(self, wording: Words) -> bool:
        best, second, *_ = [*sorted(self._votes.get(wording, {}).values(), reverse=True), 0, 0]
        return best - second >= CLEAR_LEAD or self._witnesses[wording] >= MOST_WITNESSES

    def _scores(self, mention: Mention, answers: Ints) -> dict[Steps, float]:
        scores = {}
        for path in connecting_paths(self._facts, mention.entity, answers):
            reached = follow(self._facts, mention.entity, path)[-1].entities
            if right := np.isin(reached, answers).sum():
                scores[path] = 2 * right / (len(reached) + len(answers))
        return scores


class Lessons:
    """A ridge regression from a wording's TF-IDF terms to the steps of its path, so "actor" learns its own step.

    A later example overrules an earlier one.
    """

    def __init__(self, graph: Graph, table: pl.DataFrame) -> None:
        numbers = {id_: number for number, id_ in enumerate(graph.relations.ids)}
        self.examples: list[str] = []
        self._paths: list[Steps] = []
        self.stems: dict[Steps, set[str]] = defaultdict(set)  # of the words that each path was taught with
        counts = []
        for row in table.unique("wording", keep="last", maintain_order=True).tail(MOST_WORDINGS).iter_rows(named=True):
            if all(step["relation"] in numbers for step in row["path"]):
                self.examples.append(row["question"])
                self._paths.append(tuple(numbers[s["relation"]] + len(numbers) * s["backwards"] for s in row["path"]))
                counts.append(Counter(terms(row["wording"].split())))
                self.stems[self._paths[-1]] |= content(row["wording"].split())
        users = Counter(term for own in counts for term in own)
        self._columns = {term: column for column, term in enumerate(users)}
        self._weights = {term: math.log(2 + len(counts) / count) for term, count in users.items()}
        self._unseen_weight = math.log(2 + len(counts))
        self._matrix, self._steps = self._vectors(counts), _step_vectors(self._paths)
        self._regression = np.linalg.solve((self._matrix @ self._matrix.T) + RIDGE * np.eye(len(counts)), self._steps)

    def paths_for(self, wording: Words) -> list[tuple[Steps, float, str]]:
        """The best taught paths, each with a score and its most similar example. None, if no example is similar."""
        cosines = self._matrix @ self._vectors([Counter(terms(wording))]).toarray()[0]
        if (nearest := cosines.max(initial=0)) < LEAST_COSINE:
            return []
        agreements = self._steps @ unit_rows((cosines @ self._regression)[None])[0]
        best: dict[Steps, int] = {}
        for row in np.lexsort((-cosines, -agreements.round(6))).tolist():
            if best.setdefault(self._paths[row], row) == row and len(best) == PATHS_OFFERED:
                break
        scores = (nearest + 0.05) * agreements.clip(0) ** 2
        return [(path, float(scores[row]), self.examples[row]) for path, row in best.items()]

    def _vectors(self, counts: Sequence[Counter[str]]) -> sparse.csr_array:
        """A term that no example has still counts towards a vector's length."""
        cells = sparse.dok_array((len(counts), len(self._columns)))
        for row, own in enumerate(counts):
            values = {term: count * self._weights.get(term, self._unseen_weight) for term, count in own.items()}
            length = math.hypot(*values.values())
            for term in values.keys() & self._columns.keys():
                cells[row, self._columns[term]] = values[term] / length
        return cells.tocsr()


def _step_vectors(paths: Sequence[Steps]) -> Floats:
    """Unit vectors that tell each path's length, and its relations by their places from either end."""
    traits = [{len(path), *enumerate(path), *enumerate(path, start=-len(path))} for path in paths]
    columns = {trait: column for column, trait in enumerate(set().union(*traits))}
    vectors = np.zeros((len(paths), len(columns)))
    for vector, own in zip(vectors, traits, strict=True):
        vector[[columns[trait] for trait in own]] = 1
    return unit_rows(vectors)
