from html.parser import HTMLParser
from types import SimpleNamespace

from app.reports.comparison import on_one_question
from app.widgets.rows import Row

NAME = "</script><!--<script>&amp;"


class Tags(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.opened, self.texts = [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.opened.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def report_about(name):
    bench = SimpleNamespace(name=name, graph=SimpleNamespace(summary=name))
    rows = [Row("id", name, name, name, name, "5%", 0.05)]
    report = on_one_question(bench, name, {"blend": rows, "rules": rows}, [name])
    report.drawing({"nodes": [{"label": name}]})
    return Tags(report.content())


def test_no_name_can_end_a_script_or_open_a_tag():
    odd = report_about(NAME)
    assert odd.opened == report_about("plain").opened
    assert NAME in odd.texts
