"""`Engine`: all that the rest of mutaflow knows of a language.

An engine is a plain module, listed in `languages/__init__.py`. It never calls the core's reuse or
guards: all that it needs arrives in its arguments.
"""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from mutaflow.model.config import Problem, Target
from mutaflow.model.footprints import Footprint, Units
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Verdict
from mutaflow.model.program import Program
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.extras.protocol import ExtrasLanguage, LlmLanguage
    from mutaflow.improve.protocol import TestWriting
    from mutaflow.languages.runner import Opener


@dataclass(frozen=True)
class Layout:
    """The files and tools that make up a target. It holds nothing of this machine or folder."""

    sources: tuple[str, ...]
    """The files to mutate: `mutate`, `exclude` and the engine's own config applied."""
    code: tuple[str, ...]
    """The files that are parsed: sources, tests and other code that they may use."""
    settings: Mapping[str, str]
    """A hash of each config file whose effect is not observed. No verdict outlives a change."""
    data: tuple[str, ...]
    """The other files that a build or a test is likely to read.

    An engine starts when one comes or goes. An edit to one counts only if it was read.
    """
    tools: Mapping[str, str]
    """The versions of the engine and the runtime. No verdict outlives a change."""
    build_inputs: Mapping[str, str] = field(default_factory=dict)
    """A hash of each thing that counts by its effect, such as a project file or the packages.

    A change starts an engine, and footprints then show which verdicts it has reached.
    """
    encodings: Mapping[str, str] = field(default_factory=dict)
    """The codec of each file of `code` whose project names another encoding than UTF-8."""
    variables: tuple[str, ...] = ()
    """The names of the variables that the layout itself rests on. They may hold `*`."""


@dataclass(frozen=True)
class BuiltInJob:
    """Asks for the engine's own mutants of some sources, under the user's settings."""

    target: Target
    files: tuple[str, ...]

    @property
    def texts(self) -> Mapping[str, Text]:
        """The engine works on the user's own files, so no text stands in for one."""
        return {}


@dataclass(frozen=True)
class InjectedJob:
    """Asks for mutants that we have written into the code ourselves, each behind a `false`.

    The engine lists only the Boolean mutants at `switches`, whatever the user's settings ignore.
    It runs no type checker, and takes no warning for an error.
    """

    target: Target
    texts: Mapping[str, Text]
    """These stand in for the user's files."""
    switches: Mapping[str, Sequence[Span]]

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.texts)


class CanaryJob(InjectedJob):
    """Canaries test the runner, so they must meet the code as instrumented as a real run has it."""


class ExtrasJob(InjectedJob):
    """Extras need no other mutant in the code, so the engine may leave those out."""


Job = BuiltInJob | InjectedJob


@dataclass(frozen=True)
class KnownCoverage:
    """What the ledger knows of the current coverage. A dry run need not take this again."""

    tests: frozenset[str] = frozenset()
    """The keys of the tests that no edit reaches. Each covers what it covered before."""
    coverage: Mapping[str, Coverage] = field(default_factory=dict)
    """The previous coverage of the current mutants, by their ids."""


@dataclass(frozen=True)
class Exclusions:
    """What the user's config leaves out, as far as that applies to extras."""

    mutators: Sequence[str] = ()
    static: bool = False
    selects: Callable[[str, Span], bool] = lambda file, span: True
    """Whether a place lies in the ranges that `mutate` gives for its file, if it gives any."""
    calls: Sequence[str] = ()
    """The names of calls that are not to be mutated, with `*` for any part of a name."""


VerdictStream = Generator[tuple[Mutant, Verdict], None, None]


class Recorder(Protocol):
    """What a session knows of footprints, besides those of its single runs."""

    @property
    def units(self) -> Units: ...

    def shared(self) -> Footprint:
        """What every run so far may rest on, since it was read once for all, or by no known run."""

    def read_by_builds(self) -> Collection[str]:
        """The files of the tree that count by their effect. An edit to one starts an engine."""

    def hash_of(self, read: str) -> str:
        """The current hash of a read whose name is the language's own, even if it is absent."""


class Session(Protocol):
    """One start of an engine. It has made the mutants. Call `discover` once, and then `test`."""

    @property
    def recorder(self) -> Recorder | None:
        """It is None if the runs are not recorded. `discover` may find that they cannot be."""

    @property
    def awaiting_coverage(self) -> Sequence[DiscoveredMutant]:
        """The mutants, which no test covers yet, if known coverage could shorten the dry run."""

    def discover(self, known: KnownCoverage) -> Discovery:
        """Every mutant with its coverage, and every test.

        This, or opening the session, raises RunFailed if the project's own test command fails,
        and Untrusted if no runner can give true verdicts.
        """

    def test(self, mutants: Sequence[MutantRun], /) -> VerdictStream:
        """Gives each verdict as soon as it is known. A later one for the same mutant corrects it.

        The stream may be closed early, and this may be called again.
        """


@dataclass(frozen=True)
class Diagnosis:
    """One thing that `doctor` looked at."""

    what: str
    fix: str = ""
    """The remedy, ready to paste. It is empty where all is well."""
    fatal: bool = False


Note = Callable[[str], None]
"""Takes a remark for the user, such as why a project was left out."""


