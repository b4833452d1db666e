"""Builds the tests and runs them on the user's own library, under their test platform."""

import re
import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack

from mutaflow.languages.dotnet import building, choices, options, workspaces
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.choices import Platform
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.runners import platforms
from mutaflow.languages.dotnet.runners.results import AssemblyRequest
from mutaflow.languages.dotnet.runners.sandbox import WorkspaceFiles
from mutaflow.languages.runner import Ending, Isolation
from mutaflow.model.clean_runs import CleanRun, CompileError
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.limits import Limit
from mutaflow.model.mutants import Test
from mutaflow.system import temp
from mutaflow.system.run import Run

_ERROR = re.compile(r"(.+?)\((\d+)[\d,]*\): error (.*)")


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with ExitStack() as stack:
        try:
            build = stack.enter_context(building.built(run, target, {}))
        except RunFailed as failure:
            yield CleanRun(errors=errors_in(failure.evidence), unloadable="\n".join([failure.what, *failure.evidence]))
            return
        files = WorkspaceFiles(run.tree, build)
        stack.callback(files.close)
        for _ in range(times):
            try:
                clean = _once(run, target, build, seconds)
            except Unsupported as unreadable:
                raise UsageError(unreadable.why, "Correct it.") from None
            files.put_back()
            yield clean


def errors_in(lines: Iterable[str]) -> tuple[CompileError, ...]:
    errors = filter(None, map(_ERROR.fullmatch, lines))
    return tuple(CompileError(error[1].replace("\\", "/"), int(error[2]), error[3]) for error in errors)


def _once(run: Run, target: Target, build: Build, seconds: float) -> CleanRun:
    own, space, tests = options.of(run.tree, target), build.space, dict[Test, str]()
    temp.make_empty(space.temp)
    (scratch := space.temp / "runner").mkdir()
    request = AssemblyRequest(None, Isolation.NEW_PROCESS, Limit(seconds), lists_tests=True)
    for project in build.graph.tests:
        platform = choices.platform_of(project, own, choices.global_json_asks_for_mtp(run.tree, project))
        env, stop = workspaces.env_of(space), threading.Event()
        launch = platforms.launch_of(build, project, choices.filter_of(own), env, scratch, stop)
        result = platforms.runner_of(project, platform or Platform.VSTEST, launch).run(request)
        for name, test in result.tests.items():
            if not test.skipped:
                failure = "" if test.failure is None else test.failure.strip() or "it failed"
                tests[Test(name, name)] = workspaces.as_the_user_sees(failure, space)
        if result.ending is Ending.TIMED_OUT:
            return CleanRun(tests, aborted=f"the tests did not end within {seconds:.0f} s")
        if not (result.passed or result.culprit):
            return CleanRun(tests, aborted=workspaces.as_the_user_sees(result.message, space))
    return CleanRun(tests)
