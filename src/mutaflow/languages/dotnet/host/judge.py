"""Decides what one suite's tests say about a mutant, and believes a warm host only as far as it has checked."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from mutaflow.languages.dotnet.host.host import Runner
from mutaflow.languages.dotnet.host.limits import Limits
from mutaflow.languages.dotnet.host.survey import Survey
from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome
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

    survey: Survey
    short: Limits
    long: Limits
    flaky: set[str] = field(default_factory=set)
    dependent: set[str] = field(default_factory=set)
    """Tests that pass only as part of the whole suite."""

    def warm(self, host: Runner, ask: Ask, endless: Collection[str] = ()) -> Ruling:
        """`endless` are the tests that are known not to end with this mutant."""
        ask = self._widened(ask)
        outcome = _run(host, ask, self.short)
        if outcome.passed:
            return Ruling(outcome, confirmed=False)
        if outcome.ending is Ending.TIMED_OUT and outcome.culprit in endless:
            return Ruling(outcome, confirmed=True)
        again = None
        if outcome.ending is Ending.FAILED and not outcome.haunted and outcome.culprit not in self.flaky:
            again = self._repeat(host, ask, outcome)
            if again.ending is Ending.FAILED and self._passes_without(host, ask, outcome, spoilt=bool(again.changed)):
                return Ruling(outcome, confirmed=False)
        ruling = self.alone(host, ask, earlier=outcome)
        if ruling.outcome.passed and again and again.passed:
            self._name_as_flaky(outcome)
        return ruling

    def alone(self, host: Runner, ask: Ask, earlier: Outcome | None = None) -> Ruling:
        """Every run in a new process, with the long limit."""
        ask = self._widened(ask)
        while ask.tests:
            outcome = self._new(host, ask)
            if outcome.passed or self._is_the_mutants_doing(host, ask, outcome, earlier):
                return Ruling(outcome, confirmed=True)
            if ask != self._widened(ask) and outcome.culprit not in self.flaky:
                ask = self._widened(ask)
            else:
                self._name_as_flaky(outcome)
                ask = replace(ask, tests=tuple(test for test in ask.tests or () if test != outcome.culprit))
        return Ruling(Outcome(Ending.PASSED), confirmed=True)

    def _repeat(self, host: Runner, ask: Ask, kill: Outcome) -> Outcome:
        """The killer again, to rule out chance. It costs little in a context whose code is compiled already."""
        for _ in range(2 if kill.tests[kill.culprit].seconds < _QUICK_SECONDS else 1):
            again = _run(host, replace(ask, tests=(kill.culprit,), fresh=False), self.short)
            if again.ending is not Ending.FAILED:
                break
        return again

    def _passes_without(self, host: Runner, ask: Ask, kill: Outcome, *, spoilt: bool) -> bool:
        """In the process of the kill: in its own context, or in a fresh one if the mutant marked a static there."""
        if _run(host, replace(ask, mutant=NO_MUTANT, tests=(kill.culprit,), fresh=False), self.short).passed:
            return True
        if spoilt and not kill.first:  # the next context would be in another process
            return False
        control = _run(host, replace(ask, mutant=NO_MUTANT, tests=tuple(kill.tests)), self.short)
        return control.passed and (kill.first or control.process == kill.process)

    def _is_the_mutants_doing(self, host: Runner, ask: Ask, outcome: Outcome, earlier: Outcome | None) -> bool:
        """It happens every time with the mutant, and not without it."""
        cut_short = outcome.tests and outcome.ending is not Ending.INCOMPLETE
        mutated = replace(ask, tests=tuple(outcome.tests)) if cut_short else ask
        clean = replace(mutated, mutant=NO_MUTANT)

        def ever_passes(what: Ask, tries: int) -> bool:
            return any(self._new(host, what).passed for _ in range(tries))

        seen = earlier is not None and earlier.ending is outcome.ending and outcome.ending is not Ending.FAILED
        if not seen and ever_passes(mutated, 1):
            return False
        control = self._new(host, clean)
        if control.passed:
            return outcome.culprit not in self.flaky or not ever_passes(mutated, _TRIES)
        if control.ending is Ending.FAILED and ever_passes(clean, _TRIES):
            self._name_as_flaky(control)
            return not ever_passes(mutated, _TRIES)
        if control.ending is not Ending.FAILED or ask == self._whole(ask) or outcome.culprit in self.flaky:
            raise _no_longer_passes(control)
        self.dependent.update((control.culprit, outcome.culprit))
        return False

    def _whole(self, ask: Ask) -> Ask:
        return Ask(ask.mutant, tuple(self.survey.tests))

    def _widened(self, ask: Ask) -> Ask:
        return ask if self.dependent.isdisjoint(ask.tests or ()) else self._whole(ask)

    def _new(self, host: Runner, ask: Ask) -> Outcome:
        host.retire()
        return _run(host, ask, self.long)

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
    who = f"the test {control.culprit}" if control.culprit else "the suite"
    return Untrusted(
        f"{who} passed at the start, but with no mutant and in a new process it no longer does",
        "It depends on something outside its bin and temporary folders that has changed since, or it has turned slow. "
        "Make it independent of earlier runs, or set `runner: stock` on the target.",
        control.message.splitlines()[:10],
    )
