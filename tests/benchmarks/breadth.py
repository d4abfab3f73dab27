"""Every feature through the page, the command line and Python, on a trained graph called `g`."""

import shutil
import time
from urllib.parse import urlencode

import polars as pl
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from engine import demo
from engine.answering.answers import ask
from engine.answering.interpreter import Interpreter
from engine.arrays import sample
from engine.completion.cases import similar_cases
from engine.completion.questions import classify, predict, triple_of
from engine.completion.suggestions import likely_facts, similar_entities
from engine.graph.neighbourhood import neighbourhood
from engine.graph.readers.questions import QuestionRows
from engine.graph.readers.triples import TripleRows
from engine.graph.routes import paths_between
from engine.workspace.lessons import stored_lessons
from engine.workspace.workspace import Workspace
from tests.benchmarks import graphs
from tests.benchmarks.accuracy import lacuna
from tests.browser.driving import at_rest, chromium, press, rows, serving

READING_SECONDS = 10  # after the first answer, and after the decisions
CASES = 4  # the first pays for whatever is loaded once
GO = "(link) => { history.pushState({}, '', link); dispatchEvent(new PopStateEvent('popstate')) }"
DRAWN = "() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


class Visitor:
    """A page that goes from view to view within its session, as the browser's Forward button does."""

    def __init__(self, browser, address, link):
        self.page = browser.new_page(base_url=address, viewport={"width": 1280, "height": 900})
        self.page.set_default_timeout(60_000)
        with self.page.expect_websocket() as opened:
            self.page.goto(link)
        self._socket = opened.value
        rows(self.page, "Answers").first.wait_for()

    def visit(self, link):
        """The milliseconds until the server has finished the view, and the browser has drawn it."""
        at_rest(self.page)
        started = time.perf_counter()
        with self._socket.expect_event("framereceived", _ends_a_run):
            self.page.evaluate(GO, link)
        self.page.evaluate(DRAWN)
        milliseconds = 1000 * (time.perf_counter() - started)
        errors = self.page.get_by_test_id("stAlertContentError").all_inner_texts()
        assert all("This training needs" in error for error in errors), (link, errors)
        return milliseconds


def _ends_a_run(frame):
    message = ForwardMsg.FromString(frame)
    return message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY


def _cases(graph):
    """Held-out facts, and last one of the best-connected entity. Each gets another's head as the end of a path."""
    facts = graph.table(sample(graph.valid, CASES - 1)).vstack(
        graph.table(graph.facts.about(graph.profile.best_connected[0])[:1])
    )
    hub = graph.entities.id(graph.profile.best_connected[0])
    facts = facts.with_columns(other=facts["head"].reverse(), centre=pl.Series([*facts["head"][:-1], hub]))
    return facts.with_columns(question=pl.format("[{}] {} what?", "head", "relation_name")).to_dicts()


def _timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - started)


def in_python(workspace, cases):
    model = workspace.predictor("g")
    graph, interpreter = model.graph, Interpreter(model.graph, stored_lessons(workspace, "g"))
    number = graph.entities.number

    def evidence(case):
        triple = triple_of(graph, case | {"head": case["other"]})
        return model.explain(triple), model.scorer.credits(triple), similar_cases(model.scorer, triple)

    actions = {
        "search": lambda c: graph.entity_finder.search(c["head_name"][:2] + c["head_name"][3:]),
        "tail": lambda c: predict(model, TripleRows.single(c["head"], c["relation"], "?")),
        "head": lambda c: predict(model, TripleRows.single("?", c["relation"], c["tail"])),
        "relation": lambda c: predict(model, TripleRows.single(c["head"], "?", c["tail"])),
        "classify": lambda c: classify(model, TripleRows.single(c["other"], c["relation"], c["tail"])),
        "evidence": evidence,
        "ask": lambda c: ask(interpreter, QuestionRows.single(c["question"]), lambda: model),
        "neighbourhood": lambda c: neighbourhood(graph, number(c["centre"]), 2),
        "predicted facts": lambda c: likely_facts(model, number(c["centre"]), []),
        "similar": lambda c: similar_entities(graph, model.scorer.entity_vectors(), number(c["centre"])),
        "paths": lambda c: paths_between(graph, number(c["centre"]), number(c["other"])),
    }
    return {name: [_timed(action, case) for case in cases] for name, action in actions.items()}


