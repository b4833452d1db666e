"""The runner for the frameworks that have a driver. Each worker has one, in its own workspace."""

import json
import os
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from mutaflow.languages.js import built_copies, installed, workspaces
from mutaflow.languages.js.build import command_env, install_version, installation_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.footprints import PACKAGE, Place, Recording, parse_records
from mutaflow.languages.js.frameworks import IN_SOURCE_TEST
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import COMPONENTS
from mutaflow.languages.js.runners.driver import (
    DriverOutcome,
    DriverProcess,
    DriverReport,
    DriverRequest,
    MutantHit,
    ReportedTest,
    ask_for_records,
    preload_script,
    take_records,
)
from mutaflow.languages.js.script import script_of
from mutaflow.languages.js.units import COMPILED_IN
from mutaflow.languages.js.workspaces import Overlay
from mutaflow.languages.runner import (
    OUTSIDE_TESTS,
    Ending,
    Isolation,
    RunRequest,
    RunResult,
    key_of,
)
from mutaflow.model.config import Target
from mutaflow.model.footprints import Footprint, union
from mutaflow.model.limits import SHARE_PAST_THE_ROUNDS, Allowance
from mutaflow.model.mutants import Mutant, Test
from mutaflow.system import git, own_code
from mutaflow.system.files import digest, digest_of, mark_as_unread, remove
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run, is_a_log_of_ours, until_refresh
from mutaflow.system.workspace import forget_reads, workspace

_NEW_NAMESPACE = b"g.__stryker__ = {}"
"""What Stryker's code does where it finds no switch (9.6.1, 10.1.1)."""
_SNAPSHOT = re.compile(r"(^|/)__snapshots__(/[^/]+\.snap)?$")


class Unsupported(Exception):
    """No driver can give true verdicts here. The message completes "because ..."."""


class Hangs(Unsupported):
    """The tests gave no sign of life. Fewer probes would not help, and would take as long."""


class Warmth(StrEnum):
    """How a test file fares in a warm process."""

    CLEAN = "clean"
    KEEPS_PACKAGES = "keeps packages"
    """It leaves traces, such as loaded packages. A search may meet those of earlier runs."""
    NEEDS_NEW_PACKAGES = "needs new packages"
    """It leaves traces, and has failed only because it met those of an earlier run."""
    COLD = "cold"
    """It acts differently there, and so gets new processes."""


