"""The workers of a session.

Each `Worker` is a `Runner` of languages/runner.py. It splits a request by test assembly, hands each
part to that assembly's own runner, and joins their results into one `RunResult`.
"""

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import countOf, or_
from pathlib import Path

from mutaflow.core.execution import Turns
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.recovery import NotBuilt
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.probe import NO_MUTANT, ProbeMap
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, AssemblyRunner, Usual
from mutaflow.languages.dotnet.runners.sandbox import Library, Sandbox, SharedWorkspace
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Isolation, RunRequest, RunResult, key_of
from mutaflow.model.footprints import Footprint
from mutaflow.model.mutants import Mutant

RunnerMaker = Callable[[Sandbox, threading.Event], AssemblyRunner]
LibraryOf = Callable[[Mutant | None], Library]
"""Gives the project's DLL with a mutant, or with none, in its source."""
FootprintOf = Callable[["Observed"], Footprint]
Part = tuple["Assembly", AssemblyRequest]
"""One assembly's part of a request."""
_FEW_FAILURES = 3


@dataclass(frozen=True)
class Assembly:
    """A test project, with the runner that was chosen for it."""

    name: str
    """The first part of its tests' keys."""
    project: EvaluatedProject
    make_runner: RunnerMaker
    platform: Platform | None = None
    """The platform of its isolated runs. It is None for the warm host."""


@dataclass
class Searches:
    """What the searches of an application have cost so far. The workers share it.

    Kept packages make a pass cheaper, and a failure dearer, since that must come again after a whole reload.
    """

    passes: int = 0
    failures: int = 0
    kept_seconds: float = 0.0
    whole_seconds: float = 0.0
    """The two times of the failures that ran both ways."""

    @property
    def keeping_pays(self) -> bool:
        saved = self.whole_seconds - self.kept_seconds
        return self.failures < _FEW_FAILURES or self.passes * saved >= self.failures * self.kept_seconds


@dataclass(frozen=True)
class KnownTests:
    """What the workers need to know of an assembly's dry run."""

    assembly: Assembly
    classes: Mapping[str, str]
    """The class of each test, by its name."""
    usual: Usual
    left_out: frozenset[str] = frozenset()
    keeps_packages: bool = False


@dataclass(frozen=True)
class Observed:
    """What a worker saw of one run. Its paths are those of the build, and not of its sandbox."""

    code: int = 0
    files: Collection[Path] = ()
    """The files whose access times moved."""
    notes: Collection[tuple[str, str]] = ()
    """Each kind of read with its subject, as helpers/Rewriter/Probes.cs and the warm host note them."""
    is_warm: bool = False
    """Whether it ran in the warm host, which loads some libraries once for many runs."""


