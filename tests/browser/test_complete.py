import re

from playwright.sync_api import expect

from tests.browser.driving import at_rest, choose, download, drawn, pick, rows


def test_a_missing_fact_is_found_explained_linked_and_downloaded(page):
    page.goto("/complete?graph=world")
    pick(page, "Head", "Gremany", "a republic in central Europe")
    choose(page, "Relation", "is on continent")
    best = rows(page, "Answers").first
    expect(best).to_contain_text(re.compile(r"Europe.*new.*\d+%"))
    expect(page.get_by_text(re.compile("If .* then .* “is on continent”")).first).to_be_visible()
    assert drawn(page, "Evidence")["dashed"] == ["Predicted: Germany → is on continent → Europe"]
    assert download(page).splitlines()[1].startswith("country:DE\tcontinent\tcontinent:EU\ttail\t1\t")

    second = rows(page, "Answers").nth(1)
    fact = f"Germany → is on continent → {second.locator('.lacuna-title').inner_text()}"
    second.click()
    expect(page.get_by_text(fact, exact=True)).to_be_visible()
    page.goto(page.url)
    expect(page.get_by_text(fact, exact=True)).to_be_visible()
    page.get_by_role("link", name="Explore Germany").click()
    assert "Berlin" in drawn(page, "Neighbourhood")["nodes"]


def test_an_example_is_one_click_away_and_back_undoes_it(page):
    page.goto("/complete?graph=world")
    page.get_by_role("button", name="→ ?").first.click()
    expect(rows(page, "Answers").first).to_contain_text("new")
    page.go_back()
    expect(page.get_by_text("Not sure where to start?")).to_be_visible()


def test_namesakes_are_told_apart_and_fitting_relations_come_first(page):
    page.goto("/complete?graph=world")
    box = page.get_by_role("combobox", name="Head")
    box.fill("hyderabad")
    expect(rows(page, "Matches")).to_contain_text(["India", "Pakistan"])
    box.press("ArrowDown")
    box.press("Enter")
    expect(page).to_have_url(re.compile("head=city%3A1176734"))
    expect(box).to_have_value("Hyderabad")
    at_rest(page)
    page.get_by_role("combobox", name="Relation").click()
    expect(page.get_by_role("option").first).to_have_text(re.compile("is located in|is in time zone"))


def test_the_head_or_the_relation_can_be_asked_and_answers_limited_to_a_type(page):
    page.goto("/complete?graph=world&tail=country:PT&relation=borders")
    page.get_by_role("radio", name="head").click()
    expect(rows(page, "Answers").first).to_contain_text(re.compile("Spain.*known"))
    choose(page, "Head", "Continent")
    expect(rows(page, "Answers")).to_have_count(7)
    page.get_by_role("radio", name="relation").click()
    pick(page, "Head", "Lisbon")
    expect(rows(page, "Answers").first).to_contain_text("is located in")
