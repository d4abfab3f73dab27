import http.client

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests import planted
from tests.browser.conftest import TRAINING_MS
from tests.browser.driving import choose, drawn, rows

AWKWARD = ["__genus_1 *a* $x$", "<img src=//x.test/a>", "![i](//x.test/a)", ":smile: :red[b] a->b", "www.x.test 007"]


def test_an_imported_graph_is_trained_from_the_page_and_its_names_stay_text(page, served, tmp_path):
    served.save_graph("own", planted.graph_of(tmp_path, [(name, "**r**", AWKWARD[0]) for name in AWKWARD[1:]]))
    page.goto("/explore?graph=world")
    choose(page, "Graph", "own")
    expect(page.get_by_text("has no model yet")).to_be_visible()
    examples = page.locator("[class*=st-key-example] button:visible")
    expect(examples).to_have_count(len(AWKWARD))
    assert {text.replace("\u2060", "") for text in examples.all_inner_texts()} == set(AWKWARD)
    assert examples.locator("a, img").count() == 0
    examples.first.click()
    assert set(drawn(page, "Neighbourhood")["nodes"]) == set(AWKWARD)

    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("Training the model")).to_be_visible()
    page.get_by_role("link", name="Complete").click()
    page.get_by_role("button", name="**r**").click()
    expect(rows(page, "Answers").first).to_contain_text(AWKWARD[0], timeout=TRAINING_MS)
    expect(page.get_by_text("The text model waits")).to_be_visible(timeout=TRAINING_MS)


def test_a_link_to_what_is_not_there_is_no_dead_end(page):
    page.goto("/complete?graph=../elsewhere")
    expect(page.get_by_role("alert")).to_contain_text("no graph called")
    page.goto("/explore?graph=world&entity=gone&depth=x&model=magic")
    expect(page.get_by_text("best-connected entities")).to_be_visible()


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("rebound.test", 400)])
def test_only_local_host_names_are_served(app, host, status):
    connection = http.client.HTTPConnection(app.removeprefix("http://"))
    connection.request("GET", "/", headers={"Host": host})
    assert connection.getresponse().status == status


def test_another_site_cannot_open_a_session(app):
    with pytest.raises(InvalidStatus, match="403"):
        connect(app.replace("http", "ws") + "/_stcore/stream", origin="http://localhost:1", proxy=None)