def on_the_command_line(scratch, case):
    """Each is a new process, which opens the graph and the model."""
    out = "--out", scratch / "out.tsv"
    shutil.rmtree(scratch / "home/findings", ignore_errors=True)
    commands = {
        "--help": ["--help"],
        "list": ["list"],
        "health": ["health", "g"],
        "predict": ["predict", "g", case["head"], case["relation"], "?"],
        "classify": ["classify", "g", case["other"], case["relation"], case["tail"], "--evidence"],
        "ask": ["ask", "g", case["question"]],
        "export": ["export", "g", *out],
        "discover": ["discover", "g", *out],
    }
    return {name: [1000 * lacuna(scratch, *command)[1]] for name, command in commands.items()}


def _links(case):
    fact = {part: case[part] for part in ("head", "relation", "tail")}
    return {
        "home": ("", {}),
        "tail": ("complete", fact | {"new": "1"}),
        "head": ("complete", fact | {"ask": "head", "new": "1"}),
        "relation": ("complete", fact | {"ask": "relation"}),
        "ask": ("ask", {"q": case["question"]}),
        "classify": ("classify", fact | {"head": case["other"]}),
        "explore": ("explore", {"entity": case["centre"]}),
        "paths": ("explore", {"entity": case["centre"], "to": case["other"]}),
        "side by side": ("compare", fact | {"view": "question"}),
        **{
            view: ("compare", {"view": view})
            for view in ("leaderboard", "groups", "calibration", "disagreements", "map")
        },
        **{view: ("data", {"view": view}) for view in ("import", "health", "export")},
        **{f"models: {view}": ("models", {"view": view}) for view in ("train", "trained")},
        "discover": ("discover", {}),
    }


def on_the_pages(workspace, scratch, cases):
    """The facts that it accepts are taken back. Discover's list has been made by the command."""
    (workspace.home / "graphs/.demo-imported").touch()
    times = {}
    with chromium() as browser, serving(workspace.home, scratch / "log") as address:
        started, question = time.monotonic(), {"graph": "g", "head": cases[0]["head"], "relation": cases[0]["relation"]}
        page = (visitor := Visitor(browser, address, f"/complete?{urlencode(question)}")).page
        times["first answer"] = [1000 * (time.monotonic() - started)]
        time.sleep(READING_SECONDS)
        for case in cases:
            for name, (path, values) in _links(case).items():
                times.setdefault(name, []).append(visitor.visit(f"/{path}?{urlencode(values | {'graph': 'g'})}"))

        def accept(number):
            press(page, "y", "Accept")
            rows(page, "Findings").nth(number).get_by_text("accepted").wait_for()

        times["accept a fact"] = [_timed(accept, number) for number in range(CASES)]
        time.sleep(READING_SECONDS)
        path, values = _links(cases[0])["tail"]
        times["tail, after that"] = [visitor.visit(f"/{path}?{urlencode(values | {'graph': 'g'})}")]
    shutil.rmtree(workspace.home / "decisions")
    return times


def breadth(scratch):
    workspace = Workspace(scratch / "home")
    cases = _cases(workspace.graph("g"))
    times = {
        "python": in_python(workspace, cases),
        "command": on_the_command_line(scratch, cases[0]),
        "page": on_the_pages(workspace, scratch, cases),
    }
    figures = {}
    for interface, features in times.items():
        for name, (first, *later) in features.items():
            figures[f"{interface}: {name}" + ", first" * bool(later)] = round(first)
            figures |= {f"{interface}: {name}": round(max(later))} if later else {}
    return dict(sorted(figures.items(), key=lambda item: -item[1]))


def _study(files, *options):
    def run(data, scratch):
        if "g" not in Workspace(scratch / "home").graph_names():
            lacuna(scratch, "import", "g", *files(data, scratch))
            lacuna(scratch, "train", "g", "--preset", "quick", *options)
        return breadth(scratch)

    return run


STUDIES = {
    "breadth-demo": _study(lambda *_: [demo.FOLDER / f"{name}.tsv" for name in ("facts", "entities", "relations")]),
    "breadth-fb15k-237": _study(lambda data, _: [data / "fb15k-237"]),
    "breadth-cities": _study(lambda _, scratch: [graphs.write_cities(scratch / "files")], "--without", "text"),
    "breadth-1m": _study(
        lambda _, scratch: [graphs.write_generated(scratch / "files", 1_000_000)], "--without", "text"
    ),
}
