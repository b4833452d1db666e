"""Whose fault it is when the tests do not pass with no mutant."""

from collections.abc import Callable, Sequence

from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.host.host import Runner
from mutaflow.languages.dotnet.host.limits import Limits
from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome
from mutaflow.model.errors import RunFailed, Untrusted

_SHOWN = 10


def inspectors(clean: Outcome, on_their_own: Callable[[tuple[str, ...]], Sequence[Outcome]]) -> list[str]:
    """The failed tests that only inspect the library, and so can be left out.

    `on_their_own` runs tests in new processes: on the instrumented DLL, on the original, and on the hollow one.
    """
    suspects = tuple(name for name in clean.failed if not clean.tests[name].reached)
    if not suspects:
        return []
    again, original, hollow = on_their_own(suspects)
    return [name for name in again.failed if original.passes(name) and hollow.passes(name)]


def blame(
    clean: Outcome, instrumented: Runner, original: Runner, passes_elsewhere: Callable[[str], bool], limits: Limits
) -> Exception:
    """`passes_elsewhere` runs one test on the original DLL under VSTest, which tells a fault of the host's own."""
    test, evidence = clean.culprit, _evidence(clean)
    if not test:
        return Unsupported(f"the warm host could not start the tests: {clean.message}")
    if clean.ending is Ending.TIMED_OUT:
        return RunFailed(
            f"the test {test} hangs before any mutation: {clean.message}",
            "If it is only slow, raise `max_silence` on the target.",
        )
    own, again = (anew(host, tuple(clean.tests), limits) for host in (original, instrumented))
    if again.passed:
        return Untrusted(
            f"the test {test} is flaky: with no mutant it failed, and then passed",
            "It would kill mutants by chance. Fix it or skip it.",
            evidence,
        )
    if own.passed:
        return Untrusted(
            f"the test {test} passes on your library, but fails on Stryker's instrumented copy with no mutant on",
            "It would kill every mutant that it covers. Move what inspects the library into a test that runs none "
            "of its code, or exclude it with `test-case-filter` under `stryker:`.",
            evidence,
        )
    if own.culprit:  # on the instrumented copy, it may have failed in other words, or after another test
        test, evidence = own.culprit, _evidence(own)
    if passes_elsewhere(test):
        return Unsupported(f"the test {test} passes under VSTest and fails in the warm host")
    return RunFailed(f"the test {test} fails before any mutation", "Make the tests pass, then run again.", evidence)


def anew(host: Runner, tests: tuple[str, ...], limits: Limits) -> Outcome:
    """In a new process. With coverage, so that it goes on after a failure."""
    host.retire()
    return host.run(Ask(NO_MUTANT, tests, coverage=True), limits)


def _evidence(outcome: Outcome) -> list[str]:
    failures = [ran.failure for ran in outcome.tests.values() if ran.failure] or [outcome.message]
    return [line for failure in failures[:_SHOWN] for line in failure.strip().splitlines()[:_SHOWN]]
