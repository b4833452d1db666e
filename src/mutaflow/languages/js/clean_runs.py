"""Runs the tests with nothing instrumented, and says how each one did."""

import re
import threading
from collections.abc import Generator, Sequence

from mutaflow.core.command import ALL_TESTS
from mutaflow.languages.js import type_checks, workspaces
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.packages import inside
from mutaflow.languages.js.runners import framework
from mutaflow.languages.js.runners.command import opener
from mutaflow.languages.js.runners.driver import Order
from mutaflow.languages.js.runners.framework import Pass, Unsupported
from mutaflow.languages.js.script import script_of
from mutaflow.languages.runner import Ending
from mutaflow.model.clean_runs import CleanRun, CompileError
from mutaflow.model.config import Target
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Test
from mutaflow.system.run import Run

_ERROR = re.compile(r"^(\S.*?)\((\d+),\d+\): error (.*)", re.MULTILINE)


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    if errors := _type_errors(run, target):
        yield CleanRun(errors=errors)
    if script_of(run, target).why_none:
        yield from _by_command(run, target, times, seconds)
        return
    try:
        with framework.opened(run, target, {}, threading.Event()) as runner:
            launches, order = range(len(runner.drivers)), Order(bail=False)
            # Nothing is put back, as nothing would be on the user's machine.
            for _ in range(times):
                yield _joined([runner.pass_leaving_files(number, order, Allowance(seconds)) for number in launches])
    except Unsupported as error:
        yield CleanRun(unloadable=str(error))


def _by_command(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with opener(run, target, {})() as command:
        for _ in range(times):
            result, _ = command.run(None, Allowance(seconds), threading.Event())
            yield CleanRun({ALL_TESTS: "" if result.passed else result.message or "it failed"})


def _joined(passes: Sequence[Pass]) -> CleanRun:
    tests: dict[Test, str] = {}
    for one in passes:
        if one.result.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            return CleanRun(aborted=f"the tests did not finish: {one.result.message}")
        if not one.result.passed and not one.result.culprit:
            return CleanRun(unloadable=one.result.message)
        for case in one.answer.tests:
            test = Test(case.name, case.name, case.file)
            tests[test] = tests.get(test) or ("" if case.failure is None else case.failure or "it failed")
    return CleanRun(tests)


def _type_errors(run: Run, target: Target) -> tuple[CompileError, ...]:
    """Test runners strip types unchecked, so only the project's own compiler can tell."""
    project = inside(target.project, str(config_of(run, target).options.get("tsconfigFile", "tsconfig.json")))
    if not installed_for(run, target).find("typescript") or project not in run.tree.files:
        return ()
    with workspaces.reserved(run, target) as name:
        output = type_checks.tsc_errors(run, target, name, None, ())
    return tuple(
        CompileError(inside(target.project, file), int(line), message) for file, line, message in _ERROR.findall(output)
    )
