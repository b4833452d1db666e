"""What `mutaflow tests` has found, as lines for a person and as JSON for a program."""

from collections.abc import Iterator

from mutaflow.model.judged_tests import JudgedTest, JudgedTests, Worth
from mutaflow.model.text import Line, counted
from mutaflow.reports import brief
from mutaflow.reports.findings import clipped
from mutaflow.system.printable import one_line

_TITLES = {
    Worth.KILLS: "Tests that kill mutants",
    Worth.REACHES_NOTHING: "Tests that run no mutated code themselves",
    Worth.ONLY_INSPECTS: "Tests that only inspect the compiled code",
    Worth.UNKNOWN: "Tests that cannot be judged, as they are flaky or a test that they need fails first",
    Worth.KILLS_BY_THROWING: "Tests that fail only where a mutant makes the code throw, and never of a check",
    Worth.KILLS_NOTHING: "Tests that kill nothing: they pass with every mutant that they reach",
}


def as_text(judged: JudgedTests) -> Iterator[Line]:
    """A paragraph for each kind of test. Those that kill nothing come last, next to the prompt."""
    for worth, title in _TITLES.items():
        if tests := judged.of(worth):
            yield Line(f"\n{title}")
            yield from (Line(_line(test), {"test": test.name, "status": worth.value}) for test in tests)


def summary(judged: JudgedTests) -> str:
    weak, unknown = len(judged.of(Worth.KILLS_NOTHING)), len(judged.of(Worth.UNKNOWN))
    words = f"{weak} of {counted(len(judged.tests), 'test')} kill{'s' if weak == 1 else ''} nothing"
    if throwing := len(judged.of(Worth.KILLS_BY_THROWING)):
        words += f", {throwing} only where the code throws"
    return f"{words}, and {unknown} cannot be judged" if unknown else words


def as_json(test: JudgedTest) -> brief.Json:
    """One entry of `tests --json`. Users' programs rely on its keys."""
    entry: brief.Json = {
        "name": one_line(test.name),
        "file": test.file and one_line(test.file),
        "line": test.line,
        "target": test.target,
        "status": test.worth.value,
        "reaches": test.reaches,
        "kills": test.kills,
        "counted": test.is_counted,
    }
    return {**entry, "misses": one_line(test.misses)} if test.misses else entry


def in_brief(test: JudgedTest) -> brief.Json:
    """The same for a coding agent."""
    entry = {key: value for key, value in as_json(test).items() if key not in ("target", "counted")}
    if not test.is_counted:
        entry["kills_at_least"] = entry.pop("kills")
    return brief.fitted(entry, ("misses",), ("name",))


def _line(test: JudgedTest) -> str:
    place = f"{one_line(test.file)}{f':{test.line}' if test.line else ''}  " if test.file else ""
    kills = f"kills {'' if test.is_counted else 'at least '}{test.kills} of {test.reaches}  "
    line = f'  {place}{kills if test.reaches else ""}"{clipped(test.name)}"'
    return (
        f"{line}\n      {'passes with' if test.kills else 'such as'} {one_line(test.misses)}" if test.misses else line
    )
