import re

from playwright.sync_api import expect

from tests import planted
from tests.browser.driving import choose, click_node, download, drawn, pick, rows


def test_a_click_selects_a_second_expands_and_predictions_are_dashed(page):
    page.goto("/explore?graph=world")
    pick(page, "Entity", "France")
    first = drawn(page, "Neighbourhood")
    assert "Predicted: Luxembourg → borders → France" in first["dashed"] and "Madrid" not in first["nodes"]
    click_node(page, "Spain")
    expect(page.get_by_text("Kingdom of Spain")).to_be_visible()
    click_node(page, "Spain")
    drawn(page, "Neighbourhood", "nodes.includes('Madrid')")
    page.goto(page.url)
    assert "Madrid" in drawn(page, "Neighbourhood")["nodes"]
    assert "country:FR\tborders\tcountry:ES" in download(page, "Download the drawn facts")


def test_relations_and_depth_filter_the_drawing(page):
    page.goto("/explore?graph=world&entity=country:PT&predicted=0")
    choose(page, "Relations", "borders")
    page.keyboard.press("Escape")
    assert drawn(page, "Neighbourhood", "nodes.length === 2")["nodes"] == ["Portugal", "Spain"]
    page.get_by_role("radio", name="2").click()
    assert "France" in drawn(page, "Neighbourhood", "nodes.length > 2")["nodes"]


def test_paths_and_similar_entities(page):
    page.goto("/explore?graph=world&entity=country:PT&along=borders")
    pick(page, "Find paths to", "Belgium")
    assert {"Spain", "France"} < set(drawn(page, "Paths")["nodes"])
    similar = rows(page, "Similar entities").first
    name = similar.locator(".lacuna-title").inner_text()
    similar.click()
    expect(page.get_by_role("combobox", name="Entity")).to_have_value(name)
    page.get_by_role("link", name="Ask about it").click()
    expect(rows(page, "Answers").first).to_be_visible()


def test_a_hub_stays_readable_and_says_what_is_hidden(page, served, tmp_path):
    served.save_graph("hub", planted.graph_of(tmp_path, [f"n{number} likes hub" for number in range(10_000)]))
    page.goto("/explore?graph=hub&entity=hub")
    expect(page.get_by_text(re.compile("Hidden.*9,976 “likes”"))).to_be_visible()
    assert len(drawn(page, "Neighbourhood")["nodes"]) == 26
    click_node(page, "+9,976 more")
    expect(page.get_by_text(re.compile("Hidden.*9,964"))).to_be_visible()
