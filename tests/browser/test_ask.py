import re

from playwright.sync_api import expect

from tests.browser.driving import download, drawn, rows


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


def test_a_file_of_examples_teaches_a_longer_question(page):
    page.goto("/ask?graph=world")
    page.get_by_text("Teach longer questions").click()
    content = b"question;answers\nWhat do I pay with in Lyon?;Euro\nWhat do I pay with in Osaka?;Yen\nWho?;Nobody\n"
    page.locator("input[type=file]").set_input_files({"name": "q.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_text("Learned from 2 examples")).to_be_visible()
    expect(page.get_by_text("q.csv, line 4")).to_be_visible()
    ask(page, "What do I pay with in Chicago?")
    expect(rows(page, "Answers").first).to_contain_text("US Dollar")
    assert drawn(page, "Route")["nodes"] == ["Chicago", "United States", "US Dollar"]
