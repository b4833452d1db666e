"""Which tests kill which mutants, and the runs that it takes to believe that of one test.

A verdict names only the first test that failed. So for any other test the question is put anew:
does it fail with this mutant? The rules are those of the policy.

- A failure is a kill only if it repeats, and if the same tests pass with no mutant.
- A test that fails by itself needs its neighbours: its group, and then the rest of the suite.
  If one of those fails first, the answer is unknown.
- A warm pass is believed only where the runner saw its process to be as good as new. Otherwise it
  is repeated in a new process, once the warm runs have found no kill for that test.
- A failure before the test's own code has begun lies in its set-up, and is not to its credit.
- A kill by an error that a source throws takes no check. So the search goes on for one that does.

A test reaches the mutants that run while it does. Those that run as its file loads are many, and
may make every test there throw. But a test may check what they compute, and reach others only in
its set-up. So such a test is asked about them last, and they count only if it fails a check.

Nothing here does I/O. A session takes a `KillQuestion` as it takes any request for a verdict.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from itertools import pairwise

from mutaflow.core.policy import Steps
from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Group, Isolation, RunRequest, RunResult, Suite
from mutaflow.model.footprints import Footprint
from mutaflow.model.limits import SHORT
from mutaflow.model.mutants import Mutant, MutantRun, Status, Test, Verdict

_MAY_BE_SCORED = (None, Status.KILLED, Status.SURVIVED)


class Answer(StrEnum):
    """What one test does with one mutant."""

    KILLS = auto()
    KILLS_BY_THROWING = auto()
    """It fails of an error that a source throws, as it would with no assertion."""
    PASSES = auto()
    UNSETTLED = auto()
    """The warm runs have proven nothing."""
    UNSCORED = auto()
    """It times out, or the mutant keeps it from running. That counts neither way."""
    UNKNOWN = auto()
    """It is flaky, or a neighbour that it needs fails first."""


KILLING = frozenset({Answer.KILLS, Answer.KILLS_BY_THROWING})


@dataclass(frozen=True)
class Answered:
    mutant: Key
    test: str
    answer: Answer


class KillTable:
    """The answers for some tests: those that the ledger implies, and those that were asked for."""

    def __init__(
        self, snapshot: Snapshot, tests: Mapping[str, int], known: Iterable[Answered], *, counts: bool
    ) -> None:
        """`tests` has the bits of each test's own units, or 0 if those are not known.

        With `counts`, a test's first kill does not end the questions about it.
        """
        self.bodies = tests
        self.save: Callable[[Answered], None] = lambda answered: None
        self.asked: set[Key] = set()
        """The mutants that a session has answered for."""
        self._counts = counts
        self._answers: dict[str, dict[Key, Answer]] = {test: {} for test in tests}
        self._killers: set[str] = set()
        self._reached: dict[str, list[Record]] = {test: [] for test in tests}
        self._own: dict[Key, Sequence[str]] = {}
        self._records = sorted((record for record in snapshot.records if record.status in _MAY_BE_SCORED), key=_rank)
        self._sharing: dict[Key, Sequence[str]] = {}
        """The tests that may check what a mutant computes outside them."""
        self._shared: dict[str, list[Record]] = {test: [] for test in tests}
        for answered in known:
            self._take(answered)
        for record in self._records:
            self._add(record)
        in_set_up = self._may_reach_only_in_set_up(snapshot)
        for record in self._records:
            self._add_if_shared(record, in_set_up)

    def _add(self, record: Record) -> None:
        self._own[record.key] = sorted(record.coverage.tests & self._answers.keys())
        for test in self._own[record.key]:
            self._reached[test].append(record)
            self._take_from_the_ledger(record, test)

    def _may_reach_only_in_set_up(self, snapshot: Snapshot) -> list[Test]:
        """A test shares its set-up with the one before or after it, which then reaches all that it does."""
        found = {}
        for pair in pairwise(snapshot.tests.values()):
            for test, other in (pair, pair[::-1]):
                reached = self._reached.get(test.key) if test.group == other.group else None
                if reached and all(other.key in record.coverage.tests for record in reached):
                    found[test.key] = test
        return list(found.values())

    def _add_if_shared(self, record: Record, tests: Sequence[Test]) -> None:
        coverage = record.coverage
        if coverage.every_test:
            near = (test.key for test in tests if coverage.groups is None or test.group in coverage.groups)
            self._sharing[record.key] = [test for test in near if test not in coverage.tests]
            for test in self._sharing[record.key]:
                self._shared[test].append(record)
                self._take_from_the_ledger(record, test)

    def _take_from_the_ledger(self, record: Record, test: str) -> None:
        """A kill that may lie in the test's set-up is left to be asked."""
        verdict = record.verdict
        if record.status is Status.SURVIVED:
            self._take(Answered(record.key, test, Answer.PASSES))
        elif verdict and test in verdict.killed_by and not _lacks(verdict.footprint, self.bodies[test]):
            self._take(Answered(record.key, test, Answer.KILLS_BY_THROWING if verdict.is_thrown else Answer.KILLS))

    def note(self, answered: Answered) -> None:
        if answered.test in self._answers:
            self.save(answered)
            self._take(answered)
            self.asked.add(answered.mutant)

    def note_as_unscored(self, key: Key) -> None:
        for test in (*self._own[key], *self._sharing.get(key, ())):
            self.note(Answered(key, test, Answer.UNSCORED))

    def _take(self, answered: Answered) -> None:
        if answered.test in self._answers:
            self._answers[answered.test][answered.mutant] = answered.answer
            if answered.answer is Answer.KILLS:
                self._killers.add(answered.test)

    # What is left to ask

    def questions(self) -> list["KillQuestion"]:
        """The questions in the order of their cost. Earlier answers make many of them needless."""
        questions = (
            KillQuestion(
                record.mutant, record.coverage, record=record, table=self, settles=settles, is_shared=is_shared
            )
            for settles, is_shared in ((False, False), (True, False), (False, True))
            for record in self._records
        )
        return [question for question in questions if self.open_tests(question)]

    def open_tests(self, question: "KillQuestion") -> list[str]:
        key = question.record.key
        unanswered = (None, Answer.UNSETTLED) if question.settles else (None,)
        asked = self._sharing.get(key, ()) if question.is_shared else self._own[key]
        goes_on = self._counts and not question.is_shared
        tests = (test for test in asked if goes_on or test not in self._killers)
        return [test for test in tests if self._answers[test].get(key) in unanswered]

    # What is known

    def kills(self, test: str) -> int:
        answers = self._answers[test]
        return sum(answers.get(record.key) in KILLING for record in self._reached[test]) + self._shared_kills(test)

    def checks(self, test: str) -> bool:
        """Whether it has a kill that was not seen to come of an error in a source."""
        return test in self._killers

    def reaches(self, test: str) -> int:
        answers = self._answers[test]
        own = sum(answers.get(record.key) is not Answer.UNSCORED for record in self._reached[test])
        return own + self._shared_kills(test)

    def _shared_kills(self, test: str) -> int:
        return sum(self._answers[test].get(record.key) is Answer.KILLS for record in self._shared[test])

    def missed(self, test: str) -> list[Record]:
        """The mutants that it reaches and is known to pass with, those of the fewest tests first."""
        missed = (record for record in self._reached[test] if self._answers[test].get(record.key) is Answer.PASSES)
        return sorted(missed, key=lambda record: len(record.coverage.tests))

    def is_complete(self, test: str) -> bool:
        """Whether no mutant that it may kill is left."""
        answers = self._answers[test]
        has_asked_of_shared = self.checks(test) or all(record.key in answers for record in self._shared[test])
        own = {answers.get(record.key) for record in self._reached[test]}
        return has_asked_of_shared and own.isdisjoint({None, Answer.UNKNOWN, Answer.UNSETTLED})


