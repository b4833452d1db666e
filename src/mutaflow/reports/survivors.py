"""A survivor, told so that a person can write the test that kills it."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os.path import commonprefix

from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.gate import Comparison
from mutaflow.model.mutants import Status, Test
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import BOM, Line, Text, counted
from mutaflow.system.files import digest_of

MAX_SHOWN = 50
MAX_TESTS = 5
MAX_LINE = 160
ID_LENGTH = 10
_SHARED_LEAD, _WINDOW = 30, 74


def short_id(target: str, key: tuple[str, str]) -> str:
    """`key` is a file and an identity, as an identity alone is shared by equal code in two files."""
    return digest_of([target, *key])[:ID_LENGTH]


def change_of(result: Result, owner: SliceResult) -> tuple[str, str]:
    """The original and the replacement, a short line each. Long ones are shown from just before they differ."""
    identity, mutant = result.identity, result.mutant
    if identity.original.endswith("..."):
        text = _text(owner.sources[mutant.file])
        old, new = (" ".join(each.split()) for each in (text.cut(text.span(mutant.location)), mutant.replacement))
        if (start := len(commonprefix([old, new])) - _SHARED_LEAD) > 0:
            return _window(old, start), _window(new, start)
    return identity.original, identity.replacement


def _window(line: str, start: int) -> str:
    return f"...{line[start : start + _WINDOW].strip()}{'...' if line[start + _WINDOW :] else ''}"


def described(survivors: Iterable[Result], slices: Sequence[SliceResult]) -> Iterator[Line]:
    # By object, because two targets can hold equal results for one file, each with tests of its own.
    wanted = set(map(id, survivors))
    found = [(result, each) for each in slices for result in each.results if id(result) in wanted]
    for result, owner in heapq.nsmallest(MAX_SHOWN, found, key=lambda pair: pair[0].order):
        mutant = result.mutant
        line, column = mutant.location.start
        id_ = short_id(owner.target, (mutant.file, result.identity.id))
        lines = _describe(result, id_, owner)
        yield Line("\n".join(lines) + "\n", {"file": mutant.file, "line": line, "column": column, "id": id_})
    if len(found) > MAX_SHOWN:
        more = len(found) - MAX_SHOWN
        text = f"... and {more} more. The report has them all, and so has `mutaflow survivors --json`.\n"
        yield Line(text, {"more": more})


@lru_cache(maxsize=1)
def _text(source: str) -> Text:
    return Text(source)


def _describe(result: Result, id_: str, owner: SliceResult) -> Iterator[str]:
    mutant, identity, text = result.mutant, result.identity, _text(owner.sources[result.mutant.file])
    line, column = mutant.location.start
    inside = f" in {identity.declaration}" if identity.declaration else ""
    yield f"{mutant.file}:{line}:{column}: {result.verdict.status}: {mutant.mutator}{inside}"
    yield f"    source:  {_excerpt(text.line(min(line, text.line_count)), column)}"
    yield f"    change:  {'  ->  '.join(change_of(result, owner))}"
    yield f"    id:      {id_}"
    first, *others = _tests(result, owner.tests)
    yield f"    tests:   {first}"
    yield from (f"             {name}" for name in others)


def _excerpt(line: str, column: int) -> str:
    start = max(0, min(column - MAX_LINE // 2, len(line) - MAX_LINE))
    before, after = line[:start].strip(), line[start + MAX_LINE :].strip()
    return ("..." if before else "") + line[start : start + MAX_LINE].lstrip(BOM).strip() + ("..." if after else "")


def _tests(result: Result, tests: Mapping[str, Test]) -> list[str]:
    if result.verdict.status is Status.NO_COVERAGE:
        return ["no test runs this code"]
    names, more = missed_by(result, tests)
    return [*names, *([f"and {more} more"] if more else [])] or ["the whole suite"]


def missed_by(result: Result, tests: Mapping[str, Test]) -> tuple[list[str], int]:
    """The names of the first tests that ran it, and how many more did. Code that runs outside any test has none."""
    keys = result.coverage.tests
    names = heapq.nsmallest(MAX_TESTS, (tests[key].name if key in tests else key for key in keys))
    return names, len(keys) - len(names)


# What became of the baseline's entries, in words.


MAX_LISTED = 50


def added(comparison: Comparison) -> Iterator[str]:
    entries = sorted(BaselineEntry.of(result, {}) for result in comparison.new)
    return _listed(f"Added {counted(len(entries), 'survivor')}", [f"+ {_line(entry)}" for entry in entries])


def departed(comparison: Comparison, *, are_dropped: bool = False) -> Iterator[str]:
    """The accepted survivors that survive no longer. Only a kill is to the tests' credit, so each kind stands apart.

    Where they `are_dropped` from the file, every reason is shown, as this is the last that anyone sees of it.
    """
    kinds = {
        "Now killed": [(entry, "") for entry in comparison.killed],
        "No longer scored": [(entry, f"  (now {result.verdict.status})") for entry, result in comparison.unscored],
        "Gone, as the code changed or is no longer mutated": [(entry, "") for entry in comparison.gone],
    }
    for title, found in kinds.items():
        rows = sorted(found, key=lambda row: (not (are_dropped and row[0].reason), row))
        most = max(MAX_LISTED, sum(1 for entry, _ in rows if are_dropped and entry.reason))
        lines = [f"- {_line(entry)}{note}" for entry, note in rows]
        yield from _listed(f"{title}: {counted(len(lines), 'accepted survivor')}", lines, most)


def _listed(title: str, lines: Sequence[str], most: int = MAX_LISTED) -> Iterator[str]:
    if lines:
        more = [f"and {len(lines) - most} more"] if len(lines) > most else []
        yield "\n  ".join([title, *lines[:most], *more]) + "\n"


def _line(entry: BaselineEntry) -> str:
    inside = f", {entry.declaration}" if entry.declaration else ""
    reason = f"  (reason: {entry.reason})" if entry.reason else ""
    return f"{entry.file}{inside}:  {entry.original}  ->  {entry.replacement}{reason}"
