import re

import pytest
from playwright.sync_api import expect

from engine.alignment.curation import attach
from engine.workspace.decisions import DecisionLog, RelationLog
from tests import planted
from tests.browser.conftest import TRAINING_MS
from tests.browser.driving import at_rest, choose, download, drawn, fetched, pick, press, rows, serving


@pytest.fixture
def twins(served, tmp_path, request):
    """The URL's query for two graphs of this test's own, and their log."""
    left, right, pairs = planted.two_graphs(tmp_path)
    names = [f"{request.node.name[5:25]}{side}" for side in (1, 2)]
    for name, graph in zip(names, (left, right), strict=True):
        served.save_graph(name, graph)
    attach(log := DecisionLog(served, *names), pairs[:40], pairs[40:], "the test")
    return f"graph={names[0]}", log


def test_the_demo_is_aligned_explained_and_merged(page):
    page.goto("/align?graph=world")
    expect(rows(page, "Pairs").first).to_be_visible(timeout=TRAINING_MS)  # the kernels may be compiled
    page.get_by_role("radio", name="Look up").click()
    pick(page, "Entity", "Beijing")
    expect(rows(page, "Candidates").first).to_be_visible()
    page.goto("/align?graph=world&find=shanghai")
    expect(rows(page, "Pairs").first).to_contain_text("Shanghai = 上海")
    assert {"China", "中国"} < set(drawn(page, "Both neighbourhoods")["nodes"])
    page.get_by_role("radio", name="Relations").click()
    expect(page.get_by_text("facts in common")).to_be_visible()
    at_rest(page)
    assert "located_in\t" in download(page)
    page.get_by_role("radio", name="Map").click()
    expect(page.locator(".js-plotly-plot")).to_contain_text("cldr-zh")
    page.get_by_role("radio", name="Merge").click()
    assert "\tworld|cldr-zh" in download(page, "The merged graph's facts")


def test_a_refused_pair_of_relations_is_not_merged(page, served, twins):
    query, _ = twins
    page.goto(f"/align?{query}&view=relations&find=r03")
    expect(rows(page, "Relations").first).to_contain_text("merged: same facts", timeout=TRAINING_MS)
    at_rest(page)
    page.get_by_role("button", name="Keep apart").click()
    expect(rows(page, "Relations").first).to_contain_text("apart: refused")
    name = query.removeprefix("graph=")
    assert RelationLog(served, name, f"{name[:-1]}2").standing().decisions == [("different", "r03", "r13")]
    at_rest(page)
    page.get_by_role("radio", name="Merge").click()
    expect(page.get_by_text("Merged 3 pairs of relations")).to_be_visible()


def test_pairs_are_decided_by_key_saved_and_undone(page, twins):
    query, log = twins
    page.goto(f"/curate?{query}&left=L100&right=R86")
    press(page, "y", "Same")
    expect(page.get_by_text(re.compile(r"Accepted .*(changed|confident)\."))).to_be_visible()
    assert log.standing().steps[-1].decisions[0][:3] == ("same", "L100", "R86")
    for key, said in (("n", "Rejected"), ("x", "No partner for"), ("s", "Skipped")):
        press(page, key, "Same")
        expect(page.get_by_text(re.compile(f"^{said} [^…]*$"))).to_be_visible()
    press(page, "u", "Undo")
    expect(page.get_by_text(re.compile("^Skipped"))).to_be_hidden()
    assert [step.decisions[0].verdict for step in log.standing().live_steps[1:-1]] == [
        "same",
        "different",
        "no partner",
    ]
    press(page, "/", "Same")
    page.keyboard.type("R86yxn")
    expect(page.get_by_role("combobox", name="Search for another")).to_have_value("R86yxn")
    page.get_by_role("radio", name="History").click()
    expect(rows(page, "History").first).to_contain_text(re.compile("skipped.*undone"))
    expect(rows(page, "History")).to_have_count(44)


