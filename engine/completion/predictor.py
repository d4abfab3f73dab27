"""A calibrated model: answers with probabilities, verdicts and evidence."""

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.calibration import RELATIONS_SCORED, Calibration, relation_candidates, triple_features
from engine.completion.ranking import UNKNOWN_TO_MODEL, query_batches
from engine.completion.scorer import Reason, Scorer
from engine.completion.translated import Vocabulary
from engine.graph.facts import reversed_triples
from engine.graph.graph import Triple

ASKED = -1  # stands for the missing part of a question


class Predictor:
    """Works on numbers. `engine.completion.questions` goes from names and ids to tables."""

    def __init__(self, scorer: Scorer, calibration: Calibration, vocabulary: Vocabulary) -> None:
        self.scorer, self.calibration, self.vocabulary = scorer, calibration, vocabulary
        self.graph, self.facts = scorer.graph, scorer.facts
        self.profile = self.graph.profile_of(self.facts)

    def answer(self, questions: Ints, top: int, with_known: bool = False, of_type: str | None = None) -> pl.DataFrame:
        """The best new answers to triples with one part `ASKED`, after the known ones if those are wanted.

        Columns: question (its row), rank, head, relation, tail, probability, score and known.
        """
        questions = int_rows(questions, 3)
        allowed = self.graph.entities.has_type(of_type) if of_type else None
        of_relation = questions[:, 1] == ASKED
        parts = [_answer_table(np.zeros(0, int), questions[:0], np.zeros(0), np.zeros(0))]
        parts += self._entity_answers(questions, np.flatnonzero(~of_relation), top, with_known, allowed)
        parts += self._relation_answers(questions, np.flatnonzero(of_relation), top, with_known)
        table = pl.concat(parts).sort("question", maintain_order=True)
        return table.with_columns(rank=pl.int_range(1, pl.len() + 1).over("question"))

    def covers(self, questions: Ints) -> Bools:
        """Whether the model has met all that each question names."""
        return ((self.vocabulary.to_model(questions) >= 0) | (questions == ASKED)).all(axis=1)

    def judge(self, triples: Ints) -> tuple[Floats, Bools]:
        """Each triple's probability of being true, and whether it is known. NaN where the model cannot say.

        A triple that a person has rejected is known to be false.
        """
        is_fact = self.facts.contains(triples)
        known = is_fact | self.graph.rejections.contains(triples)
        probabilities = np.where(known, is_fact, np.nan)
        open_ = ~known & self.vocabulary.knows(triples)
        relations = self.vocabulary.relations[triples[open_, 1]]
        probabilities[open_] = self.calibration.of_triples(self.scorer, self.profile, triples[open_], relations)
        return probabilities, known

    def explain(self, triple: Triple, backwards: bool = False) -> list[Reason]:
        """The evidence as seen from the head, or from the tail."""
        triples = int_rows(triple, 3)
        if not self.vocabulary.knows(triples)[0]:
            return []
        if backwards:
            triples = reversed_triples(triples, self.facts.relation_count)
        return self.scorer.explain(Triple(*triples[0].tolist()))

    def explain_from_both_ends(self, triple: Triple) -> list[Reason]:
        """A rule that fires from both ends is given with the less flattering of its two records."""
        reasons = sorted(
            self.explain(triple) + self.explain(triple, backwards=True), key=lambda r: -(r.confidence or 0)
        )
        distinct = {frozenset(reason.paths[0]) if reason.paths else reason.sentence: reason for reason in reasons}
        return sorted(distinct.values(), key=lambda reason: -(reason.confidence or 0))

    def _entity_answers(
        self, questions: Ints, numbers: Ints, top: int, with_known: bool, allowed: Bools | None
    ) -> list[pl.DataFrame]:
        backwards = questions[numbers, 0] == ASKED
        turned = np.where(
            backwards[:, None], reversed_triples(questions[numbers], self.facts.relation_count), questions[numbers]
        )
        queries = int_rows(turned[:, :2], 2)

        def table(rows: Ints, entities: Ints, probabilities: Floats, scores: Floats | None) -> pl.DataFrame:
            triples = questions[numbers[rows]]
            triples[np.arange(len(rows)), np.where(backwards[rows], 0, 2)] = entities
            return _answer_table(numbers[rows], triples, probabilities, scores)

        tables = []
        if with_known:
            rows, entities = self.facts.answers(queries)
            wanted = allowed[entities] if allowed is not None else slice(None)
            tables.append(table(rows[wanted], entities[wanted], np.ones(len(rows))[wanted], None))
        answerable = np.flatnonzero(self.vocabulary.knows(queries))
        for batch in query_batches(len(answerable), self.facts.entity_count, self.scorer.is_slow):
            rows, entities, probabilities, scores = self._new_answers(queries[answerable[batch]], top, allowed)
            tables.append(table(answerable[batch][rows], entities, probabilities, scores))
        return tables

    def _new_answers(self, queries: Ints, top: int, allowed: Bools | None) -> tuple[Ints, Ints, Floats, Floats]:
        ranking = self.scorer.rank(queries)
        ranking.tiers[self.graph.rejections.answers(queries)] = UNKNOWN_TO_MODEL
        best, probabilities = self.calibration.best_answers(ranking, queries, self.profile, top, allowed)
        listed = np.nonzero(best.tiers < UNKNOWN_TO_MODEL)
        return listed[0], best.entities[listed], probabilities[listed], best.scores[listed]

    def _relation_answers(self, questions: Ints, numbers: Ints, top: int, with_known: bool) -> list[pl.DataFrame]:
        tables, shortlists = [], []
        for number in numbers:
            triples = relation_candidates(self.profile, *questions[number, [0, 2]])
            known = self.facts.contains(triples)
            if with_known:
                tables.append(_answer_table(np.full(known.sum(), number), triples[known], np.ones(known.sum()), None))
            is_open = ~known & ~self.graph.rejections.contains(triples) & self.vocabulary.knows(triples)
            shortlists.append(triples[is_open][: max(top, RELATIONS_SCORED)])
        if shortlists:
            triples, owners = np.concatenate(shortlists), np.repeat(numbers, list(map(len, shortlists)))
            features = triple_features(self.scorer, self.profile, triples, of_relations=True)
            new = _answer_table(owners, triples, self.calibration.relation(features), features[:, 0])
            tables.append(
                new.sort("probability", descending=True, maintain_order=True)
                .group_by("question", maintain_order=True)
                .head(top)
            )
        return tables


def _answer_table(questions: Ints, triples: Ints, probabilities: Floats, scores: Floats | None) -> pl.DataFrame:
    """Known answers come without scores."""
    table = pl.DataFrame({
        "question": questions.astype(np.int64),
        **dict(zip(("head", "relation", "tail"), triples.T, strict=True)),
        "probability": probabilities.astype(np.float64),
    })  # fmt: skip
    score = pl.lit(None, pl.Float32) if scores is None else pl.Series(scores, dtype=pl.Float32)
    return table.with_columns(score=score, known=scores is None)
