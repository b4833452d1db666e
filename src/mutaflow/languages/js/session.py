"""One look at a target: an invocation that waits for our choice, and more of them only where they are needed."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mutaflow.languages.js import guards, workspaces
from mutaflow.languages.js.choice import choice_of, fewer_tests
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.dry_run import DryRun, checked_dry_run, dry_run
from mutaflow.languages.js.events import Plan, parse_verdict
from mutaflow.languages.js.invocation import Ended
from mutaflow.languages.js.memos import hidden_by_memos
from mutaflow.languages.js.options import Mode
from mutaflow.languages.protocol import Job
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import LIVING, Inventory, Listed, Mutant, Status, Trial, Verdict
from mutaflow.system.console import warn
from mutaflow.system.run import Run

Verdicts = Iterator[tuple[Mutant, Verdict]]
_ISOLATING = ("vitest", "jest")
"""Runners under which one test file cannot see what another did."""


@contextmanager
def session(run: Run, job: Job) -> Iterator["StrykerSession"]:
    with workspaces.reserved(run, job.target) as name, ExitStack() as running:
        yield StrykerSession(run, job, name, running)


class StrykerSession:
    def __init__(self, run: Run, job: Job, name: str, running: ExitStack) -> None:
        self._run, self._job, self._name, self._running = run, job, name, running
        self._config = config_of(run, job.target)
        self._checked = bool(self._config.words("checkers")) and not job.carriers
        first = checked_dry_run(run, job, name, running)
        # Vitest takes a file's name for a pattern, which a file that has to be left out might fit too.
        self._filters_by_file = self._config.runner == "vitest" and not first.plan.unrelated_failures
        self._flaky: set[str] = set()
        self._waiting: DryRun | None = first
        self._planned = {each.mutant.id: each for each in first.plan.mutants}
        hidden = hidden_by_memos(run, job, first.plan)
        listed = [
            replace(each, coverage=replace(each.coverage, every_test=True)) if each.mutant.id in hidden else each
            for each in first.plan.mutants
            if not job.carriers or _is_carrier(job, each.mutant)
        ]
        self.inventory = Inventory(tuple(self._type_checked(listed)), first.plan.tests)

    def test(self, trials: Sequence[Trial]) -> Verdicts:
        return self._decide(trials, Mode())

    def confirm(self, trials: Sequence[Trial]) -> Verdicts:
        for mutant, verdict in self._decide(trials, Mode(patient=True)):
            yield mutant, replace(verdict, confirmed=True)

    def _type_checked(self, listed: list[Listed]) -> list[Listed]:
        """No trial will ask for an uncovered mutant, but the user's checker may call it a CompileError."""
        if not self._checked:
            return listed
        uncovered = [Trial(each.mutant, each.coverage) for each in listed if not each.coverage and not each.settled]
        failed = {at: it for at, it in self._round(uncovered, Mode(), {}) if it.status is Status.COMPILE_ERROR}
        return [replace(each, settled=failed.get(each.mutant, each.settled)) for each in listed]

    def _decide(self, trials: Sequence[Trial], mode: Mode) -> Verdicts:
        """As Stryker plans it first; then with every test, where the plan cannot be relied on."""
        wider = {
            each.mutant
            for each in trials
            if each.coverage.every_test and not self._planned[each.mutant.id].coverage.every_test
        }
        # Mocha keeps modules loaded, so a memo that one mutant fills would decide the verdicts of the next.
        again = [each for each in trials if each.mutant in wider and self._config.runner == "mocha"]
        apart, asked = {each.mutant for each in again}, {each.mutant: each for each in trials}
        fewer = fewer_tests(filter(self._may_be_spared_files, trials), self.inventory.tests)
        for mutant, verdict in self._round([each for each in trials if each.mutant not in apart], mode, fewer):
            doubted = mutant in wider and verdict.status in LIVING
            covering = self._planned[mutant.id].coverage.tests
            if doubted or guards.lacks_tests(verdict, covering & fewer.get(mutant.id, covering)):
                again.append(asked[mutant])
            else:
                yield mutant, verdict
        for mutant, verdict in self._round(
            again, replace(mode, every_test=tuple(each.mutant.id for each in again)), {}
        ):
            start = mutant.location.start
            if refusal := guards.untested_survivor(verdict, f"{mutant.file}:{start.line}:{start.column}"):
                raise refusal
            yield mutant, verdict

    def _may_be_spared_files(self, trial: Trial) -> bool:
        if trial.coverage.every_test:
            # A covering file that Vitest does not find related is missed only in the count of a whole run.
            planned = self._planned[trial.mutant.id].coverage
            return self._filters_by_file and planned.every_test and planned.tests <= trial.passed
        return self._config.runner in _ISOLATING

    def _round(self, trials: Sequence[Trial], mode: Mode, fewer: Mapping[str, frozenset[str]]) -> Verdicts:
        if not trials:
            return
        dry = self._take(mode)
        chosen = {each.mutant.id: each.mutant for each in trials}
        if not set(chosen.values()) <= {each.mutant for each in dry.plan.mutants}:
            raise RunFailed(
                "StrykerJS listed other mutants of the same files the second time", "Run the command again."
            )
        ready = max(1, self._run.workers // 2)
        hold = not self._checked and (self._run.workers == 1 or len(chosen) <= ready)
        runners = min(len(chosen), self._run.workers)
        last, controlled = time.monotonic(), set()
        try:
            for event in dry.invocation.outcomes(choice_of(dry.plan, trials, fewer, hold=hold)):
                if event["event"] == "flaky":
                    self._name_flaky(event["tests"], dry.plan, chosen[event["id"]])
                    continue
                if event["event"] == "controlled":
                    controlled.add(event["id"])
                    continue
                seconds, last = time.monotonic() - last, time.monotonic()
                self._run.count("testing_seconds", seconds)
                verdict = parse_verdict(event, dry.plan, seconds * runners, dry.launch.space.root)
                yield chosen[event["id"]], replace(verdict, controlled=event["id"] in controlled)
        except Ended as ended:
            raise guards.failure(ended.code, ended.output, str(dry.launch.log)) from None
        self._running.close()

    def _name_flaky(self, ids: Sequence[str], plan: Plan, mutant: Mutant) -> None:
        for key in {key for each in ids for key in plan.keys.get(each, ())} - self._flaky:
            self._flaky.add(key)
            where = f"{mutant.file}:{mutant.location.start.line}"
            warn(f'the test "{plan.tests[key].name}" is flaky: it both failed and passed with a mutant at {where}')

    def _take(self, mode: Mode) -> DryRun:
        """The invocation that is waiting, if it will do; else a new one."""
        waiting, self._waiting = self._waiting, None
        if waiting and mode == Mode():
            return waiting
        self._running.close()
        return self._running.enter_context(dry_run(self._run, self._job, self._name, mode))


def _is_carrier(job: Job, mutant: Mutant) -> bool:
    if mutant.mutator != "BooleanLiteral" or mutant.file not in job.carriers:
        return False
    span = job.carriers[mutant.file].span(mutant.location)
    return any(each.holds(span) for each in job.switches.get(mutant.file, ()))
