"""How long a person waits: for the app to start, for the engine, and from a click to its answer."""

import time
from urllib.parse import urlencode

import numpy as np

from engine.arrays import sample
from engine.completion.questions import classify, predict
from engine.graph.readers.triples import TripleRows
from engine.workspace.workspace import Workspace
from tests.browser.driving import at_rest, chromium, drawn, rows, serving

# Resolves with the milliseconds from the next press of the mouse to the frame after `selector` holds `text`.
STOPWATCH = """([selector, text]) => { window.waited = new Promise((resolve) => {
    addEventListener("mousedown", ({ timeStamp }) => {
        const look = () => document.querySelector(selector)?.textContent.startsWith(text)
            ? requestAnimationFrame(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(look);
        look();
    }, { once: true, capture: true });
}) }"""


def starts(scratch):
    """The first start has no compiled code, no encoder and no workspace."""
    cold = {"NUMBA_CACHE_DIR": str(scratch / "numba"), "HF_HOME": str(scratch / "hub")}
    figures = {}
    with chromium() as browser:
        for name in ("first", "later"):
            page, started = browser.new_page(), time.monotonic()
            with serving(scratch / "home", scratch / "log", environment=cold) as address:
                page.goto(address)
                (example := page.get_by_role("link", name="→ ?").first).wait_for()
                figures[f"{name}_home_s"] = time.monotonic() - started
                example.click()
                rows(page, "Answers").first.wait_for(timeout=120_000)
                figures[f"{name}_answer_s"] = time.monotonic() - started
            page.close()
    return figures


def in_the_engine(scratch):
    predictor = Workspace(scratch / "home").predictor("g")
    graph = predictor.graph
    actions = {
        "tail": lambda h, r, t, name: predict(predictor, TripleRows.single(h, r, "?")),
        "head": lambda h, r, t, name: predict(predictor, TripleRows.single("?", r, t)),
        "relation": lambda h, r, t, name: predict(predictor, TripleRows.single(h, "?", t)),
        "classify": lambda h, r, t, name: classify(predictor, TripleRows.single(t, r, h)),
        "search": lambda h, r, t, name: graph.entity_finder.search(name[:3] + name[4:]),
    }
    figures = {}
    for label, action in actions.items():
        times = []
        for fact in graph.table(sample(graph.valid, 101)).rows():
            started = time.perf_counter()
            action(*fact[:4])
            times.append(1000 * (time.perf_counter() - started))
        figures |= spread(label, times[1:])
    return figures


def in_the_browser(scratch):
    """With --read-only, so that the demo is not imported beside the graph."""
    graph = Workspace(scratch / "home").graph("g")
    facts = graph.table(sample(graph.valid, 40)).unique("head_name", maintain_order=True).head(21).to_dicts()
    figures = {}
    with chromium() as browser, serving(scratch / "home", scratch / "log", "--read-only") as address:
        page = browser.new_page(base_url=address, viewport={"width": 1280, "height": 900})
        for label, path, box in (("click_to_answer", "/complete", "Head"), ("click_to_explore", "/explore", "Entity")):
            first = facts[0]
            page.goto(
                f"{path}?" + urlencode({"head": first["head"], "relation": first["relation"], "entity": first["head"]})
            )
            rows(page, "Answers").first.wait_for() if box == "Head" else drawn(page, "Neighbourhood")
            times = []
            for fact in facts[1:]:
                page.get_by_role("combobox", name=box).fill(fact["head"])
                match = rows(page, "Matches").first.filter(has_text=fact["head_name"])
                match.wait_for()
                at_rest(page)
                page.evaluate(STOPWATCH, [".lacuna-lead", fact["head_name"]])
                match.click()
                times.append(page.evaluate("window.waited"))
                at_rest(page)
            figures |= spread(label, times)
    return figures


def spread(label, milliseconds):
    return {f"{label}_ms": float(np.median(milliseconds)), f"{label}_p95_ms": float(np.percentile(milliseconds, 95))}