def test_two_reviewers_do_not_overwrite_each_other(page, browser, app, twins):
    query, log = twins
    other = browser.new_page(base_url=app)
    for reviewer in (page, other):
        reviewer.goto(f"/curate?{query}&left=L100&right=R86")
        expect(reviewer.get_by_text("likely the same")).to_be_visible()
    press(page, "y", "Same")
    expect(page.get_by_text("Accepted")).to_be_visible()
    press(other, "n", "Different")
    expect(other.get_by_text("Not saved yet")).to_be_visible()
    assert log.standing().held["L100", "R86"].decision.verdict == "same"
    press(other, "o", "Replace it")
    expect(other.get_by_text("Rejected")).to_be_visible()
    assert log.standing().held["L100", "R86"].decision.verdict == "different"
    other.close()


def test_a_server_that_is_killed_in_mid_review_has_lost_no_confirmed_decision(browser, app, served, twins, tmp_path):
    query, log = twins
    page = browser.new_page()
    with serving(served.home, tmp_path / "killed.log") as address:  # it is killed, not asked to stop
        page.goto(f"{address}/curate?{query}&left=L100&right=R86")
        press(page, "y", "Same")
        expect(page.get_by_text("Accepted")).to_be_visible()
        page.keyboard.press("n")
    assert log.standing().held["L100", "R86"].decision.verdict == "same"
    page.goto(f"{app}/curate?{query}&view=history&find=L100")
    expect(rows(page, "History")).to_have_count(1)
    page.close()


def test_an_audit_and_then_the_rest_in_bulk(page, twins):
    query, log = twins
    page.goto(f"/curate?{query}&view=audit")
    press(page, "y", "Same")
    expect(page.get_by_text("1 of 1 random proposal")).to_be_visible()
    expect(page.get_by_text(re.compile(r"Accepted .*(changed|confident)\."))).to_be_visible()
    page.get_by_role("radio", name="Accept in bulk").click()
    expect(rows(page, "Preview")).to_have_count(100)
    page.get_by_role("button", name=re.compile(r"Accept 2\d\d pairs")).click()
    page.get_by_role("button", name="Undo the last bulk").click()
    expect(page.get_by_role("button", name="Undo the last bulk")).to_be_hidden()
    assert len(log.standing().decisions) == 41


def test_mappings_come_in_and_go_out_and_an_aligner_is_trained(page, twins):
    page.goto(f"/align?{twins[0]}&view=files")
    file = {"name": "m.csv", "mimeType": "text/csv", "buffer": b"left,right,wrong\nL10,R86,no\nL0,nobody,no\n"}
    page.locator("input[type=file]").set_input_files(file)
    choose(page, "What does the column “wrong” say?", "Yes means that the two are different")
    page.get_by_role("button", name="Add the pairs").click()
    expect(page.get_by_text("Added 1 decision (1 same)")).to_be_visible()
    expect(page.get_by_text("m.csv, line 3")).to_be_visible()
    page.get_by_role("link", name="Curate").click()
    page.get_by_role("radio", name="Conflicts").click()
    page.get_by_role("button", name="Keep this").first.click()
    expect(page.get_by_role("radio", name="Conflicts")).to_be_hidden()

    page.goto(f"/align?{twins[0]}&view=aligners&left=L100")
    choose(page, "Train an aligner", "iptranse")
    page.get_by_role("button", name="Train", exact=True).click()
    for kind in ("propagate", "names", "iptranse"):
        expect(rows(page, f"Candidates of {kind}").first).to_be_visible(timeout=TRAINING_MS)
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_enabled()  # the job has ended

    page.goto(f"/align?{twins[0]}&view=files")  # by now the alignment has settled, and the page stays as it is drawn
    expect(page.get_by_text("Include the proposals")).to_be_visible()
    assert "left:L10\t" in fetched(page, "SSSOM").path().read_text("utf-8")