class Workers:
    """Runs tests in the sandboxes, and keeps each run from seeing the files of any other."""

    def __init__(self, shared: SharedWorkspace, footprint_of: FootprintOf | None = None) -> None:
        self.shared = shared
        self._footprint_of = footprint_of
        self.stop = threading.Event()
        self.take_turns = False
        """Whether the tests write in the shared workspace even with no mutant."""
        self.searches = Searches()
        self._turns = Turns()
        self._runners: list[dict[RunnerMaker, AssemblyRunner]] = [{} for _ in shared.sandboxes]

    def run(
        self,
        worker: int,
        requests: Sequence[Part],
        mutant: int = NO_MUTANT,
        library: Library | None = None,
        *,
        alone: bool = False,
    ) -> list[AssemblyResult]:
        """Runs the assemblies in order, until one does not pass.

        `library` takes the place of the instrumented DLL. The last result names the files that all
        of them left, and has the footprint of them all.
        """
        sandbox, workspace = self.shared.sandboxes[worker], self.shared.files
        library = library or sandbox.instrumented
        if not sandbox.holds(library):
            self.end_processes(worker)
            sandbox.install(library)
        looks = workspace.looks
        *earlier, last = results = self._run_undisturbed(worker, requests, mutant, alone)
        files, notes = sandbox.take_reads(), sandbox.probe.take_notes()
        if not (self._footprint_of and self.shared.probed and library.records):
            return results
        code = reduce(or_, (result.ran for result in results), sandbox.probe.take_units())
        observed = Observed(
            code if library.marks_lambdas else self.shared.probed.with_lambdas(code),
            [*files, *workspace.read_since(looks)],
            [(kind, sandbox.as_built(subject)) for kind, subject in notes],
            is_warm=any(not assembly.platform for assembly, _ in requests),
        )
        return [*earlier, replace(last, footprint=self._footprint_of(observed))]

    def _run_undisturbed(
        self,
        worker: int,
        requests: Sequence[Part],
        mutant: int,
        alone: bool,
    ) -> list[AssemblyResult]:
        """Runs them again, alone, if some worker wrote in the shared workspace meanwhile."""
        workspace = self.shared.files
        if not (alone or self.take_turns):
            with self._turns.taken(alone=False):
                results = self._run_once(worker, requests, mutant)
                if workspace.is_untouched():
                    return results
            if requests[0][1].isolation is Isolation.SAME_STATE:  # which cannot be had twice
                return [replace(results[0], stale_code_ran=True)]
        with self._turns.taken(alone=True):
            self._put_back(worker, workspace.put_back)
            *earlier, last = self._run_once(worker, requests, mutant)
            if workspace.is_untouched():
                return [*earlier, last]
            self.take_turns |= mutant == NO_MUTANT
            shared_files = self._put_back(worker, workspace.put_back)
            return [*earlier, replace(last, files=(*last.files, *shared_files))]

    def end_processes(self, worker: int) -> None:
        with ExitStack() as stack:
            for runner in self._runners[worker].values():
                stack.callback(runner.close)

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(self.shared.close)
            for worker in range(len(self._runners)):
                stack.callback(self.end_processes, worker)

    def _run_once(self, worker: int, requests: Sequence[Part], mutant: int) -> list[AssemblyResult]:
        sandbox, runners = self.shared.sandboxes[worker], self._runners[worker]
        first = requests[0][1]
        is_new_run = first.isolation is not Isolation.SAME_STATE
        sandbox.probe.begin(mutant, is_recording=first.takes_coverage, is_new_run=is_new_run)
        results: list[AssemblyResult] = []
        try:
            for assembly, request in requests:
                if assembly.make_runner not in runners:
                    runners[assembly.make_runner] = assembly.make_runner(sandbox, self.stop)
                began = time.monotonic()
                result = runners[assembly.make_runner].run(request).without(request.omitted)
                if request.takes_coverage:
                    result = with_units_apart(result, sandbox.probe)
                message = sandbox.as_the_user_sees(result.message)
                seconds = result.seconds or time.monotonic() - began
                results.append(replace(result, message=message, seconds=seconds))
                if not result.passed:
                    break
        finally:
            files = self._put_back(worker, sandbox.put_back)
        return [*results[:-1], replace(results[-1], files=files)]

    def _put_back(self, worker: int, put_back: Callable[[], Sequence[Path]]) -> tuple[str, ...]:
        with suppress(OSError):
            return tuple(map(self.shared.build.space.relative, put_back()))
        self.end_processes(worker)  # one of them holds a file, or still writes
        return tuple(map(self.shared.build.space.relative, put_back()))


