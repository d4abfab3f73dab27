"""The demo, as it is on a first start without a network."""

import re

from playwright.sync_api import expect

from engine.alignment.registry import ALIGNERS
from engine.completion.registry import KINDS
from tests.browser.driving import at_rest, choose, drawn, exported, fetched, rows

QUESTION = "graph=world&head=country:DE&relation=continent"


def test_an_example_leads_through_answers_evidence_comparison_and_curation(page):
    page.goto("/?graph=world")
    assert {"Country ↻ borders", "City", "Time zone"} < set(drawn(page, "Types and their relations")["nodes"])
    page.get_by_role("link", name="Germany → is on continent → ?").click()
    expect(rows(page, "Answers").first).to_contain_text("Europe")
    page.get_by_role("link", name="Next: weigh the evidence").click()
    expect(page.get_by_text("True", exact=True)).to_be_visible()
    expect(page.get_by_role("combobox", name="Tail")).to_have_value("Europe")
    page.get_by_role("link", name="Next: compare").click()
    expect(page.locator(".lacuna-table tbody tr")).to_have_count(len(KINDS))
    page.get_by_role("link", name="Next: curate the facts").click()
    expect(page.get_by_role("button", name="Accept")).to_be_visible(timeout=120_000)
    page.get_by_role("link", name="Next: curate the pairs").click()
    expect(page.get_by_text("Step 5 of 5")).to_be_visible()
    expect(page.get_by_role("button", name="Same")).to_be_visible(timeout=120_000)


def test_every_aligner_has_figures(page):
    page.goto("/align?graph=world&view=aligners")
    measured = page.locator(".lacuna-table tbody tr").filter(has_text=re.compile(r"\d\.\d{3}"))
    expect(measured).to_have_count(len(ALIGNERS), timeout=120_000)


def test_a_model_that_lacks_its_encoder_says_so_and_holds_up_no_other(page):
    page.goto(f"/compare?{QUESTION}&view=question&models=lass&models=dkrl")
    expect(page.get_by_text("waits for the pretrained encoder")).to_be_visible(timeout=120_000)
    expect(rows(page, "Answers of dkrl")).to_have_count(8)
    page.goto("/explore?graph=world&entity=country:DE")
    choose(page, "Model", "kg-bert")
    expect(page.get_by_text("waits for the pretrained encoder")).to_be_visible()
    assert "Berlin" in drawn(page, "Neighbourhood")["nodes"]


def test_an_answer_and_a_comparison_open_without_lacuna_or_a_network(page, tmp_path):
    page.goto(f"/complete?{QUESTION}")
    expect(rows(page, "Answers").first).to_contain_text("Europe")
    report = exported(page, tmp_path / "answer.html")
    expect(report.get_by_role("heading", level=1)).to_have_text("Germany → is on continent → Europe")
    expect(report.get_by_text(re.compile("If .* then .* “is on continent”")).first).to_be_visible()
    assert drawn(report, "Evidence")["dashed"] == ["Predicted: Germany → is on continent → Europe"]
    report.context.close()

    page.goto("/compare?graph=world")
    expect(page.locator(".lacuna-table tbody tr")).to_have_count(len(KINDS))
    report = exported(page, tmp_path / "comparison.html")
    assert report.locator(".lacuna-table").text_content() == page.locator(".lacuna-table").text_content()
    expect(report.locator(".js-plotly-plot")).to_contain_text(["has capital", "perfect"])
    report.context.close()


def test_a_file_waits_for_a_slow_browser_while_pages_are_drawn(page):
    page.goto(f"/complete?{QUESTION}")
    file = fetched(page, "Export as HTML")
    for row in (rows(page, "Answers").nth(place) for place in (1, 2, 3)):
        row.click()
        expect(page.locator(".lacuna-lead")).to_contain_text(row.locator(".lacuna-title").inner_text())
        at_rest(page)
    assert page.request.get(file.url).body() == file.path().read_bytes()
