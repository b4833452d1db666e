"""`TestWriting`: what `improve` needs of a language, and the types that pass between the two.

Each language implements it in its `test_writing.py`, which `Engine.test_writing` loads.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system.secrets import masked


class Reason(StrEnum):
    """Why a test is rejected. Each value completes "the test ...", and appears in report.json."""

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


class Fault(NamedTuple):
    """What is wrong with a test."""

    reason: Reason
    detail: str = ""


@dataclass(frozen=True)
class ProposedTest:
    """One test, as the model wrote it."""

    subject: str
    """The source file that the model was asked about."""
    file: str
    """The test file to put it in."""
    suite: str
    """The class or the `describe` to put it in."""
    imports: tuple[str, ...]
    code: str


@dataclass(frozen=True)
class Rejection:
    """A proposed test with its fault. The model is shown it in the next round."""

    proposal: ProposedTest
    name: str
    """The test's name. It is empty if validation failed before the name was read."""
    reason: Reason
    detail: str


class Import(NamedTuple):
    """The import of one name. Imports with equal `before` and `after` share a line."""

    name: str
    before: str
    text: str
    after: str = ""


class CheckedTest(NamedTuple):
    """A test that passed its language's static checks. The offsets are in its fragment."""

    span: Span
    name: str
    name_end: int
    """The offset at which a number can be added to the name."""
    imports: tuple[Import, ...]
    """The imports that its file lacks."""


class InsertionPoint(NamedTuple):
    """A place for new lines. `before` and `after` set them apart from their neighbours."""

    offset: int
    indent: str = ""
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class FileStructure:
    """Where a test file takes new tests and imports, and which names it already has."""

    suites: Mapping[str, InsertionPoint]
    """The end of each class or `describe`, by its name. The first is the default."""
    imports: InsertionPoint
    names: frozenset[str]
    """The names that a new test cannot have."""
    bindings: Mapping[str, str]
    """The names that need no import, each with where it comes from if that is known."""
    indent_step: str


@dataclass(frozen=True)
class TestFile:
    """A file that new tests may go into. It need not exist yet."""

    path: str
    bom: bytes
    text: Text
    """The user's text, or `TestWriting.empty_file` for a file that does not exist."""
    newline: str
    structure: FileStructure


class CodeLine(NamedTuple):
    """A line of a test, without its indentation."""

    depth: int | None
    """How many steps to indent it. It is None inside a string, where a line must stay as it is."""
    text: str


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed test that passed validation, and has its place and a free name."""

    proposal: ProposedTest
    file: TestFile = field(repr=False)
    suite: str
    name: str
    lines: tuple[CodeLine, ...]
    imports: tuple[Import, ...]

    def rejected(self, fault: Fault) -> Rejection:
        return Rejection(self.proposal, self.name, fault.reason, masked(fault.detail))


class TestWriting(Protocol):
    NAME_SUFFIX: str
    """What is added to a test's name if it is taken, with `{}` for a number."""

    def fragment_of(self, proposal: ProposedTest, /) -> str:
        """The imports and the test, as a text that parses alone."""

    def check_test(self, fragment: Parsed, structure: FileStructure, /) -> CheckedTest | Fault:
        """Runs the static checks on a test that is meant for a file with this structure."""

    def structure_of(self, file: Parsed, example: Text, /) -> FileStructure:
        """Reads a test file. New lines are indented as in `example`: the file, or its neighbour."""

    def empty_file(self, neighbour: Parsed, path: str, /) -> str:
        """The text of a test file with no test in it, in the manner of its neighbour."""

    def match_score(self, test: Test, candidate: Candidate, /) -> int:
        """A number above 0 if the runner's `test` could be this candidate. The highest wins."""

    def logging_calls(self, file: Parsed, /) -> Iterator[tuple[str, Span]]:
        """A source file's logging calls, each with its name as `ignore_calls` would have it."""


def parse(target_model: TargetModel, texts: Sequence[tuple[str, Text]]) -> list[Parsed]:
    """Parses each text as the target parses the file that it is paired with."""
    return parsed_like(target_model.program, texts)
