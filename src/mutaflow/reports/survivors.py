"""Survivors on the console: each new one in full, and a summary of how the baseline changed."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os.path import commonprefix

from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.gate import Comparison, Resemblance
from mutaflow.model.mutants import Status, Test
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import BOM, Line, Text, counted
from mutaflow.reports.folding import Fold, Folder, is_run
from mutaflow.reports.hints import hint_for
from mutaflow.system.files import digest_of

MAX_LINE = 160
ID_LENGTH = 10

_MAX_DESCRIBED = 50
_MAX_TESTS = 5
_MAX_FOLDED = 5
_MAX_ENTRIES = 10
"""A longer list of the baseline's entries is summed up by file."""
_MAX_FILES = 5
_SHARED_LEAD = 30
_WINDOW = 74


# One survivor, described so that a person can write the test that kills it


def short_id(target: str, key: tuple[str, str]) -> str:
    """The id that `check` and `accept` take.

    `key` is a file and an identity, since equal code in two files has equal identities.
    """
    return digest_of([target, *key])[:ID_LENGTH]


def how_to_accept(survivors: Iterable[Result], slices: Sequence[SliceResult]) -> Iterator[Line]:
    """The command that accepts just the survivors that `described` names."""
    folds = Folder(slices).folds(survivors)[:_MAX_DESCRIBED]
    named = ((fold, fold.survivors[: _MAX_FOLDED + 1]) for fold in folds)
    ids = [id_of(survivor, fold.owner) for fold, survivors in named for survivor in survivors]
    if ids:
        command = f'mutaflow accept {" ".join(ids)} --not-worth-testing --reason "..."'
        yield Line(
            f"If no test is worth writing, say why:\n    {command}\n"
            "If no test can kill one, give --equivalent for it instead. "
            "In place of ids, `accept` takes a function, a file or a glob.\n",
            {"accept": ids},
        )


def described(
    survivors: Iterable[Result],
    slices: Sequence[SliceResult],
    resemblance: Callable[[Result], Resemblance | None] = lambda survivor: None,
) -> Iterator[Line]:
    """A paragraph for each of the first survivors, in source order. Those of one block share one."""
    folds = Folder(slices).folds(survivors)
    for fold in folds[:_MAX_DESCRIBED]:
        file, (line, column) = fold.shown.mutant.file, fold.shown.mutant.location.start
        first, *others = (id_of(survivor, fold.owner) for survivor in fold.survivors)
        fields = {"file": file, "line": line, "column": column, "id": first}
        folded = {"folded": others} if others else {}
        alike = next(filter(None, map(resemblance, fold.survivors)), None)
        lines = [*_description(fold), *_field("like", _resemblance_lines(alike))]
        yield Line("\n".join(lines) + "\n", {**fields, **folded})
    if more := sum(len(fold.survivors) for fold in folds[_MAX_DESCRIBED:]):
        where = "The report has them all, and so has `mutaflow survivors --json`."
        yield Line(f"... and {more} more. {where}\n", {"more": more})


def id_of(result: Result, owner: SliceResult) -> str:
    return short_id(owner.target, (result.mutant.file, result.identity.id))


def folded_lines(fold: Fold) -> list[str]:
    """A line for each of the first survivors that are folded under a block, and one for the rest."""
    lines = []
    for survivor in fold.folded[:_MAX_FOLDED]:
        line, change = survivor.mutant.location.start.line, change_of(survivor, fold.owner)
        lines.append(f"{id_of(survivor, fold.owner)}  line {line}: {'  ->  '.join(change)}")
    if others := fold.folded[_MAX_FOLDED:]:
        lines.append(f"and {len(others)} more")
    return lines


def change_of(result: Result, owner: SliceResult) -> tuple[str, str]:
    """The original and the replacement, as a short line each.

    Long ones are shown from just before they differ.
    """
    identity, mutant = result.identity, result.mutant
    if identity.original.endswith("..."):
        text = _text(owner.sources[mutant.file])
        old = " ".join(text.cut(text.span(mutant.location)).split())
        new = " ".join(mutant.replacement.split())
        if (start := len(commonprefix([old, new])) - _SHARED_LEAD) > 0:
            return _window(old, start), _window(new, start)
    return identity.original, identity.replacement


def missed_by(result: Result, tests: Mapping[str, Test]) -> tuple[list[str], int]:
    """The names of the first tests that ran a survivor, and how many more did.

    Code that runs outside any test has none.
    """
    keys = result.coverage.tests
    names = heapq.nsmallest(_MAX_TESTS, (tests[key].name if key in tests else key for key in keys))
    return names, len(keys) - len(names)


