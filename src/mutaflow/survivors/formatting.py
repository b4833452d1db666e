"""The work list and the outcome of a check, for a person and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Status, Test
from mutaflow.model.text import BOM, counted
from mutaflow.reports.survivors import change_of
from mutaflow.survivors.work_list import WorkItem, file_of

_LINES_AROUND = 3
_MOST_TESTS = 5
_MOST_FILES = 3
_LONGEST_LINE = 160
_NOT_A_KILL = {
    Status.SURVIVED: "every test that runs it passes",
    Status.NO_COVERAGE: "no test runs it",
    Status.TIMEOUT: "that shows that it is slow, and is no kill",
}


def as_json(item: WorkItem, target_model: TargetModel) -> dict[str, object]:
    mutant, tests = item.result.mutant, _tests_of(item)
    text = target_model.text(mutant.file)
    start, end = mutant.location
    first, last = max(1, start.line - _LINES_AROUND), min(text.line_count, end.line + _LINES_AROUND)
    return {
        "id": item.id,
        "file": mutant.file,
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        "target": item.owner.target,
        "function": item.result.identity.declaration,
        "status": item.result.verdict.status.value,
        "mutator": mutant.mutator,
        "extra": item.is_extra,
        "original": text.cut(text.span(mutant.location)),
        "replacement": mutant.replacement,
        "context": "\n".join(text.line(number) for number in range(first, last + 1)).lstrip(BOM),
        "context_line": first,
        "test_count": len(tests),
        "tests": [
            {"name": each.name, "file": file_of(each, target_model) or None, "line": each.line}
            for each in tests[:_MOST_TESTS]
        ],
    }


def as_text(group: Sequence[WorkItem], target_model: TargetModel) -> Iterator[str]:
    """One function's survivors, each under its line of source."""
    first = group[0].result
    text = target_model.text(first.mutant.file)
    yield f"{first.identity.declaration or 'Top level'} in {first.mutant.file}: {_who_runs(group, target_model)}"
    for line, items in groupby(group, lambda item: item.result.mutant.location.start.line):
        yield f"  {line:>4} | {_clipped(text.line(line).lstrip(BOM).strip())}"
        for item in items:
            column = item.result.mutant.location.start.column
            yield f"         {item.id}  column {column:<3} {change(item)}"


def outcome(item: WorkItem) -> str:
    verdict, tests = item.result.verdict, item.owner.tests
    killers = [tests[key].name if key in tests else key for key in verdict.killed_by]
    if verdict.status is Status.KILLED:
        how = f'by "{_clipped(killers[0])}"' if killers else ""
    else:
        why = _NOT_A_KILL.get(verdict.status) or _clipped(verdict.reason.strip().partition("\n")[0])
        how = why and f"({why})"
    return f"{item.id}  {verdict.status} {how}".rstrip() + f"\n    {item.result.mutant.place}  {change(item)}"


def change(item: WorkItem) -> str:
    kind = f"  (extra: {item.result.mutant.mutator})" if item.is_extra else ""
    return "  ->  ".join(change_of(item.result, item.owner)) + kind


def _who_runs(group: Sequence[WorkItem], target_model: TargetModel) -> str:
    if group[0].result.verdict.status is Status.NO_COVERAGE:
        return f"{counted(len(group), 'mutant')} that no test runs"
    tests = sorted({test for item in group for test in _tests_of(item)}, key=lambda each: each.key)
    files = [file for file, _ in Counter(file_of(each, target_model) for each in tests).most_common() if file]
    more = f" and {len(files) - _MOST_FILES} more" if files[_MOST_FILES:] else ""
    where = f" in {', '.join(files[:_MOST_FILES])}{more}" if files else f', such as "{tests[0].name}"' if tests else ""
    return f"{counted(len(group), 'survivor')}, run by {counted(len(tests), 'test')}{where}"


def _tests_of(item: WorkItem) -> list[Test]:
    coverage, tests = item.result.coverage, item.owner.tests
    keys = tests.keys() if coverage.every_test and not coverage.tests else coverage.tests & tests.keys()
    return sorted((tests[key] for key in keys), key=lambda each: each.name)


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 3]}..."
