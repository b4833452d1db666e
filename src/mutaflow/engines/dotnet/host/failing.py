"""Whose fault it is when the tests do not pass with no mutant."""

from collections.abc import Callable

from mutaflow.engines.dotnet.bench import Unsupported
from mutaflow.engines.dotnet.host.host import Runner
from mutaflow.engines.dotnet.host.limits import Limits
from mutaflow.engines.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome
from mutaflow.model.errors import RunFailed, Untrusted

_SHOWN = 10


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

    def fails(host: Runner) -> bool:
        host.retire()
        return not host.run(Ask(NO_MUTANT, tuple(clean.tests)), limits).passed

    on_original = fails(original)
    if not fails(instrumented):
        return Untrusted(
            f"the test {test} is flaky: with no mutant it failed, and then passed",
            "It would kill mutants by chance. Fix it or skip it.",
            evidence,
        )
    if not on_original:
        return Untrusted(
            f"the test {test} passes on your library, but fails on Stryker's instrumented copy with no mutant on",
            "It would kill every mutant that it covers. If it lists the library's types, leave out the namespaces "
            'that start with "Stryker"; or exclude it with `test-case-filter` under `stryker:`.',
            evidence,
        )
    if passes_elsewhere(test):
        return Unsupported(f"the test {test} passes under VSTest and fails in the warm host")
    return RunFailed(f"the test {test} fails before any mutation", "Make the tests pass, then run again.", evidence)


def _evidence(clean: Outcome) -> list[str]:
    failures = [ran.failure for ran in clean.tests.values() if ran.failure] or [clean.message]
    return [line for failure in failures[:_SHOWN] for line in failure.strip().splitlines()[:_SHOWN]]
