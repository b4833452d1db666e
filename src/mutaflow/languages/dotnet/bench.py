"""What an inventory run of stock Stryker leaves behind: every mutant compiled into one DLL, behind a switch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mutaflow.model.mutants import Listed
from mutaflow.system.processes import Env
from mutaflow.system.workspace import Workspace


class Framework(StrEnum):
    XUNIT2 = "xunit 2"
    XUNIT3 = "xunit.v3"
    NUNIT = "NUnit"
    MSTEST = "MSTest"
    TUNIT = "TUnit"
    UNKNOWN = "an unknown test framework"


@dataclass(frozen=True)
class Suite:
    """One test project, built."""

    assembly: Path
    """The test DLL in the workspace, with the instrumented DLL beside it."""
    framework: Framework
    run_settings: Path | None = None
    """The project's `RunSettingsFilePath`."""


@dataclass(frozen=True)
class Bench:
    """Stryker has run none of the tests: the host takes their coverage itself."""

    suites: tuple[Suite, ...]
    mutated: str
    """The instrumented DLL's file name, such as `Lib.dll`."""
    original: Path
    """This build's DLL before it was instrumented."""
    mutants: tuple[Listed, ...]
    """Those of `Job.files`, with the report's ids. Of their coverage, only Stryker's `static` flag is read."""
    workspace: Workspace
    env: Env
    """For every `dotnet` that is started."""
    warn: Callable[[str], None]
    """Once a run, under the target's name."""
    test_filter: str = ""
    """The user's own `test-case-filter`."""
    behind: Callable[[Collection[int]], Collection[int]] = frozenset
    """Given the ids of mutants in a memo, those in all the code that it may call."""


class Unsupported(Exception):
    """The warm host cannot give true verdicts here, so Stryker's own runner must. `why` completes "because ..."."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why
