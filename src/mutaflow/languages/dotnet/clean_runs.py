"""Builds the tests and runs them on the user's own library, under the test platform that the user would."""

import re
from collections.abc import Generator, Iterable
from contextlib import ExitStack

from mutaflow.languages.dotnet import building, choices, options, workspaces
from mutaflow.languages.dotnet.host import session as host
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, Runner
from mutaflow.model.clean_runs import CleanRun, CompileError
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import Test
from mutaflow.system.run import Run

_ERROR = re.compile(r"(.+?)\((\d+)[\d,]*\): error (.*)")


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with ExitStack() as stack:
        try:
            build = stack.enter_context(building.built(run, target, {}))
        except RunFailed as failure:
            yield CleanRun(errors=errors_in(failure.evidence), unloadable="\n".join([failure.what, *failure.evidence]))
            return
        own = options.of(run.tree, target)
        platform = choices.choose(target, build.graph, own, host.supports).platform
        for _ in range(times):
            yield _once(Runner(build, platform, str(own.get("test-case-filter", "")), run_settings=True), seconds)


def errors_in(lines: Iterable[str]) -> tuple[CompileError, ...]:
    found = filter(None, map(_ERROR.fullmatch, lines))
    return tuple(CompileError(each[1].replace("\\", "/"), int(each[2]), each[3]) for each in found)


def _once(runner: Runner, seconds: float) -> CleanRun:
    """A new runner each time, since only the cases of its first run keep their whole messages."""
    outcome = runner.run(NO_MUTANT, seconds, bail=False)
    tests: dict[Test, str] = {}
    for case in (case for cases in runner.cases.values() for case in cases):
        test = Test(case.method, case.method)
        failure = "" if case.failure is None else f"{case.row} {case.failure}".strip() or "it failed"
        tests[test] = tests.get(test) or workspaces.as_the_user_sees(failure, runner.build.space)
    late = f"the tests did not end within {seconds:.0f} s" if outcome.timed_out else ""
    return CleanRun(tests, aborted=outcome.crash or late)
