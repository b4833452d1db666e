import json
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from benchmarks import comparison, edits
from benchmarks.drawing import stacked
from benchmarks.product import BrokenTreeError, Mutaflow, OurRun
from benchmarks.projects import Edit
from benchmarks.stock import StockRun, StrykerJs
from benchmarks.verdicts import parse_report
from benchmarks.watching import Round

BODY = "{ return a < b; }"


@pytest.fixture
def benchmark(repository, document, monkeypatch, tmp_path):
    """Runs the benchmark on stand-ins for both tools. The one mutant survives until the comparison is edited."""
    repository.commit({"package.json": b"{}", "pipeline.yaml": b"targets: {}", "a.js": f"function f() {BODY}".encode()})
    calls, moods = [], {}

    def report(root, *, stale=False):
        source = (root / "a.js").read_text()
        if "a < b" in source:
            return document(
                source,
                (source[source.index("{") :], "BlockStatement", "{}", "Killed"),
                ("a < b", "Op", "a <= b", "Survived"),
            )
        edited = ("a <= b", "Op", "a < b", "Survived" if stale else "Killed")
        return document(source, ("return a", "Op", "return", "Killed"), edited)

    def stock(name, root):
        calls.append(name)
        timed_out = b"Timeout".join(report(root).rsplit(b"Killed", 1))
        return StockRun(timed_out if moods["impatient"] and name == "full" else report(root), 100, 80)

    monkeypatch.setattr(StrykerJs, "tests_pass", lambda *_: True)
    monkeypatch.setattr(
        StrykerJs, "full", lambda _, root, allowance=0: stock("reference" if allowance else "full", root)
    )
    monkeypatch.setattr(StrykerJs, "remember", lambda *_: calls.append("remember"))
    monkeypatch.setattr(StrykerJs, "incremental", lambda _, root, memory: stock("incremental", root))

    def run(*options, stale=False, impatient=False, broken_by=None, stale_watch=False):
        def ours(self, task):
            if broken_by and broken_by in (self.root / "a.js").read_text():
                raise BrokenTreeError
            return OurRun(parse_report(report(self.root, stale=stale)), 10, 4, 1, 1)

        def watching(mutaflow):
            def round_after(save):
                save()
                return Round(OurRun(parse_report(report(mutaflow.root, stale=stale_watch)), 2, 1, 1, 1), 0.5)

            return nullcontext(SimpleNamespace(round_after=round_after))

        monkeypatch.setattr(comparison, "watching", watching)
        calls.clear()
        moods["impatient"] = impatient
        output = tmp_path / "results.json"
        arguments = [repository.root, "--references", tmp_path / "kept", "--json", output, *options]
        monkeypatch.setattr(Mutaflow, "run", ours)
        monkeypatch.setattr(sys, "argv", ["edits", *map(str, arguments)])
        return edits.main(), json.loads(output.read_text()), list(calls)

    return run


def test_with_references_recorded_stock_makes_one_full_run(benchmark):
    code, results, calls = benchmark()
    assert (code, results["ratios"]["median_edit"], results["ratios"]["testing"]) == (0, 0.1, 0.05)
    assert calls == ["full", "remember", "incremental", "incremental", "reference", "incremental"]
    assert benchmark("--stock-incremental", 0)[2] == ["full"]


def test_a_stale_verdict_after_an_edit_fails_the_benchmark(benchmark):
    code, results, _ = benchmark(stale=True)
    assert (code, results["wrong_verdicts"]) == (1, 1)


@pytest.mark.process
@pytest.mark.parametrize("options", [(), ("--stacked",)])
def test_edits_under_watch_are_timed_and_must_end_as_under_verify(benchmark, capsys, options):
    code, results, _ = benchmark("--watch", *options)
    assert (code, results["ratios"]["median_edit_under_watch"]) == (0, 0.02)
    assert [row["name"] for row in results["under_watch"]] == [row["name"] for row in results["edits"]]
    assert "| **Median edit** | 2.00 s (0.020) | 0.50 s |" in capsys.readouterr().out
    assert benchmark("--watch", *options, stale_watch=True)[0] == 1


def test_stacked_edits_are_checked_by_stocks_timed_run(benchmark):
    code, results, calls = benchmark("--stacked", stale=True)
    assert (code, len(results["edits"][-1]["ours"]["differences"]), calls) == (1, 1, ["full"])


def test_a_stacked_edit_that_breaks_a_test_is_passed_over(benchmark):
    code, results, _ = benchmark("--stacked", broken_by="a <= b")
    assert (code, [row["name"] for row in results["edits"]]) == (0, ["a.js:1 neutral statement"])


def test_stock_decides_its_own_timeouts_again_with_a_long_limit(benchmark):
    code, results, calls = benchmark("--stacked", stale=True, impatient=True)
    [difference] = results["edits"][-1]["ours"]["differences"]
    assert (code, difference["expected"], calls) == (1, "Killed", ["full", "reference"])


def test_stacked_edits_pile_up_in_one_file():
    first, second = stacked(
        [Edit("a", {"f": b"one TWO! three"}), Edit("b", {"f": b"1 two three"})], {"f": b"one two three"}
    )
    assert (second.before, second.after) == (first.after, {"f": b"1 TWO! three"})
