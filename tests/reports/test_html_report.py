import json
from html.parser import HTMLParser

from reports.samples import result, sliced

from mutaflow.model.scores import Counts
from mutaflow.reports.html_report import render
from mutaflow.reports.json_report import encode

MARKUP = "</script><!--<script><img src=x> {{ 7 * 7 }} &amp; é"


class Page(HTMLParser):
    def __init__(self, pieces):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed("".join(pieces))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_markup_in_sources_names_and_the_viewer_stays_text(tmp_path):
    report = tmp_path / "report.json"
    report.write_text("".join(encode([sliced(result("a", file=MARKUP), source=MARKUP)], {})))
    parsed = Page(render(report, f"/* {MARKUP} */", "Scores.", Counts({}), warning=MARKUP))
    assert (parsed.tags.count("script"), parsed.tags.count("img")) == (2, 0)
    assert MARKUP in parsed.texts
    [embedded] = [text for text in parsed.texts if text.startswith('{"schemaVersion"')]
    assert json.loads(embedded) == json.loads(report.read_text())
