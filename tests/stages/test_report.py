import json
from datetime import datetime

import pytest
from mutaflow.stages import report
from reports.samples import context_after, result, sliced
from toy_extras import GATED, ToyWithExtras

from mutaflow.core.baseline import Baseline, BaselineEntry, save
from mutaflow.model.errors import Untrusted
from mutaflow.reports import html_report, outputs

WEB = sliced(result("a", "Killed"), result("b", line=2), result("c", "NoCoverage", line=3), result("d", "Timeout"))
SHOP = sliced(result("e", "Killed", "Tax.cs"), result("f", "CompileError", "Tax.cs"), name="shop", tool="stryker-net")
SCORES = "Honest score 50.00%: the tests killed 2 of 4 mutants. Stryker's score is 60.00%"


@pytest.fixture(autouse=True)
def viewer(monkeypatch):
    monkeypatch.setattr(html_report, "viewer", lambda run, target: "")


def read(root, path):
    return json.loads((root / path).read_bytes())


def test_the_slices_are_merged_and_the_table_scores_and_page_are_named(tmp_path, capsys):
    context = context_after(tmp_path, WEB, SHOP)
    report.run(context)
    output = capsys.readouterr().out
    assert list(read(tmp_path, outputs.MERGED_JSON)["files"]) == ["Tax.cs", "src/a.js"]
    assert all(part in output for part in ("Tax.cs", "src/a.js", SCORES, str(tmp_path / outputs.MERGED_HTML)))
    assert all((tmp_path / path).is_file() for path in report.plan(context).outputs)


def test_the_aggregate_counts_each_slice(tmp_path):
    report.run(context_after(tmp_path, WEB, SHOP))
    assert read(tmp_path, outputs.AGGREGATE) == {
        "schema_version": 1,
        "tool": "mixed",
        "slices": {
            "web": {"Killed": 1, "Survived": 1, "NoCoverage": 1, "Timeout": 1},
            "shop": {"Killed": 1, "CompileError": 1},
        },
        "totals": {"Killed": 2, "Survived": 1, "NoCoverage": 1, "Timeout": 1, "CompileError": 1},
        "honest_score": 50.0,
        "stryker_score": 60.0,
    }


def test_the_summary_lists_survivors_and_counts_living_ones_with_a_reason_as_equivalent(tmp_path):
    notes = {"a": {"reason": "now killed"}, "b": {"reason": "same result"}, "c": {}}
    save(tmp_path, Baseline(tuple(BaselineEntry.of(result(id), notes[id]) for id in notes)))
    report.run(context_after(tmp_path, WEB))
    summary = read(tmp_path, outputs.SUMMARY)
    assert datetime.fromisoformat(summary["captured_at"]).tzname() == "UTC"
    assert (summary["tool"], summary["scope"]) == ("stryker-js", ["src/a.js"])
    assert [summary[key] for key in ("total", "killed", "survived", "equivalent")] == [3, 1, 2, 1]
    assert summary["survivors"] == [
        {"file": "src/a.js", "line": 2, "operator": "EqualityOperator", "status": "survived", "covered": True},
        {"file": "src/a.js", "line": 3, "operator": "EqualityOperator", "status": "survived", "covered": False},
    ]


def test_an_unreadable_baseline_costs_a_warning_and_not_the_report(tmp_path, capsys):
    (tmp_path / "mutation-baseline.json").write_text("{")
    report.run(context_after(tmp_path, WEB))
    assert "not valid JSON" in "".join(capsys.readouterr())
    assert read(tmp_path, outputs.SUMMARY)["equivalent"] == 0


def test_when_skipped_it_prints_the_scores_without_reading_a_slice(tmp_path, capsys):
    earlier, context = context_after(tmp_path, WEB, SHOP), context_after(tmp_path, WEB, SHOP)
    report.run(earlier)
    outputs.prune(context.run, [])
    capsys.readouterr()
    report.skipped(context)
    assert capsys.readouterr().out.startswith(SCORES)


def test_the_report_of_a_slice_that_no_longer_exists_is_removed(tmp_path):
    context_after(tmp_path, SHOP)
    report.run(context_after(tmp_path, WEB))
    assert not (tmp_path / outputs.slice_path("shop")).exists()


def test_no_scored_mutant_is_refused_and_writes_no_report(tmp_path):
    with pytest.raises(Untrusted, match="the only verdicts are 1 Ignored"):
        report.run(context_after(tmp_path, sliced(result("a", "Ignored"))))
    assert not any((tmp_path / path).exists() for path in outputs.WHOLE)


def test_a_target_without_a_scored_mutant_is_named(tmp_path, capsys):
    report.run(context_after(tmp_path, WEB, sliced(name="types")))
    assert 'target "types" has no scored mutant' in "".join(capsys.readouterr())


def test_with_no_targets_there_is_no_score_and_no_older_report(tmp_path, capsys):
    report.run(context_after(tmp_path, WEB))
    report.run(context_after(tmp_path))
    assert "no targets" in "".join(capsys.readouterr())
    assert not list((tmp_path / "StrykerOutput").rglob("*.json"))


def test_the_overview_follows_the_extras_that_it_waits_for(tmp_path):
    project = ToyWithExtras.create(tmp_path / "shop", stages=GATED)
    project.run("report", expect=0)
    assert json.loads(project.read("StrykerOutput/findings.json"))["extras"]
    project.configure({"heuristics": {"operators": ["ArrayMethodSwap"]}})
    project.run("report", expect=0)
    assert json.loads(project.read("StrykerOutput/findings.json"))["extras"] == {}
