"""What one run of the tests showed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.system.processes import Env


class Case(NamedTuple):
    """One test, or one row of it."""

    id: str
    """The test platform's, as in Stryker's report."""
    method: str
    """`Namespace.Class.Method`."""
    row: str
    failure: str | None = None


@dataclass(frozen=True)
class Request:
    """One test assembly, once."""

    dotnet: Path
    assembly: Path
    env: Env
    scratch: Path
    """An empty folder."""
    seconds: float
    only: Sequence[Case] = ()
    """Run these tests, and perhaps more. With none, run all."""
    test_filter: str = ""
    bail: bool = True
    left_out: Collection[str] = ()
    """The ids of tests whose failure is no reason to bail."""
    run_settings: Path | None = None
    """For VSTest alone."""


@dataclass(frozen=True)
class Ran:
    cases: tuple[Case, ...] = ()
    """Those that passed or failed."""
    crash: str = ""
    timed_out: bool = False
    skipped: bool = False
    """It reported tests that did not run."""


@dataclass(frozen=True)
class Outcome:
    """All test assemblies, with tests named by key."""

    ran: frozenset[str] = frozenset()
    failed: Mapping[str, str] = field(default_factory=dict)
    """With the first line of each message."""
    crash: str = ""
    timed_out: bool = False
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not (self.failed or self.crash or self.timed_out)

    @property
    def evidence(self) -> list[str]:
        failures = [f"{name}: {message}" for name, message in sorted(self.failed.items())]
        return failures[:10] or [self.crash or f"the tests did not end within {self.seconds:.0f} s"]

    def without(self, tests: Collection[str]) -> "Outcome":
        failed = {test: message for test, message in self.failed.items() if test not in tests}
        return replace(self, ran=self.ran.difference(tests), failed=failed)


def case(id_: str, method: str, display: str, failure: str | None = None) -> Case:
    """Frameworks put a row's arguments in the method's name, the display name, or both."""
    row = next((name[name.index("(") :] for name in (display, method) if "(" in name), "")
    return Case(id_, method.partition("(")[0].strip(), "" if row == "()" else row, failure)


def crash_of(output: str, code: int | None) -> str:
    signs = ("Stack overflow", "Unhandled exception", "Out of memory", "Process terminated")
    line = next((line[line.index(sign) :] for line in output.splitlines() for sign in signs if sign in line), "")
    return (
        f"the test host crashed: {line.strip()[:200]}" if line else f"the test run ended early, with exit code {code}"
    )
