import numpy as np
import pytest

from engine.completion import comparison
from engine.completion.evaluation import Ranks
from tests import planted


def ranks_of(triples, ranks):
    ranks = np.array(ranks, float)
    return Ranks(triples, ranks, ranks > 0)


@pytest.fixture
def graph(tmp_path):
    return planted.graph(tmp_path)


@pytest.fixture
def cases(graph):
    return comparison.shared_cases(
        graph,
        {"a": ranks_of(graph.test[:4], [1, 1, 1, 9, 2, 4, 1, 9]), "b": ranks_of(graph.test[:3], [1, 50, 1, 2, 2, 1])},
    )


def test_the_leaderboard_uses_only_shared_facts_and_always_has_the_baseline(cases):
    table = comparison.leaderboard(cases)
    assert set(table["model"]) == {"a", "b", "frequency"} and cases.height == 3 * 6
    a = table.filter(model="a").row(0, named=True)
    by_fact = [0.75, 0.625, 1]
    assert (a["mrr"], a["hits@1"], a["mean_rank"]) == pytest.approx((np.mean(by_fact), 4 / 6, 10 / 6))
    assert a["margin"] == pytest.approx(1.96 * np.std(by_fact, ddof=1) / 3**0.5)


def test_disagreements_come_largest_first(cases):
    assert comparison.disagreements(cases, "a", "b", 5)["rank", "other_rank"].rows() == [(1, 50), (4, 2)]


def test_groups_cover_every_query(graph):
    cases = comparison.shared_cases(graph, {})
    for grouping in ("relation", "cardinality", "degree"):
        assert comparison.by_group(graph, cases, grouping)["queries"].sum() == 2 * len(graph.test)
    kinds = dict(zip(graph.relations.ids.gather(cases["relation"]), cases["cardinality"], strict=True))
    assert (kinds["married_to"], kinds["lives_in"]) == ("one to one", "many to one")
