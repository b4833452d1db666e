"""Decides what one suite's tests say about a mutant, and believes a warm host only as far as it has checked."""

from dataclasses import dataclass, field

from mutaflow.engines.dotnet.host.host import Runner
from mutaflow.engines.dotnet.host.limits import Limits
from mutaflow.engines.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome
from mutaflow.model.errors import Untrusted
from mutaflow.system import console

_QUICK_SECONDS = 0.1
_TRIES = 6
"""How often in a row a doubtful test must fail before chance is ruled out."""


@dataclass(frozen=True)
class Ruling:
    outcome: Outcome
    confirmed: bool


@dataclass(frozen=True)
class Judge:
    """Shared by the workers, each of which brings its own host."""

    tests: tuple[str, ...]
    short: Limits
    long: Limits
    flaky: set[str] = field(default_factory=set)
    dependent: set[str] = field(default_factory=set)
    """Tests that pass only as part of the whole suite."""

    def warm(self, host: Runner, mutant: int, tests: tuple[str, ...]) -> Ruling:
        outcome = _run(host, Ask(mutant, self._widened(tests)), self.short)
        if outcome.passed or self._is_a_kill(host, mutant, outcome):
            return Ruling(outcome, confirmed=False)
        return self.alone(host, mutant, tests, earlier=outcome)

    def alone(self, host: Runner, mutant: int, tests: tuple[str, ...], earlier: Outcome | None = None) -> Ruling:
        """Every run in a new process, with the long limit."""
        tests = self._widened(tests)
        while tests and not (outcome := self._new(host, mutant, tests)).passed:
            if self._is_the_mutants_doing(host, mutant, tests, outcome, earlier):
                return Ruling(outcome, confirmed=True)
            if outcome.culprit in self.dependent and tests != self.tests:
                tests = self.tests
            else:
                self._name_as_flaky(outcome)
                tests = tuple(test for test in tests if test != outcome.culprit)
        if earlier and earlier.ending is Ending.FAILED and earlier.first:
            self._name_as_flaky(earlier)
        return Ruling(outcome if tests else Outcome(Ending.PASSED), confirmed=True)

    def _is_a_kill(self, host: Runner, mutant: int, outcome: Outcome) -> bool:
        """The killer fails again at once, and then passes with no mutant in the same process."""
        killer = outcome.culprit
        if outcome.ending is not Ending.FAILED or outcome.haunted or killer in self.flaky:
            return False
        for _ in range(2 if outcome.tests[killer].seconds < _QUICK_SECONDS else 1):
            again = _run(host, Ask(mutant, (killer,), fresh=False), self.short)
            if again.ending is not Ending.FAILED:
                return False
        # The same load context is cheapest, but the mutant may have left its mark on a static there.
        if _run(host, Ask(NO_MUTANT, (killer,), fresh=False), self.short).passed:
            return True
        if again.changed and not outcome.first:  # the process is spoilt, and can no longer vouch for itself
            return False
        control = _run(host, Ask(NO_MUTANT, tuple(outcome.tests)), self.short)
        return control.passed and (outcome.first or control.process == outcome.process)

    def _is_the_mutants_doing(
        self, host: Runner, mutant: int, tests: tuple[str, ...], outcome: Outcome, earlier: Outcome | None
    ) -> bool:
        """It happens every time with the mutant, and not without it."""
        suspects = tuple(outcome.tests) if outcome.tests and outcome.ending is not Ending.INCOMPLETE else tests

        def repeats(times: int) -> bool:
            return not any(self._new(host, mutant, suspects).passed for _ in range(times))

        seen = earlier is not None and earlier.ending is outcome.ending and outcome.ending is not Ending.FAILED
        if not seen and not repeats(1):
            return False
        control = self._new(host, NO_MUTANT, suspects)
        if control.passed:
            return outcome.culprit not in self.flaky or repeats(_TRIES)
        if control.ending is Ending.FAILED and any(self._new(host, NO_MUTANT, suspects).passed for _ in range(_TRIES)):
            self._name_as_flaky(control)
            return repeats(_TRIES)
        if control.ending is not Ending.FAILED or tests == self.tests:
            raise _no_longer_passes(control)
        self.dependent.update((control.culprit, outcome.culprit))
        return False

    def _widened(self, tests: tuple[str, ...]) -> tuple[str, ...]:
        return tests if self.dependent.isdisjoint(tests) else self.tests

    def _new(self, host: Runner, mutant: int, tests: tuple[str, ...]) -> Outcome:
        host.retire()
        return _run(host, Ask(mutant, tests), self.long)

    def _name_as_flaky(self, outcome: Outcome) -> None:
        if not outcome.culprit:
            raise Untrusted(
                f"the tests' set-up fails only sometimes: {outcome.message}", "Make it steady, then run again."
            )
        if outcome.culprit not in self.flaky:
            self.flaky.add(outcome.culprit)
            console.warn(
                f"the test {outcome.culprit} is flaky: it both failed and passed on the same code. "
                "It counts against a mutant only if it fails every time."
            )


def _run(host: Runner, ask: Ask, limits: Limits) -> Outcome:
    outcome = host.run(ask, limits)
    if outcome.unswitched is not None:
        raise Untrusted(
            f"the tests loaded a copy of the library whose mutants cannot be switched: {outcome.unswitched}",
            "Let them use the library through a project reference.",
        )
    return outcome


def _no_longer_passes(control: Outcome) -> Untrusted:
    return Untrusted(
        f"{f'the test {control.culprit}' if control.culprit else 'the suite'} passed at the start, "
        "but with no mutant and in a new process it no longer does",
        "It depends on something outside its bin and temporary folders that has changed since, or it has turned slow. "
        "Make it independent of earlier runs, or set `runner: stock` on the target.",
        control.message.splitlines()[:10],
    )
