import json

from mutaflow.cli.main import main
from mutaflow.compat import detector
from mutaflow.compat.detector import lost_lines
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports.json_report import write_slice
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


def test_the_json_stays_json_when_it_quotes_what_a_ci_service_would_obey(monkeypatch, capsys):
    detection = detector.Detection(1, [], ["##[x]/Tax.cs:1"])
    monkeypatch.setattr(detector, "look_at", lambda *_: detection)
    assert main(["xunit-v3", ".", "--json"]) == 0
    output = capsys.readouterr().out
    assert "##" not in output
    assert json.loads(output)["summary"]["lines_losing_coverage"] == detection.lost_lines


def covered(line, *tests):
    mutant = Mutant("", "Tax.cs", Location(Position(line, 1), Position(line, 2)), "Boolean mutation", "false")
    return Result(mutant, Identity(str(line), "", "", ""), Coverage(frozenset(tests)), Verdict(Status.SURVIVED))


def test_a_line_is_lost_when_no_other_file_has_a_test_for_it(tmp_path):
    tests = {name: Test(name, name, f"{name}.cs") for name in ("Slow", "Fast")}
    results = (covered(1, "Slow"), covered(2, "Slow", "Fast"), covered(3))
    report = SliceResult("shop", "shop", "stryker-net", "cs", {"Tax.cs": "a\nb\nc"}, results, tests)
    write_slice(Run(Tree(tmp_path), 1), report)
    assert lost_lines(tmp_path, {"Slow.cs"}) == ["Tax.cs:1"]
    assert lost_lines(tmp_path, {"NeverRun.cs"}) is None


def test_without_a_report_nothing_is_known(tmp_path):
    assert lost_lines(tmp_path, {"Slow.cs"}) is None
