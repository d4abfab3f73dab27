from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import demo
from engine.answering.answers import answers_to, ask, written_answers
from engine.answering.interpreter import Interpreter
from engine.answering.lessons import SCHEMA, learn
from engine.answering.reading import described
from engine.arrays import int_rows
from engine.completion.predictor import ASKED
from engine.errors import LacunaError
from engine.graph.readers.questions import QuestionRows, question_rows, read_questions
from engine.graph.readers.table import parse_table
from engine.workspace.lessons import add_lessons, lessons_file, stored_lessons
from tests import planted
from train.run import train
from train.shared.scripts import preset_of

UNTAUGHT = pl.DataFrame(schema=SCHEMA)
SPOUSES_COUNTRY = "Under which flag does the spouse of {} sleep?"


@pytest.fixture(scope="module")
def world():
    return Interpreter(demo.read_world(), UNTAUGHT)


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return planted.graph(tmp_path_factory.mktemp("people"))


def examples(text):
    return question_rows(parse_table(text, "examples", "\t"), with_answers=True)


def spouses_examples(numbers):
    facts, entities = planted.tables()
    towns, names = {h: t for h, r, t in facts if r == "lives_in"}, {row[0]: row[1] for row in entities}
    return [(SPOUSES_COUNTRY.format(names[f"{n:03}"]), planted.country_of(towns[f"{n ^ 1:03}"])) for n in numbers]


def lessons_of(graph, pairs):
    return learn(graph, [examples("\n".join(map("\t".join, pairs)))])[0]


@pytest.mark.parametrize(
    ("question", "reading", "answer"),
    [
        ("What is the capital of France?", "France → has capital → ?", "Paris"),
        ("which country is lyon in", "Lyon → is located in → ?", "France"),
        ("Paris is the capital of which country?", "Paris ← has capital ← ?", "France"),
        ("Which cities are in Portugal?", "Portugal ← is located in ← ?", "Lisbon"),
        ("What is the capital of where Paris is located?", "Paris → is located in → … → has capital → ?", "Paris"),
        ("What currency does [country:CH] use?", "Switzerland → uses currency → ?", "Swiss Franc"),
        ("What currency do countries that border Portugal use?", "Portugal → borders → … → uses currency → ?", "Euro"),
    ],
)
def test_questions_need_no_examples(world, question, reading, answer):
    table, problems = ask(world, QuestionRows.single(question))
    assert not problems and table["reading"][0] == reading and answer in table["answer_name"]
    assert not table["predicted"].any()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("What is the capital of Frnace?", "Did you mean “France”"),
        ("What is the capital of New Guinea?", "No entity is called “New Guinea”"),
        ("What is the capital of [Narnia]?", "No entity is called “Narnia”"),
        ("what is it", "names no entity"),
        ("France", "You can ask “France → borders → [?]”"),
        ("Which countries do not border France?", "cannot take “not”"),
        ("What is the largest city in Spain?", "cannot take “largest”"),
        ("Which countries border France and Germany?", "one entity at a time"),
        ("What is the capital of Lyon?", "No relation of “Lyon”"),
        ("France " * 100, "over the limit"),
    ],
)
def test_a_question_that_is_not_understood_gets_no_answer(world, question, message):
    with pytest.raises(LacunaError, match=message):
        world.readings(question)


@given(st.text("[]?'\\ -\n…FranceborsP法", max_size=30))
def test_any_text_is_answered_or_refused(world, text):
    table, problems = ask(world, QuestionRows.single(f"{text}?"))
    assert table.is_empty() == bool(problems)


@pytest.mark.parametrize(
    ("relation", "question", "answer"),
    [
        ("manages", "Who manages Bob?", "Ann"),
        ("manages", "Whom does Bob manage?", "Cy"),
        ("parent_of", "Who is the parent of Bob?", "Ann"),
        ("parent_of", "Who is Bob's parent?", "Ann"),
        ("hasParent", "Who is the parent of Bob?", "Cy"),
        ("taught_by", "Who taught Bob?", "Cy"),
        ("taught_by", "Who was taught by Bob?", "Ann"),
        ("导师", "Bob的导师是谁", "Cy"),
    ],
)
def test_grammar_gives_the_direction_where_both_fit(tmp_path, relation, question, answer):
    graph = planted.graph_of(tmp_path, [f"Ann {relation} Bob", f"Bob {relation} Cy"])
    assert ask(Interpreter(graph, UNTAUGHT), QuestionRows.single(question))[0]["answer"].to_list() == [answer]


def test_namesakes_are_both_offered(world):
    assert len({reading.entity for reading in world.readings("Which country is Hyderabad in?")}) == 2


def test_examples_teach_a_longer_question_which_survives_a_new_import(people, workspace, tmp_path):
    pairs = spouses_examples(range(0, 40, 2))
    lessons, problems = learn(people, [examples("\n".join(map("\t".join, pairs)) + "\nWho is Nobody?\tarvon\nx\ty")])
    assert [problem.line for problem in problems] == [21, 22]
    add_lessons(workspace, "g", lessons)
    renumbered = planted.graph(tmp_path, [("!", "!", "000"), *planted.tables()[0]])
    interpreter = Interpreter(renumbered, stored_lessons(workspace, "g"))
    for question, country in spouses_examples(range(100, 110)):
        reworded = question.replace("which flag does the", "what flags did a")
        assert ask(interpreter, QuestionRows.single(reworded))[0]["answer"].to_list() == [country]
    assert described(renumbered, interpreter.readings("Where does Smith 7 live?")[0]) == "Smith 7 → lives_in → ?"


