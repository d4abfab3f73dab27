import pytest

from engine.completion.questions import classify, predict, resolve, with_evidence
from engine.errors import LacunaError
from engine.graph.readers.table import parse_table
from engine.graph.readers.triples import TripleRows, triple_rows
from tests import planted


@pytest.fixture(scope="module")
def served(trained):
    return trained.predictor("people")


def rows(text):
    return triple_rows(parse_table(text, "rows"))


def test_a_held_out_fact_is_known_when_served_and_found_from_the_training_split(trained, served):
    graph = served.graph
    fact = graph.table(graph.test).filter(relation="speaks").row(0, named=True)
    question = rows(f"{fact['head_name']},speaks,?")
    assert fact["tail"] not in predict(served, question, top=1000)[0]["tail"]
    assert predict(served, question, with_known=True)[0]["tail", "known", "probability"].row(0) == (
        fact["tail"],
        True,
        1,
    )
    found = predict(trained.predictor("people", train_only=True), question)[0].row(0, named=True)
    assert (found["head"], found["tail"], found["asked"]) == (fact["head"], fact["tail"], "tail")
    assert found["probability"] > 0.6


def test_the_relation_can_be_asked(trained):
    predictor = trained.predictor("people", train_only=True)
    facts = predictor.graph.table(predictor.graph.test).filter(relation="citizen_of")
    answers, _ = predict(predictor, rows("".join(f"{h},?,{t}\n" for h, t in facts["head", "tail"].rows())), top=1)
    assert answers["relation"].to_list() == ["citizen_of"] * facts.height


def test_answers_can_be_limited_to_a_type(served):
    answers, _ = predict(served, rows("001,lives_in,?"), top=50, of_type="Country")
    assert answers.height == 6 and "arvon" in answers["tail"]
    with pytest.raises(LacunaError, match="commonest types: Person"):
        predict(served, rows("001,lives_in,?"), of_type="Planet")


@pytest.mark.parametrize("question", ["001,citizen_of,?", "arvon,speaks,?"])
def test_a_question_with_no_room_for_an_answer_gets_no_likely_one(served, question):
    assert predict(served, rows(question))[0]["probability"].max() < 0.15


@pytest.mark.parametrize("kind", ["blend", "rules"])
def test_reversed_facts_are_unsure_and_loops_are_false(trained, kind):
    predictor = trained.predictor("people", kind)
    verdicts = classify(predictor, rows("arvon,lies_in,ashby\narvon,citizen_of,001\n001,married_to,001"))
    assert verdicts["verdict"].to_list() == ["unsure", "unsure", "false"] and verdicts["probability"].max() < 0.01
    assert "001" not in predict(predictor, rows("001,married_to,?"))[0]["tail"]


def test_a_bad_question_does_not_stop_the_rest(served):
    answers, problems = predict(served, rows("?,?,arvon\n001,speeks,?\n002,speaks,?\n002,speaks,?"), top=2)
    assert answers["head"].to_list() == ["002", "002"]
    assert [problem.line for problem in problems] == [1, 2]
    assert "exactly one" in problems[0].reason and "Did you mean “speaks”" in problems[1].reason


def test_every_row_gets_a_verdict_in_its_order(served):
    text = "Ashby,lies_in,Arvon\nashby,lies_in,Farsk\nAshby,lies_in,Arvonn\nAshby,lies_in\n"
    verdicts = with_evidence(served, classify(served, rows(text)))
    assert verdicts["verdict"].to_list() == ["true", "false", "unknown", "unknown"]
    assert verdicts["tail"].to_list() == ["arvon", "farsk", "Arvonn", ""]
    assert verdicts["probability"].is_null().to_list() == [False, False, True, True]
    assert "Did you mean “Arvon”" in verdicts["note"][2] and "no tail" in verdicts["note"][3]
    assert "“citizen_of”" in verdicts["evidence"][0]


def test_a_namesake_is_taken_only_if_the_relation_rules_out_the_others(tmp_path):
    people = [("p1", "Paris", "", "Person"), ("p2", "Ann", "", "Person"), ("p3", "Ann", "", "Person")]
    places = [("t1", "Paris", "", "Town"), ("t2", "Rome", "", "Town")]
    graph = planted.graph(tmp_path, [("p2", "lives_in", "t2")], people + places)
    for row, ids in ((("Paris", "lives_in", "Paris"), ("p1", "t1")), (("Ann", "lives_in", "Rome"), None)):
        resolved = resolve(graph, TripleRows.single(*row), questions=False)
        assert "2 meanings" in resolved.notes[0] if ids is None else graph.table(resolved.triples).row(0)[:3:2] == ids