def _lacks(footprint: Footprint | None, body: int) -> bool:
    """Whether a run was seen not to enter any of these units."""
    return bool(footprint and body and not footprint.code & body)


def _rank(record: Record) -> tuple[bool, int]:
    """A test most likely kills what another has killed, and what few tests run."""
    return record.status is not Status.KILLED, len(record.coverage.tests)


@dataclass(frozen=True, kw_only=True)
class KillQuestion(MutantRun):
    """Asks which of a table's open tests kill a mutant. The answers go into the table."""

    record: Record = field(compare=False)
    table: KillTable
    settles: bool
    """Whether it takes new processes. Otherwise it takes warm ones, where there are any."""
    is_shared: bool
    """Whether it is for the tests that do not reach the mutant themselves."""

    def steps(self, suite: Suite) -> Steps[Verdict]:
        """The verdict that it returns only tells the session that the question is answered."""
        by_group: dict[Group | None, list[str]] = defaultdict(list)
        for test in self.table.open_tests(self):
            by_group[suite.group_of.get(test)].append(test)
        killers = self.record.verdict.killed_by if self.record.verdict else ()
        for group, tests in by_group.items():
            answers: Mapping[str, Answer] = dict.fromkeys(tests, Answer.UNKNOWN)
            if group:
                is_warm = not self.settles and _runs_warm(suite, group)
                asking = _Asking(suite, self.mutant, group, self.table.bodies, is_warm)
                may_all_pass = len(tests) > 1 and set(killers).isdisjoint(group.tests)
                answers = yield from asking.about(tests, together_first=may_all_pass)
            for test, answer in answers.items():
                self.table.note(Answered(self.record.key, test, answer))
        return Verdict(Status.IGNORED)


