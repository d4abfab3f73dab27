import re

from playwright.sync_api import expect

from engine.notebook import open_graph
from tests import planted
from tests.browser.conftest import TRAINING_MS
from tests.browser.driving import at_rest, choose, download, pick, press, rows

MISSING = ("010", "married_to", "011")


def upload(page, name, content):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def click(page, name, role="button"):
    """Once the page is at rest, since a button may be drawn anew."""
    expect(page.get_by_role(role, name=name, exact=True)).to_be_enabled()
    at_rest(page)
    page.get_by_role(role, name=name, exact=True).click()


def test_a_messy_file_goes_from_upload_to_a_reviewed_download(page, served):
    lines = [
        f" {tail} ;{head};{relation}"
        for head, relation, tail in planted.tables()[0]
        if (head, relation, tail) != MISSING
    ]
    messy = ["Our people;;", "", "OBJECT;Subject;Predicate", "=1+1;Zoë;speaks", ";;", "nobody;;speaks", *lines]
    page.goto("/data?graph=world")
    upload(page, "Our people.csv", "\r\n".join(messy).encode("utf-16"))
    expect(page.get_by_text("our-people: 334 entities, 5 relations, 1,220 facts.")).to_be_visible()
    expect(page.get_by_text("line 6: no head")).to_be_visible()
    assert "our-people" not in served.graph_names()
    click(page, "Import")
    expect(page.get_by_text("Symmetric relations: 1.")).to_be_visible()

    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text(re.compile(r"About \d+ \w+ and [\d.]+ GB"))).to_be_visible()
    click(page, "quick", "radio")
    expect(page).to_have_url(re.compile("preset=quick"))
    click(page, "Train")
    job = page.locator("[class*=st-key-job-]").filter(has_text="our-people")
    expect(job).to_contain_text("done", timeout=TRAINING_MS)
    expect(job.locator(".js-plotly-plot")).to_contain_text("Validation score")

    page.get_by_role("link", name="Complete").click()
    pick(page, "Head", "010")
    choose(page, "Relation", "married_to")
    expect(rows(page, "Answers").first).to_contain_text(re.compile("^011.*new"))

    page.get_by_role("link", name="Discover").click()
    finding = rows(page, "Findings").filter(has_text=" → ".join(MISSING))
    finding.click(timeout=TRAINING_MS)
    expect(page.locator(".lacuna-lead")).to_have_text(" → ".join(MISSING))
    for key, button, outcome in (
        ("n", "Reject", "rejected"),
        ("u", "Undo", r"011\W*\d+%"),
        ("y", "Accept", "accepted"),
    ):
        press(page, key, button)
        expect(finding).to_contain_text(re.compile(outcome))

    click(page, "Decisions", "radio")
    expect(rows(page, "Decisions")).to_have_count(2)
    page.get_by_role("link", name="Export the graph").click()
    expect(page.get_by_text("The export has the facts")).to_be_visible()
    facts = download(page, "The facts").splitlines()
    assert len(facts) == 1 + 1221 and any(line.startswith("Zoë\tspeaks\t=1+1\t") for line in facts)
    assert [tuple(line.split("\t")[:3]) for line in facts if "\taccepted\t" in line] == [MISSING]

    page.get_by_role("link", name="Compare").click()
    mrr = open_graph("our-people", served.home).leaderboard().filter(model="blend")["mrr"][0]
    expect(page.locator(".lacuna-table tr").filter(has_text="blend")).to_contain_text(f"{mrr:.3f}")


def test_columns_are_chosen_and_the_graph_is_extended_renamed_and_deleted(page, served):
    page.goto("/data?graph=world")
    upload(page, "odd.csv", b"n,who,does,whom\n1,a,r,b\n2,c,r,d\n")
    for part, title in (("Head", "who"), ("Relation", "does"), ("Tail", "whom")):
        expect(page.get_by_text("Say which column is what")).to_be_visible()
        at_rest(page)
        choose(page, part, title)
    expect(page.get_by_text("odd: 4 entities, 1 relation, 2 facts.")).to_be_visible()
    click(page, "Import")
    expect(page.get_by_text("Imported odd.")).to_be_visible()

    click(page, "Import", "radio")
    upload(page, "more.csv", b"head,relation,tail\ne,r,a\n")
    page.get_by_text("More facts for odd").click()
    expect(page.get_by_text("New: 1 fact and 1 entity.")).to_be_visible()
    click(page, "Import")
    expect(page.get_by_test_id("stMetric").filter(has_text="Facts")).to_contain_text("3")

    click(page, "Rename or delete", "radio")
    page.get_by_role("textbox", name="New name").fill("even")
    click(page, "Rename")
    expect(page).to_have_url(re.compile("graph=even"))
    at_rest(page)
    page.get_by_role("button", name="Delete this graph").click()
    page.get_by_role("textbox", name="Type its name").fill("even")
    click(page, "Delete")
    expect(page).not_to_have_url(re.compile("graph=even"))
    assert not {"odd", "even"} & set(served.graph_names())


def test_suspects_are_listed_and_a_damaged_model_breaks_no_page(page, served):
    (damaged := served.home / "checkpoints" / "broken").mkdir()
    (damaged / "manifest.json").write_text("{")
    page.goto("/discover?graph=world&view=suspect")
    expect(page.get_by_text("likely to be wrong")).to_be_visible(timeout=TRAINING_MS)
    page.goto("/models?graph=world&view=trained")
    expect(rows(page, "Trained models").first).to_contain_text("blend")
    expect(page.get_by_text("is damaged or incomplete")).to_be_visible()
    page.get_by_test_id("stPopoverButton").filter(has_text="Delete").first.click()
    page.get_by_role("button", name="Delete it for good").click()
    expect(page.get_by_text("is damaged or incomplete")).to_be_hidden()
    assert not damaged.exists()
