"""The policy: which runs it takes to believe a verdict, for every runner and language.

A verdict is what the project's own test command would say with the mutant written into the source.
The policy reaches it in two steps.

1. Search. The groups (test classes or test files) that reach the mutant run in the cheapest
   isolation on offer, the likeliest killer first.
2. Settle. If none kills it, those groups run in order in a new process, with their neighbours:
   the groups that share memory with them. State flows through fixtures, memoised values and
   statics, so a test that never ran the mutated line may be the killer. A warm process will do
   only if its runner has seen that it is as good as new.

A failure is a kill only if it repeats, and if the same tests pass with no mutant. The run with no
mutant is the control. Where the runner can, both go on in the process that failed, so that a kill
takes at most one new process. Tests that fail their control need their neighbours, so they run with
more of the suite from then on.

Each verdict gets the footprint of the runs that it rests on. The repeat and the control of a kill
run the killer alone where they can, which shows that the kill needs nothing of the other tests.

Nothing here does I/O. `decide` is a generator, which yields each request and is sent its result.
execution.py drives it, and languages/runner.py defines the requests and the results.
"""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from mutaflow.languages.runner import (
    OUTSIDE_TESTS,
    STATUS_OF,
    Ending,
    Group,
    Isolation,
    RunRequest,
    RunResult,
    Suite,
)
from mutaflow.model.errors import Untrusted
from mutaflow.model.footprints import Footprint, joined
from mutaflow.model.limits import SHORT, Limit
from mutaflow.model.mutants import Mutant, MutantRun, Status, Verdict

T = TypeVar("T")
Steps = Generator[RunRequest, RunResult, T]
"""A generator that yields requests, is sent their results, and returns what it has decided."""
Tests = tuple[str, ...]
_Pass = tuple[list[Group], RunResult]
"""Groups that passed together with the mutant on."""

TRIES = 10
"""How often in a row a doubtful run must fail before chance is ruled out."""
_MOST_PATIENCE = 64
"""The highest that `Memory.patience` grows."""
_NEAR_LINES = 10
"""Mutants within so many lines of each other are likely to have the same killer."""
_LEAST_SECONDS = 0.05
"""About what it costs to start a group, however quick its tests are."""
_CHEAP_SECONDS = 1.0
"""Groups that take less than this together cost little beside the start of their process."""
_STARTS_A_KILL = 3
"""The processes that a failure, its control and its repeat take if each needs its own."""
_LONGEST_REASON = 1000


@dataclass
class Memory:
    """What the policy has learnt about a suite. The workers share it."""

    controls: dict[tuple[Tests, Isolation], set[str]] = field(default_factory=dict)
    """The controls that passed, each with the messages of the failures that rest on it."""
    unchecked: set[Tests] = field(default_factory=set)
    """The tests whose last kill rests on a remembered control."""
    dependent: set[Tests] = field(default_factory=set)
    """The sets of tests that need their neighbours."""
    leaning: set[str] = field(default_factory=set)
    """The tests that act differently without the earlier tests of their group."""
    flaky: set[str] = field(default_factory=set)
    """The tests that both failed and passed on the same code."""
    patience: int = 1
    """The factor on the time limit. It grows once tests have turned slow with no mutant."""
    kills: dict[str, list[Mutant]] = field(default_factory=lambda: defaultdict(list))
    """The killed mutants, by the name of their killer's group."""
    reached_by_all: Counter[bool] = field(default_factory=Counter)
    """How many of the mutants that all their neighbours reach were detected, and how many not."""


@dataclass
class _WarmRuns:
    """What the warm runs of one mutant showed."""

    passes: list[_Pass] = field(default_factory=list)
    failure: RunResult | None = None
    """A failure that the warm runs could not prove to be a kill."""
    unrepeated: RunResult | None = None
    """The same failure, if the test passed when it ran again."""

    @property
    def was_repeated(self) -> bool:
        """Whether a test failed soundly, so that to repeat it in the same state has been tried."""
        failure = self.failure
        return failure is not None and failure.ending is Ending.FAILED and not failure.stale_code_ran


