"""Which files a test may read and write, judged from what its text says of their paths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import chain, count
from pathlib import PureWindowsPath

from mutaflow.improve import protocol, test_files
from mutaflow.improve.protocol import Candidate, CheckedTest, Fault, ProposedTest, Reason, Rejection, TestFile
from mutaflow.improve.test_files import TestFiles
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Parsed

_CODE = (".cs", ".csproj", ".dll", ".pdb", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".map")
_SWITCH_WORDS = ("stryker", "strymutact", "strycov", "activemutant", "mutantcontrol", "mutaflow")


class ComputedPath(Enum):
    TEMP = "the temp folder, or a new file or folder in it"
    UNKNOWN = "any other value"


Parts = Sequence[str | ComputedPath]
"""A path, in the pieces that it is put together from."""


def joined(paths: Iterable[Parts]) -> Parts:
    """As `Path.Combine` and `path.resolve` do it: a path from the root discards those before it."""
    whole: list[str | ComputedPath] = []
    for parts in paths:
        is_rooted = bool(parts) and isinstance(parts[0], str) and bool(PureWindowsPath(parts[0]).anchor)
        whole = [*([] if is_rooted else whole), *parts]
    return whole


def against_writing(path: Parts) -> Reason | None:
    if _in_temp(path):
        return None
    return Reason.EDITS_SOURCE if _suffix(path) in _CODE else Reason.WRITES_OUTSIDE


def against_reading(path: Parts) -> Reason | None:
    """Outside the temp folder, only a fixture: a file whose name is spelt out, and is not that of code."""
    return None if _in_temp(path) or _suffix(path) not in ("", *_CODE) else Reason.READS_SOURCE


def names_the_switch(word: str) -> bool:
    return any(each in word.lower().replace("_", "") for each in _SWITCH_WORDS)


def _in_temp(path: Parts) -> bool:
    climbs = any(".." in PureWindowsPath(each).parts for each in path if isinstance(each, str))
    return bool(path) and path[0] is ComputedPath.TEMP and not climbs


def _suffix(path: Parts) -> str:
    return PureWindowsPath(f"_{path[-1]}").suffix.lower() if path and isinstance(path[-1], str) else ""


# From proposals to candidates: all that can be decided without running anything.


def admitted(
    shelf: TestFiles, proposals: Sequence[ProposedTest], kept: Sequence[Candidate]
) -> Iterator[Candidate | Rejection]:
    """One for each proposal, in order. No candidate has a name that its file, or a kept one, has."""
    target_model, dialect = shelf.view.target_model, shelf.view.target_model.engine.test_writing()
    faults = {each.file: shelf.fault_of(each.file) for each in proposals}
    placed = [each for each in proposals if not faults[each.file]]
    shelf.open(each.file for each in placed)
    fragments = iter(
        protocol.parse(target_model, [(shelf.neighbour(it.file), Text(dialect.fragment(it))) for it in placed])
    )
    taken: dict[str, set[str]] = defaultdict(set)
    for candidate in kept:
        taken[candidate.file.path].add(candidate.name)
    for proposal in proposals:
        if fault := faults[proposal.file]:
            yield Rejection(proposal, "", *fault)
            continue
        file, fragment = shelf.opened[proposal.file], next(fragments)
        found = dialect.screened(fragment, file.host)
        if isinstance(found, Fault):
            yield Rejection(proposal, "", *found)
        elif not file.host.suites:
            yield Rejection(proposal, found.name, Reason.MISPLACED, f"{file.path} has no place for a test")
        else:
            endings = chain([""], map(dialect.NUMBERED.format, count(2)))
            used = file.host.names | taken[file.path]
            ending = next(each for each in endings if found.name + each not in used)
            taken[file.path].add(found.name + ending)
            yield _candidate(proposal, file, fragment, found, ending)


def _candidate(proposal: ProposedTest, file: TestFile, fragment: Parsed, found: CheckedTest, ending: str) -> Candidate:
    text = fragment.text.replace(Span(found.name_end, found.name_end), ending)
    span = Span(found.span.start, found.span.end + len(ending))
    suite = proposal.suite if proposal.suite in file.host.suites else next(iter(file.host.suites))
    lines = test_files.lines_of(fragment, text, span)
    return Candidate(replace(proposal, code=text.cut(span)), file, suite, found.name + ending, lines, found.imports)