@dataclass(frozen=True)
class Worker:
    """One worker, as the policy's `Runner`."""

    workers: Workers
    number: int
    assemblies: Sequence[KnownTests]
    library_of: LibraryOf | None = None
    """The source of DLLs, where the mutants have no switch in the instrumented one."""

    @property
    def folders(self) -> Sequence[Path]:
        space = self.workers.shared.build.space
        return [space.top, space.temp]

    def run(self, request: RunRequest) -> RunResult:
        try:
            library = self.library_of(request.mutant) if self.library_of else None
        except NotBuilt as errors:
            return RunResult(Ending.NOT_BUILT, message=str(errors))
        parts = split(request, self.assemblies)
        mutant = int(request.mutant.id) if request.mutant else NO_MUTANT
        if request.mutant and request.isolation is Isolation.RELOADED and any(part.keeps_packages for _, part in parts):
            parts, results = self._search(parts, mutant, library)
        else:
            results = self.workers.run(self.number, parts, mutant, library)
        if results[-1].hides_culprit:
            *passed, (assembly, part) = parts[: len(results)]
            by_name = replace(part, tests=self._all_tests(assembly))
            named = self.workers.run(self.number, [*passed, (assembly, by_name)], mutant, library)
            results = named if named[-1].ending is Ending.FAILED and named[-1].culprit else results
        ran: list[str] = []
        for (assembly, part), result in zip(parts, results, strict=False):
            # A platform's console lists no test that passes.
            passed_whole = result.passed and part.tests is None
            names = result.tests or (self._all_tests(assembly) if passed_whole else ())
            ran += [key_of(assembly.name, name) for name in names]
        last, assembly = results[-1], parts[len(results) - 1][0]
        culprit = known_culprit(last, self._all_tests(assembly))
        return RunResult(
            last.ending,
            tuple(ran),
            culprit and key_of(assembly.name, culprit),
            last.message,
            sum(result.seconds for result in results),
            last.files,
            dirty=any(result.dirty for result in results),
            known_state=all(result.known_state for result in results),
            stale_code_ran=last.stale_code_ran,
            footprint=last.footprint,
        )

    def _search(
        self, parts: list[Part], mutant: int, library: Library | None
    ) -> tuple[list[Part], list[AssemblyResult]]:
        """Gives the parts as they ran last, and their results. A failure counts only after a whole reload.

        A mutant may fail only on what an earlier run has left in a kept package. It may skip a reset
        that a new process does not need, such as the emptying of an in-memory database.
        """
        searches, kept = self.workers.searches, None
        if searches.keeping_pays:
            kept = self.workers.run(self.number, parts, mutant, library)
            if kept[-1].ending is not Ending.FAILED or not parts[len(kept) - 1][1].keeps_packages:
                searches.passes += kept[-1].passed
                return parts, kept
        parts = [(assembly, replace(part, keeps_packages=False)) for assembly, part in parts]
        whole = self.workers.run(self.number, parts, mutant, library)
        if kept:
            searches.kept_seconds += sum(result.seconds for result in kept)
            searches.whole_seconds += sum(result.seconds for result in whole)
        if kept or not whole[-1].passed:
            searches.failures += 1
        else:
            searches.passes += 1
        return parts, whole

    def _all_tests(self, assembly: Assembly) -> Mapping[str, str]:
        return self._known(assembly).classes

    def _known(self, assembly: Assembly) -> KnownTests:
        return next(known for known in self.assemblies if known.assembly is assembly)


def with_units_apart(result: AssemblyResult, probe: ProbeMap) -> AssemblyResult:
    """A runner drains the marks of units together with those of mutants. This parts them."""
    tests = {}
    for name, test in result.tests.items():
        reached, ran = probe.split(test.reached)
        tests[name] = replace(test, reached=reached, ran=ran)
    outside, ran_outside = probe.split(result.outside)
    unattributed, ran_unattributed = probe.split(result.unattributed)
    return replace(
        result,
        tests=tests,
        outside=outside,
        unattributed=unattributed,
        ran_outside=ran_outside | ran_unattributed,
    )


def known_culprit(result: AssemblyResult, classes: Mapping[str, str]) -> str:
    """The test that failed, as the dry run knows it.

    A platform may report a failed tear-down as a test. The last test of its class stands for it.
    """
    if result.culprit in classes or result.culprit not in result.tests:
        return result.culprit
    owner = result.tests[result.culprit].class_name
    return next((name for name in reversed(list(classes)) if classes[name] == owner), OUTSIDE_TESTS)


def split(request: RunRequest, assemblies: Sequence[KnownTests]) -> list[Part]:
    """Each assembly's part of a request. A whole one runs with no filter, as in `dotnet test`."""
    wanted, isolation, parts = set(request.tests), request.isolation, []
    for known in assemblies:
        names = [name for name in known.classes if key_of(known.assembly.name, name) in wanted]
        is_whole = len(names) == len(known.classes) and isolation is not Isolation.SAME_STATE
        if names:
            tests = None if is_whole else {name: known.classes[name] for name in names}
            part = AssemblyRequest(tests, isolation, request.limit, known.usual, known.left_out)
            is_split = len(names) == 1 and countOf(known.classes.values(), known.classes[names[0]]) > 1
            part = replace(part, splits_a_class=is_split, keeps_packages=known.keeps_packages)
            part = replace(part, is_a_control=not request.mutant, goes_on=request.goes_on)
            parts.append((known.assembly, part))
    return parts