@dataclass(frozen=True)
class DryRunFacts:
    """What the runners of all workers need to know of the dry run."""

    tests: Mapping[str, Test] = field(default_factory=dict)
    files: Sequence[Collection[str]] = ()
    """The test files of each launch."""
    seconds: Mapping[str, float] = field(default_factory=dict)
    """The time of each test file, with its share of the time outside all tests."""
    start_seconds: float = 0.0
    """The time that a framework may need before its first test."""
    memory: int = 0
    hot: Collection[str] = ()
    """The mutants that lie in a hot loop."""
    runs_elsewhere: bool = False
    """Whether source code runs in processes that the tests start.

    Such a process would hold an old mutant if it were left behind.
    """
    skipped_files: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each mutant, the files that reach it though all their tests are skipped.

    They are in no group, yet the mutant may keep one from loading, or bring its tests to life.
    """
    clean: Mapping[str, Footprint] = field(default_factory=dict)
    """As `Discovery.clean`."""
    warmth: dict[str, Warmth] = field(default_factory=dict)
    """For each file that has been tried warm. The runners of all workers learn together."""
    passed_afresh: set[tuple[str, ...]] = field(default_factory=set)
    """The tests whose warm control has passed with new packages. Only their later controls may keep any."""

    @cached_property
    def packages(self) -> Mapping[str, Footprint]:
        """The packages that each file and its tests loaded in new processes."""
        parts = defaultdict(list)
        for key, footprint in self.clean.items():
            packages = frozenset(read for read in footprint.reads if read.startswith(PACKAGE))
            parts[self.tests[key].group if key in self.tests else key].append(Footprint(0, packages))
        return {file: union(footprints) for file, footprints in parts.items()}

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        """The number of tests in each file."""
        return Counter(test.group for test in self.tests.values())


@dataclass(frozen=True)
class LaunchResult:
    """One launch's run of its tests with no mutant. Its paths are the user's."""

    result: RunResult
    report: DriverReport = field(default_factory=DriverReport)
    hits: Sequence[MutantHit] = ()
    hot: Collection[str] = ()
    """The mutants that it ran in a hot loop."""
    memory: int = 0
    footprints: Mapping[Place, Footprint] = field(default_factory=dict)


@contextmanager
def open_runner(
    run: Run,
    target: Target,
    instrumented: Overlay,
    stop: threading.Event,
    recording: Recording | None = None,
) -> Iterator["FrameworkRunner"]:
    """Gives a runner with one driver for each launch of the test script."""
    launches = script_of(run, target).launches
    with workspaces.reserved(run) as name:
        runner = FrameworkRunner(run, target, name, instrumented, recording)
        entries = {Path(launch.in_workspace(runner.space).entry) for launch in launches}
        own_packages = set[str]().union(*(_packages_used_by(run, entry) for entry in entries))
        ask_for_records(runner.space, own_packages if recording else None)
        env = command_env(run, target, runner.space)
        runner.drivers = [DriverProcess(launch, runner.space, env, stop) for launch in launches]
        try:
            yield runner
        finally:
            runner.end_processes()


@contextmanager
def resident_runner(
    run: Run, target: Target, worker: int, instrumented: Overlay, stop: threading.Event, recording: Recording
) -> Iterator["FrameworkRunner"]:
    """Like `open_runner`, but the runner and its processes stay up for the next session."""
    opening = partial(open_runner, run, target, instrumented, stop, recording)
    version = runner_version(run, target)
    with run.residents.using(("js runner", worker), version, opening, outlives_a_cancel=True) as runner:
        runner.go_on_with(run, instrumented, stop, recording)
        yield runner


def runner_version(run: Run, target: Target) -> str:
    """A hash of what decides how a framework starts, and which test files it finds."""
    layout, script = layout_of(run, target), script_of(run, target)
    with_tests = [path for path in layout.sources if IN_SOURCE_TEST.encode() in run.tree.read(path)]
    files = [path for path in run.tree.files if not is_a_log_of_ours(path)]
    install = install_version(run, installation_for(run, target))
    tools = [asdict(target), asdict(script), dict(layout.tools), install, own_code.digest()]
    return digest_of([tools, files, with_tests])


@until_refresh
def _packages_used_by(run: Run, entry: Path) -> set[str]:
    return installed.names_used_by(entry)


class FrameworkRunner:
    """Runs the policy's requests through the drivers, and puts the workspace back after each."""

    def __init__(
        self, run: Run, target: Target, name: str, instrumented: Overlay, recording: Recording | None = None
    ) -> None:
        self.space = workspace(run.tree, name)
        self.folders = (self.space.top, self.space.temp)
        self.drivers: Sequence[DriverProcess] = ()
        self.facts = DryRunFacts()
        self._run = run
        self._target = target
        self._name = name
        self._recording = recording
        self._accessed: list[str] = []
        """The files whose access times show a read, since the records were last taken."""
        self._skipped_files: Collection[str] = ()
        """Those of the last mutant. They run beside any tests of it, and of its control."""
        self._failure: tuple[Mutant, RunResult] | None = None
        """The last warm failure with a mutant on."""
        self._overlay = self._overlay_for(instrumented)
        self._hashes = self._hashes_of_the_files()
        self._clean = self._prepare()

    def go_on_with(self, run: Run, instrumented: Overlay, stop: threading.Event, recording: Recording) -> None:
        """Brings the workspace up to date for another session. The processes stay if they can take the edits in."""
        earlier, hashes = self._recording, self._hashes
        if earlier is recording or not earlier:
            return
        self._take_footprints()  # those of a run that was given up
        loaded_once = earlier.files_in(earlier.shared() | self.facts.clean.get(OUTSIDE_TESTS, Footprint()))
        may_go_on = self.facts.tests and not self._clean.changes() and _loads_each_script_by_itself(run, self._target)

        self._run, self._recording, self.facts = run, recording, DryRunFacts()
        self._skipped_files, self._failure = (), None
        self._overlay = self._overlay_for(instrumented)
        self._hashes = self._hashes_of_the_files()
        edited = [path for path, hashed in self._hashes.items() if hashes.get(path) != hashed]
        reloadable = (earlier.code.files.keys() & recording.code.files.keys()) - loaded_once
        for driver in self.drivers:
            driver.stop = stop
            driver.note_edits(self._absolute(edited))
        # A compiler may have copied a constant enum into scripts that were not edited.
        inlines_the_same = earlier.units[COMPILED_IN] == recording.units[COMPILED_IN]
        if not (may_go_on and inlines_the_same and reloadable.issuperset(edited)):
            self.end_processes()
            self._clean = self._prepare()
            return
        recording.take_in(earlier.learnt())
        for path, file in zip(edited, map(Path, self._absolute(edited)), strict=True):
            file.write_bytes(self._overlay[path])
            mark_as_unread(file)
        git.mirror_repository(run.tree.top, self.space.top)
        self._clean = workspaces.state_of(self.space)

    def run(self, request: RunRequest) -> RunResult:
        """A warm search may keep packages loaded. The repeat of its failure never does."""
        if request.isolation is not Isolation.RELOADED:
            return self._run_once(request, keeps_packages=False)
        mutant, failure = self._failure or (None, None)
        if not request.mutant:
            # A control in a known state is remembered for other kills.
            # A test that needs its neighbours may pass on what its own repeat has left in a package.
            may_keep = request.tests in self.facts.passed_afresh and not (failure and failure.known_state)
            result = self._run_once(request, keeps_packages=may_keep)
            if result.passed and not may_keep:
                self.facts.passed_afresh.add(request.tests)
            if result.passed or not result.kept_packages:
                return result
            again = self._run_once(request, keeps_packages=False)
            if again.passed:
                self._renew_packages_for(result)
            return again
        is_a_repeat = request.mutant == mutant
        result = self._run_once(request, keeps_packages=not is_a_repeat)
        is_whole = len(request.tests) > 1  # a test alone may pass for want of its neighbours
        if is_a_repeat and is_whole and failure and failure.kept_packages and result.culprit != failure.culprit:
            self._renew_packages_for(failure)
        if not result.passed:
            self._failure = request.mutant, result
        return result

    def _renew_packages_for(self, failure: RunResult) -> None:
        if test := self.facts.tests.get(failure.culprit):
            self.facts.warmth[test.group] = Warmth.NEEDS_NEW_PACKAGES

    def _run_once(self, request: RunRequest, *, keeps_packages: bool) -> RunResult:
        began = time.monotonic()
        facts = self.facts
        if request.mutant:
            self._skipped_files = facts.skipped_files.get(request.mutant.id, ())
        groups = (facts.tests[key].group for key in request.tests)
        wanted_files = dict.fromkeys([*groups, *self._skipped_files])
        is_warm = request.isolation is Isolation.RELOADED
        # A file whose tests are all skipped is in no group, and a mutant may bring one to life.
        is_whole_suite = len(request.tests) == len(facts.tests) and not is_warm
        pattern = self._pattern_for(request.tests)
        result = RunResult(Ending.PASSED, known_state=True)
        for driver, own_files in zip(self.drivers, facts.files, strict=True):
            files = [file for file in wanted_files if file in own_files]
            if (files or is_whole_suite) and result.passed:
                asked = self._request_for(request, files, is_whole_suite, keeps_packages)
                own = self._result_of(self._run_files(driver, request, files, replace(asked, name_pattern=pattern)))
                if pattern and own.passed and not own.ran:  # its name is another in this run
                    own = self._result_of(self._run_files(driver, request, files, asked))
                result = _joined(result, own)
        # Whatever a mutant left running may be why the tests now fail without one.
        control_failed = not request.mutant and not result.passed and not result.kept_packages
        if facts.runs_elsewhere or control_failed:
            self.end_processes()
        result = replace(result, files=self._put_files_back(), seconds=time.monotonic() - began)
        footprint = self._footprint_of(result, wanted_files)
        if footprint and is_warm:
            # What stays loaded still counts: a set-up script of the process, or a package such as jsdom.
            kept = () if result.known_state else wanted_files
            outside = facts.clean.get(OUTSIDE_TESTS, Footprint())
            footprint = union([footprint, outside, *(facts.packages.get(file, Footprint()) for file in kept)])
        return replace(result, footprint=footprint)

    def run_launch(
        self,
        number: int,
        request: DriverRequest,
        allowance: Allowance,
        *,
        put_files_back: bool = True,
    ) -> LaunchResult:
        """Runs one launch with no mutant. The request names the user's paths."""
        driver = self.drivers[number]
        began = time.monotonic()
        if request.files:
            files, leaving = self._absolute(request.files), self._absolute(request.leaving_traces)
            request = replace(request, files=files, leaving_traces=leaving)
        outcome = driver.run(request, allowance)
        result = replace(self._result_of(outcome), seconds=time.monotonic() - began)
        launch = LaunchResult(result)
        if isinstance(outcome, DriverReport):
            report = self._report_with_user_paths(outcome)
            hits, hot = driver.coverage()
            hits = self._hits_with_user_paths(hits)
            launch = LaunchResult(result, report, hits, hot, driver.peak_memory)
        changed = self._put_files_back() if put_files_back else ()
        places = self._take_footprints().items()
        footprints = {
            (file and self.space.relative(file), test and self._with_user_paths(test)): footprint
            for (file, test), footprint in places
        }
        return replace(launch, result=replace(result, files=changed), footprints=footprints)

    def end_processes(self) -> None:
        for driver in self.drivers:
            driver.end()

    def _pattern_for(self, keys: Sequence[str]) -> str:
        """The pattern for a test that is to run without the rest of its file. It is empty otherwise."""
        test = self.facts.tests[keys[0]] if len(keys) == 1 else None
        if not test or self.facts.sizes[test.group] == 1 or self._skipped_files:
            return ""
        words = (re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", word) for word in test.name.split(" "))
        pattern = f"^ ?{'(?: > | )'.join(words)}$"  # frameworks join titles in either way
        return pattern.replace("\0", r"\x00")  # no argument of a command can hold that character

    def _footprint_of(self, result: RunResult, files: Iterable[str]) -> Footprint | None:
        if not self._recording:
            return None
        footprint = union(self._take_footprints().values())
        if result.ran:
            return footprint
        # A module's probe fires only after its imports have loaded, and Vite reports at the end.
        return union([footprint, *(self.facts.clean.get(file, Footprint()) for file in ("", *files))])

    def _take_footprints(self) -> Mapping[Place, Footprint]:
        accessed, self._accessed = self._accessed, []
        if not self._recording:
            return {}
        return self._recording.footprints(self.space, parse_records(take_records(self.space)), accessed)

    def _request_for(
        self, request: RunRequest, files: Sequence[str], is_whole_suite: bool, keeps_packages: bool
    ) -> DriverRequest:
        is_warm, warmth = request.isolation is Isolation.RELOADED, self.facts.warmth
        leaving = [file for file in files if warmth.get(file, Warmth.CLEAN) is not Warmth.CLEAN]
        keeping = [file for file in leaving if keeps_packages and warmth[file] is Warmth.KEEPS_PACKAGES]
        return DriverRequest(
            mutant=request.mutant.id if request.mutant else None,
            files=None if is_whole_suite else self._absolute(files),
            warm=is_warm,
            leaving_traces=self._absolute(leaving),
            keeping_packages=self._absolute(keeping),
            least_seconds=0.0 if is_warm else request.limit.grace * SHARE_PAST_THE_ROUNDS,
            hot=tuple(self.facts.hot),
        )

    def _run_files(
        self, driver: DriverProcess, request: RunRequest, files: Sequence[str], asked: DriverRequest
    ) -> DriverOutcome:
        seconds = sum(self.facts.seconds[file] for file in files)
        if driver.must_start_for(asked):
            seconds += self.facts.start_seconds
        allowance = request.limit.allowance(seconds, self.facts.memory)
        if request.mutant:
            asked = replace(asked, rounds=int(allowance.rounds))
        return driver.run(asked, allowance)

    def _result_of(self, outcome: DriverOutcome) -> RunResult:
        if not isinstance(outcome, DriverReport):
            return replace(outcome, dirty=True)
        paths = self._user_paths({test.file for test in outcome.tests})
        keys = [key_of(paths[test.file], self._with_user_paths(test.name)) for test in outcome.tests]
        failures = [
            (key, test.failure)
            for key, test in zip(keys, outcome.tests, strict=True)
            if test.failure is not None  # an empty message is a failure too
        ]
        culprit, message = failures[0] if failures else (OUTSIDE_TESTS, outcome.failure)
        if self.facts.tests and culprit not in self.facts.tests:  # the mutant may have renamed it
            culprit = OUTSIDE_TESTS
        return RunResult(
            Ending.FAILED if failures or outcome.failure else Ending.PASSED,
            ran=tuple(dict.fromkeys(keys)),
            culprit=culprit,
            message=self._with_user_paths(message),
            dirty=outcome.lost_a_worker or not outcome.stays_up,
            known_state=outcome.checks_state,
            kept_packages=outcome.kept_packages,
            is_thrown=self._is_thrown(next((test for test in outcome.tests if test.failure is not None), None)),
        )

    def _is_thrown(self, failed: ReportedTest | None) -> bool:
        """Whether the error comes from a source, and not from a test or its helpers."""
        if not (failed and (file := thrower_in(failed.stack, self.space.top))) or Path(file) == Path(failed.file):
            return False
        return self.space.relative(file) in layout_of(self._run, self._target).sources

    def _overlay_for(self, instrumented: Overlay) -> dict[str, bytes]:
        run, preload = self._run, preload_script(self.space)
        if self._recording:
            instrumented = {**instrumented, **self._recording.code.overlay}
        overlay = {path: _loading_switch(code, preload) for path, code in instrumented.items()}
        packages = installation_for(run, self._target).packages
        built = built_copies.built_files(run.tree, packages, layout_of(run, self._target).sources)
        return overlay | built_copies.with_tripwire(run.tree, built, self.space)

    def _hashes_of_the_files(self) -> dict[str, str]:
        tree = self._run.tree
        hashes = {path: tree.hash(path) for path in tree.files if not is_a_log_of_ours(path)}
        return hashes | {path: digest(code) for path, code in self._overlay.items()}

    def _prepare(self) -> FolderState:
        """Syncs and builds the workspace, and gives the state to which each run returns it."""
        workspaces.for_tests(self._run, self._target, self._name, self._overlay)
        forget_reads(self._run.tree, self.space)
        if errors := workspaces.build_in(self._run, self._target, self.space):
            raise Unsupported(errors)
        state = workspaces.state_of(self.space)
        if self._recording:
            self._recording.add_build(self._reads_in(state))
        return state

    def _reads_in(self, state: FolderState) -> list[str]:
        return [path for path in map(self._run.tree.from_top, state.take_reads()) if path in self._run.tree.files]

    def _put_files_back(self) -> tuple[str, ...]:
        """Undoes what the last run did to the workspace, and gives the changes that other tests could have seen."""
        changed = self._clean.remove_changes()
        if self._recording:
            self._accessed += self._reads_in(self._clean)
        only_added_files = all(map(self._clean.is_new, changed))
        if not only_added_files or not self.space.temp.is_dir():
            self.end_processes()
            self._clean = self._prepare()
        needed = {name for driver in self.drivers for name in driver.last_report.own_temp}
        for path in self.space.temp.iterdir():
            if path.name not in needed:
                remove(path)
        return shared_with_other_tests(changed)

    def _report_with_user_paths(self, report: DriverReport) -> DriverReport:
        return replace(
            report,
            tests=tuple(map(self._test_with_user_paths, report.tests)),
            files=tuple(map(self.space.relative, report.files)),
            traced_files=tuple(map(self.space.relative, report.traced_files)),
            dirty_files=tuple(map(self.space.relative, report.dirty_files)),
        )

    def _test_with_user_paths(self, test: ReportedTest) -> ReportedTest:
        return replace(
            test,
            file=self.space.relative(test.file),
            name=self._with_user_paths(test.name),
            failure=test.failure and self._with_user_paths(test.failure),
        )

    def _hits_with_user_paths(self, hits: Sequence[MutantHit]) -> list[MutantHit]:
        paths = self._user_paths({hit.file for hit in hits if hit.file})
        return [
            MutantHit(mutant, file and paths[file], test and self._with_user_paths(test))
            for mutant, file, test in hits  # there may be millions, so each path is looked up
        ]

    def _user_paths(self, files: Collection[str]) -> dict[str, str]:
        return {file: self.space.relative(file) for file in files}

    def _with_user_paths(self, text: str) -> str:
        return workspaces.with_user_paths(text, self.space)

    def _absolute(self, files: Sequence[str]) -> list[str]:
        return [os.path.normpath(self.space.root / file) for file in files]


def _loads_each_script_by_itself(run: Run, target: Target) -> bool:
    """Whether an edit to a script changes only that script. A build, or a component's compiler, reads others."""
    has_components = any(path.endswith(COMPONENTS) for path in run.tree.files)
    return not has_components and not config_of(run, target).options.get("buildCommand")


def shared_with_other_tests(written: Iterable[str]) -> tuple[str, ...]:
    """Those of the written paths that another test file may read.

    A framework writes a missing snapshot in every run, and reads it only for the same file.
    """
    return tuple(path for path in written if not _SNAPSHOT.search(path))


def has_known_switch(code: bytes) -> bool:
    """Whether Stryker has instrumented this code in the way that helpers/switch.cjs expects."""
    return _NEW_NAMESPACE in code


def _loading_switch(code: bytes, preload: Path) -> bytes:
    """Makes instrumented code load the switch itself, in a process that lacks our variables.

    Where it cannot, as in a browser, it throws. Then the dry run fails, and the project's own
    command takes over.
    """
    path = json.dumps(str(preload))
    load = f"g.process.getBuiltinModule('module').createRequire({path})({path}).namespaceFor(g)"
    return code.replace(_NEW_NAMESPACE, f"g.__stryker__ = {load}".encode())


def thrower_in(stack: str, top: Path) -> str | None:
    """The innermost file of a stack trace that lies in this folder, and in no package."""
    frames = (line for line in stack.splitlines() if line.lstrip().startswith("at "))
    for frame in frames:
        plain = (unquote(frame) if "file://" in frame else frame).replace(os.sep, "/")
        place = re.search(rf"({re.escape(top.as_posix())}/(.*?))(\?.*)?:\d+:\d+\)?$", plain)
        if place and "node_modules" not in place[2].split("/"):
            return os.path.normpath(place[1])
    return None


def _joined(first: RunResult, second: RunResult) -> RunResult:
    """The result of two launches, of which the first has passed."""
    return replace(
        second,
        ran=tuple(dict.fromkeys(first.ran + second.ran)),
        dirty=first.dirty or second.dirty,
        known_state=first.known_state and second.known_state,
        kept_packages=first.kept_packages or second.kept_packages,
    )
