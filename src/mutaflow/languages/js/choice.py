"""What we tell the plug-ins to test, in Stryker's ids."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

from mutaflow.languages.js.events import Plan
from mutaflow.model.mutants import Test, Trial


@dataclass(frozen=True)
class Hints:
    """How to test one mutant. Stryker's own plan stands for what is None."""

    filter: list[str] | None
    first: list[str] | None
    """The covering tests that killed it before."""
    reason: str
    """What they said."""
    narrow: list[str] | None
    """The covering tests to try before the others."""
    warm: bool
    """Whether its tests are so quick that running its killer again costs less than a new thread."""


@dataclass(frozen=True)
class Choice:
    mutants: dict[str, Hints]
    hold: bool
    """Keeps Stryker to the test runners that it has."""


def choice_of(plan: Plan, trials: Sequence[Trial], fewer: Mapping[str, frozenset[str]], *, hold: bool) -> Choice:
    ids = {key: each for each, keys in plan.keys.items() for key in keys}
    breadth = Counter(key for each in plan.mutants for key in each.coverage.tests)

    def in_ids(keys: Iterable[str]) -> list[str] | None:
        return sorted({ids[key] for key in keys if key in ids}) or None

    @cache
    def narrow(tests: frozenset[str]) -> list[str] | None:
        return in_ids(narrowest_file(tests, plan.tests, breadth))

    def hints(trial: Trial) -> Hints:
        left, every_test = fewer.get(trial.mutant.id, frozenset()), trial.coverage.every_test
        covering = ids.keys() if every_test else trial.coverage.tests
        return Hints(
            filter=_whole_files(plan, left) if every_test and left else in_ids(left),
            first=in_ids(key for key in trial.first if key in covering),
            reason=trial.reason,
            narrow=None if every_test or trial.passed else narrow(trial.coverage.tests),
            warm=plan.slow.isdisjoint(covering),
        )

    return Choice({each.mutant.id: hints(each) for each in trials}, hold)


def narrowest_file(keys: Collection[str], tests: Mapping[str, Test], breadth: Mapping[str, int]) -> list[str]:
    """Where tests lie in several files, those of the file whose tests cover the fewest mutants.

    A kill is kept until an edit reaches its killer, and few edits reach a narrow test.
    """
    by_file: dict[str | None, list[str]] = defaultdict(list)
    for key in sorted(tests.keys() & keys):
        by_file[tests[key].file].append(key)
    return min(by_file.values(), key=lambda own: fmean(breadth[key] for key in own)) if len(by_file) > 1 else []


def fewer_tests(trials: Iterable[Trial], tests: Mapping[str, Test]) -> dict[str, frozenset[str]]:
    """For each mutant that can be spared a whole test file, the tests that are left."""
    found = {}
    for trial in (each for each in trials if each.passed):
        covering = frozenset(tests) if trial.coverage.every_test else trial.coverage.tests
        files = {tests[key].file for key in covering - trial.passed}
        left = frozenset(key for key in covering if tests[key].file in files)
        if left and left != covering:
            found[trial.mutant.id] = left
    return found


def _whole_files(plan: Plan, left: Collection[str]) -> list[str]:
    """A static mutant may rename tests, or stop a file from loading. To Vitest's runner, `file#` is all of a file."""
    spared = {test.file for test in plan.tests.values()} - {plan.tests[key].file for key in left}
    return sorted(f"{test.partition('#')[0]}#" for file, test in plan.files.items() if file not in spared)
