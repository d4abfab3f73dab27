"""Ask: a question in plain words, how it was read, and the route to each answer."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app import resources, url
from app.bench import Bench
from app.reports.answer import export_answer
from app.resources import workspace
from app.widgets.canvas import Drawing
from app.widgets.downloads import download_menu
from app.widgets.evidence import Evidence, explore_links
from app.widgets.layout import chain
from app.widgets.markup import paragraph
from app.widgets.problems import problem_list
from app.widgets.progress import progress_bar
from app.widgets.rows import Row, entity_row, row_list
from app.widgets.text import HOW_SURE, detail, errors_shown, escape, headed, percent, plain, sentence
from engine.answering.answers import Answer, answer_table, answers_to
from engine.answering.interpreter import LONGEST_QUESTION, Interpreter
from engine.answering.lessons import Lessons, learn
from engine.answering.reading import Reading, as_question, described, described_path
from engine.answering.refusing import NotUnderstood
from engine.answering.schema import Schema
from engine.arrays import int_rows
from engine.errors import LacunaError
from engine.graph.graph import Graph, Triple
from engine.graph.readers.files import File
from engine.graph.readers.formats import UPLOAD_ENDINGS, read_table
from engine.graph.readers.questions import DELIMITERS, question_rows
from engine.graph.readers.triples import PARTS
from engine.wording import counted
from engine.workspace.lessons import add_lessons, remove_lessons

ANSWERS_SHOWN, WORDINGS_SHOWN = 100, 10


def show(bench: Bench) -> None:
    st.caption("Ask about one entity in plain words. Lacuna shows how it read the question, and how it got there.")
    interpreter = resources.interpreter_of(bench.edition)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = url.bound("q", url.get("q")[:LONGEST_QUESTION], str.strip, reading=None, answer=None)
        question = st.text_input("Your question", icon=":material/forum:", **bound)
        st.button("Ask", type="primary")  # a click takes the focus from the text, which submits it
    with st.container():
        try:
            if question.strip():
                _reply(bench, interpreter.schema, question, interpreter.readings(question))
            else:
                _examples(interpreter)
        except NotUnderstood as refusal:
            st.info(escape(refusal.reason))
            _offers(bench.graph, refusal.offers)
        except LacunaError as error:
            st.info(escape(str(error)))
            _examples(interpreter)
    if not workspace.read_only:
        _teaching(bench, interpreter.lessons)


def _examples(interpreter: Interpreter) -> None:
    st.markdown("Not sure where to start? Try one of these.")
    with st.container(horizontal=True):
        for number, question in enumerate(interpreter.examples):
            st.button(escape(question), key=f"example:{number}", on_click=url.put, kwargs={"q": question})


def _offers(graph: Graph, readings: list[Reading]) -> None:
    """Each becomes the question, so that no answer stands under words that it does not answer."""
    if readings:
        st.markdown("Ask one of these instead, or put it in other words.")
    with st.container(horizontal=True):
        for number, reading in enumerate(readings):
            values = {"q": as_question(graph, reading), "reading": None, "answer": None}
            st.button(escape(described(graph, reading)), key=f"offer:{number}", on_click=url.put, kwargs=values)


def _reply(bench: Bench, schema: Schema, question: str, readings: list[Reading]) -> None:
    graph, reading = bench.graph, readings[min(url.integer("reading", 0), len(readings) - 1)]
    read_as = _how_it_was_read(graph, reading, readings)
    answers = answers_to(schema, question, reading, lambda: bench.predictor() if bench.checkpoint else None)
    if not answers:
        st.info("The graph holds no answer. " + ("Nor has the model one." if bench.checkpoint else "Train a model."))
        return
    left, right = st.columns([5, 6], gap="medium")
    with left:
        is_predicted = answers[0].is_predicted
        with st.container(horizontal=True, vertical_alignment="center"):
            count = "none known, so predicted" if is_predicted else f"{len(answers):,} in the graph"
            st.markdown(f"**Answers** · {count}", width="stretch")
            download_menu("answers", lambda: answer_table(graph, question, reading, answers))
        rows = [_row(graph, answer) for answer in answers[:ANSWERS_SHOWN]]
        chosen = next((index for index, row in enumerate(rows) if row.id == url.get("answer")), 0)
        row_list("Answers", rows, rows[chosen].id, lambda id_: url.put(answer=id_), height=400)
        if len(answers) > ANSWERS_SHOWN:
            st.caption(f"These are the first {ANSWERS_SHOWN}. The download has them all.")
        st.caption(meaning := HOW_SURE if is_predicted else "")
    with right, st.container(border=True):
        triples = reading.triples(schema, answers[chosen].route)
        route, status = _route(graph, answers[chosen], triples), _status(rows[chosen], answers[chosen])
        with headed("How it got there", status):
            export_answer(bench, bench.kind if is_predicted else "", question, status, route, meaning, rows, read_as)
        route.show()
        _links(graph, answers[chosen], triples)


def _how_it_was_read(graph: Graph, reading: Reading, readings: list[Reading]) -> str:
    """Shows the reading and the others, and returns the line that states it."""

    def label(other: Reading) -> str:
        which = f" ({detail(graph, other.entity)[:60]})" if len(readings) > 1 else ""
        return described(graph, other) + which

    plain(read_as := f"Read as: {label(reading)}", "lacuna-lead")
    if reading.example:
        plain(f"As in the example “{reading.example}”.", "lacuna-quiet")
    if len(readings) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Or did you mean", width="content")
            for number, other in enumerate(readings):
                if other != reading:
                    values = {"reading": str(number), "answer": None}
                    st.button(escape(label(other)), key=f"reading:{number}", on_click=url.put, kwargs=values)
    return read_as


def _row(graph: Graph, answer: Answer) -> Row:
    row = entity_row(graph, answer.entity)
    if answer.probability is None:
        return replace(row, badge="predicted" if answer.is_predicted else "known")
    return replace(row, badge="predicted", figure=percent(answer.probability), share=answer.probability)


def _status(row: Row, answer: Answer) -> str:
    if not answer.is_predicted:
        return f"{row.title}: it is in the graph."
    return f"{row.title}: predicted, and {row.figure} likely." if row.figure else f"{row.title}: predicted."


def _route(graph: Graph, answer: Answer, triples: list[Triple]) -> Evidence:
    if not triples:
        return Evidence(None, paragraph("The model wrote this from the question itself.", "lacuna-quiet"))
    drawing, lines = Drawing(graph, chain(answer.route), large=(answer.route[0], answer.entity)), []
    for triple, is_known in zip(triples, graph.facts.contains(int_rows(triples, 3)), strict=True):
        if is_known:
            drawing.add_facts([triple])
        else:
            drawing.add_prediction(triple)
        lines.append(paragraph(sentence(graph, triple) + ("" if is_known else " (predicted)")))
    return Evidence(drawing.data("Route", height=150), "".join(lines))


def _links(graph: Graph, answer: Answer, route: list[Triple]) -> None:
    triples = int_rows(route, 3)
    with st.container(horizontal=True):
        explore_links(graph, answer.entity)
        for ids in graph.table(triples[~graph.facts.contains(triples)][:1]).select(PARTS).to_dicts():
            url.link("classify", "See the evidence", **ids)


def _teaching(bench: Bench, taught: Lessons) -> None:
    with st.expander("Teach longer questions", key="teaching"), errors_shown():
        st.markdown(
            "Give a table of questions and their answers, with `|` between the answers. Lacuna finds the path of up to "
            "three relations that each wording means, and uses it for any entity."
        )
        sample = pl.DataFrame({"question": ["Who works with [Ada]?"], "answers": ["Charles|Mary"]})
        st.code(sample.write_csv(), language=None)
        file = st.file_uploader("Example questions", UPLOAD_ENDINGS)
        if file and st.session_state.get("taught", [None])[0] != file.file_id:
            rows = question_rows(read_table(File.holding(file.getvalue(), file.name), DELIMITERS), with_answers=True)
            with progress_bar():
                lessons, problems = learn(bench.graph, [rows])
            add_lessons(workspace, bench.name, lessons)
            st.session_state["taught"] = file.file_id, lessons.height, problems
            st.rerun()
        if file:
            st.success(f"Learned from {counted(st.session_state['taught'][1], 'example')}.")
            problem_list(st.session_state["taught"][2])
        if taught.taught:
            _taught_wordings(bench, taught)


def _taught_wordings(bench: Bench, lessons: Lessons) -> None:
    """The newest first, each with its path and a button to remove it."""
    st.markdown(f"This graph has been taught {counted(len(lessons.taught), 'wording')}.")
    found = lessons.taught[::-1]
    if len(found) > WORDINGS_SHOWN:
        text = st.text_input("Find a taught question", icon=":material/search:").casefold()
        found = [lesson for lesson in found if all(word in lesson.question.casefold() for word in text.split())]
    for lesson in found[:WORDINGS_SHOWN]:
        with headed(lesson.question, described_path(bench.graph, lesson.path)):
            arguments = workspace, bench.name, [lesson.question]
            st.button("Remove", key=f"remove:{lesson.question}", on_click=remove_lessons, args=arguments)
    if len(found) > WORDINGS_SHOWN:
        st.caption(f"These are the newest {WORDINGS_SHOWN} of {len(found):,}.")
