"""Runs a build's test assemblies in new processes, with one mutant on or none."""

import tempfile
import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from mutaflow.languages.dotnet import toolchain, workspaces, xunit_config
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.folder import Pristine
from mutaflow.languages.dotnet.projects import Project
from mutaflow.languages.dotnet.replay import mtp, vstest
from mutaflow.languages.dotnet.replay.outcome import Case, Outcome, Ran, Request
from mutaflow.model.mutants import Test

SWITCH = "STRYKER_MUTANT_ID_CONTROL_VAR"
"""Names the variable that holds the mutant's id. No documented interface; seen on Stryker.NET 4.16 to 5.1."""
NO_MUTANT = "-1"
THROWING = "canary"
"""An id that is no number, so that the switch throws wherever a mutant could be on."""

_ID = "MUTAFLOW_MUTANT"
_HALF_THE_MEMORY = {"DOTNET_GCHeapHardLimitPercent": "0x32"}


class Runner:
    """Learns the tests from its first run, which must be of them all."""

    def __init__(
        self, build: Build, platform: str, test_filter: str, admitted: Collection[str] = (), run_settings: bool = False
    ) -> None:
        """MTP has no common filter syntax: `admitted` has the ids of the tests that Stryker let through.

        Stryker ignores the projects' `run_settings`, so a replay of its verdicts must too.
        """
        self.build = build
        self._run = mtp.run if platform == "mtp" else vstest.run
        self._filter = test_filter
        self._run_settings = run_settings
        self._admitted = [Case(id_, id_, "") for id_ in admitted]
        self.cases: dict[str, list[Case]] = {}
        """By the test project's path."""
        self.silent: set[str] = set()
        """The test projects that did not even report a skipped test."""
        self.left_out: set[str] = set()
        """The keys of tests that may run, but whose results count for nothing."""
        self._folders: list[Pristine] = []
        self._writes_files = False
        self._alone = threading.Lock()

    def tests(self, located: Mapping[str, Test]) -> tuple[dict[str, str], dict[str, Test]]:
        """The key for each id, and the test for each key. `located` is the report's, by id."""
        keys, tests = {}, {}
        for key, case in self._keyed():
            if key not in self.left_out:
                place = located.get(case.id, Test("", ""))
                keys[case.id], tests[key] = key, Test(key, self._name(case), place.file, place.line)
        return keys, tests

    def keys(self, ids: Collection[str]) -> set[str]:
        return {key for key, case in self._keyed() if case.id in ids}

    def run(self, mutant: str, seconds: float, only: Collection[str] = (), *, bail: bool = True) -> Outcome:
        """Runs the tests with these keys, and perhaps more; with none, all.

        Runs share the bin folders, as xunit.v3 makes its ids from those. Once tests write there, they take turns.
        """
        self._folders = self._folders or [Pristine(dll, "built") for dll in self.build.mutated]
        if not self._writes_files:
            marks = [folder.mark() for folder in self._folders]
            outcome = self._run_all(mutant, seconds, only, bail)
            self._writes_files |= marks != [folder.mark() for folder in self._folders]
            if not self._writes_files:
                return outcome
        with self._alone:
            self.tidy()
            return self._run_all(mutant, seconds, only, bail)

    def tidy(self) -> None:
        """Undoes what the tests wrote in their bin folders."""
        for folder in self._folders:
            folder.put_back()

    def _run_all(self, mutant: str, seconds: float, only: Collection[str], bail: bool) -> Outcome:
        began, outcome = time.monotonic(), Outcome()
        for project in self.build.graph.tests:
            path = project.path
            chosen = [case for case in self.cases.get(path, ()) if self._key(path, case) in only] if only else []
            if only and not chosen:
                continue
            ran = self._run_one(project, mutant, seconds, chosen or self._admitted, bail)
            if path not in self.cases and not ran.cases and not ran.skipped:
                self.silent.add(path)
            self.cases.setdefault(path, list(ran.cases))
            failed = {self._key(path, case): self._message(case) for case in ran.cases if case.failure is not None}
            keys = outcome.ran | {self._key(path, case) for case in ran.cases}
            outcome = Outcome(keys, {**outcome.failed, **failed}, ran.crash, ran.timed_out).without(self.left_out)
            if ran.crash or ran.timed_out or (outcome.failed and bail):
                break
        return replace(outcome, seconds=time.monotonic() - began)

    def _run_one(self, project: Project, mutant: str, seconds: float, only: list[Case], bail: bool) -> Ran:
        space = self.build.space
        env = {**workspaces.env_of(space), **_HALF_THE_MEMORY, SWITCH: _ID, _ID: mutant, "STRYKER_MUTANT_FILE": None}
        left_out = {case.id for key, case in self._keyed() if key in self.left_out} if self.left_out else ()
        with tempfile.TemporaryDirectory(dir=space.temp, ignore_cleanup_errors=True) as scratch:
            env |= dict.fromkeys(space.env, scratch)
            request = Request(
                dotnet=toolchain.require().program,
                assembly=space.root / project.assembly,
                env=env,
                scratch=Path(scratch),
                seconds=seconds,
                only=only,
                test_filter=self._filter,
                bail=bail,
                left_out=left_out,
                run_settings=space.root / project.run_settings if self._run_settings and project.run_settings else None,
            )
            ran = self._run(request)
        if xunit_config.lists_rows(request.assembly):
            return ran
        return replace(ran, cases=tuple(map(_as_its_whole_theory, ran.cases)))

    def _message(self, case: Case) -> str:
        first_line = (case.failure or "").strip().partition("\n")[0].strip()
        return workspaces.as_the_user_sees(first_line, self.build.space)[:200]

    def _keyed(self) -> list[tuple[str, Case]]:
        return [(self._key(project, case), case) for project, cases in self.cases.items() for case in cases]

    def _key(self, project: str, case: Case) -> str:
        """Ids will not do: those of xunit.v3 change with the folder."""
        return f"{Path(project).stem}: {self._name(case)}" if len(self.build.graph.tests) > 1 else self._name(case)

    def _name(self, case: Case) -> str:
        return case.method + (case.row and workspaces.as_the_user_sees(case.row, self.build.space))


def _as_its_whole_theory(case: Case) -> Case:
    return case._replace(row="", failure=case.failure and f"{case.row} {case.failure}".lstrip())
