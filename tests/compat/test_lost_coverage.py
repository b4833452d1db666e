from mutaflow.compat.lost_coverage import lines
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports.standard import write_slice
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


def covered(line, *tests):
    mutant = Mutant("", "Tax.cs", Location(Position(line, 1), Position(line, 2)), "Boolean mutation", "false")
    return Result(mutant, Identity(str(line), "", "", ""), Coverage(frozenset(tests)), Verdict(Status.SURVIVED))


def test_a_line_is_lost_when_no_other_file_has_a_test_for_it(tmp_path):
    tests = {name: Test(name, name, f"{name}.cs") for name in ("Slow", "Fast")}
    results = (covered(1, "Slow"), covered(2, "Slow", "Fast"), covered(3))
    report = SliceResult("shop", "shop", "stryker-net", "cs", {"Tax.cs": "a\nb\nc"}, results, tests)
    write_slice(Run(Tree(tmp_path), 1), report)
    assert lines(tmp_path, {"Slow.cs"}) == ["Tax.cs:1"]
    assert lines(tmp_path, {"NeverRun.cs"}) is None


def test_without_a_report_nothing_is_known(tmp_path):
    assert lines(tmp_path, {"Slow.cs"}) is None
