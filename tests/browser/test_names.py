"""Names that look like markup, on every page of a read-only server."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from engine.alignment.curation import attach
from engine.discovery.verdicts import MISSING, TRUE, Verdict
from engine.workspace.decisions import DecisionLog, FactLog
from engine.workspace.workspace import Workspace
from tests import planted
from tests.browser.driving import at_rest, download, drawn, exported, serving
from train.run import train

MARKUP = "<u>*a*</u>\"'😀:smile:שלום"  # short enough not to be cut
QUESTION = {"head": "000", "relation": "speaks", "tail": "ashby"}
PAGES = [
    ("", {}), ("complete", {}), ("complete", QUESTION), ("complete", QUESTION | {"ask": "relation"}),
    ("ask", {"q": "Where does [000] live?"}),
    ("classify", QUESTION), ("explore", {"entity": "ashby"}), ("explore", {"entity": "000", "to": "farsk"}),
    *(("discover", {"view": view}) for view in ("missing", "decisions")),
    *(("compare", {"view": view} | QUESTION) for view in ("question", "groups", "disagreements", "map")),
    *(("align", {"view": view, "left": "000"}) for view in ("pairs", "entity", "map")),
    *(("curate", {"view": view}) for view in ("review", "history")),
]  # fmt: skip
EXPORTED = [("complete", QUESTION), *(("compare", {"view": view} | QUESTION) for view in ("question", "groups"))]
TEXT = """() => { const copy = document.querySelector('[data-testid=stMain]').cloneNode(true);
    copy.querySelectorAll('style').forEach((style) => style.remove());
    return copy.textContent.replaceAll('\\u2060', '') }"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory, isolated):
    folder, (facts, entities) = tmp_path_factory.mktemp("odd"), planted.tables()
    del facts[100::25]  # for Discover to find
    names = [(relation, MARKUP + relation[:4]) for relation in sorted({fact[1] for fact in facts})]
    planted.write_rows(folder / "relations.tsv", [("id", "name", "aliases"), *(row + row[:1] for row in names)])
    graph = planted.graph(folder, facts, [(id_, MARKUP, MARKUP, MARKUP + type_) for id_, _, _, type_ in entities])
    workspace = Workspace(folder / "home")
    for name in ("twin", "odd"):
        workspace.save_graph(name, graph)
    attach(DecisionLog(workspace, "odd", "twin"), [(town, town) for town in planted.TOWNS], [], MARKUP)
    FactLog(workspace, "odd").decide([Verdict(TRUE, "000", "lives_in", "arvon")], MISSING, "blend", MARKUP)
    train(workspace, "odd", "blend", "quick")
    return workspace


def files_of(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.home.rglob("*") if path.is_file()}


def test_names_appear_as_typed_and_a_read_only_server_writes_nothing(browser, odd):
    before, faults = files_of(odd), []
    with serving(odd.home, log := odd.home.with_name("log"), "--read-only") as address:
        page = browser.new_page(base_url=address, viewport={"width": 1280, "height": 1000})
        page.on("pageerror", faults.append)
        for path, values in PAGES:
            print(path, values)  # to be seen if the wait below fails
            page.goto(f"/{path}?{urlencode(values | {'graph': 'odd'})}")
            shown = page.wait_for_function(
                f"(typed) => ({TEXT})().includes(typed) && ({TEXT})()", arg=MARKUP[-17:], timeout=60_000
            )
            assert page.get_by_test_id("stMain").locator("u, em").count() == 0, (path, values)
            assert not re.search(r"&(lt|gt|quot|amp|#x27);|\\[*<\"]|😄", shown.json_value()), (path, values)
            if values == {"entity": "ashby"}:
                assert any(MARKUP in label.replace(" ", "") for label in drawn(page, "Neighbourhood")["nodes"])
                tooltips = page.get_by_role("img", name="Neighbourhood").evaluate(
                    "({ network }) => network.body.data.nodes.map((node) => node.title.textContent)"
                )
                assert tooltips[0].startswith(MARKUP)
                at_rest(page)
                assert MARKUP in download(page, "Download the drawn facts").replace('""', '"')
            if (path, values) in EXPORTED:
                report = exported(page, odd.home.with_name("report.html"))
                assert MARKUP[-17:] in report.locator("body").inner_text() and report.locator("u, em").count() == 0
                report.context.close()
            if path == "curate" and values["view"] == "review":
                expect(page.get_by_role("button", name="Same")).to_be_disabled()
        page.close()
    assert files_of(odd) == before and not faults and "Traceback" not in log.read_text()
