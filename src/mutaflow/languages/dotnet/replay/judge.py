"""Verdicts from replays. A failure counts once it has repeated; a pass, once every test has run."""

import threading
import time
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from mutaflow.languages.dotnet import guards
from mutaflow.languages.dotnet.replay.outcome import Outcome
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, SWITCH, THROWING, Runner
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Mutant, Status, Verdict
from mutaflow.system import console

_SLACK_SECONDS = 20
_SLACK_FACTOR = 3
_CLEAN_RUNS = 3
"""So many runs of every test must pass before a session's first kill is believed."""
_RUNS_TO_CATCH_A_FLAKE = 6


class Judge:
    def __init__(self, runner: Runner, control: Outcome, longest: float) -> None:
        """`control` ran every test with no mutant. `longest` bounds such a run, in seconds."""
        self.runner = runner
        self._longest = longest
        self._control = control
        guards.enforce(guards.fails_with_no_mutant(control))
        self._clean_runs = 1
        self._switch_works = False
        self._lock = threading.Lock()
        self._passes_alone = cache(lambda test: runner.run(NO_MUTANT, self.limit, [test]).passed)

    @property
    def limit(self) -> float:
        return _SLACK_FACTOR * self._control.seconds + _SLACK_SECONDS

    def verdict(self, mutant: Mutant, likely: Collection[str] = ()) -> Verdict:
        """`likely` killers are tried first, alone."""
        began = time.monotonic()
        verdict = self._by_some_tests(mutant, likely) or self._by_all_tests(mutant)
        return replace(verdict, seconds=time.monotonic() - began, confirmed=True)

    def kill_repeats(self, mutant: Mutant, killers: Collection[str]) -> bool:
        """For a kill that Stryker saw."""
        outcome = self._run(mutant, killers)
        return not outcome.failed.keys().isdisjoint(killers)

    def require_steady_tests(self) -> None:
        """Runs with a survivor count, so this mostly has nothing left to do."""
        with self._lock:
            while self._clean_runs < _CLEAN_RUNS:
                guards.enforce(guards.flaky(self.runner.run(NO_MUTANT, self._longest, bail=False)))
                self._clean_runs += 1

    def suspect(self, mutant: Mutant, tests: Collection[str]) -> None:
        """These tests failed with the mutant once, and then passed. Refuses if they do that with no mutant too."""
        with self._lock:
            for _ in range(_RUNS_TO_CATCH_A_FLAKE):
                guards.enforce(guards.flaky(self.runner.run(NO_MUTANT, self._longest, tests, bail=False)))
        place = f"{mutant.file}:{mutant.location.start.line}"
        who = ", ".join(sorted(tests)) or "a crash of the test host"
        console.warn(f"{who} killed the mutant at {place} only by chance, which does not count")

    def _by_some_tests(self, mutant: Mutant, likely: Collection[str]) -> Verdict | None:
        if not likely or self._control.ran <= set(likely):
            return None
        first = self._run(mutant, likely)
        if first.timed_out:
            return self._timeout(first)
        if not first.failed:
            return None
        killer = min(first.failed)
        if not self._passes_alone(killer):  # it needs another test to run before it
            return None
        if not self.kill_repeats(mutant, [killer]):
            self.suspect(mutant, [killer])
            return None
        return Verdict(Status.KILLED, (killer,), tests_run=len(first.ran))

    def _by_all_tests(self, mutant: Mutant) -> Verdict:
        failed: set[str] = set()
        crashed = False
        while not (outcome := self._run(mutant)).passed:
            if again := sorted(failed & outcome.failed.keys()):
                return Verdict(Status.KILLED, tuple(again), tests_run=len(outcome.ran))
            # Tests that run in parallel may fail in another order each time.
            if outcome.failed and failed and self._passes_alone(min(outcome.failed)):
                return Verdict(Status.KILLED, tuple(sorted(outcome.failed)), tests_run=len(outcome.ran))
            if outcome.crash and crashed:
                return Verdict(Status.KILLED, reason=outcome.crash)
            if outcome.timed_out and not outcome.failed:
                return self._timeout(outcome)
            failed |= outcome.failed.keys()
            crashed = crashed or bool(outcome.crash)
        if failed or crashed:
            self.suspect(mutant, failed)
        return self._survivor(mutant, outcome)

    def _survivor(self, mutant: Mutant, outcome: Outcome) -> Verdict:
        if not outcome.ran:
            raise Untrusted(
                f"no test ran in the replay of the mutant at {mutant.file}:{mutant.location.start.line}",
                "If the tests are listed by the mutated code, put `// Stryker disable all` on that code.",
            )
        with self._lock:
            self._clean_runs += 1
            if not self._switch_works:
                dll = self.runner.build.mutated[0].read_bytes()
                guards.enforce(guards.dead_switch(self.runner.run(THROWING, self.limit), dll, SWITCH))
                self._switch_works = True
        return Verdict(Status.SURVIVED, tests_run=len(outcome.ran))

    def _timeout(self, outcome: Outcome) -> Verdict:
        return Verdict(Status.TIMEOUT, reason=f"the tests did not end within {outcome.seconds:.0f} s in a new process")

    def _run(self, mutant: Mutant, only: Collection[str] = ()) -> Outcome:
        """A timeout stands only if the tests have not become slower by themselves."""
        limit = self.limit
        outcome = self.runner.run(mutant.id, limit, only)
        if outcome.timed_out and not outcome.failed:
            control = self.runner.run(NO_MUTANT, self._longest, bail=False)
            guards.enforce(guards.flaky(control))
            if 2 * control.seconds > limit:
                self._control = control
                return self._run(mutant, only)
        self._switch_works = self._switch_works or bool(outcome.failed)
        return outcome
