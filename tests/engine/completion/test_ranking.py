import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.arrays import int_rows
from engine.completion.evaluation import Ranks, probability_metrics
from engine.completion.ranking import LEFT_OUT, MOST_CELLS_IF_LARGE, Ranking, by_query, filtered_ranks
from engine.errors import LacunaError
from engine.graph.facts import Facts

# Each candidate's tier, its score (from few values, so that ties are common), and whether it is true too.
candidates = st.lists(st.tuples(st.integers(0, 1), st.integers(-2, 2), st.booleans()), min_size=1, max_size=30)


def ranking_of(rows):
    tiers, scores, _ = zip(*rows, strict=True)
    return Ranking(np.array([scores], np.float32), np.array([tiers], np.uint8))


def order(row):
    return row[0], -row[1]


@given(candidates, st.data())
def test_a_rank_is_the_mean_place_among_ties_with_other_true_answers_set_aside(rows, data):
    answer = data.draw(st.integers(0, len(rows) - 1))
    true = [(0, 0, entity) for entity, row in enumerate(rows) if row[2] or entity == answer]
    competing = sorted(order(row) for entity, row in enumerate(rows) if not row[2] or entity == answer)
    places = [place for place, key in enumerate(competing, start=1) if key == order(rows[answer])]
    facts = Facts.of(int_rows(true, 3), len(rows), 1)
    ranks = filtered_ranks(ranking_of(rows), int_rows([0, 0], 2), np.array([0]), np.array([answer]), facts)
    assert ranks.tolist() == [np.mean(places)]


@given(candidates, st.integers(1, 40))
def test_the_top_is_sorted_by_tier_then_score_without_what_is_left_out(rows, count):
    ranking = ranking_of(rows)
    ranking.keep_only(np.array([not row[2] for row in rows]))
    expected = sorted((entity for entity, row in enumerate(rows) if not row[2]), key=lambda entity: order(rows[entity]))
    top = ranking.top(count)
    assert top.entities[top.tiers != LEFT_OUT].tolist() == expected[:count]


@given(candidates)
def test_a_total_covers_one_tier(rows):
    scores = [score for tier, score, _ in rows if tier == 0]
    assert ranking_of(rows).log_totals()[0] == pytest.approx(np.logaddexp.reduce(scores) if scores else 0, abs=1e-5)


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=40))
def test_batches_are_bounded_and_hold_every_triple_once(rows):
    triples, rebuilt = int_rows(rows, 3), np.full((len(rows), 3), -1)
    for batch in by_query(triples, entity_count=MOST_CELLS_IF_LARGE // 3):
        assert len(batch.queries) <= 3
        rebuilt[batch.positions] = np.column_stack([batch.queries[batch.rows], batch.candidates])
    assert (rebuilt == triples).all()


def test_a_score_that_is_not_a_number_is_an_error():
    with pytest.raises(LacunaError, match="not a number"):
        Ranking.of(np.array([[1.0, np.nan]]))


def test_metrics_on_worked_examples():
    ranks = Ranks(None, np.array([1, 2, 4, 20.0]), np.array([True, True, True, False])).metrics()
    expected = {"queries": 4, "mrr": 0.45, "hits@1": 0.25, "hits@3": 0.5, "hits@10": 0.75, "mean_rank": 6.75}
    assert ranks == pytest.approx(expected | {"shortlist_recall": 0.75})
    verdicts = probability_metrics(np.array([0.8, 0.8, 0.1, 0.1]), np.array([True, False, False, False]))
    assert verdicts == pytest.approx({"brier": 0.175, "calibration_error": 0.2})