@dataclass(frozen=True)
class FoundTarget:
    """A target that `init` proposes, with the settings of the user's own Stryker config."""

    target: Target
    min_score: float | None = None
    """That config's `thresholds.break`."""
    tests: tuple[str, ...] = ()
    """The test files, where the target has no `tests` to name them."""
    mutated_by: str = ""
    """The config whose `mutate` decides, where that is a script and so has not been read."""
    linked: tuple[str, ...] = ()
    """The files outside its folder that it mutates too."""
    generated: tuple[str, ...] = ()
    """The files that the engine leaves alone by itself, since a tool wrote them."""


class Effect(Enum):
    """What a canary does once it is switched on."""

    NOTHING = "changes nothing"
    THROW = "throws"
    LOOP = "never returns"


class Engine(Protocol):
    TOOL: str
    """The engine's name in reports: `stryker-net` or `stryker-js`."""
    LANGUAGE: str
    """The language's name in the report schema."""
    SUFFIXES: tuple[str, ...]
    """The file suffixes that this engine treats as source code."""

    def find_targets(self, tree: Tree, note: Note) -> Sequence[FoundTarget]:
        """The projects that are worth mutating. It works before the engine is installed."""

    def unheld(self, run: Run, targets: Sequence[Target], files: Collection[str]) -> Sequence[str]:
        """Those of the files that are the product's code, and that none of the targets mutates.

        The targets are this engine's, and there may be none. It builds nothing.
        """

    def ci_tools(self, tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
        """The versions that a CI machine must set up for these targets, of which there may be none.

        Each key is a variable of the templates in templates/ci/.
        """

    def check(self, tree: Tree, target: Target) -> Sequence[Problem]:
        """Finds wrong paths and `stryker:` keys.

        Every command calls it, so it starts no process.
        """

    def likely_sources(self, tree: Tree, target: Target) -> Sequence[str]:
        """Guesses `Layout.sources`, to size automatic slices by. It is as cheap as `check`."""

    def cache_key(self, tree: Tree, target: Target) -> str:
        """A text that changes when an installed tool or package does, unless we installed it.

        It is as cheap as `check`.
        """

    def may_depend_on(self, run: Run, target: Target, paths: Collection[str]) -> bool:
        """Whether one of these files may be the target's source, or decide what its tests check.

        Some may be deleted. It starts no process, so that an untouched target costs next to nothing.
        """

    def doctor(self, run: Run, target: Target) -> Sequence[Diagnosis]: ...

    def layout(self, run: Run, target: Target) -> Layout:
        """The target's files and tools. After an edit to code alone, this starts no process."""

    def read(self, data: bytes) -> Text:
        """A source file as the engine counts it."""

    def copies_layout(self, mutant: Mutant) -> bool:
        """Whether its replacement keeps the original's line breaks, spaces and comments."""

    def program(self, run: Run, target: Target, layout: Layout) -> Program: ...

    def is_long(self, run: Run, target: Target, tokens: int) -> bool:
        """Whether testing so many tokens of source takes several times as long as starting up."""

    def exclusions(self, run: Run, target: Target) -> Exclusions: ...

    def guarded(self, effect: Effect) -> str:
        """A one-line statement that has this effect once its only `false` is switched."""

    def build(self, run: Run, target: Target) -> None:
        """Installs and compiles in the target's workspace. A session does this for itself."""

    def session(self, run: Run, job: Job) -> AbstractContextManager[Session]:
        """Syncs the workspace and makes the mutants. It raises RunFailed if the build fails.

        Each start of the engine is counted in the run's tally.
        """

    def mutants(self, run: Run, target: Target, files: tuple[str, ...]) -> Sequence[DiscoveredMutant]:
        """The mutants that a session would discover in these sources, with no coverage.

        It runs no test. An editor asks after each save, so it uses what is resident.
        """

    def test_command(self, run: Run, target: Target) -> "Opener":
        """The project's own test command, with no instrumentation."""

    def clean_runs(
        self,
        run: Run,
        target: Target,
        times: int,
        seconds: float,
    ) -> Generator[CleanRun, None, None]:
        """Runs every test on the user's own code, so many times. A failure is a result here."""

    def level(self, run: Run, target: Target) -> str:
        """Stryker.NET's `mutation-level`. Empty for an engine that has none."""

    def viewer(self, run: Run, target: Target) -> str:
        """The script of the engine's HTML viewer."""

    # Each feature says what it needs of a language. These parts are loaded when it first asks.

    def extras(self) -> "ExtrasLanguage":
        """Finds heuristic mutants, and injects any extra into the code."""

    def llm_mutants(self) -> "LlmLanguage":
        """Reads code, so that a model's mutants can be filtered."""

    def test_writing(self) -> "TestWriting":
        """Reads and places the tests that a model writes."""


@dataclass(frozen=True)
class CompilerCall:
    """How a target's project is compiled, in a workspace that equals the user's tree."""

    root: Path
    """The copy of the folder of pipeline.yaml."""
    folder: Path
    """Where the compiler runs."""
    arguments: Path
    """A file that holds the compiler's arguments, one a line."""
    env: Mapping[str, str]


class Compiling(Protocol):
    """What the engine of a compiled language offers its extras besides."""

    def compiler_call(self, run: Run, target: Target) -> AbstractContextManager[CompilerCall]:
        """Gives the compiler's arguments.

        After an edit to the project's own code, it builds nothing.
        """
