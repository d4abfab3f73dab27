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
from engine.answering.answers import Answer, answer_table, answers_to, described
from engine.answering.interpreter import LONGEST_QUESTION, Interpreter, Reading
from engine.answering.lessons import learn
from engine.arrays import int_rows
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.files import File
from engine.graph.readers.formats import UPLOAD_ENDINGS, read_table
from engine.graph.readers.questions import DELIMITERS, question_rows
from engine.graph.readers.triples import PARTS
from engine.wording import counted
from engine.workspace.lessons import add_lessons

ANSWERS_SHOWN = 100
WRITTEN = "The percentage is an answer's share of the model's belief. It is not calibrated."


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
                _reply(bench, question, interpreter.readings(question))
            else:
                _examples(interpreter)
        except LacunaError as error:
            st.info(escape(str(error)))
            _examples(interpreter)
    if not workspace.read_only:
        _teaching(bench, len(interpreter.lessons.examples))


def _examples(interpreter: Interpreter) -> None:
    st.markdown("Not sure where to start? Try one of these.")
    with st.container(horizontal=True):
        for number, question in enumerate(interpreter.examples):
            st.button(escape(question), key=f"example:{number}", on_click=url.put, kwargs={"q": question})


def _reply(bench: Bench, question: str, readings: list[Reading]) -> None:
    graph, reading = bench.graph, readings[min(url.integer("reading", 0), len(readings) - 1)]
    _how_it_was_read(graph, reading, readings)
    answers = answers_to(graph, question, reading, lambda: bench.predictor() if bench.checkpoint else None)
    if not answers:
        st.info("The graph holds no answer. " + ("Nor has the model one." if bench.checkpoint else "Train a model."))
        return
    left, right = st.columns([5, 6], gap="medium")
    with left:
        is_predicted = answers[0].probability is not None
        with st.container(horizontal=True, vertical_alignment="center"):
            count = "none known, so predicted" if is_predicted else f"{len(answers):,} in the graph"
            st.markdown(f"**Answers** · {count}", width="stretch")
            download_menu("answers", lambda: answer_table(graph, question, reading, answers))
        rows = [_row(graph, answer) for answer in answers[:ANSWERS_SHOWN]]
        chosen = next((index for index, row in enumerate(rows) if row.id == url.get("answer")), 0)
        row_list("Answers", rows, rows[chosen].id, lambda id_: url.put(answer=id_), height=400)
        if len(answers) > ANSWERS_SHOWN:
            st.caption(f"These are the first {ANSWERS_SHOWN}. The download has them all.")
        st.caption(meaning := (HOW_SURE if answers[0].route else WRITTEN) * is_predicted)
    with right, st.container(border=True):
        route, status = _route(graph, reading, answers[chosen]), _status(rows[chosen])
        with headed("How it got there", status):
            export_answer(bench, bench.kind * is_predicted, question, status, route, meaning, rows)
        route.show()
        _links(graph, reading, answers[chosen])


def _how_it_was_read(graph: Graph, reading: Reading, readings: list[Reading]) -> None:
    has_namesakes = len({graph.entities.name(r.entity) for r in readings}) < len({r.entity for r in readings})

    def label(other: Reading) -> str:
        return described(graph, other) + f" ({detail(graph, other.entity)[:60]})" * has_namesakes

    plain(f"Read as: {label(reading)}", "lacuna-lead")
    if reading.example:
        plain(f"As in the example “{reading.example}”.", "lacuna-quiet")
    if reading.is_guess:
        plain("No word of the question names a relation, so this is the nearest in meaning.", "lacuna-quiet")
    if reading.unused:
        plain(f"Words that played no part: {', '.join(reading.unused)}.", "lacuna-warning")
    if len(readings) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Or did you mean", width="content")
            for number, other in enumerate(readings):
                if other != reading:
                    values = {"reading": str(number), "answer": None}
                    st.button(escape(label(other)), key=f"reading:{number}", on_click=url.put, kwargs=values)


def _row(graph: Graph, answer: Answer) -> Row:
    row = entity_row(graph, answer.entity)
    if answer.probability is None:
        return replace(row, badge="known")
    return replace(row, badge="predicted", figure=percent(answer.probability), share=answer.probability)


def _status(row: Row) -> str:
    return f"{row.title}: predicted, and {row.figure} likely." if row.figure else f"{row.title}: it is in the graph."


def _route(graph: Graph, reading: Reading, answer: Answer) -> Evidence:
    if not (triples := answer.triples(graph, reading)):
        return Evidence(None, paragraph("The model wrote this from the question itself.", "lacuna-quiet"))
    drawing, lines = Drawing(graph, chain(answer.route), large=(reading.entity, answer.entity)), []
    for triple, is_known in zip(triples, graph.facts.contains(int_rows(triples, 3)), strict=True):
        if is_known:
            drawing.add_facts([triple])
        else:
            drawing.add_prediction(triple)
        lines.append(paragraph(sentence(graph, triple) + " (predicted)" * (not is_known)))
    return Evidence(drawing.data("Route", height=150), "".join(lines))


def _links(graph: Graph, reading: Reading, answer: Answer) -> None:
    triples = int_rows(answer.triples(graph, reading), 3)
    with st.container(horizontal=True):
        explore_links(graph, answer.entity)
        for ids in graph.table(triples[~graph.facts.contains(triples)][:1]).select(PARTS).to_dicts():
            url.link("classify", "See the evidence", **ids)


def _teaching(bench: Bench, taught: int) -> None:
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
        if taught:
            st.caption(f"This graph has been taught {counted(taught, 'wording')}.")
