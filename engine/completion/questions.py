"""Questions and triples as people write them, answered as tables. Pages and commands both come here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from engine.arrays import Ints, int_rows, slices
from engine.completion.predictor import ASKED, Predictor
from engine.completion.translated import NEWER_THAN_MODEL
from engine.completion.verdicts import UNKNOWN
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.graph.readers.table import Problem
from engine.graph.readers.triples import PARTS, TripleRows
from engine.graph.search import Finder
from engine.progress import track

QUESTION_MARKS = ("?", "？")
ROWS_A_PART = 250_000
MOST_SUGGESTIONS = 200  # unknown names beyond this many go without a "did you mean"


@dataclass(frozen=True)
class Resolved:
    triples: Ints  # meaningless in a row with a note
    notes: list[str]  # why a row cannot be used, or nothing

    @property
    def usable(self) -> Ints:
        return np.flatnonzero([not note for note in self.notes])


def resolve(graph: Graph, rows: TripleRows, questions: bool) -> Resolved:
    """Ids and unambiguous names to numbers. A row that fails gets a note, and the rest go on."""
    entities, relations = _EntityNames(graph, questions), _Names(graph.relation_finder, questions)
    triples, notes = [], []
    for head, relation, tail, problem in rows.rows.select(*PARTS, "problem").iter_rows():
        if problem:
            triples.append([0, 0, 0])
            notes.append(f"The row has {problem}.")
            continue
        along, remark = relations[relation]
        places = (None, None) if remark or along == ASKED else (along, along + len(graph.relations))
        found = entities.at(head, places[0]), (along, remark), entities.at(tail, places[1])
        triples.append(numbers := [number for number, _ in found])
        notes.append(" ".join(remark for _, remark in found if remark))
        if questions and numbers.count(ASKED) != 1:
            notes[-1] = "Put ? in exactly one of head, relation and tail."
    return Resolved(int_rows(triples, 3), notes)


class _Names(dict[str, tuple[int, str]]):
    """Each text's number and remark, looked up once."""

    def __init__(self, finder: Finder, questions: bool) -> None:
        super().__init__(dict.fromkeys(QUESTION_MARKS if questions else (), (ASKED, "")))
        self._finder, self._failures = finder, 0

    def __missing__(self, text: str) -> tuple[int, str]:
        try:
            self[text] = self._finder.resolve(text, suggest=self._failures < MOST_SUGGESTIONS), ""
        except LacunaError as error:
            self[text] = 0, str(error)
            self._failures += 1
        return self[text]


class _EntityNames(_Names):
    def __init__(self, graph: Graph, questions: bool) -> None:
        super().__init__(graph.entity_finder, questions)
        self._graph, self._namesakes, self._types_at = graph, cache(graph.entity_finder.matches), cache(self._seen_at)

    def at(self, text: str, place: int | None) -> tuple[int, str]:
        """Among namesakes, one is meant if the others are of types that never stand in this place of the relation."""
        if self[text][1] and place is not None and len(namesakes := self._namesakes(text)) > 1:
            types = self._graph.entities.table["types"][namesakes].to_list()
            fitting = [n for n, own in zip(namesakes, types, strict=True) if not own or self._types_at(place) & {*own}]
            if len(fitting) == 1:
                return fitting[0], ""
        return self[text]

    def _seen_at(self, place: int) -> set[str]:
        users = self._graph.profile.askers[[place]].indices
        return set(self._graph.entities.table["types"][users].explode().unique())


def predict(
    predictor: Predictor, rows: TripleRows, top: int = 10, with_known: bool = False, of_type: str | None = None
) -> tuple[pl.DataFrame, list[Problem]]:
    """The answers to each distinct question, and the rows that could not be asked."""
    parts, problems = predict_in_parts(predictor, rows, top, with_known, of_type)
    return pl.concat(parts), problems


