"""A question is answered as it is meant, or not at all."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import demo
from engine.answering.answers import answers_to, ask
from engine.answering.interpreter import Interpreter
from engine.answering.lessons import SCHEMA, learn
from engine.answering.reading import as_question, described
from engine.answering.refusing import NotUnderstood
from engine.arrays import int_rows
from engine.errors import LacunaError
from engine.graph.readers.questions import QuestionRows, question_rows
from engine.graph.readers.table import parse_table
from engine.workspace.lessons import add_lessons, remove_lessons, stored_lessons
from tests import planted
from tests.benchmarks import everyday

UNTAUGHT = pl.DataFrame(schema=SCHEMA)
SALAD = "who which where whose that is does has the of in by with as s same people works boss born city share used to"
OFFICE = """
    Ann works_at Acme, Bob works_at Acme, Cy works_at Zed, Ann born_in Oslo, Bob born_in Rome, Acme located_in Oslo,
    Zed located_in Rome, Oslo located_in Norway, Rome located_in Italy, Ann reports_to Bob, Bob reports_to Cy,
    Ann married_to Cy, Bob audits Ann, Ann audits Cy, Di has_parent Ann, Ann has_parent Eve, Zed vice_president Bob
"""


@pytest.fixture(scope="module")
def world():
    return Interpreter(demo.read_world(), UNTAUGHT)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """It has no types."""
    return Interpreter(planted.graph_of(tmp_path_factory.mktemp("office"), OFFICE.split(",")), UNTAUGHT)


def names(interpreter, question):
    return set(ask(interpreter, QuestionRows.single(question))[0]["answer_name"])


def lessons_from(graph, *pairs):
    return learn(graph, [question_rows(parse_table("\n".join(map("\t".join, pairs)), "examples", "\t"), True)])


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Which country is Lima the capital of?", {"Peru"}),
        ("Where is Peru?", {"South America"}),
        ("Where is the capital of France?", {"Paris"}),
        ("Where is the country that uses the Yen?", {"Asia"}),
        ("Can you tell me what money they use in Kyoto?", {"Yen"}),
        ("Portugal's neighbours' capitals", {"Madrid"}),
        ("Which continent does Kyoto belong to?", {"Asia"}),
        ("Peru -> has capital -> ?", {"Lima"}),
    ],
)
def test_the_answer_has_the_type_that_was_asked_for(world, question, answers):
    assert names(world, question) == answers


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Which lakes border Peru?", "did not understand “lakes”"),
        ("Which rivers run through Peru?", "did not understand “rivers”, “run”"),
        ("Which cities border Peru?", "No relation of “Peru”"),
        ("Which continent borders Peru?", "No relation of “Peru”"),
        ("Which cities are in Lyon?", "No relation of “Lyon”"),
        ("Who is in Peru?", "No relation of “Peru”"),
        ("When is Lyon?", "No relation of “Lyon”"),
        ("What currency did Italy use before 2002?", "cannot take “before”"),
        ("Which countries outside Africa speak Swahili?", "cannot take “outside”"),
        ("Which countries don't border Peru?", "cannot take “not”"),
        ("How many countries border Peru?", "cannot take “how many”"),
        ("Which landlocked countries border Peru?", "did not understand “landlocked”"),
        ("What is the population of Peru?", "“population” is an attribute"),
    ],
)
def test_a_refusal_names_its_cause_and_offers_readings_that_can_be_asked(world, question, reason):
    with pytest.raises(NotUnderstood, match=reason) as raised:
        world.readings(question)
    assert raised.value.offers
    assert all(world.readings(as_question(world.graph, offer)) == [offer] for offer in raised.value.offers)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Who is Bob's boss?", {"Cy"}),
        ("Who does Bob manage?", {"Ann"}),
        ("Who is managed by Cy?", {"Bob"}),
        ("Who is Ann's auditor?", {"Bob"}),
        ("Who is audited by Ann?", {"Cy"}),
        ("Who is Cy's spouse?", {"Ann"}),
        ("Who are Ann's colleagues?", {"Bob"}),
        ("Who are Di's grandparents?", {"Eve"}),
        ("Where does Bob's boss work?", {"Zed"}),
        ("Which city was Bob born in?", {"Rome"}),
        ("Which country was Bob born in?", {"Italy"}),
        ("Which companies are in Norway?", {"Acme"}),
        ("Who was born in Norway?", {"Ann"}),
        ("Which universities are in Norway?", set()),
        ("Which women work at Acme?", set()),
        ("Who used to work at Acme?", set()),
        ("Where does Acme work?", set()),
        ("When was Bob born?", set()),
        ("Who has a child with Ann?", set()),
        ("Who is the president of Zed?", set()),
    ],
)
def test_a_graph_without_types_is_read_by_its_relations_names(office, question, answers):
    assert names(office, question) == answers


@given(st.lists(st.sampled_from(SALAD.split()), max_size=8), st.integers(0, 8))
def test_any_row_of_known_words_is_answered_or_refused(office, words, place):
    table, problems = ask(office, QuestionRows.single(" ".join([*words[:place], "Bob", *words[place:]])))
    assert table.is_empty() == bool(problems)


def test_a_relation_of_any_name_can_be_asked_for(tmp_path):
    parts = ["by", "of", "in", "has", "is", "the", "made", "city", "_"]
    relations = [*parts, *(f"{first} {second}" for first in parts for second in parts[:2])]
    graph = planted.graph_of(tmp_path, [("Ann", relation, f"t{n}") for n, relation in enumerate(relations)])
    interpreter = Interpreter(graph, UNTAUGHT)
    for number, relation in enumerate(relations):
        assert names(interpreter, f"Ann → {relation} → ?") == {f"t{number}"}


def test_a_noun_keeps_only_its_own_type_and_the_reading_says_so(tmp_path):
    types = {"Nile": "River", "Cairo": "City", "Egypt": "Country"}
    facts = [("Nile", "lies in", "Egypt"), ("Cairo", "lies in", "Egypt")]
    interpreter = Interpreter(planted.graph(tmp_path, facts, [(n, n, "", t) for n, t in types.items()]), UNTAUGHT)
    table = ask(interpreter, QuestionRows.single("Which towns are in Egypt?"))[0]
    assert table["answer", "reading"].rows() == [("Cairo", "Egypt ← lies in ← ? (towns)")]
    assert names(interpreter, "What is in Egypt?") == {"Cairo", "Nile"}


def test_words_that_fit_two_relations_are_refused_with_both(tmp_path):
    graph = planted.graph_of(tmp_path, ["Heat directed_by Mann", "Ali written_by Mann", "Ali directed_by Lee"])
    with pytest.raises(NotUnderstood, match="several ways") as raised:
        Interpreter(graph, UNTAUGHT).readings("Which films are by Mann?")
    assert len(raised.value.offers) == 2


@pytest.mark.parametrize(
    ("relation", "reverse", "question", "answers"),
    [
        ("zorps", "zorps", "Who does b9 zorp?", {"a9"}),
        ("zorps", "blips", "Who does b9 blip?", {"a9"}),
        ("follows", "follows", "Who does b9 follow?", set()),
    ],
)
def test_a_fact_that_is_stored_the_other_way_round_is_found(tmp_path, relation, reverse, question, answers):
    facts = [f"a{n} {relation} b{n}" for n in range(10)] + [f"b{n} {reverse} a{n}" for n in range(9)]
    assert names(Interpreter(planted.graph_of(tmp_path, facts), UNTAUGHT), question) == answers


def test_a_symmetric_route_shows_the_stored_fact_and_a_rejected_one_is_not_used(office):
    graph, (reading,) = office.graph, office.readings("Who is Cy married to?")
    ann, cy, married = graph.entities.number("Ann"), graph.entities.number("Cy"), graph.relations.number("married_to")
    assert reading.triples(office.schema, [cy, ann]) == [(ann, married, cy)]
    revised = graph.revised(int_rows([], 3), int_rows((cy, married, ann), 3))
    assert names(Interpreter(revised, UNTAUGHT), "Who is Cy married to?") == set()


def test_a_predicted_fact_counts_once_however_many_routes_go_on_from_it(tmp_path):
    facts = ["ann knows bob", "bob owns x", "bob owns y", "x in box", "y in box", "cy owns z"]
    interpreter = Interpreter(graph := planted.graph_of(tmp_path, facts), UNTAUGHT)
    guess = pl.DataFrame({"question": [0], "tail": [graph.entities.number("bob")], "probability": [0.5]})
    model = SimpleNamespace(
        facts=graph.facts,
        profile=SimpleNamespace(is_single_valued=lambda steps: np.array([False])),
        scorer=SimpleNamespace(reads_questions=False),
        answer=lambda questions, top: guess,
    )
    (reading,) = interpreter.readings("cy → knows → … → owns → … → in → ?")
    (answer,) = answers_to(interpreter.schema, "", reading, lambda: model)
    assert answer.probability == pytest.approx(0.5)


def test_a_taught_wording_takes_over_no_other(world):
    pairs = [("What continent is [Lyon] in?", "Europe"), ("Who hugs [Portugal]?", "Spain")]
    taught = Interpreter(world.graph, lessons_from(world.graph, *pairs)[0])
    for question in ("Where is Peru?", "What continent is Peru in?", "What country is Lyon in?", "Who speaks Dutch?"):
        assert names(taught, question) == names(world, question) != set()
    assert names(taught, "Who hugs Ireland?") == names(taught, "Which countries hug Ireland?") == {"United Kingdom"}
    assert names(taught, "Who trades with Ireland?") == names(taught, "Who hugs Ireland at night?") == set()


def test_an_example_that_the_graph_lacks_a_fact_for_teaches_no_detour(world):
    assert names(world, "What continent is Germany on?") == set()
    taught = Interpreter(world.graph, lessons_from(world.graph, ("What continent is [Germany] on?", "Europe"))[0])
    assert described(world.graph, taught.readings("What continent is Egypt on?")[0]) == "Egypt → is on continent → ?"


def test_an_example_with_a_condition_that_no_path_keeps_is_not_learned(world):
    pairs = [("Which cities of [India] have a film industry?", "Chennai"), ("Who hugs [Portugal]?", "Spain")]
    pairs += [("Which countries outside Africa border [Spain]?", "Gibraltar|Portugal|France|Andorra")]
    lessons, problems = lessons_from(world.graph, *pairs)
    assert lessons.height == 1 and [problem.line for problem in problems] == [1, 3]


def test_a_wording_is_removed_with_all_its_examples(office, workspace):
    pairs = [("Who guides [Ann]?", "Bob"), ("Who guided [Bob]?", "Cy"), ("Who pays [Cy]?", "Zed")]
    add_lessons(workspace, "g", lessons_from(office.graph, *pairs)[0])
    with pytest.raises(LacunaError, match="has not been taught"):
        remove_lessons(workspace, "g", ["Who pays [Cy]?", "Who?"])
    remove_lessons(workspace, "g", ["Who guides [Ann]?"])
    assert stored_lessons(workspace, "g")["question"].to_list() == ["Who pays [Cy]?"]


@pytest.mark.parametrize("name", ["world", "company"])
def test_everyday_questions_are_mostly_answered_and_never_wrongly(name, tmp_path, monkeypatch):
    monkeypatch.setattr(everyday, "ENTITIES_EACH", 1)
    interpreter = Interpreter(graph := everyday.GRAPHS[name](None, tmp_path), UNTAUGHT)
    cases = list(everyday.cases(name, graph))
    outcomes = [everyday.outcome(interpreter, *case) for case in cases]
    assert "wrong" not in outcomes
    assert outcomes.count("right") >= 0.8 * sum(truth is not None for *_, truth in cases)
