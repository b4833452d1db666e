"""What the tests do on the code as it is, with no mutant and no instrumentation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mutaflow.model.mutants import Test


class CompileError(NamedTuple):
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class CleanRun:
    """One run of every test, or a compiler's findings before the first."""

    tests: Mapping[Test, str] = field(default_factory=dict)
    """Those that ran, each with its failure. A pass is empty."""
    errors: tuple[CompileError, ...] = ()
    unloadable: str = ""
    """Why the tests could not be built or loaded."""
    aborted: str = ""
    """Why the run did not end by itself."""

    @property
    def passed(self) -> bool:
        return not (self.errors or self.unloadable or self.aborted or any(self.tests.values()))
