"""The work list and the result of a check, as text for a person and as JSON for a program."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from mutaflow.core.declarations import file_of
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, Status, Test
from mutaflow.model.text import BOM, counted, first_few
from mutaflow.reports import brief
from mutaflow.reports.findings import FindingMaker
from mutaflow.reports.folding import Fold, name_of
from mutaflow.reports.hints import hint_for
from mutaflow.reports.survivors import change_of, folded_lines
from mutaflow.survivors.by_id import CheckedMutant
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system.printable import one_line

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
    """One entry of `survivors --json`. Users' programs rely on its keys."""
    mutant = item.result.mutant
    text = target_model.text(mutant.file)
    start, end = mutant.location
    first = max(1, start.line - _LINES_AROUND)
    last = min(text.line_count, end.line + _LINES_AROUND)
    tests = _covering_tests(item)
    return {
        "id": item.id,
        "file": mutant.file,
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        "target": item.owner.target,
        "function": item.result.identity.declaration,
        "name": name_of(item.result, item.owner),
        "status": item.status.value,
        "mutator": mutant.mutator,
        "extra": item.is_extra,
        "original": text.cut(text.span(mutant.location)),
        "replacement": mutant.replacement,
        "context": "\n".join(text.line(number) for number in range(first, last + 1)).lstrip(BOM),
        "context_line": first,
        "hint": str(hint_for(item.result, item.owner)),
        "test_count": len(tests),
        "tests": [
            {"name": test.name, "file": file_of(test, target_model.program) or None, "line": test.line}
            for test in tests[:_MOST_TESTS]
        ],
    }


def in_brief(items: Sequence[WorkItem]) -> list[brief.Json]:
    """The survivors for a coding agent: folded, and the most useful first."""
    maker = FindingMaker(list({id(item.owner): item.owner for item in items}.values()))
    return [brief.of_survivor(finding) for finding in maker.best((item.result for item in items), len(items))]


def as_text(folds: Sequence[Fold], items: Mapping[int, WorkItem], target_model: TargetModel) -> Iterator[str]:
    """The lines that show one function's survivors, each under its line of source.

    `items` has each survivor by the `id` of its result.
    """
    file = folds[0].shown.mutant.file
    group = [items[id(survivor)] for fold in folds for survivor in fold.survivors]
    yield f"{folds[0].name or 'Top level'} in {file}: {_coverage_of(group, target_model)}"

    text = target_model.text(file)
    for line, on_the_line in groupby(folds, lambda fold: fold.shown.mutant.location.start.line):
        yield f"  {line:>4} | {_clipped(text.line(line).lstrip(BOM).strip())}"
        for fold in on_the_line:
            if item := items.get(id(fold.shown)):
                column = item.result.mutant.location.start.column
                yield f"         {item.id}  column {column:<3} {change(item)}"
            if fold.remark:
                yield f"         {fold.remark}."
                yield from (f"           {folded}" for folded in folded_lines(fold))
            yield f"           {hint_for(fold.shown, fold.owner)}"


def outcome(item: WorkItem) -> str:
    """The lines in which `check` gives a mutant's verdict, and says what the mutant is."""
    verdict = f"{item.id}  {item.status} {_cause_of_verdict(item)}".rstrip()
    hint = f"\n    {hint_for(item.result, item.owner)}" if item.status in LIVING else ""
    return f"{verdict}\n    {item.result.mutant.place}  {change(item)}{hint}"


def outcome_as_json(checked: CheckedMutant) -> brief.Json:
    """One entry of `check --json`. Users' programs rely on its keys."""
    entry: brief.Json = {"id": checked.id, "file": one_line(checked.file)}
    if not (item := checked.item):
        return {**entry, "status": "Gone"}
    original, replacement = map(one_line, change_of(item.result, item.owner))
    line = item.result.mutant.location.start.line
    entry |= {"line": line, "status": item.status.value, "original": original, "replacement": replacement}
    if item.status in LIVING:
        entry["hint"] = one_line(str(hint_for(item.result, item.owner)))
    elif item.status is Status.KILLED:
        entry["killed_by"] = one_line(_killer_of(item)) or None
    return brief.fitted(entry, ("original", "replacement"), ("hint", "killed_by"))


def change(item: WorkItem) -> str:
    """The original code and its replacement, on one line."""
    kind = f"  (extra: {item.result.mutant.mutator})" if item.is_extra else ""
    return "  ->  ".join(change_of(item.result, item.owner)) + kind


def _cause_of_verdict(item: WorkItem) -> str:
    verdict = item.result.verdict
    if verdict.status is Status.KILLED:
        killer = _killer_of(item)
        return f'by "{_clipped(killer)}"' if killer else ""
    why = _NOT_A_KILL.get(verdict.status) or _clipped(verdict.reason.strip().partition("\n")[0])
    return f"({why})" if why else ""


def _killer_of(item: WorkItem) -> str:
    """The name of the test that failed. It is empty if the failure lay outside the tests."""
    tests = item.owner.tests
    return next((tests[key].name if key in tests else key for key in item.result.verdict.killed_by), "")


def _coverage_of(group: Sequence[WorkItem], target_model: TargetModel) -> str:
    """Says how many survivors a function has, and which tests run them."""
    if all(item.status is Status.NO_COVERAGE for item in group):
        return f"{counted(len(group), 'mutant')} that no test runs"

    covering = {test for item in group for test in _covering_tests(item)}
    tests = sorted(covering, key=lambda test: test.key)
    tests_by_file = Counter(file_of(test, target_model.program) for test in tests)
    files = [file for file, _ in tests_by_file.most_common() if file]

    words = f"{counted(len(group), 'survivor')}, run by {counted(len(tests), 'test')}"
    if files:
        return f"{words} in {first_few(files, _MOST_FILES)}"
    return f'{words}, such as "{tests[0].name}"' if tests else words


def _covering_tests(item: WorkItem) -> list[Test]:
    coverage, tests = item.result.coverage, item.owner.tests
    is_run_by_all = coverage.every_test and not coverage.tests
    keys = tests.keys() if is_run_by_all else coverage.tests & tests.keys()
    return sorted((tests[key] for key in keys), key=lambda test: test.name)


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 3]}..."
