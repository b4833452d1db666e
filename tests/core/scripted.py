"""A scripted project: tests that depend on order, leak state, flake, hang and crash, and a runner for them.

Its truth is what all the tests do in order in new processes, with no chance failure.
"""

import random
import threading
from dataclasses import dataclass, field, replace

from mutaflow.core.execution import Execution
from mutaflow.languages.runner import Ending, Group, Isolation, RunResult, Suite
from mutaflow.model.events import ignore
from mutaflow.model.mutants import Coverage, Mutant, MutantRun, Status
from mutaflow.model.text import Location, Position
from mutaflow.system.run import Run

SAME, RELOADED, NEW = Isolation.SAME_STATE, Isolation.RELOADED, Isolation.NEW_PROCESS
STATUS = {
    Ending.PASSED: Status.SURVIVED,
    Ending.FAILED: Status.KILLED,
    Ending.CRASHED: Status.KILLED,
    Ending.TIMED_OUT: Status.TIMEOUT,
}


def mutant(number=0, line=1):
    return Mutant(str(number), "a", Location(Position(line, 1), Position(line, 2)), "Toy", "x")


@dataclass
class Effect:
    """What a mutant does. It acts once a test that reaches it has run."""

    reached_by: frozenset
    noticed_by: str = ""
    """This test ends badly if it comes then or later, in the same process."""
    ending: Ending = Ending.FAILED
    through_a_file: bool = False
    """The test notices from any process."""
    hidden_when_warm: bool = False
    """A static of the framework, which any earlier run has filled, stands in for the mutated code."""
    spoils: str = ""
    """This test fails in every later run of the process, with any mutant or none."""


@dataclass
class Script:
    groups: list
    isolations: frozenset
    checks_state: bool = False
    runs_single_tests: bool = False
    needs: dict = field(default_factory=dict)
    """A test fails unless this other one has run before it."""
    flaky: dict = field(default_factory=dict)
    """Each such test's chance to fail."""
    effects: dict = field(default_factory=dict)

    @property
    def tests(self):
        return tuple(test for group in self.groups for test in group.tests)

    @property
    def mutant_runs(self):
        return [MutantRun(each, Coverage(effect.reached_by)) for each, effect in self.effects.items()]

    def truth(self):
        return {each: STATUS[ScriptedRunner(self, None).play(each, self.tests, NEW).ending] for each in self.effects}

    def verdicts(self, seed=0, workers=1, listener=ignore):
        runners = [ScriptedRunner(self, random.Random(seed + worker)) for worker in range(workers)]
        suite = Suite(self.groups, self.isolations, runs_single_tests=self.runs_single_tests)
        execution = Execution(Run(None, workers, listener), "toy", suite, runners.__getitem__, threading.Event())
        return {each: verdict.status for each, verdict in execution.test(self.mutant_runs)}


class ScriptedRunner:
    folders = ()

    def __init__(self, script, chance):
        self._script, self._chance = script, chance
        self._process_of = {test: group.process for group in script.groups for test in group.tests}
        self._spoilt, self._has_run, self._goes_on = set(), False, False
        self._done, self._mutated = set(), set()

    def run(self, request):
        assert request.isolation in self._script.isolations
        assert self._goes_on or request.isolation is not SAME
        result = self.play(request.mutant, request.tests, request.isolation)
        self._goes_on = request.goes_on and result.ending is Ending.FAILED
        return result

    def play(self, active, tests, isolation):
        if isolation is NEW or self._script.checks_state:
            self._spoilt, self._has_run = set(), False
        if isolation is not SAME:
            self._done, self._mutated = set(), set()
        effect = self._script.effects.get(active, Effect(frozenset()))
        is_hidden, spoilt = effect.hidden_when_warm and self._has_run, set(self._spoilt)
        self._has_run, ran, ending = True, [], Ending.PASSED
        for test in tests:
            ran.append(test)
            if test in effect.reached_by and not is_hidden:
                self._mutated |= {self._process_of[test], *(["file"] if effect.through_a_file else [])}
                self._spoilt |= {effect.spoils} - {""}
            if test == effect.noticed_by and self._mutated & {self._process_of[test], "file"}:
                ending = effect.ending
            elif test in spoilt or self._script.needs.get(test, "") not in {"", *self._done} or self._flakes(test):
                ending = Ending.FAILED
            self._done.add(test)
            if ending is not Ending.PASSED:
                break
        return RunResult(
            ending,
            tuple(ran),
            culprit="" if ending is Ending.PASSED else ran[-1],
            message=f"{ran[-1]} with {active and active.id}",
            files=("left",) if "file" in self._mutated else (),
            known_state=self._script.checks_state,
        )

    def _flakes(self, test):
        return self._chance is not None and self._chance.random() < self._script.flaky.get(test, 0)


def random_script(seed, *, flaky=False):
    chance = random.Random(seed)
    is_shared = chance.random() < 0.5
    groups = [
        Group(name, tuple(f"{name}#{n}" for n in range(chance.randint(1, 4))), name < "d" if is_shared else name)
        for name in "abcde"[: chance.randint(1, 5)]
    ]
    offered = chance.choice([{NEW}, {NEW, RELOADED}, {NEW, RELOADED, SAME}])
    script = Script(groups, frozenset(offered), checks_state=SAME not in offered and chance.random() < 0.5)
    script.runs_single_tests = bool(seed % 2)
    tests = script.tests
    script.needs = {test: chance.choice(tests[:at]) for at, test in enumerate(tests) if at and chance.random() < 0.25}
    for at, group in enumerate(groups):
        passes_alone = all(script.needs.get(test, test) in group.tests for test in group.tests)
        groups[at] = replace(group, goes_on=passes_alone, reloads=bool((seed + at) % 3))
    script.flaky = {chance.choice(tests): 0.3} if flaky else {}
    for number in range(60 if flaky else 25):
        script.effects[mutant(number, line=number)] = Effect(
            reached_by=frozenset(chance.sample(tests, chance.randint(1, min(3, len(tests))))),
            noticed_by=chance.choice(tests) if chance.random() < 0.7 else "",
            ending=chance.choice([Ending.FAILED] * 4 + [Ending.CRASHED, Ending.TIMED_OUT]),
            through_a_file=chance.random() < 0.1,
            hidden_when_warm=chance.random() < 0.15,
            spoils=chance.choice(tests) if chance.random() < 0.1 else "",
        )
    return script