def _runs_warm(suite: Suite, group: Group) -> bool:
    return Isolation.RELOADED in suite.isolations and group.reloads and group.stands_alone


@dataclass(frozen=True)
class _Asking:
    """The runs that say what some tests of one group do with one mutant."""

    suite: Suite
    mutant: Mutant
    group: Group
    bodies: Mapping[str, int]
    is_warm: bool

    def about(self, tests: Sequence[str], *, together_first: bool) -> Steps[Mapping[str, Answer]]:
        if together_first and self.group.stands_alone:
            result = yield self._request(self.group.tests)
            if result.passed:
                return dict.fromkeys(tests, self._of_a_pass(result))
        answers = {}
        for test in tests:
            answers[test] = yield from (self._warm(test) if self.is_warm else self._in_new_processes(test))
        return answers

    def _warm(self, test: str) -> Steps[Answer]:
        """New processes decide on any failure that the warm one cannot prove to be a kill."""
        request = self._request((test,))
        result = yield request
        if result.passed and test in result.ran:
            return self._of_a_pass(result)
        if result.ending is Ending.FAILED and result.culprit == test and not result.stale_code_ran:
            again = yield request
            has_lost_its_process = again.dirty and not again.known_state
            if _fails_alike(again, result) and not has_lost_its_process:
                control = yield replace(request, mutant=None)
                if control.passed:
                    return self._of_a_failure(result, control)
        return (yield from replace(self, is_warm=False)._in_new_processes(test))

    def _in_new_processes(self, test: str) -> Steps[Answer]:
        for tests in self._surroundings(test):
            request = self._request(tests)
            result = yield request
            if result.passed:
                if test in result.ran or tests != (test,):
                    return Answer.PASSES
                continue  # the runner cannot pick it out
            if result.ending is Ending.NOT_BUILT:
                return Answer.UNSCORED
            control = yield replace(request, mutant=None)
            if not control.passed:
                continue
            if result.ending is Ending.TIMED_OUT or result.culprit == OUTSIDE_TESTS:
                return Answer.UNSCORED
            if result.culprit != test:
                is_before_it = result.culprit in result.ran and test in result.ran[: result.ran.index(result.culprit)]
                return Answer.PASSES if is_before_it else Answer.UNKNOWN
            again = yield request
            return self._of_a_failure(result, control) if _fails_alike(again, result) else Answer.UNKNOWN
        return Answer.UNKNOWN

    def _surroundings(self, test: str) -> Iterable[tuple[str, ...]]:
        """The test alone, and then with more and more of the suite."""
        suite, group = self.suite, self.group
        wider = (suite.sharing_memory_with([group]), suite.groups)
        narrow = [(test,), group.tests] if group.stands_alone else []
        return dict.fromkeys([*narrow, *(tuple(key for each in groups for key in each.tests) for groups in wider)])

    def _request(self, tests: tuple[str, ...]) -> RunRequest:
        if self.is_warm:
            return RunRequest(self.mutant, tests, Isolation.RELOADED, SHORT)
        return RunRequest(self.mutant, tests, Isolation.NEW_PROCESS, self.suite.limit)

    def _of_a_failure(self, result: RunResult, control: RunResult) -> Answer:
        body = self.bodies[result.culprit] & (control.footprint.code if control.footprint else 0)
        if result.ending is Ending.FAILED and _lacks(result.footprint, body):
            return Answer.UNSCORED
        return Answer.KILLS_BY_THROWING if result.is_thrown else Answer.KILLS

    def _of_a_pass(self, result: RunResult) -> Answer:
        return Answer.UNSETTLED if self.is_warm and not result.known_state else Answer.PASSES


def _fails_alike(one: RunResult, other: RunResult) -> bool:
    return not one.stale_code_ran and (one.ending, one.culprit) == (other.ending, other.culprit)
