"""Questions in plain words."""

from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.commands.shared import Model, Name, Out, check_out, list_problems, predictor_of, workspace, write
from engine.errors import LacunaError
from engine.terminal import progress_shown
from engine.wording import counted


def ask(
    name: Name,
    words: Annotated[list[str] | None, Argument(metavar="[QUESTION]", help="One question, instead of a file.")] = None,
    questions: Annotated[Path | None, Option(help="A file with one question a row.")] = None,
    model: Model = None,
    top: Annotated[int | None, Option(min=1, help="Answers for each question. Default: all.")] = None,
    out: Out = None,
) -> None:
    """Answer questions in plain words."""
    from engine.answering import answers
    from engine.answering.interpreter import Interpreter
    from engine.graph.readers.questions import QuestionRows, read_questions
    from engine.workspace.lessons import stored_lessons

    check_out(out, questions)
    if bool(words) == bool(questions):
        raise LacunaError("Give either --questions FILE, or a question.")
    rows = read_questions(questions) if questions else QuestionRows.single(" ".join(words or ()))
    interpreter = Interpreter(workspace().graph(name), stored_lessons(workspace(), name))
    has_model = workspace().checkpoint(name, model) if model else workspace().checkpoints(name)
    load_model = cache(lambda: predictor_of(name, model) if has_model else None)
    with progress_shown() if questions else nullcontext():
        table, problems = answers.ask(interpreter, rows, load_model, top)
    if table.is_empty():
        raise LacunaError(str(problems[0]) if questions else problems[0].reason)
    write([table], out)
    list_problems(problems)


def teach(
    name: Name,
    files: Annotated[
        list[Path] | None, Argument(help="Tables of question and answers, with | between the answers.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Forget the examples that were taught before.")] = False,
    forget: Annotated[list[str] | None, Option(metavar="QUESTION", help="Forget this example's wording.")] = None,
) -> None:
    """Teach `ask` other wordings and longer questions, by example."""
    from engine.answering.lessons import learn
    from engine.graph.readers.questions import read_questions
    from engine.workspace.lessons import add_lessons, remove_lessons

    if bool(files) == bool(forget) or (forget and replace):
        raise LacunaError("Give either files of examples, or --forget QUESTION.")
    graph = workspace().graph(name)
    if forget:
        remove_lessons(workspace(), name, forget)
        print(f"Forgot the wording of {counted(len(set(forget)), 'example')}.")
        return
    with progress_shown():
        lessons, problems = learn(graph, [read_questions(file, with_answers=True) for file in files or ()])
    add_lessons(workspace(), name, lessons, replace)
    print(f"Learned {counted(lessons['wording'].n_unique(), 'wording')} from {counted(lessons.height, 'example')}.")
    list_problems(problems)
