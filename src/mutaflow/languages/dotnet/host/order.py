"""Which tests to try first: the earlier killer, then the likeliest for their time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mutaflow.model.mutants import Mutant, Trial

_NEAR_LINES = 10
_CONTEXT_SECONDS = 0.03
"""About what one more load context costs."""
_SHARES = (1 / 64, 1 / 8)
"""Of the time that all of a mutant's tests take: what each early round may add to a survivor's cost."""


class Order:
    def __init__(self, seconds: Mapping[str, float]) -> None:
        self._seconds = seconds
        self._kills: dict[str, list[Mutant]] = defaultdict(list)

    def killed(self, mutant: Mutant, test: str) -> None:
        self._kills[test].append(mutant)

    def wanted(self, trial: Trial) -> list[str]:
        """The tests that decide a trial, in their framework's order."""
        if trial.coverage.every_test:
            return list(self._seconds)
        return [test for test in self._seconds if test in trial.coverage.tests and test not in trial.passed]

    def rounds(self, trial: Trial) -> Iterator[Sequence[str]]:
        """A few likely killers at a time; then every test, so that a survivor never rests on an order of ours."""
        wanted = self.wanted(trial)
        first = [test for test in wanted if test in trial.first]
        if 0 < len(first) < len(wanted):
            yield first
        total = sum(self._seconds[test] for test in wanted)
        left = sorted(set(wanted) - set(first), key=lambda test: (self._promise(trial, test), test))
        for share in _SHARES:
            budget, chosen = total * share, set()
            while budget > 0 and len(left) > 1 and total * (1 - share) > _CONTEXT_SECONDS:
                budget -= self._seconds[left[-1]]
                chosen.add(left.pop())
            if chosen:
                yield [test for test in wanted if test in chosen]
        yield wanted

    def _promise(self, trial: Trial, test: str) -> float:
        kills, line = self._kills.get(test, ()), trial.mutant.location.start.line
        near = sum(
            other.file == trial.mutant.file and abs(other.location.start.line - line) <= _NEAR_LINES for other in kills
        )
        likelihood = (1 + 8 * near + min(len(kills), 3)) * (10 if test in trial.coverage.tests else 1)
        return likelihood / (self._seconds[test] + _CONTEXT_SECONDS / 10)
