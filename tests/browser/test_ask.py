import re

from playwright.sync_api import expect

from tests.browser.driving import download, drawn, exported, rows


def ask(page, question):
    page.get_by_role("textbox", name="Your question").fill(question)
    page.keyboard.press("Enter")


def test_an_answer_comes_from_the_graph_or_is_marked_as_predicted(page):
    page.goto("/ask?graph=world")
    ask(page, "Which country is Hyderabad in?")
    expect(rows(page, "Answers").first).to_contain_text(re.compile("India.*known"))
    page.get_by_role("button", name="Pakistan").first.click()
    expect(rows(page, "Answers").first).to_contain_text("Pakistan")
    ask(page, "What continent is Germany on?")
    expect(rows(page, "Answers").first).to_contain_text(re.compile(r"Europe.*predicted.*\d+%"))
    assert drawn(page, "Route", "dashed.length")["dashed"] == ["Predicted: Germany → is on continent → Europe"]
    assert "\tcontinent:EU\tEurope\ttrue\t" in download(page)
    ask(page, "What is the capital of Frnace?")
    expect(page.get_by_text("Did you mean “France”")).to_be_visible()


def test_a_refusal_offers_readings_and_the_export_says_which_was_answered(page, tmp_path):
    page.goto("/ask?graph=world")
    ask(page, "Which rivers border Portugal?")
    expect(page.get_by_text("did not understand “rivers”")).to_be_visible()
    expect(rows(page, "Answers")).to_have_count(0)
    page.get_by_role("button", name="borders").click()
    expect(rows(page, "Answers")).to_contain_text(["Spain"])
    expect(page.get_by_role("textbox", name="Your question")).to_have_value("Portugal → borders → ?")
    ask(page, "What is the capital of Peru?")
    expect(rows(page, "Answers").first).to_contain_text("Lima")
    expect(exported(page, tmp_path / "a.html").get_by_text("Read as: Peru → has capital → ?")).to_be_visible()


def test_a_file_of_examples_teaches_a_wording_which_can_be_removed(page):
    page.goto("/ask?graph=world")
    page.get_by_text("Teach longer questions").click()
    content = b"question;answers\nWhat fills wallets in Lyon?;Euro\nWhat fills wallets in Osaka?;Yen\nWho?;Nobody\n"
    page.locator("input[type=file]").set_input_files({"name": "q.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_text("Learned from 2 examples")).to_be_visible()
    expect(page.get_by_text("q.csv, line 4")).to_be_visible()
    ask(page, "What fills wallets in Chicago?")
    expect(rows(page, "Answers").first).to_contain_text("US Dollar")
    assert drawn(page, "Route")["nodes"] == ["Chicago", "United States", "US Dollar"]
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("did not understand “fills”, “wallets”")).to_be_visible()
