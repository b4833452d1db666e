"""Validation: all that can be decided about a proposed test without running it.

A test must name a file that it may go into, and pass its language's static checks. It then gets a
name that is free, and becomes a candidate for the proof. The rules that the languages' checks
share are here too.

The checks catch a model's mistakes. They are no sandbox.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import chain, count
from pathlib import PureWindowsPath

from mutaflow.improve import protocol
from mutaflow.improve.protocol import (
    Candidate,
    CheckedTest,
    Fault,
    ProposedTest,
    Reason,
    Rejection,
    TestFile,
)
from mutaflow.improve.test_files import TestFiles, code_lines
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Parsed


def validate(
    test_files: TestFiles,
    proposals: Sequence[ProposedTest],
    accepted: Sequence[Candidate],
) -> Iterator[Candidate | Rejection]:
    """A candidate or a rejection for each proposal, in order.

    No candidate has a name that its file, or an accepted test in that file, has.
    """
    language = test_files.target_model.engine.test_writing()
    file_faults = {proposal.file: test_files.fault_of(proposal.file) for proposal in proposals}
    placed = [proposal for proposal in proposals if not file_faults[proposal.file]]
    test_files.open(proposal.file for proposal in placed)
    texts = [(test_files.neighbour(test.file), Text(language.fragment_of(test))) for test in placed]
    fragments = iter(protocol.parse(test_files.target_model, texts))

    new_names: dict[str, set[str]] = defaultdict(set)
    for candidate in accepted:
        new_names[candidate.file.path].add(candidate.name)

    for proposal in proposals:
        if fault := file_faults[proposal.file]:
            yield Rejection(proposal, "", fault.reason, fault.detail)
            continue
        file, fragment = test_files.opened[proposal.file], next(fragments)
        checked = language.check_test(fragment, file.structure)
        if isinstance(checked, Fault):
            yield Rejection(proposal, "", checked.reason, checked.detail)
        elif not file.structure.suites:
            detail = f"{file.path} has no place for a test"
            yield Rejection(proposal, checked.name, Reason.MISPLACED, detail)
        else:
            taken = file.structure.names | new_names[file.path]
            suffix = _free_suffix(checked.name, taken, language.NAME_SUFFIX)
            new_names[file.path].add(checked.name + suffix)
            yield _candidate(proposal, file, fragment, checked, suffix)


def _free_suffix(name: str, taken: Collection[str], pattern: str) -> str:
    """What to add to a name so that it is free: nothing, or a number from 2 up."""
    suffixes = chain([""], map(pattern.format, count(2)))
    return next(suffix for suffix in suffixes if name + suffix not in taken)


def _candidate(
    proposal: ProposedTest,
    file: TestFile,
    fragment: Parsed,
    checked: CheckedTest,
    suffix: str,
) -> Candidate:
    renamed = fragment.text.replace(Span(checked.name_end, checked.name_end), suffix)
    code = renamed.cut(Span(checked.span.start, checked.span.end + len(suffix)))
    suites = file.structure.suites
    return Candidate(
        proposal=replace(proposal, code=code),
        file=file,
        suite=proposal.suite if proposal.suite in suites else next(iter(suites)),
        name=checked.name + suffix,
        lines=code_lines(code, fragment, checked.span.start),
        imports=checked.imports,
    )


# The rules that every language's static checks share

NO_ASSERTION = Fault(
    Reason.ASSERTS_NOTHING,
    "it has no assertion whose outcome depends on the code",
)
_SWITCH_WORDS = ("stryker", "strymutact", "strycov", "activemutant", "mutantcontrol", "mutaflow")
_CODE_SUFFIXES = (
    *(".cs", ".csproj", ".dll", ".pdb"),
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".map"),
)


class ComputedPath(Enum):
    """A piece of a path that is no literal in the test's text."""

    TEMP = "the temp folder, or a new file or folder in it"
    UNKNOWN = "any other value"


PathPieces = Sequence[str | ComputedPath]
"""A path, in the pieces that the test puts it together from."""


def forbidden(reason: Reason, *names: str) -> dict[str, Reason]:
    """Rows for a table of what a test may not use. Each text has names with spaces between them."""
    return dict.fromkeys(" ".join(names).split(), reason)


def syntax_error_in(fragment: Parsed) -> Fault:
    """The parser's complaint, without its position: the model never saw the fragment."""
    return Fault(Reason.DOES_NOT_COMPILE, fragment.error.partition(": ")[2])


def names_the_switch(word: str) -> bool:
    """Whether a name or a string could lead to the switch that says which mutant is active."""
    plain = word.lower().replace("_", "")
    return any(switch_word in plain for switch_word in _SWITCH_WORDS)


def joined(paths: Iterable[PathPieces]) -> PathPieces:
    """Joins paths as `Path.Combine` and `path.resolve` do: a rooted one discards the earlier."""
    whole: list[str | ComputedPath] = []
    for pieces in paths:
        if pieces and isinstance(pieces[0], str) and PureWindowsPath(pieces[0]).anchor:
            whole.clear()
        whole += pieces
    return whole


def against_file_call(
    paths: Sequence[PathPieces],
    *,
    reads_first: bool,
    writes_second: bool,
) -> Reason | None:
    """The reason against a call that reads or writes its first path, and may write its second."""
    reason = against_reading(paths[0]) if reads_first else against_writing(paths[0])
    if not reason and writes_second and len(paths) > 1:
        return against_writing(paths[1])
    return reason


def against_writing(path: PathPieces) -> Reason | None:
    """The reason why a test may not write to this path. It may write only in the temp folder."""
    if _is_in_temp(path):
        return None
    return Reason.EDITS_SOURCE if _suffix(path) in _CODE_SUFFIXES else Reason.WRITES_OUTSIDE


def against_reading(path: PathPieces) -> Reason | None:
    """The reason why a test may not read this path.

    Outside the temp folder it may read only a fixture: a file whose name is spelt out, and is not
    that of code.
    """
    is_a_fixture = _suffix(path) not in ("", *_CODE_SUFFIXES)
    return None if is_a_fixture or _is_in_temp(path) else Reason.READS_SOURCE


def _is_in_temp(path: PathPieces) -> bool:
    climbs = any(".." in PureWindowsPath(piece).parts for piece in path if isinstance(piece, str))
    return bool(path) and path[0] is ComputedPath.TEMP and not climbs


def _suffix(path: PathPieces) -> str:
    if path and isinstance(path[-1], str):
        return PureWindowsPath(f"_{path[-1]}").suffix.lower()  # the piece may be a bare suffix
    return ""