@dataclass(frozen=True)
class Policy:
    """The rules for one suite."""

    suite: Suite
    memory: Memory = field(default_factory=Memory)

    def __post_init__(self) -> None:
        for group in self.suite.groups:
            if not group.stands_alone and len(self.suite.sharing_memory_with([group])) > 1:
                self.memory.dependent.add(group.tests)

    def decide(self, mutant_run: MutantRun) -> Steps[Verdict]:
        """Asks for runs until the mutant has a verdict, and remembers what they showed."""
        warm_runs = _WarmRuns()
        verdict = yield from self._decide(mutant_run, warm_runs)
        if verdict.status is Status.SURVIVED and warm_runs.unrepeated:
            self._note_flaky(warm_runs.unrepeated)
        reaching = self._reaching(mutant_run)
        if reaching and reaching == self.suite.sharing_memory_with(reaching):
            self.memory.reached_by_all[verdict.status is not Status.SURVIVED] += 1
        for killer in verdict.killed_by:
            if group := self.suite.group_of.get(killer):
                self.memory.kills[group.name].append(mutant_run.mutant)
        return verdict

    def check_control(self, tests: Tests) -> Steps[None]:
        """Runs a control that kills rest on once more, at the end.

        It fails if a mutant has damaged something that no runner puts back, such as a database.
        A warm process that is as good as new will do, where that is all that the kills needed.
        """
        self.memory.unchecked.discard(tests)
        has_passed = any(tests == passed for passed, _ in self.memory.controls)
        groups = [group for group in self.suite.groups if not set(tests).isdisjoint(group.tests)]
        isolations = {isolation for passed, isolation in list(self.memory.controls) if passed[0] in tests}
        if isolations == {Isolation.RELOADED} and all(map(self._runs_warm, groups)):
            result = yield RunRequest(None, tests, Isolation.RELOADED, SHORT)
            if _is_as_in_a_new_process(result):
                return
        while failure := (yield from self._control(tests, self._limit)):
            if has_passed or len(groups) == len(self.suite.groups):
                raise _no_longer_pass(failure)
            groups = self._wider(groups)  # only one test of the group was seen to stand alone
            tests = _tests_of(groups)

    def is_doubtful(self, kill: Verdict, flaky: Set[str]) -> bool:
        """Whether a killer's group holds one of these flaky tests, and so may be flaky too."""
        group_of = self.suite.group_of
        groups = (group_of[killer] for killer in kill.killed_by if killer in group_of)
        return any(not flaky.isdisjoint(group.tests) for group in groups)

    def _decide(self, mutant_run: MutantRun, warm_runs: _WarmRuns) -> Steps[Verdict]:
        reaching = self._reaching(mutant_run)
        if not reaching:
            return Verdict(Status.NO_COVERAGE)
        unsettled = self._unsettled(mutant_run, reaching)
        candidates = [group for group in reaching if group in unsettled]
        candidates = self._likeliest_first(mutant_run, candidates)

        # Search.
        warm = [group for group in candidates if self._runs_warm(group)]
        for groups in self._batches(warm, unsettled):
            if groups and not warm_runs.failure:
                verdict = yield from self._search_warm(mutant_run, groups, warm_runs)
                if verdict:
                    return verdict

        # Settle.
        unsettled = yield from self._settle_warm(mutant_run, unsettled, warm_runs)
        untried = [group for group in candidates if group not in warm]
        return (yield from self._settle(mutant_run, untried, unsettled, warm_runs))

    # Choosing tests

    def _reaching(self, mutant_run: MutantRun) -> list[Group]:
        """The groups that run the mutant, or all of them if its coverage does not say which."""
        suite, coverage = self.suite, mutant_run.coverage
        outside = suite.reached_outside_tests.get(mutant_run.mutant.id)
        may_reach_any = coverage.every_test and outside is None
        names_an_unknown_test = not coverage.tests <= suite.group_of.keys()
        if may_reach_any or names_an_unknown_test:
            return list(suite.groups)
        names = {suite.group_of[test].name for test in coverage.tests}.union(outside or ())
        return [group for group in suite.groups if group.name in names]

    def _unsettled(self, mutant_run: MutantRun, reaching: Sequence[Group]) -> list[Group]:
        """The groups that must pass before the mutant is a survivor."""
        if self.suite.writes_files:
            return list(self.suite.groups)
        groups = self.suite.sharing_memory_with(reaching)
        unknown = [group for group in groups if not mutant_run.passed.issuperset(group.tests)]
        return self.suite.sharing_memory_with(unknown or groups)

    def _likeliest_first(self, mutant_run: MutantRun, groups: Sequence[Group]) -> list[Group]:
        """Puts the group of its earlier killer first, and the others by likelihood per second."""
        mutant = mutant_run.mutant

        def rank(group: Group) -> tuple[bool, float]:
            kills = self.memory.kills.get(group.name, ())
            near = sum(_are_near(mutant, killed) for killed in kills)
            covering = len(mutant_run.coverage.tests.intersection(group.tests))
            by_its_kills = 1 + 8 * near + min(len(kills), 3)
            by_its_coverage = 0.1 + covering / len(group.tests)
            likelihood = by_its_kills * by_its_coverage
            has_earlier_killer = any(test in group.tests for test in mutant_run.first)
            return has_earlier_killer, likelihood / (group.seconds + _LEAST_SECONDS)

        return sorted(groups, key=rank, reverse=True)

    def _batches(self, warm: list[Group], unsettled: list[Group]) -> list[list[Group]]:
        """The runs of the search: the likeliest killer, the other quick groups, and the slow ones."""
        if len(warm) == len(unsettled) and not self._search_pays(warm):
            return []
        quick = [group for group in warm[1:] if group.seconds < _CHEAP_SECONDS]
        return [warm[:1], quick, [group for group in warm[1:] if group not in quick]]

    def _search_pays(self, groups: list[Group]) -> bool:
        """Whether to search groups that a survivor will all have to run again.

        A kill saves the start of a process, and about half of the unlikelier groups.
        """
        if self.suite.start_seconds is None:
            return True
        detected, survived = (1 + self.memory.reached_by_all[outcome] for outcome in (True, False))
        saved = self.suite.start_seconds + sum(group.seconds for group in groups[1:]) / 2
        return detected * saved >= survived * sum(group.seconds for group in groups)

    def _runs_warm(self, group: Group) -> bool:
        return (
            Isolation.RELOADED in self.suite.isolations
            and group.reloads
            and group.tests not in self.memory.dependent
            and self.memory.flaky.isdisjoint(group.tests)
        )

    def _goes_on(self, group: Group) -> bool:
        """Whether to prove the group's failure in a new process in that same process.

        That saves starts. But such a control cannot be remembered, which a slow test needs more.
        """
        starts = _STARTS_A_KILL * (_CHEAP_SECONDS + (self.suite.start_seconds or 0.0))
        return (
            Isolation.SAME_STATE in self.suite.isolations
            and group.goes_on
            and group.seconds < starts * len(group.tests)
            and group.tests not in self.memory.dependent
            and self.memory.flaky.isdisjoint(group.tests)
        )

    def _wider(self, groups: list[Group]) -> list[Group]:
        """The groups with their neighbours, or the whole suite if that would add none."""
        neighbours = self.suite.sharing_memory_with(groups)
        return neighbours if len(neighbours) > len(groups) else list(self.suite.groups)

    # Warm runs

    def _search_warm(
        self,
        mutant_run: MutantRun,
        groups: list[Group],
        warm_runs: _WarmRuns,
    ) -> Steps[Verdict | None]:
        """Gives a kill, if it finds one that holds. New processes decide on any other failure."""
        request = RunRequest(mutant_run.mutant, _tests_of(groups), Isolation.RELOADED, SHORT)
        result = yield replace(request, goes_on=Isolation.SAME_STATE in self.suite.isolations)
        if result.passed:
            warm_runs.passes.append((groups, result))
            return None
        warm_runs.failure = result
        if result.ending is not Ending.FAILED or result.culprit not in self.suite.group_of:
            return None

        # The failure must repeat, and its control must pass.
        repeats = 1
        if Isolation.SAME_STATE in self.suite.isolations:
            kill, again = yield from self._kill_in_the_same_state(request, result)
            if again.passed:
                warm_runs.unrepeated = None if result.stale_code_ran else result
            # If only the control failed, the mutant may have spoilt a static, which a reload renews.
            if kill or not _fails_alike(again, result) or again.dirty:
                return kill
        elif self._may_run_alone(result):
            if kill := (yield from self._kill_alone(request, result)):
                return kill
            repeats = 2
        request = replace(request, tests=self.suite.group_of[result.culprit].tests)
        for _ in range(repeats):
            again = yield request
            if again.passed:
                warm_runs.unrepeated = None if result.stale_code_ran or result.kept_packages else result
            if not _fails_alike(again, result):
                return None
        if not (yield from self._passes_warm(request, again)):
            return None
        return _verdict(result, again.footprint)

    def _kill_in_the_same_state(
        self, request: RunRequest, failure: RunResult
    ) -> Steps[tuple[Verdict | None, RunResult]]:
        """Gives the kill if the culprit fails again where it failed, and then passes with no mutant.

        It also gives the result of that repeat.
        """
        request = replace(request, tests=(failure.culprit,), isolation=Isolation.SAME_STATE)
        again = yield replace(request, goes_on=True)
        if _fails_alike(again, failure) and (yield replace(request, mutant=None)).passed:
            return _verdict(failure, self._of_a_kill_in_the_same_state(failure, again)), again
        return None, again

    def _passes_warm(self, request: RunRequest, failure: RunResult) -> Steps[bool]:
        """Whether the control of a warm kill passes. It must run where the failure happened."""
        if failure.known_state and self._rests_on_a_control(request, failure):
            return True
        if failure.dirty and not failure.known_state:
            return False  # the process of the failure has gone
        control = yield replace(request, mutant=None)
        if control.passed and failure.known_state:
            self._remember(request, failure)
        return control.passed

    def _settle_warm(
        self,
        mutant_run: MutantRun,
        unsettled: list[Group],
        warm_runs: _WarmRuns,
    ) -> Steps[list[Group]]:
        """Settles what warm runs can, and gives the groups that are left for new processes."""
        results = [result for _, result in warm_runs.passes]
        if self.suite.writes_files or not results or not all(map(_is_as_in_a_new_process, results)):
            return unsettled
        passed = [group for groups, _ in warm_runs.passes for group in groups]
        settled = [group for group in passed if self.suite.sharing_memory_with([group]) == [group]]
        left = [group for group in unsettled if group not in settled]
        if left and not warm_runs.failure and all(map(self._runs_warm, left)):
            result = yield RunRequest(mutant_run.mutant, _tests_of(left), Isolation.RELOADED, SHORT)
            if _is_as_in_a_new_process(result):
                warm_runs.passes.append((left, result))
                return []
        return left

    # New processes

    def _settle(
        self,
        mutant_run: MutantRun,
        untried: list[Group],
        unsettled: list[Group],
        warm_runs: _WarmRuns,
    ) -> Steps[Verdict]:
        """Runs the unsettled groups in new processes, until one detects the mutant or all pass.

        `untried` are the groups that reach it and cannot run warm. New processes are slow to
        start, so only the likeliest of those runs before the others.
        """
        everything = list(self.suite.groups)
        passes = list(warm_runs.passes)
        groups = self._first_to_try(untried) or unsettled
        while groups:
            running = self._run_in_new_processes(mutant_run, groups, warm_runs)
            verdict, passed, groups = yield from running
            if verdict:
                return verdict
            passes.append((groups, passed))
            if groups != everything and (passed.files or self.suite.writes_files):
                groups = everything  # any other group may read those files
            else:
                # A group is settled once all that share its memory have run with it.
                if self.suite.sharing_memory_with(groups) == groups:
                    unsettled = [group for group in unsettled if group not in groups]
                groups = unsettled
        ran = {test for _, result in passes for test in result.ran}
        footprint = self._of_a_survivor(mutant_run, passes)
        return Verdict(Status.SURVIVED, tests_run=len(ran), footprint=footprint)

    def _first_to_try(self, untried: list[Group]) -> list[Group]:
        """The likeliest group, or all if they are cheap and would narrow a survivor's footprint."""
        footprints = self.suite.footprints
        sees_state = footprints and footprints.stateful is not None
        if sees_state and sum(group.seconds for group in untried) < _CHEAP_SECONDS:
            return [group for group in self.suite.groups if group in untried]
        return untried[:1]

    def _run_in_new_processes(
        self, mutant_run: MutantRun, groups: list[Group], warm_runs: _WarmRuns
    ) -> Steps[tuple[Verdict | None, RunResult, list[Group]]]:
        """Runs the groups in new processes, with their neighbours if they need them.

        It gives the verdict if the mutant is detected, the last result, and the groups that ran.
        """
        while True:
            while _tests_of(groups) in self.memory.dependent:
                groups = self._wider(groups)
            tests = _tests_of(groups)
            request = RunRequest(mutant_run.mutant, tests, Isolation.NEW_PROCESS, self._limit)
            may_go_on = not warm_runs.was_repeated and any(map(self._goes_on, groups))
            result = yield replace(request, goes_on=may_go_on)
            if result.passed:
                return None, result, groups
            if result.ending is Ending.NOT_BUILT:
                return _verdict(result, result.footprint), result, groups
            is_in_doubt = False
            killer = self.suite.group_of.get(result.culprit)
            if may_go_on and result.ending is Ending.FAILED and killer and self._goes_on(killer):
                kill, again = yield from self._kill_in_the_same_state(request, result)
                if kill:
                    return kill, result, groups
                is_in_doubt = not _fails_alike(again, result)
            if not is_in_doubt and self._may_run_alone(result):
                if kill := (yield from self._kill_alone(request, result)):
                    return kill, result, groups
                is_in_doubt = True
            failed_control = yield from self._control_for(request, result)
            if not failed_control:
                result = yield from self._repeat(request, result, warm_runs, is_in_doubt)
                verdict = None if result.passed else _verdict(result, result.footprint)
                return verdict, result, groups

            # The tests fail with no mutant too. They get more time, or else more of the suite.
            if failed_control.ending is Ending.TIMED_OUT and self._limit.grace < self._longest.grace:
                self.memory.patience = round(2 * request.limit.grace / self.suite.limit.grace)
            elif len(groups) < len(self.suite.groups):
                self.memory.dependent.add(request.tests)
            else:
                raise _no_longer_pass(failed_control)

    def _repeat(
        self,
        request: RunRequest,
        first: RunResult,
        warm_runs: _WarmRuns,
        is_in_doubt: bool,
    ) -> Steps[RunResult]:
        """Runs the mutant again until chance is ruled out.

        The first failure does not count if it `is_in_doubt`, as its test alone did not repeat it.
        It gives the failure that holds, or the run that passed.
        """
        warm_failure = warm_runs.failure
        repeats_the_warm_one = warm_failure and _fails_alike(first, warm_failure)
        if first.ending is not Ending.FAILED and repeats_the_warm_one:
            return first  # a timeout or a crash has now been seen twice
        # Tests that fight other workers for a port or a file look flaky.
        alone = not self.memory.flaky.isdisjoint(request.tests)
        culprits = Counter([] if alone or is_in_doubt else [first.culprit])
        result = first
        for _ in range(TRIES):
            previous = result
            result = yield replace(request, alone=alone)
            if result.passed:
                self._note_flaky(previous)
                break
            culprits[result.culprit] += 1
            if culprits[result.culprit] > 1 and result.culprit not in self.memory.flaky:
                break
        return result

    def _control_for(self, request: RunRequest, failure: RunResult) -> Steps[RunResult | None]:
        """Gives None if a failed run's tests pass with no mutant, and otherwise their failure."""
        if failure.ending is Ending.TIMED_OUT:
            # Tests that have turned slow by themselves must not pass for an infinite loop.
            return (yield from self._control(request.tests, request.limit.times(0.5)))
        if self._rests_on_a_control(request, failure):
            return None
        failed = yield from self._control(request.tests, request.limit)
        if not failed:
            self._remember(request, failure)
        return failed

    def _control(self, tests: Tests, limit: Limit) -> Steps[RunResult | None]:
        """Runs the tests with no mutant until they pass. It gives their failure if they never do."""
        request = RunRequest(None, tests, Isolation.NEW_PROCESS, limit)
        failures: list[RunResult] = []
        while len(failures) < TRIES:
            result = yield replace(request, alone=bool(failures))
            if result.passed:
                for failure in failures:
                    self._note_flaky(failure)
                return None
            if result.ending is Ending.TIMED_OUT:
                return result
            failures.append(result)
        return failures[-1]

    # What a verdict rests on

    def _may_run_alone(self, failure: RunResult) -> bool:
        """Whether to try the culprit without the tests that ran before it."""
        culprit, memory = failure.culprit, self.memory
        group = self.suite.group_of.get(culprit)
        return (
            self.suite.runs_single_tests
            and failure.ending is Ending.FAILED
            and group is not None
            and len(failure.ran) > 1
            and culprit not in memory.leaning
            and memory.flaky.isdisjoint(group.tests)
        )

    def _kill_alone(self, request: RunRequest, failure: RunResult) -> Steps[Verdict | None]:
        """Gives the kill if the culprit alone fails with the mutant, and passes without it."""
        request = replace(request, tests=(failure.culprit,))
        alone = yield request
        holds = _fails_alike(alone, failure)
        if holds and request.isolation is Isolation.RELOADED:
            holds = yield from self._passes_warm(request, alone)
        elif holds and not self._rests_on_a_control(request, alone):
            holds = (yield replace(request, mutant=None)).passed
            if holds:
                self._remember(request, alone)
        if not holds:
            self.memory.leaning.add(failure.culprit)
            return None

        # An earlier test may come to hide the failure, as by setting a mock's value.
        footprints, wide = self.suite.footprints, failure.footprint
        earlier_tests = footprints and wide and Footprint(wide.code & footprints.outside_sources)
        return _verdict(failure, joined([alone.footprint, earlier_tests or None]))

    def _of_a_kill_in_the_same_state(self, failure: RunResult, repeat: RunResult) -> Footprint | None:
        """The other tests can matter only through state, or through code that runs only once."""
        footprints, wide, narrow = self.suite.footprints, failure.footprint, repeat.footprint
        if not (footprints and wide and narrow):
            return None
        if footprints.stateful is None or narrow.code & footprints.stateful:
            return wide | narrow
        return Footprint(wide.code & ~footprints.routine, wide.reads) | narrow

    def _of_a_survivor(self, mutant_run: MutantRun, passes: Sequence[_Pass]) -> Footprint | None:
        """All its runs, less what the groups that do not reach it would have run anyway.

        Those can notice the mutant only through state, so they are left out only where state is
        seen. core/impact.py then looks at the state that they share.
        """
        footprints, everything = self.suite.footprints, joined(result.footprint for _, result in passes)
        leaves_files = self.suite.writes_files or any(result.files for _, result in passes)
        if not (footprints and everything) or footprints.stateful is None or leaves_files:
            return everything
        reaching = set(self._reaching(mutant_run))
        own = [(groups, result) for groups, result in passes if reaching.issuperset(groups)]
        if {group for groups, _ in own for group in groups} != reaching:
            return everything
        return joined([everything - footprints.clean, *(result.footprint for _, result in own)])

    # Memory

    def _rests_on_a_control(self, request: RunRequest, failure: RunResult) -> bool:
        """Whether a remembered control will do for this failure, which is then noted with it.

        It will not for a second failure in the same words, as both may have one outside cause.
        """
        messages = self.memory.controls.get((request.tests, request.isolation))
        if messages is None or failure.message in messages:
            return False
        messages.add(failure.message)
        self.memory.unchecked.add(self._whole_groups(request.tests))
        return True

    def _remember(self, request: RunRequest, failure: RunResult) -> None:
        self.memory.controls[request.tests, request.isolation] = {failure.message}
        self.memory.unchecked.discard(request.tests)

    def _whole_groups(self, tests: Tests) -> Tests:
        """The last check of the controls runs a group once, and not each of its tests alone."""
        return self.suite.group_of[tests[0]].tests if len(tests) == 1 else tests

    def _note_flaky(self, failure: RunResult) -> None:
        if failure.culprit != OUTSIDE_TESTS:
            self.memory.flaky.add(failure.culprit)

    @property
    def _limit(self) -> Limit:
        return self.suite.limit.times(self.memory.patience)

    @property
    def _longest(self) -> Limit:
        return self.suite.limit.times(_MOST_PATIENCE)


