"""What an engine does for us. Each is a plain module, listed in `languages/__init__.py`."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from mutaflow.model.clean_runs import CleanRun
from mutaflow.model.config import Problem, Target
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Verdict
from mutaflow.model.program import Program
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.core.command import Opener


@dataclass(frozen=True)
class Layout:
    """Which of the tree's files make a target, and with which tools. It holds nothing of this machine or folder."""

    sources: tuple[str, ...]
    """The files to mutate: `mutate`, `exclude` and the engine's own config applied."""
    code: tuple[str, ...]
    """Every file whose edits can be attributed to declarations: sources, tests, and the code that they use."""
    settings: tuple[str, ...]
    """Project, lock and config files. A change invalidates the target and the smoke gate."""
    data: tuple[str, ...]
    """All else that a build or a test may read. A change invalidates the target. Docs are left out."""
    tools: Mapping[str, str]
    """Versions of the engine, the runtime and installed packages, and settings found by evaluation."""


@dataclass(frozen=True)
class Recalled:
    """What the ledger knows of today's coverage."""

    tests: frozenset[str] = frozenset()
    """The keys of those that no edit reaches: each covers what it covered before."""
    coverage: Mapping[str, Coverage] = field(default_factory=dict)
    """The earlier coverage of today's mutants, by their ids."""


@dataclass(frozen=True)
class Job:
    """One look at a target as it is now."""

    target: Target
    files: tuple[str, ...]
    """List the mutants of these sources."""
    carriers: Mapping[str, Text] = field(default_factory=dict)
    """Texts that stand in for these files. Then list only the Boolean mutants at `switches`, whatever the user's
    settings ignore, with no type checker and no warning as an error."""
    switches: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    is_for_extras: bool = False
    """The carriers are extras, which need no other mutant in the code. Canaries must meet what a real run will."""
    recall: Callable[[Sequence[DiscoveredMutant]], Recalled] | None = None
    """Takes today's mutants. For an engine that can take the coverage of some tests alone."""


@dataclass(frozen=True)
class Exclusions:
    """What the user's config leaves out, as far as it can apply to mutants that the engine does not know."""

    mutators: Sequence[str] = ()
    static: bool = False
    selects: Callable[[str, Span], bool] = lambda file, span: True
    """Whether a place lies in the ranges that `mutate` gives for its file, if it gives any."""
    calls: Sequence[str] = ()
    """The names of calls that are not to be mutated, with `*` for any part of a name."""


class Session(Protocol):
    """Counts each start of the engine in the run's tally."""

    @property
    def inventory(self) -> Discovery: ...

    def test(self, trials: Sequence[MutantRun]) -> Iterator[tuple[Mutant, Verdict]]:
        """Gives each trial's verdict as soon as it is known. A later one for the same mutant corrects it.

        It may be called again, and left early.
        """


@dataclass(frozen=True)
class Diagnosis:
    """One thing that `doctor` looked at."""

    what: str
    fix: str = ""
    """Something to paste. Empty where all is well."""
    fatal: bool = False


class Effect(Enum):
    """What a canary does once it is switched on."""

    NOTHING = "changes nothing"
    THROW = "throws"
    LOOP = "never returns"


class Engine(Protocol):
    TOOL: str
    """`stryker-net` or `stryker-js`."""
    LANGUAGE: str
    """The report schema's name for it."""
    SUFFIXES: tuple[str, ...]
    """Those of code files."""

    def check(self, tree: Tree, target: Target) -> Sequence[Problem]:
        """Wrong paths and `stryker:` keys. Runs for every command: starts no process, and takes a few ms."""

    def likely_sources(self, tree: Tree, target: Target) -> Sequence[str]:
        """A guess at `Layout.sources`, to size automatic slices by. As cheap as `check`."""

    def cache_key(self, tree: Tree, target: Target) -> str:
        """Changes when an installed tool or package does, but not when we install our own. As cheap as `check`."""

    def doctor(self, run: Run, target: Target) -> Sequence[Diagnosis]: ...

    def layout(self, run: Run, target: Target) -> Layout:
        """Cached between runs: after an edit to code alone it starts no process."""

    def read(self, data: bytes) -> Text:
        """A source file as the engine counts it."""

    def copies_layout(self, mutant: Mutant) -> bool:
        """Whether its replacement keeps the original's line breaks, spaces and comments."""

    def program(self, run: Run, target: Target, layout: Layout) -> Program: ...

    def is_long(self, run: Run, target: Target, tokens: int) -> bool:
        """Whether testing the mutants of so many tokens takes several times as long as starting the engine."""

    def exclusions(self, run: Run, target: Target) -> Exclusions: ...

    def guarded(self, effect: Effect) -> str:
        """A statement on one line with one `false` in it, which has this effect once that is switched."""

    def build(self, run: Run, target: Target) -> None:
        """Installs and compiles in the target's workspace. A session does this for itself."""

    def session(self, run: Run, job: Job) -> AbstractContextManager[Session]:
        """Syncs the workspace and lists the mutants.

        Raises RunFailed if the build or the project's own test command fails, and Untrusted if no runner can give
        true verdicts.
        """

    def test_command(self, run: Run, target: Target) -> "Opener":
        """The project's own test command, with no instrumentation."""

    def clean_runs(self, run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
        """Every test on the user's own code, so many times, each within `seconds`. A failure is a result here."""

    def level(self, run: Run, target: Target) -> str:
        """Stryker.NET's `mutation-level`. Empty for an engine that has none."""

    def viewer(self, run: Run, target: Target) -> str:
        """The script of the engine's HTML viewer."""


@dataclass(frozen=True)
class CompilerCall:
    """How a target's project is compiled, in a workspace that equals the user's tree."""

    root: Path
    """The copy of the folder of pipeline.yaml."""
    folder: Path
    """Where the compiler runs."""
    arguments: Path
    """A file with one of them a line."""
    env: Mapping[str, str]


class Compiling(Protocol):
    """What the engine of a compiled language offers its extras besides."""

    def compiler_call(self, run: Run, target: Target) -> AbstractContextManager[CompilerCall]:
        """After an edit to the project's own code alone, it builds nothing."""
