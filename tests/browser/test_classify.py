import re

from playwright.sync_api import expect

from tests.browser.driving import choose, download, pick, rows

ROWS = "France,borders,Spain\nFrance,borders,Japan\nFrnace,speaks,French\nGermany,is on continent,Europe\n"
VERDICTS = [re.compile(text) for text in ("In the graph.*true", "false", "Did you mean “France”", r"true.*\d+%")]


def test_one_triple_gets_a_verdict_with_evidence(page):
    page.goto("/classify?graph=world")
    pick(page, "Head", "Germany")
    choose(page, "Relation", "is on continent")
    pick(page, "Tail", "Europe")
    expect(page.get_by_text("True", exact=True)).to_be_visible()
    expect(page.get_by_text("cases checked").first).to_be_visible()
    page.get_by_role("link", name="Other answers").click()
    expect(rows(page, "Answers").first).to_contain_text("Europe")


def test_pasted_rows_go_on_past_an_unknown_name_and_live_in_the_url(page):
    page.goto("/classify?graph=world&source=rows")
    page.get_by_role("textbox").fill(ROWS)
    page.get_by_role("button", name="Check").click()
    expect(rows(page, "Verdicts")).to_contain_text(VERDICTS)
    rows(page, "Verdicts").nth(1).click()
    expect(page.get_by_text("False", exact=True)).to_be_visible()
    page.goto(page.url)
    expect(page.get_by_text("False", exact=True)).to_be_visible()


def test_a_file_as_excel_saves_it_is_judged_paged_and_downloaded(page):
    page.goto("/classify?graph=world&source=file")
    content = ("Head;Relation;Tail\n" + ROWS.replace(",", ";") * 26).encode("utf-16")
    page.locator("input[type=file]").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": content})
    expect(rows(page, "Verdicts")).to_have_count(100)
    page.get_by_role("button", name="Page 2").click()
    expect(rows(page, "Verdicts")).to_have_count(4)
    header, *lines = download(page).splitlines()
    assert len(lines) == 104 and header.endswith("evidence") and "“is on continent”" in lines[3]
    page.get_by_role("link", name="Explore France").click()
    expect(page.get_by_role("img", name="Neighbourhood")).to_be_visible()
    page.go_back()
    expect(rows(page, "Verdicts")).to_have_count(4)


def test_a_loop_is_drawn_and_false(page):
    page.goto("/classify?graph=world&head=country:FR&relation=borders&tail=country:FR&name=stray")
    expect(page.get_by_text("False", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="Other answers")).to_be_visible()


def test_rows_that_are_no_table_get_a_message(page):
    page.goto("/classify?graph=world&source=rows&rows=just+words")
    expect(page.get_by_role("alert")).to_contain_text("fewer than three columns")


def test_an_unsure_triple_is_shown_with_its_likelier_rival(page):
    page.goto("/classify?graph=world&head=country:JP&relation=capital&tail=city:1857910")  # Kyoto
    expect(page.get_by_text("Unsure", exact=True)).to_be_visible()
    expect(page.get_by_text("another is likelier: Japan → has capital → Tokyo")).to_be_visible()


def test_a_relation_that_does_not_suit_the_types_is_unsure_in_the_list_the_panel_and_the_download(page):
    page.goto("/classify?graph=world&source=rows&rows=Germany,is+located+in,Europe")
    expect(rows(page, "Verdicts")).to_contain_text([re.compile("“is on continent” would fit.*unsure")])
    expect(page.get_by_text("Unsure", exact=True)).to_be_visible()
    assert "\tunsure\t" in download(page)
