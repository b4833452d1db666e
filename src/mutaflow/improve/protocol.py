"""A test on its way from a model's answer into a file, and the reasons for which it may be turned away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system.secrets import masked


class Reason(StrEnum):
    """Each completes "the test ..."."""

    EDITS_SOURCE = "edits the source"
    MISPLACED = "belongs in no test file"
    NOT_ONE_TEST = "is not one plain test"
    DOES_NOT_COMPILE = "does not compile"
    ASSERTS_NOTHING = "asserts nothing"
    READS_SOURCE = "reads the source"
    READS_SWITCH = "reads the mutation switch"
    STARTS_PROCESS = "starts or ends a process"
    OPENS_SOCKET = "opens a socket"
    WRITES_OUTSIDE = "writes outside a temp folder"
    NOT_RUN = "is not run"
    FAILS = "fails"
    FLAKES = "flakes"
    BREAKS_OTHERS = "breaks existing tests"
    STOPS_ENGINE = "stops the engine"
    KILLS_NOTHING = "kills nothing"


def by_name(reason: Reason, names: str) -> dict[str, Reason]:
    """For a screen's table of what a test may not use."""
    return dict.fromkeys(names.split(), reason)


class Fault(NamedTuple):
    reason: Reason
    detail: str = ""


@dataclass(frozen=True)
class ProposedTest:
    """One test, as the model wrote it."""

    subject: str
    """The source file that it was asked about."""
    file: str
    suite: str
    """The class or the `describe` to put it in."""
    imports: tuple[str, ...]
    code: str


@dataclass(frozen=True)
class Rejection:
    proposal: ProposedTest
    name: str
    reason: Reason
    detail: str


class Import(NamedTuple):
    """One name. Those with equal `before` and `after` share a line."""

    name: str
    before: str
    text: str
    after: str = ""


class CheckedTest(NamedTuple):
    """Where the test stands in its parsed fragment."""

    span: Span
    name: str
    name_end: int
    imports: tuple[Import, ...]


class InsertionPoint(NamedTuple):
    """Where lines can be added. `before` and `after` set them apart from their neighbours."""

    offset: int
    indent: str = ""
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class FileStructure:
    """What a test file offers to new tests."""

    suites: Mapping[str, InsertionPoint]
    """The first is the default."""
    imports: InsertionPoint
    names: frozenset[str]
    """Those that a new test cannot have."""
    bindings: Mapping[str, str]
    """The names that need no import, each with where it comes from if that is known."""
    unit: str
    """One step of indentation."""


@dataclass(frozen=True)
class TestFile:
    __test__ = False

    path: str
    bom: bytes
    text: Text
    """The user's, or an empty frame for a file that does not exist."""
    newline: str
    host: FileStructure


class CodeLine(NamedTuple):
    depth: int | None
    """None inside a string, where the line must stay as it is."""
    text: str


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposal that passed the screen."""

    proposal: ProposedTest
    file: TestFile = field(repr=False)
    suite: str
    name: str
    lines: tuple[CodeLine, ...]
    imports: tuple[Import, ...]

    def rejected(self, fault: Fault) -> Rejection:
        return Rejection(self.proposal, self.name, fault.reason, masked(fault.detail))


# What `improve` needs to know of a language. `Engine.test_writing` gives it.


class TestWriting(Protocol):
    NUMBERED: str
    """What a name that is taken gets at its end, with `{}` for the number."""

    def fragment(self, proposal: ProposedTest, /) -> str:
        """The imports and the test, as a text that parses alone."""

    def screened(self, fragment: Parsed, host: FileStructure, /) -> CheckedTest | Fault: ...

    def host(self, file: Parsed, model: Text, /) -> FileStructure:
        """It indents as `model` does, which for a new file is its neighbour."""

    def frame(self, neighbour: Parsed, path: str, /) -> str:
        """A test file with no test in it, in the manner of its neighbour."""

    def likeness(self, test: Test, candidate: Candidate, /) -> int:
        """Above 0 if this could be what the runner calls the candidate. The likest candidate owns the test."""

    def logging_calls(self, file: Parsed, /) -> Iterator[tuple[str, Span]]:
        """Each with the name by which `ignore_calls` would know it."""


def parse(target_model: TargetModel, texts: Sequence[tuple[str, Text]]) -> list[Parsed]:
    """Each text as the target parses the file that it is paired with."""
    return parsed_like(target_model.program, texts)
