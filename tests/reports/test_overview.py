import json

import pytest
from ci.judged import MARKUP, Judged
from reports.browser import chromium
from reports.samples import new_run, result, sliced
from toy import Toy

from mutaflow.ci import outcome, summary
from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import compare
from mutaflow.reports import overview
from mutaflow.reports.findings import GateOutcome

PAGE = "StrykerOutput/overview.html"


def test_the_trend_goes_on_from_the_history_of_the_first_release(shop):
    point = {"at": "2025-01-02T03:04:05.678901Z", "killed": 1, "scored": 4}
    shop.write(".mutaflow/history.json", json.dumps({"version": 1, "points": [point]}))
    shop.run("verify", expect=0)
    assert "25.00</b> from 25.00%" in shop.read(PAGE)


def test_the_page_follows_the_baseline_the_gate_and_the_verdicts(shop):
    assert "<h1>No new survivor</h1>" in shop.read(PAGE)
    shop.run("verify", expect=0)
    passed = shop.read(PAGE)
    assert "<h1>The gate passed</h1>" in passed
    assert "The trend appears" in passed

    shop.edit("src/stock.toy", "10 - n", "10 - n if n < 77 else 5")
    shop.run("verify", expect=1)
    for said in ("<h1>The gate failed</h1>", "-12.50</b> from 50.00%", "5 reused"):
        assert said in shop.read(PAGE)

    shop.edit("src/stock.toy", " if n < 77 else 5", "")
    shop.run("verify", expect=0)
    (shop.root / PAGE).unlink()
    assert "verify: up to date" in shop.run("verify", expect=0).output
    assert "<h1>The gate passed</h1>" in shop.read(PAGE)
    shop.run("clean", expect=0)
    assert not (shop.root / PAGE).exists()


@pytest.mark.parametrize(("status", "differs"), [("Timeout", True), ("CompileError", False)])
def test_the_page_and_the_ci_summary_give_strykers_score_only_if_it_differs(tmp_path, status, differs):
    project = Judged(tmp_path).judge(result("a"), result("b", status))
    for text in (project.read(PAGE), summary.summary(outcome.read(tmp_path, ""))):
        assert "50.00%" in text
        assert ("Stryker" in text, "66.67%" in text) == (differs, differs)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    project = Toy.create(tmp_path_factory.mktemp("page") / "shop")
    project.run("baseline", expect=0)
    project.write(f"src/{'long' * 30}/new.toy", f"def {'long' * 30}():\n    return 1\n")
    project.run("verify", expect=1)
    return (project.root / PAGE).as_uri()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1200, 320])
@pytest.mark.engine
def test_it_is_legible_in_order_and_asks_for_nothing(tab, address, width, scheme):
    tab.open(address, width, scheme=scheme)
    tab.evaluate("document.querySelectorAll('details').forEach(element => element.open = true)")
    ids = ["new", "uncovered", "files", "reuse", "guards"]
    tops = tab.evaluate(f"{ids}.map(id => document.getElementById(id).offsetTop)")
    assert tops == sorted(tops)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    texts = tab.evaluate(COLOURS)
    assert min(contrast(*pair) for pair in texts) >= 4.5
    assert (luminance(texts[0][1]) < 0.1) == (scheme == "dark")
    assert [sent["request"]["url"] for sent in tab.seen("Network.requestWillBeSent")] == [address]
    assert tab.seen("Log.entryAdded") == []


@pytest.mark.engine
def test_users_text_stays_text(tab, tmp_path):
    Judged(tmp_path).judge_markup()
    tab.open((tmp_path / PAGE).as_uri())
    assert tab.evaluate("document.querySelectorAll('img, script').length") == 0
    assert MARKUP[MARKUP.index("```") : MARKUP.index("\0")] in tab.evaluate("document.querySelector('ins').innerText")


@pytest.mark.engine
def test_100_000_mutants_make_a_small_page(tab, tmp_path):
    statuses = ["Killed", "Survived", "Killed", "NoCoverage", "Killed"]
    many = [sliced(*(result(f"m{n}", statuses[n % 5], f"src/{n // 50}.js", n % 9 + 1) for n in range(100_000)))]
    overview.write(new_run(tmp_path), many, [], compare(Baseline(), many), GateOutcome(0, ("40000 new survivors",)))
    assert (tmp_path / PAGE).stat().st_size < 500_000
    assert len(json.loads((tmp_path / "StrykerOutput/findings.json").read_bytes())["new"]) == 1000
    tab.open((tmp_path / PAGE).as_uri())
    assert "39900 more new survivors" in tab.evaluate("document.getElementById('new').innerText")


COLOURS = """[...document.querySelectorAll('body *')]
  .filter(element => element.checkVisibility())
  .filter(element => [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
  .map(element => {
    let back = element;
    while (getComputedStyle(back).backgroundColor == 'rgba(0, 0, 0, 0)') back = back.parentElement;
    const pair = [getComputedStyle(element).color, getComputedStyle(back).backgroundColor];
    return pair.map(colour => colour.match(/\\d+/g).map(Number));
  })"""
"""The colour and the background of each piece of text."""


def luminance(colour):
    linear = [value / 3294.6 if value <= 10 else ((value / 255 + 0.055) / 1.055) ** 2.4 for value in colour]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(*colours):
    """As WCAG defines it."""
    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)