def test_a_lesson_does_not_capture_a_question_that_only_looks_like_it(people):
    pairs = [(f"What language is {town.title()} in?", f"{planted.country_of(town)}-language") for town in planted.TOWNS]
    reading = Interpreter(people, lessons_of(people, pairs)).readings("What country is Ashby in?")[0]
    assert described(people, reading) == "Ashby → lies_in → ?"


def test_lessons_add_up_until_they_are_replaced_and_a_newer_format_is_refused(people, workspace):
    for numbers, replaces, count in ((range(3), False, 3), (range(2, 5), False, 5), (range(1), True, 1)):
        add_lessons(workspace, "g", lessons_of(people, spouses_examples(numbers)), replaces)
        assert stored_lessons(workspace, "g").height == count
    UNTAUGHT.write_parquet(lessons_file(workspace, "g"), metadata={"version": "2"})
    with pytest.raises(LacunaError, match="newer Lacuna"):
        stored_lessons(workspace, "g")


def test_a_missing_step_is_predicted_and_marked(workspace, tmp_path):
    facts = [fact for fact in planted.tables()[0] if fact[:2] != ("007", "citizen_of")]
    workspace.save_graph("g", graph := planted.graph(tmp_path, facts))
    train(workspace, "g", "rules", "quick")
    interpreter, question = Interpreter(graph, UNTAUGHT), "Which country is Smith 7 a citizen of?"
    assert "Train a model" in ask(interpreter, QuestionRows.single(question))[1][0].reason
    best = ask(interpreter, QuestionRows.single(question), lambda: workspace.predictor("g"))[0].row(0, named=True)
    assert (best["answer"], best["predicted"]) == ("arvon", True)
    query = int_rows((graph.entities.number("007"), graph.relations.number("citizen_of"), ASKED), 3)
    assert best["probability"] == pytest.approx(workspace.predictor("g").answer(query, 1)["probability"][0], rel=1e-4)


def test_kgt5_learns_the_questions_and_prefers_neighbours(people, workspace):
    workspace.save_graph("g", people)
    pairs = [(f"Which flag flies over {town.title()}?", planted.country_of(town)) for town in planted.TOWNS]
    add_lessons(workspace, "g", lessons_of(people, pairs))
    train(workspace, "g", "kgt5", config=replace(preset_of("kgt5", "quick"), fewest_steps=200, question_effort=1))
    model, number = workspace.predictor("g"), people.entities.number
    written = [written_answers(model, question, 0, steps=0)[0] for question, _ in pairs]
    assert written == [number(country) for _, country in pairs]

    question, rival = pairs[0][0], number("farsk")
    plain, favoured = (model.scorer.rank_for_question(question, nearby).scores[0] for nearby in ([], [rival]))
    assert (favoured - plain).nonzero()[0].tolist() == [rival] and favoured[rival] > plain[rival]

    interpreter = Interpreter(people, UNTAUGHT)
    reading = replace(interpreter.readings("Ashby lies in what?")[0], entity=number("000"))
    answers = answers_to(interpreter.schema, question, reading, lambda: model)
    shown = model.answer(int_rows((reading.entity, *reading.path, ASKED), 3), 10)
    expected = dict(shown["tail", "probability"].rows())
    assert {a.entity: a.probability for a in answers if a.route} == pytest.approx(expected)
    assert all(a.is_predicted and a.probability is None for a in answers if not a.route)
    assert written[0] in [answer.entity for answer in answers]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.tsv", "[A], who?\tB|C\nWhy 007?\tNA\n"),
        ("q.csv", 'My examples\n\nAnswers;Question\r\nB | C;"[A], who?"\r\nNA;Why 007?\r\n'),
        ("q.txt", 'question,answers\n"[A], who?",B|C\nWhy 007?,NA\n'),
    ],
)
def test_files_of_examples_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-16"))
    rows = read_questions(tmp_path / name, with_answers=True).usable["question", "answers"].rows()
    assert rows == [("[A], who?", ["B", "C"]), ("Why 007?", ["NA"])]


@pytest.mark.parametrize("name", ["q.txt", "q.csv"])
def test_a_plain_list_keeps_its_commas_and_is_no_file_of_examples(tmp_path, name):
    (tmp_path / name).write_text("Who?\n[A], who?\nWhy?\n")
    assert read_questions(tmp_path / name).usable["question"].to_list() == ["Who?", "[A], who?", "Why?"]
    with pytest.raises(LacunaError, match="no column of answers"):
        read_questions(tmp_path / name, with_answers=True)


@pytest.fixture
def packages(tmp_path):
    facts = [("git", "depends on", "perl"), ("perl", "depends on", "libc"), ("vim", "depends on", "git")]
    facts += [(name, *end) for name in ("git", "perl") for end in (("maintainer", "Ann"), ("source package", "src"))]
    types = dict.fromkeys(("git", "perl", "libc", "vim"), "package") | {"Ann": "person", "src": "source package"}
    graph = planted.graph(tmp_path, facts, [(id_, id_, "", type_) for id_, type_ in types.items()])
    return Interpreter(graph, pl.DataFrame(schema=SCHEMA))


def test_a_word_for_the_answers_type_adds_no_step(packages):
    assert len(packages.readings("Which packages does Ann maintain?")[0].path) == 1
    assert len(packages.readings("What are the source packages of the packages that Ann maintains?")[0].path) == 2


def test_a_second_entity_in_lower_case_is_refused_too(packages):
    with pytest.raises(LacunaError, match="one entity at a time"):
        packages.readings("Does git depend on perl?")