def predict_in_parts(
    predictor: Predictor, rows: TripleRows, top: int, with_known: bool, of_type: str | None
) -> tuple[Iterator[pl.DataFrame], list[Problem]]:
    """`predict` as tables of bounded size, each made when it is taken."""
    graph = predictor.graph
    if of_type and of_type not in graph.entities.type_names:
        of_type = next((name for name in graph.entities.type_names if name.lower() == of_type.lower()), of_type)
    if of_type and of_type not in graph.entities.type_names:
        types = ", ".join(graph.entities.type_names[:10]) or "none"
        raise LacunaError(f"No entity has the type “{of_type}”. The graph's commonest types: {types}.")
    resolved = resolve(graph, rows, questions=True)
    for row in resolved.usable[~predictor.covers(resolved.triples[resolved.usable])]:
        resolved.notes[row] = NEWER_THAN_MODEL
    problems = [
        Problem(rows.source, line, note) for line, note in zip(rows.rows["line"], resolved.notes, strict=True) if note
    ]
    questions = int_rows(list(dict.fromkeys(map(tuple, resolved.triples[resolved.usable].tolist()))), 3)

    def tables() -> Iterator[pl.DataFrame]:
        for part in track(list(slices(max(1, len(questions)), max(1, min(500, ROWS_A_PART // top)))), "Answering"):
            yield answer_table(graph, questions[part], predictor.answer(questions[part], top, with_known, of_type))

    return tables(), problems


def answer_table(graph: Graph, questions: Ints, answers: pl.DataFrame) -> pl.DataFrame:
    """`Predictor.answer`'s table with ids and names in place of numbers."""
    triples = answers.select(PARTS).to_numpy()
    named = graph.table(triples)
    asked = pl.Series("asked", PARTS).gather((questions == ASKED).argmax(axis=1)[answers["question"].to_numpy()])
    figures = answers.select("rank", pl.col("probability", "score").round_sig_figs(5))
    known = pl.Series("known", graph.facts.contains(triples))
    return named.select(PARTS).hstack([asked, *figures, known, *named.drop(PARTS)])


def classify(predictor: Predictor, rows: TripleRows) -> pl.DataFrame:
    """One row out for each row in. A note says why there is no verdict, or what it rests on besides the probability."""
    graph, resolved = predictor.graph, resolve(predictor.graph, rows, questions=False)
    usable, count = resolved.usable, len(resolved.triples)
    probabilities, known, verdicts = np.full(count, np.nan), np.zeros(count, bool), [UNKNOWN] * count
    judged = predictor.judge(resolved.triples[usable])
    probabilities[usable], known[usable] = judged.probabilities, judged.known
    has_ids = pl.Series(resolved.notes, dtype=pl.String) == ""
    named = graph.table(resolved.triples)
    ids, names = (
        {f"{part}{ending}": named[f"{part}{ending}"].zip_with(has_ids, rows.rows[part]) for part in PARTS}
        for ending in ("", "_name")
    )
    for row, verdict, note in zip(usable, *predictor.verdicts(resolved.triples[usable], judged), strict=True):
        verdicts[row], resolved.notes[row] = verdict, NEWER_THAN_MODEL if verdict == UNKNOWN else note
    figures = {
        "probability": pl.Series(probabilities, nan_to_null=True).round_sig_figs(5),
        "verdict": verdicts,
        "known": known,
    }
    return pl.DataFrame({**ids, **figures, **names, "note": resolved.notes, "line": rows.rows["line"]})


def triple_of(graph: Graph, row: Mapping[str, Any]) -> Triple:
    """The numbers of a table's row that holds exact ids."""
    entity, relation = graph.entity_finder.resolve, graph.relation_finder.resolve
    return Triple(entity(row["head"]), relation(row["relation"]), entity(row["tail"]))


def with_evidence(predictor: Predictor, verdicts: pl.DataFrame) -> pl.DataFrame:
    """`classify`'s table with a column of each triple's strongest reasons."""

    def in_words(row: Mapping[str, Any]) -> str:
        if row["verdict"] == UNKNOWN:
            return ""
        reasons = predictor.explain_from_both_ends(triple_of(predictor.graph, row))
        return " ".join(f"{reason.sentence} {reason.record}".strip() for reason in reasons[:2])

    evidence = [in_words(row) for row in track(verdicts.to_dicts(), "Gathering evidence")]
    return verdicts.with_columns(evidence=pl.Series(evidence, dtype=pl.String))