def _tests_of(groups: Iterable[Group]) -> Tests:
    return tuple(test for group in groups for test in group.tests)


def _are_near(one: Mutant, other: Mutant) -> bool:
    distance = abs(one.location.start.line - other.location.start.line)
    return one.file == other.file and distance <= _NEAR_LINES


def _is_as_in_a_new_process(result: RunResult) -> bool:
    """Whether a warm run passed, met no trace of an earlier run, and left no file behind."""
    return result.passed and result.known_state and not result.files


def _fails_alike(one: RunResult, other: RunResult) -> bool:
    is_sound = not (one.stale_code_ran or other.stale_code_ran)
    return is_sound and (one.ending, one.culprit) == (other.ending, other.culprit)


def _verdict(failure: RunResult, footprint: Footprint | None) -> Verdict:
    reason = failure.message
    if failure.ending is Ending.CRASHED:
        reason = f"the tests crashed: {reason}"
    elif failure.ending is Ending.TIMED_OUT:
        reason = f"the tests did not finish: {reason}"
    killers = (failure.culprit,) if failure.culprit != OUTSIDE_TESTS else ()
    status = STATUS_OF[failure.ending]
    reason = reason[:_LONGEST_REASON]
    tests_run = len(failure.ran)
    return Verdict(status, killers, reason, tests_run=tests_run, footprint=footprint, is_thrown=failure.is_thrown)


def _no_longer_pass(control: RunResult) -> Untrusted:
    who = f'the test "{control.culprit}"' if control.culprit else "the suite"
    return Untrusted(
        f"{who} passed at the start, but with no mutant and in a new process it no longer does",
        "It depends on something outside the workspace that has changed since, such as a database. "
        "Make it independent of earlier runs.",
        control.message.splitlines(),
    )
