"""A calibrated model: answers with probabilities, verdicts and evidence."""

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.calibration import Calibration
from engine.completion.features import described
from engine.completion.probabilities import NEGLIGIBLE, Probabilities
from engine.completion.ranking import LOWER_TIER, UNKNOWN_TO_MODEL, query_batches
from engine.completion.registry import DEFAULT_KIND
from engine.completion.reviews import review_offsets
from engine.completion.scorer import Reason, Scorer
from engine.completion.translated import Vocabulary
from engine.completion.verdicts import Judgements, verdicts_on
from engine.graph.facts import reversed_triples
from engine.graph.graph import Triple
from engine.graph.signatures import Signatures

ASKED = -1  # stands for the missing part of a question
CONSIDERED = 20  # of the model's best answers, however few are wanted, since their probabilities order them
RELATIONS_SCORED = 12  # when the relation is asked; the others fit the two entities worse


class Predictor:
    """Works on numbers. `engine.completion.questions` goes from names and ids to tables."""

    def __init__(
        self, scorer: Scorer, calibration: Calibration, vocabulary: Vocabulary, kind: str, train_only: bool
    ) -> None:
        self.scorer, self.calibration, self.vocabulary = scorer, calibration, vocabulary
        self.graph, self.facts = scorer.graph, scorer.facts
        self.profile = self.graph.profile_of(self.facts)
        self.kind, self.fit = kind, calibration.train_only if train_only else calibration.served
        if not self.fit.facts and kind != DEFAULT_KIND:
            self.fit = self.fit.without_leads()
        self.review_offsets = review_offsets(self.graph.reviews, kind, self.facts.relation_count)
        self._probabilities = Probabilities(scorer, self.profile, self.fit, vocabulary.relations, self.review_offsets)
        self._signatures = Signatures(self.profile)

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

    def judge(self, triples: Ints) -> Judgements:
        """A stored fact has the probability 1, and a triple that a person has rejected has 0."""
        is_fact = self.facts.contains(triples)
        known = is_fact | self.graph.rejections.contains(triples)
        probabilities, by_labels = np.where(known, is_fact, np.nan), np.full(len(triples), np.nan)
        rows = np.flatnonzero(~known & self.vocabulary.knows(triples))
        if len(rows):
            cases = described(self.scorer, self.profile, triples[rows])
            probabilities[rows] = self._probabilities.of_described(cases)
            if labelled := self.calibration.labelled:
                by_labels[rows] = labelled(cases, self.vocabulary.relations[triples[rows, 1]])
        return Judgements(probabilities, known, by_labels)

    def verdicts(self, triples: Ints, judged: Judgements) -> tuple[list[str], list[str]]:
        """One of `VERDICTS` for each triple, and a note where that does not simply follow from its probability."""
        return verdicts_on(self.graph, self.facts, self._signatures, triples, judged)

    def missing_share(self, relation: int) -> float | None:
        """The estimated share of the relation's true facts that was missing when the model was trained."""
        own = self.vocabulary.relations[relation]
        return self.fit.missing[own] / (1 + self.fit.missing[own]) if self.fit.missing and own >= 0 else None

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
        """Each answer's query, entity, probability and score. The negligible ones keep the model's order."""
        ranking = self.scorer.rank(queries).leave_out(self.facts, queries)
        totals = ranking.log_totals() if self.scorer.needs_rivals else np.zeros(len(queries))
        ranking.tiers[self.graph.rejections.answers(queries)] = UNKNOWN_TO_MODEL
        if allowed is not None:
            ranking.keep_only(allowed)
        best = ranking.top(max(top, CONSIDERED))
        listed = rows, _ = np.nonzero(best.tiers < UNKNOWN_TO_MODEL)
        cases, scores = int_rows(np.column_stack([queries[rows], best.entities[listed]]), 3), best.scores[listed]
        if (is_unscored := best.tiers[listed] == LOWER_TIER).any():  # their places come from a cheaper model
            scores[is_unscored] = self.scorer.score(cases[is_unscored])

        def details(wanted: Bools) -> dict[str, Floats]:
            if ranking.details and not is_unscored[wanted].any():
                return ranking.details(rows[wanted], cases[wanted, 2])
            return self.scorer.details(cases[wanted])

        probabilities = np.full(best.scores.shape, -1.0)
        probabilities[listed] = self._probabilities.of_answers(cases, scores, totals[rows], details)
        order = np.argsort(-np.where(probabilities >= NEGLIGIBLE, probabilities, 0), axis=1, kind="stable")[:, :top]
        probabilities = np.take_along_axis(probabilities, order, 1)
        kept = np.nonzero(probabilities >= 0)
        places = kept[0], order[kept]
        return kept[0], best.entities[places], np.minimum.accumulate(probabilities, axis=1)[kept], best.scores[places]

    def _relation_answers(self, questions: Ints, numbers: Ints, top: int, with_known: bool) -> list[pl.DataFrame]:
        tables, shortlists = [], []
        for number in numbers:
            triples = self._relation_candidates(*questions[number, [0, 2]])
            known = self.facts.contains(triples)
            if with_known:
                tables.append(_answer_table(np.full(known.sum(), number), triples[known], np.ones(known.sum()), None))
            is_open = ~known & ~self.graph.rejections.contains(triples) & self.vocabulary.knows(triples)
            shortlists.append(triples[is_open][: max(top, RELATIONS_SCORED)])
        if any(map(len, shortlists)):
            triples, owners = np.concatenate(shortlists), np.repeat(numbers, list(map(len, shortlists)))
            details = self.scorer.details(triples)
            probabilities = self._probabilities.of_answers(
                triples,
                details["score"],
                details["total"],
                lambda rows: {name: details[name][rows] for name in details},
            )
            new = _answer_table(owners, triples, probabilities, details["score"])
            tables.append(
                new.sort("probability", descending=True, maintain_order=True)
                .group_by("question", maintain_order=True)
                .head(top)
            )
        return tables

    def _relation_candidates(self, head: int, tail: int) -> Ints:
        """Triples that join the two by every relation, the one that suits both ends best first."""
        profile, count = self.profile, self.facts.relation_count
        fits = profile.fit_of_all(head)[:count] * profile.fit_of_all(tail)[count:] / np.sqrt(profile.users[:count] + 1)
        return int_rows([(head, relation, tail) for relation in np.argsort(-fits, kind="stable")], 3)


def _answer_table(questions: Ints, triples: Ints, probabilities: Floats, scores: Floats | None) -> pl.DataFrame:
    """Known answers come without scores."""
    table = pl.DataFrame({
        "question": questions.astype(np.int64),
        **dict(zip(("head", "relation", "tail"), triples.T, strict=True)),
        "probability": probabilities.astype(np.float64),
    })  # fmt: skip
    score = pl.lit(None, pl.Float32) if scores is None else pl.Series(scores, dtype=pl.Float32)
    return table.with_columns(score=score, known=scores is None)
