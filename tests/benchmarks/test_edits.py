import json
import sys

import pytest

from benchmarks import edits
from benchmarks.drawing import stacked
from benchmarks.product import Mutaflow, OurRun
from benchmarks.stock import StockRun, StrykerJs
from benchmarks.trees import Edit
from benchmarks.verdicts import parse_report

BODY = "{ return a < b; }"


@pytest.fixture
def benchmark(repository, document, monkeypatch, tmp_path):
    """Runs the benchmark on stand-ins for both tools. The one mutant survives until the comparison is edited."""
    repository.commit({"package.json": b"{}", "pipeline.yaml": b"targets: {}", "a.js": f"function f() {BODY}".encode()})
    calls = []

    def report(root, *, stale=False):
        source = (root / "a.js").read_text()
        if "a < b" in source:
            return document(source, (BODY, "BlockStatement", "{}", "Killed"), ("a < b", "Op", "a <= b", "Survived"))
        return document(source, ("a <= b", "Op", "a < b", "Survived" if stale else "Killed"))

    def stock(name, root):
        calls.append(name)
        return StockRun(report(root), 100, 80)

    monkeypatch.setattr(StrykerJs, "tests_pass", lambda *_: True)
    monkeypatch.setattr(
        StrykerJs, "full", lambda _, root, allowance=0: stock("reference" if allowance else "full", root)
    )
    monkeypatch.setattr(StrykerJs, "remember", lambda *_: calls.append("remember"))
    monkeypatch.setattr(StrykerJs, "incremental", lambda _, root, memory: stock("incremental", root))

    def run(*options, stale=False):
        def ours(self, task):
            return OurRun(parse_report(report(self.root, stale=stale)), 10, 4, 1, 1)

        calls.clear()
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


def test_stacked_edits_are_checked_by_stocks_timed_run(benchmark):
    code, results, calls = benchmark("--stacked", "--check", 0, "--stock-incremental", 0, stale=True)
    assert (code, results["wrong_verdicts"], calls) == (1, 1, ["reference", "full"])


def test_stacked_edits_pile_up_in_one_file():
    first, second = stacked(
        [Edit("a", {"f": b"one TWO! three"}), Edit("b", {"f": b"1 two three"})], {"f": b"one two three"}
    )
    assert (second.before, second.after) == (first.after, {"f": b"1 TWO! three"})
