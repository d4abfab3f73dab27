import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, download, rows


@pytest.fixture(scope="module", autouse=True)
def people(app, served, trained):
    """Every model, copied in while the app runs."""
    shutil.copytree(trained.home, served.home, dirs_exist_ok=True)


def test_the_leaderboard_has_every_model_and_the_charts_draw(page):
    page.goto("/compare?graph=people")
    lines = download(page).splitlines()
    assert len(lines) == 11 and lines[0].startswith("model\tmrr\tmargin") and lines[-1].startswith("frequency")
    for view, text in (("By group", "lives_in"), ("Calibration", "perfect"), ("Map", "Person")):
        page.get_by_role("radio", name=view).click()
        expect(page.locator(".js-plotly-plot").filter(has_text=text).first).to_be_visible()


def test_a_disagreement_leads_to_the_answers_side_by_side(page):
    page.goto("/compare?graph=people&view=disagreements")
    choose(page, "Another", "lass")
    expect(rows(page, "Disagreements").first).to_contain_text("for lass")
    rows(page, "Disagreements").first.click()
    for kind in ("blend", "lass"):
        expect(rows(page, f"Answers of {kind}")).to_have_count(8)
    expect(page.get_by_text("blend and lass:")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_contain_text("lower")


def test_complete_says_how_a_language_model_answers_and_what_pruning_kept(page):
    page.goto("/complete?graph=people&model=bert-pke&head=007&relation=lives_in")
    expect(page.get_by_text("reads every entity")).to_be_visible()
    expect(page.get_by_text("What pruning kept: “Smith 7,")).to_be_visible()


def test_a_new_entity_gets_answers_and_types(page):
    page.goto("/complete?graph=people&relation=citizen_of")
    page.get_by_text("For a new entity").click()
    for label, text in (("Name", "Moreau"), ("Description", "from firham")):
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Suggested types")).to_be_visible()
    expect(rows(page, "Answers").first).to_contain_text("Farsk")
    expect(page.get_by_text("Suggested types: Person")).to_be_visible()
    choose(page, "Model", "rules")
    expect(page.get_by_text("does not read text")).to_be_visible()
