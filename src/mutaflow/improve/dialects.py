"""What `improve` needs to know of a language. `Engine.test_writing` gives it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from mutaflow.core.target_model import TargetModel
from mutaflow.improve.candidates import Candidate, Fault, Host, Proposal, Screened
from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import Parsed


class TestWriting(Protocol):
    NUMBERED: str
    """What a name that is taken gets at its end, with `{}` for the number."""

    def fragment(self, proposal: Proposal, /) -> str:
        """The imports and the test, as a text that parses alone."""

    def screened(self, fragment: Parsed, host: Host, /) -> Screened | Fault: ...

    def host(self, file: Parsed, model: Text, /) -> Host:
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
