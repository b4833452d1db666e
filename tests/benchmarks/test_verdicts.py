import pytest

from benchmarks.verdicts import differences, parse_report, with_relative_keys


@pytest.fixture
def report(document):
    def build(*statuses, source="a < b", file="a.js"):
        return parse_report(document(source, *(("a < b", "Equality", "a <= b", s) for s in statuses), file=file))

    return build


@pytest.mark.parametrize(
    ("expected", "actual", "found"),
    [
        (["Killed"], ["Killed"], []),
        (["Killed"], ["Survived"], [("Killed", "Survived", False)]),
        (["Timeout"], ["Survived"], [("Timeout", "Survived", True)]),
        (["Timeout"], [], [("Timeout", None, False)]),
        ([], ["Killed"], [(None, "Killed", False)]),
        (["Killed"], ["Ignored"], [("Killed", None, False)]),
        (["Killed", "Killed"], ["Killed"], [("Killed", None, False)]),
        (["Ignored", "CompileError"], [], []),
        (["CompileError"], ["Killed"], []),
        (["Killed"], ["CompileError"], [("Killed", None, False)]),
    ],
)
def test_every_scored_mutant_is_compared_and_timeouts_are_told_apart(report, expected, actual, found):
    differing = differences(report(*expected), report(*actual))
    assert [(each.expected, each.actual, each.involves_timeout) for each in differing] == found


def test_a_verdict_at_a_stale_position_differs(report):
    before, after = report("Killed"), report("Killed", source="// new\na < b")
    assert len(differences(after, before)) == 2
    assert differences(after, before.one_line_down("a.js")) == []


def test_absolute_file_keys_become_relative(document, tmp_path):
    absolute = document("", file=str(tmp_path / "src" / "A.cs"))
    assert list(parse_report(with_relative_keys(absolute, tmp_path)).sources) == ["src/A.cs"]
