"""A stand-in for a warm host, whose tests do what a function says."""

from collections import Counter
from dataclasses import replace

from mutaflow.languages.dotnet.host.judge import Judge
from mutaflow.languages.dotnet.host.limits import Limits
from mutaflow.languages.dotnet.host.survey import Survey
from mutaflow.languages.dotnet.host.wire import Ending, Outcome, Path, Ran

SHORT, LONG = Limits(1), Limits(10)


class Scripted:
    """`script(host, test, mutant)` returns how the test ends (None passes), or a set of the mutants that it reaches."""

    def __init__(self, script, *, used=True):
        self.script = script
        self.process = 1
        self.first = not used
        self.in_process, self.in_context = set(), set()
        self.calls = Counter()
        self.asks = []
        self.marks = {}

    def run(self, ask, limits):
        self.asks.append(ask)
        self.limits = limits
        if ask.fresh:
            self.in_context = set()
        outcome = replace(self._run(ask), process=self.process, first=self.first, **self.marks)
        self.first = False
        if outcome.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            self.retire()
        return outcome

    def retire(self):
        self.process += not self.first
        self.first, self.in_process, self.marks = True, set(), {}

    def _run(self, ask):
        tests = {}
        for test in ask.tests:
            self.calls[test] += 1
            result = self.script(self, test, ask.mutant)
            if result is not Ending.INCOMPLETE:
                tests[test] = Ran(paths=(Path(frozenset(result), (1,)),) if isinstance(result, set) else ())
            if isinstance(result, Ending):
                return Outcome(result, tests, test, "as scripted")
        return Outcome(Ending.PASSED, tests)


def judge(seconds):
    return Judge(Survey({test: Ran(time) for test, time in seconds.items()}, 0.0), SHORT, LONG)


def failing(condition):
    return Ending.FAILED if condition else None
