"""From a trial to its verdict, round by round and suite by suite."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from mutaflow.languages.dotnet.host import rows
from mutaflow.languages.dotnet.host.host import Runner
from mutaflow.languages.dotnet.host.inventory import key
from mutaflow.languages.dotnet.host.judge import Judge, Ruling
from mutaflow.languages.dotnet.host.order import Order
from mutaflow.languages.dotnet.host.wire import Ask, Ending
from mutaflow.model.mutants import Status, Trial, Verdict

_STATUS = {
    Ending.FAILED: Status.KILLED,
    Ending.CRASHED: Status.KILLED,
    Ending.TIMED_OUT: Status.TIMEOUT,
    Ending.INCOMPLETE: Status.RUNTIME_ERROR,
}
_LONGEST_REASON = 500


class Trials:
    def __init__(self, judges: Mapping[str, Judge]) -> None:
        self._judges = judges
        self._places = {
            key(suite, name): (suite, name) for suite, judge in judges.items() for name in judge.survey.tests
        }
        self._order = Order(
            {test: judges[suite].survey.tests[name].seconds for test, (suite, name) in self._places.items()}
        )

    def verdict(self, trial: Trial, host_for: Callable[[str], Runner], *, alone: bool) -> Verdict:
        if not trial.coverage:
            return Verdict(Status.NO_COVERAGE, confirmed=True)
        if not trial.coverage.tests <= self._places.keys():  # a test that we do not know may stand for any
            trial = replace(trial, coverage=replace(trial.coverage, every_test=True))
        began = time.monotonic()
        rounds = [self._order.wanted(trial)] if alone else self._order.rounds(trial)
        verdict = self._decide(trial, rounds, host_for, alone)
        for killer in verdict.killed_by if verdict.status is Status.KILLED else ():
            self._order.killed(trial.mutant, killer)
        return replace(verdict, seconds=time.monotonic() - began)

    def _decide(
        self, trial: Trial, rounds: Iterable[Sequence[str]], host_for: Callable[[str], Runner], alone: bool
    ) -> Verdict:
        ran: set[str] = set()
        confirmed = alone
        for tests in rounds:
            rulings = []
            for suite, names in self._by_suite(tests).items():
                judge, mutant = self._judges[suite], int(trial.mutant.id)
                chosen = [] if trial.coverage.every_test else [judge.survey.tests[name] for name in names]
                ask = Ask(mutant, tuple(names), skipped_rows=rows.not_reaching(mutant, chosen))
                endless = [name for name in names if trial.endless and key(suite, name) in trial.first]
                ruling = judge.alone(host_for(suite), ask) if alone else judge.warm(host_for(suite), ask, endless)
                ran.update(key(suite, name) for name in ruling.outcome.tests)
                if not ruling.outcome.passed:
                    return _detected(suite, ruling, len(ran))
                rulings.append(ruling)
            confirmed = all(ruling.confirmed for ruling in rulings) if rulings else alone
        return Verdict(Status.SURVIVED, tests_run=len(ran), confirmed=confirmed)

    def _by_suite(self, tests: Sequence[str]) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for suite, name in map(self._places.__getitem__, tests):
            grouped.setdefault(suite, []).append(name)
        return grouped


def _detected(suite: str, ruling: Ruling, tests_run: int) -> Verdict:
    outcome = ruling.outcome
    reason = outcome.message
    if outcome.ending is not Ending.FAILED:
        verb = "crashed" if outcome.ending is Ending.CRASHED else "did not finish"
        reason = f"{outcome.culprit or 'The set-up'} {verb}: {reason}"
    blamed = (key(suite, outcome.culprit),) if outcome.culprit and outcome.ending is not Ending.INCOMPLETE else ()
    return Verdict(
        _STATUS[outcome.ending],
        killed_by=blamed,
        reason=reason[:_LONGEST_REASON],
        tests_run=tests_run,
        confirmed=ruling.confirmed,
        controlled=outcome.ending is Ending.FAILED,
    )
