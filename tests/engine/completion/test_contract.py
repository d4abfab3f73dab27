"""What holds for every model in the registry."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.arrays import int_rows
from engine.completion.cases import similar_cases
from engine.completion.evaluation import rank_facts
from engine.completion.newcomers import answers_for, newcomer, types_for
from engine.completion.predictor import ASKED
from engine.completion.ranking import BEST_TIER
from engine.completion.registry import KINDS
from engine.graph.facts import both_ways
from engine.graph.graph import Triple
from engine.workspace.workspace import Workspace

pytestmark = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def predictor(trained, kind):
    return trained.predictor("people", kind, train_only=True)


@pytest.fixture
def cases(predictor):
    return both_ways(predictor.graph.test[::8], len(predictor.graph.relations))


def test_it_learns_the_planted_pattern(predictor, kind):
    graph = predictor.graph
    citizens = graph.test[graph.test[:, 1] == graph.relations.number("citizen_of")]
    ranks = rank_facts(predictor.scorer, citizens, graph.facts).ranks[: len(citizens)]
    in_largest = citizens[:, 2] == graph.entities.number("arvon")
    if kind == "frequency":  # all that it can know is which country is the largest
        assert (ranks[in_largest] == 1).all() and ranks.max() <= 6
    else:
        assert np.mean(ranks[in_largest] == 1) > 0.75 and np.mean(ranks[~in_largest] == 1) > 0.75


def test_single_batched_and_ranked_scores_agree(predictor, cases):
    scorer = predictor.scorer
    batched, tolerance = scorer.score(cases), 0.25 if scorer.is_slow else 1e-3  # language models run in bfloat16
    assert np.concatenate([scorer.score(case[None]) for case in cases]) == pytest.approx(batched, abs=tolerance)
    ranking, cells = scorer.rank(int_rows(cases[:, :2], 2)), (np.arange(len(cases)), cases[:, 2])
    listed = ranking.tiers[cells] == BEST_TIER
    assert listed.any() and ranking.scores[cells][listed] == pytest.approx(batched[listed], abs=tolerance)


def test_it_answers_the_same_after_saving_copying_and_loading(trained, kind, tmp_path):
    """The manifest's figures come from the model as it was in memory, before it was written."""
    copy = Workspace(shutil.copytree(trained.home, tmp_path / "laptop"))
    loaded = copy.predictor("people", kind, train_only=True)
    figures = rank_facts(loaded.scorer, loaded.graph.test, loaded.graph.facts).metrics()
    assert figures == trained.checkpoint("people", kind).manifest.metrics["test"]


def test_answers_are_new_and_their_probabilities_fall(predictor):
    head, relation, tail = predictor.graph.train[0]
    questions = int_rows([(head, relation, ASKED), (ASKED, relation, tail), (head, ASKED, tail)], 3)
    answers = predictor.answer(questions, top=400)
    assert not predictor.facts.contains(answers["head", "relation", "tail"].to_numpy()).any()
    assert answers["question"].n_unique() == 3
    for listed in answers.partition_by("question"):
        assert listed["rank"].to_list() == list(range(1, listed.height + 1))
        assert listed["probability"].is_sorted(descending=True) and listed["probability"].is_between(0, 1).all()


def test_an_answer_has_the_probability_that_its_triple_is_judged_to_have(predictor, kind):
    facts = predictor.graph.test[::20]
    questions = np.concatenate([np.where(np.arange(3) == part, ASKED, facts) for part in range(3)])
    answers = predictor.answer(questions, top=3)
    judged = predictor.judge(int_rows(answers["head", "relation", "tail"].to_numpy(), 3)).probabilities
    assert judged.max() > (0.01 if kind == "frequency" else 0.1)
    assert judged == pytest.approx(answers["probability"], abs=0.05)


def test_evidence_rests_on_other_stored_facts(predictor, kind):
    graph = predictor.graph
    triples = [Triple(*row) for row in np.concatenate([graph.train[::90], graph.test[::9]]).tolist()]
    used = [
        (triple, fact)
        for triple in triples
        for reason in predictor.explain_from_both_ends(triple)
        for path in reason.paths
        for fact in path
    ]
    assert bool(used) == (kind in ("rules", "blend"))
    assert all(fact != triple and predictor.facts.contains(int_rows(fact, 3))[0] for triple, fact in used)


def test_a_model_that_reads_text_answers_for_a_new_entity(predictor, kind):
    scorer, graph = predictor.scorer, predictor.graph
    assert scorer.reads_text == (kind not in ("frequency", "rules", "complex"))
    if scorer.reads_text:
        entity = newcomer("Moreau 301", "from firham")
        best = next(iter(answers_for(scorer, entity, graph.relations.number("citizen_of"), top=1)))
        assert graph.entities.main_types[best] == "Country" and next(iter(types_for(scorer, entity))) == "Person"
        assert graph.entities.id(best) == "farsk"


def test_visitors_can_share_it(predictor, cases):
    expected = predictor.scorer.score(cases)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(predictor.scorer.score, [cases] * 8):
            assert scores == pytest.approx(expected, abs=1e-4)


def test_credits_add_up_and_similar_cases_are_other_facts_of_the_relation(predictor, kind):
    triple = Triple(
        *next(row for row in predictor.graph.test.tolist() if predictor.graph.relations.id(row[1]) == "speaks")
    )
    credits, cases = predictor.scorer.credits(triple), similar_cases(predictor.scorer, triple)
    assert sum(credits.values()) == pytest.approx(1) and (len(credits) > 1) == (kind == "blend")
    assert bool(cases) == KINDS[kind].has_vectors
    assert all(case[1:] == triple[1:] and predictor.facts.contains(int_rows(case, 3))[0] for case in cases)
