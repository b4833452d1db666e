"""Before any mutant: the clean pass, each test's coverage, and proof that the switch works."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.host import rows
from mutaflow.languages.dotnet.host.host import Runner
from mutaflow.languages.dotnet.host.limits import Limits
from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome, Ran

_NO_SUCH_MUTANT = 2**30
_LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class Survey:
    """One suite with no mutant."""

    tests: Mapping[str, Ran]
    """In the framework's own order, without the skipped."""
    set_up: float
    """Seconds spent outside the tests."""
    pause: float = 0.0
    once: frozenset[int] = frozenset()
    """Mutants that any test may depend on without reaching them."""
    static: frozenset[int] = frozenset()
    held: int = 0
    """Bytes of memory that the host took."""

    @property
    def reached(self) -> frozenset[int]:
        return frozenset[int]().union(*(ran.reached for ran in self.tests.values()))

    @property
    def seconds(self) -> float:
        """Those spent in the tests."""
        return sum(ran.seconds for ran in self.tests.values())

    @property
    def usual(self) -> dict[str, float]:
        """As `Limits` wants it."""
        return {name: ran.slowest + self.pause for name, ran in self.tests.items()} | {"": self.set_up}


def first_look(clean: Outcome, held: int = 0) -> Survey:
    tests = {name: ran for name, ran in clean.tests.items() if ran.reached or not ran.skipped}
    set_up = max(0.0, clean.seconds - sum(ran.seconds for ran in tests.values()))
    return Survey(tests, set_up, clean.pause, clean.outside, clean.outside | clean.static, held)


def second_look(host: Runner, survey: Survey, limits: Limits) -> Survey:
    """Runs the tests again in the same load context. What a test reaches only one of the times rests on state: a memo.

    A failure means nothing here, as a test need not pass twice in one process.
    """
    names = [name for name, ran in survey.tests.items() if ran.reached]
    again: dict[str, Ran] = {}
    for batch in _backwards(names, survey.seconds + survey.set_up):
        skipped = rows.repeating_a_path(survey.tests[name] for name in batch)
        outcome = host.run(Ask(NO_MUTANT, batch, coverage=True, fresh=False, skipped_rows=skipped), limits)
        if outcome.ending is Ending.INCOMPLETE:
            raise Unsupported(f"the test {outcome.culprit} cannot be run by its name")
        if outcome.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            break
        again |= outcome.tests
    unsteady = frozenset[int]().union(*(survey.tests[name].reached ^ again.get(name, Ran()).reached for name in names))
    return replace(survey, once=survey.once | (unsteady & survey.reached))


def third_look(host: Runner, survey: Survey, limits: Limits) -> Survey:
    """Backwards in a new load context, until asking for them one by one has cost as much again as the tests take.

    A test that empties a memo and fills it reaches the same in the first two looks, and so does one that only reads it.
    Here the reader comes first, and has to fill it.
    """
    names = tuple(survey.tests)
    gained: set[int] = set()
    if len(names) > 1 and host.run(Ask(NO_MUTANT, names, coverage=True, spared=names), limits).passed:
        deadline = time.monotonic() + max(_LEAST_SECONDS, survey.seconds)
        for name in reversed(names):
            deadline += survey.tests[name].seconds
            skipped = rows.repeating_a_path([survey.tests[name]])
            outcome = host.run(Ask(NO_MUTANT, (name,), coverage=True, fresh=False, skipped_rows=skipped), limits)
            if outcome.ending in (Ending.TIMED_OUT, Ending.CRASHED):
                break
            gained |= outcome.tests.get(name, Ran()).reached - survey.tests[name].reached
            if time.monotonic() > deadline:
                break
    return replace(survey, once=survey.once | (gained & survey.reached))


def _backwards(names: Sequence[str], seconds: float) -> Iterator[tuple[str, ...]]:
    """One by one from the last, which shows a memo of only the latest value too; the rest at once if that is slow."""
    left, deadline = list(names), time.monotonic() + seconds
    while left and time.monotonic() < deadline:
        yield (left.pop(),)
    if left:
        yield tuple(left)


def prove_switch(host: Runner, survey: Survey, limits: Limits) -> None:
    """In a later load context, a test must reach that context's own library, and the library must obey."""
    reaching = [name for name, ran in survey.tests.items() if ran.reached] or list(survey.tests)
    test = min(reaching, key=lambda name: survey.tests[name].seconds)
    seen = host.run(Ask(NO_MUTANT, (test,), coverage=True), limits)
    reached = seen.outside.union(*(ran.reached for ran in seen.tests.values()))
    if seen.haunted or (survey.tests[test].reached and not reached):
        raise Unsupported(f"the test {test} does not use the copy of the library that the warm host loads for it")
    require_switch(host.run(Ask(_NO_SUCH_MUTANT, (test,)), limits))


def require_switch(outcome: Outcome) -> None:
    if outcome.unswitched is not None:
        raise Unsupported(
            f"the tests load a copy of the library whose mutants cannot be switched: {outcome.unswitched}"
        )