def _description(fold: Fold) -> Iterator[str]:
    result, owner, mutant = fold.shown, fold.owner, fold.shown.mutant
    text = _text(owner.sources[mutant.file])
    line, column = mutant.location.start
    status = Status.SURVIVED if is_run(result) else Status.NO_COVERAGE
    inside = f" in {fold.name}" if fold.name else ""
    yield f"{mutant.place}: {status}: {mutant.mutator}{inside}"
    if fold.remark:
        yield f"    {fold.remark}."
    yield f"    source:  {_excerpt(text.line(min(line, text.line_count)), column)}"
    yield f"    change:  {'  ->  '.join(change_of(result, owner))}"
    if fold.survivors[0] is result:
        yield f"    id:      {id_of(result, owner)}"
    yield f"    hint:    {hint_for(result, owner)}"
    yield from _field("tests", _test_lines(result, owner.tests))
    yield from _field("folded", folded_lines(fold))


def _resemblance_lines(resemblance: Resemblance | None) -> list[str]:
    if not resemblance:
        return []
    why = "but it is not certain to be this mutant"
    if resemblance.is_taken:
        why = "but it stands for another mutant, and a copy is new"
    return [_entry_line(resemblance.entry), f"The baseline accepts that, {why}."]


def _field(label: str, lines: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"    {'' if number else f'{label}:':<9}{line}"


def _test_lines(result: Result, tests: Mapping[str, Test]) -> list[str]:
    if not is_run(result):
        return ["no test runs this code"]
    names, more = missed_by(result, tests)
    if more:
        names.append(f"and {more} more")
    return names or ["the whole suite"]


def _excerpt(line: str, column: int) -> str:
    """The part of a line around a column."""
    start = max(0, min(column - MAX_LINE // 2, len(line) - MAX_LINE))
    end = start + MAX_LINE
    before = "..." if line[:start].strip() else ""
    after = "..." if line[end:].strip() else ""
    return before + line[start:end].lstrip(BOM).strip() + after


def _window(line: str, start: int) -> str:
    end = start + _WINDOW
    return f"...{line[start:end].strip()}{'...' if line[end:] else ''}"


@lru_cache(maxsize=1)
def _text(source: str) -> Text:
    return Text(source)


# How the baseline's entries changed


def added(comparison: Comparison) -> Iterator[str]:
    """A paragraph on the survivors that the baseline lacked, if there are any."""
    if entries := sorted(BaselineEntry.of(result, {}) for result in comparison.new):
        title = f"Added {counted(len(entries), 'survivor')}"
        yield _paragraph(title, [(entry, f"+ {_entry_line(entry)}") for entry in entries])


def departed(comparison: Comparison, *, are_dropped: bool = False) -> Iterator[str]:
    """Paragraphs on the accepted survivors that survive no longer.

    Each kind stands apart, since only a kill is to the tests' credit. If they `are_dropped` from
    the file, every reason that a person wrote is shown, as this is the last that anyone sees of it.
    """
    killed = [(entry, "") for entry in comparison.killed]
    unscored = [(entry, f"  (now {now.verdict.status})") for entry, now in comparison.unscored]
    gone = [(entry, "") for entry in comparison.gone]
    kinds = {
        "Now killed": killed,
        "No longer scored": unscored,
        "Gone, as the code changed or is no longer mutated": gone,
    }
    for kind, noted in kinds.items():
        if rows := [(entry, f"- {_entry_line(entry)}{note}") for entry, note in sorted(noted)]:
            title = f"{kind}: {counted(len(rows), 'accepted survivor')}"
            yield _paragraph(title, rows, shows_reasons=are_dropped)


def _paragraph(
    title: str,
    rows: Sequence[tuple[BaselineEntry, str]],
    *,
    shows_reasons: bool = False,
) -> str:
    """A title over the rows' lines, or over their numbers by file if they are many."""
    if len(rows) <= _MAX_ENTRIES:
        lines = [line for _, line in rows]
    else:
        lines = _numbers_by_file([entry for entry, _ in rows])
        lines += [line for entry, line in rows if shows_reasons and entry.reason]
    return "\n  ".join([title, *lines]) + "\n"


def _numbers_by_file(entries: Iterable[BaselineEntry]) -> list[str]:
    most_first = Counter(entry.file for entry in entries).most_common()
    lines = [f"{number} in {file}" for file, number in most_first[:_MAX_FILES]]
    if others := most_first[_MAX_FILES:]:
        rest = sum(number for _, number in others)
        lines.append(f"{rest} in {counted(len(others), 'other file')}")
    return lines


def _entry_line(entry: BaselineEntry) -> str:
    inside = f", {entry.declaration}" if entry.declaration else ""
    reason = f"  (reason: {entry.reason})" if entry.reason else ""
    return f"{entry.file}{inside}:  {entry.original}  ->  {entry.replacement}{reason}"
