"""The runs that need no instrumentation: the project's own test command, and clean runs.

The command has the mutant written into the source. It builds the tests and runs `dotnet test`, or
`dotnet run` for tests that `dotnet test` does not run. It is `runner.Command` for .NET.

A clean run has no mutant. It runs under the test platform, and gives each test's result.
"""

import re
import shlex
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mutaflow.languages.dotnet import built_copies, layout, source_edits, syntax, workspaces
from mutaflow.languages.dotnet.build import Build, compile_tests, fresh_build, source_bytes
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import filter_of, options_of
from mutaflow.languages.dotnet.projects import EvaluatedProject, msbuild_properties, project_graph, shim_files
from mutaflow.languages.dotnet.runners import platforms
from mutaflow.languages.dotnet.runners.isolated import AssemblyLaunch, Platform, run_program
from mutaflow.languages.dotnet.runners.mtp import Mtp, ServerEnded
from mutaflow.languages.dotnet.runners.platforms import global_json_asks_for_mtp, platform_of, runs_under_vstest
from mutaflow.languages.dotnet.runners.results import AssemblyRequest
from mutaflow.languages.dotnet.runners.sandbox import WorkspaceFiles
from mutaflow.languages.runner import Ending, Isolation, RunResult
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.limits import Allowance, Limit
from mutaflow.model.mutants import Mutant, Test
from mutaflow.model.results import CleanRun, CompileError
from mutaflow.model.text import Text
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run
from mutaflow.system.workspace import empty_temp_folder, workspace

_COMPILE_ERROR = re.compile(r"(.+?)\((\d+)[\d,]*\): error (.*)")


@contextmanager
def open_command(run: Run, target: Target, injected: Mapping[str, Text]) -> Iterator["OwnCommand"]:
    """The command, in a workspace of its own. The `injected` texts stand in for their files."""
    project_graph(run, target)  # which may need a workspace of its own
    with (
        workspaces.leased(run, f"{target.name}/command") as name,
        workspaces.compiler_server(workspace(run.tree, name)),
    ):
        yield OwnCommand(run, target, name, injected)


class OwnCommand:
    def __init__(
        self,
        run: Run,
        target: Target,
        workspace_name: str,
        injected: Mapping[str, Text],
    ) -> None:
        self._run = run
        self._target = target
        self._name = workspace_name
        self._injected = injected
        self._space = workspace(run.tree, workspace_name)
        self._graph = project_graph(run, target)
        self._filter = filter_of(options_of(run.tree, target))
        self._parsed: dict[str, Parsed] = {}
        self._last: tuple[Mutant | None, Build] | None = None
        """The mutant that is built now, if its tests left the workspace as it was."""

    @property
    def line(self) -> str:
        commands = (self._words(project, project.path) for project in self._graph.tests)
        return " && ".join(map(shlex.join, commands))

    @property
    def folders(self) -> Sequence[Path]:
        return [self._space.top, self._space.temp]

    def run(
        self,
        mutant: Mutant | None,
        allowance: Allowance,
        stop: threading.Event,
    ) -> tuple[RunResult, int]:
        last, self._last = self._last, None
        try:
            build = last[1] if last and last[0] == mutant else self._build(mutant)
        except RunFailed as failure:
            if not (mutant and any(": error " in line for line in failure.evidence)):
                raise
            return RunResult(Ending.NOT_BUILT, message="\n".join(failure.evidence)), 0
        empty_temp_folder(self._space.temp)
        state = FolderState(self._space.top, built_copies.is_never_built)
        try:
            return self._test(build, allowance, stop)
        finally:
            self._last = None if state.remove_changes() else (mutant, build)

    def _build(self, mutant: Mutant | None) -> Build:
        texts = dict(self._injected)
        if mutant:
            parsed = self._parse(mutant.file)
            span = parsed.text.span(mutant.location)
            edits = source_edits.edits_for(parsed, span, mutant.replacement)
            texts[mutant.file] = source_edits.applied(parsed.text, edits)
        overlay = {**shim_files(self._run, self._target), **source_bytes(texts)}
        return compile_tests(self._run, self._target, self._name, overlay, warnings_are_off=True)

    def _parse(self, file: str) -> Parsed:
        if file not in self._parsed:
            data = layout.source_data(self._run, self._target, file)
            text = self._injected.get(file) or syntax.read(data)
            program = layout.program(self._run, self._target)
            [self._parsed[file]] = parsed_like(program, [(file, text)])
        return self._parsed[file]

    def _test(
        self,
        build: Build,
        allowance: Allowance,
        stop: threading.Event,
    ) -> tuple[RunResult, int]:
        began, memory, space = time.monotonic(), 0, self._space
        scratch, env = space.temp / "command", workspaces.env_of(space)
        scratch.mkdir()
        for project in self._graph.tests:
            try:
                launch = platforms.launch_of(build, project, self._filter, env, scratch, stop)
                for_tests = self._arguments_for_tests(project, launch, allowance)
            except Unsupported as unreadable:
                raise UsageError(unreadable.why, "Correct it.") from None
            except ServerEnded as ended:
                message = workspaces.as_the_user_sees(str(ended), space)
                return RunResult(ended.ending, message=message), memory
            file = space.root / project.path
            argv = self._words(project, file.name, self._naming_the_build(project), for_tests)
            # `dotnet test` runs the tests in their bin folder. `dotnet run` has to be told to.
            its_env = {**launch.env, "RunWorkingDirectory": str(launch.assembly.parent)}
            done = run_program(argv, file.parent, its_env, scratch / "output", allowance, stop)
            memory = max(memory, done.memory)
            if done.exceeded or done.code:
                message = workspaces.as_the_user_sees(done.output.strip(), space)
                return done.exceeded or RunResult(Ending.FAILED, message=message), memory
        return RunResult(Ending.PASSED, seconds=time.monotonic() - began), memory

    def _arguments_for_tests(
        self,
        project: EvaluatedProject,
        launch: AssemblyLaunch,
        allowance: Allowance,
    ) -> list[str]:
        """The arguments that apply the user's filter and run settings, where VSTest does not."""
        if not self._runs_on_mtp(project):
            return []
        console = None if self._asks_for_mtp(project) else project.console
        return Mtp(launch, project.test_framework.takes_vstest_options, console).options(allowance)

    def _words(
        self,
        project: EvaluatedProject,
        path: str,
        for_dotnet: Sequence[str] = (),
        for_tests: Sequence[str] = (),
    ) -> list[str]:
        if self._runs_on_mtp(project) and self._asks_for_mtp(project):
            return ["dotnet", "test", "--project", path, *for_dotnet, *for_tests]
        can_run_itself = project.is_mtp_application or project.test_framework.is_a_program
        if can_run_itself and not self._runs_on_vstest(project):
            passed_on = ["--", *for_tests] if for_tests else []
            return ["dotnet", "run", "--project", path, *for_dotnet, *passed_on]
        filtering = ["--filter", self._filter] if self._filter else []
        return ["dotnet", "test", path, *for_dotnet, *filtering]

    def _naming_the_build(self, project: EvaluatedProject) -> list[str]:
        """The arguments that make `dotnet` use our build, by its framework and configuration."""
        framework = ["--framework", project.framework] if project.framework else []
        properties = msbuild_properties(self._run.tree, self._target)
        spelt_out = [f"--property:{argument.removeprefix('-p:')}" for argument in properties]
        return ["--no-build", *framework, *spelt_out]

    def _asks_for_mtp(self, project: EvaluatedProject) -> bool:
        return global_json_asks_for_mtp(self._run.tree, project)

    def _runs_on_vstest(self, project: EvaluatedProject) -> bool:
        return runs_under_vstest(project, self._asks_for_mtp(project))

    def _runs_on_mtp(self, project: EvaluatedProject) -> bool:
        return project.is_mtp_application and not self._runs_on_vstest(project)


# Clean runs


def clean_runs(
    run: Run,
    target: Target,
    times: int,
    seconds: float,
) -> Generator[CleanRun, None, None]:
    with ExitStack() as stack:
        try:
            build = stack.enter_context(fresh_build(run, target, {}))
        except RunFailed as failure:
            output = "\n".join([failure.what, *failure.evidence])
            yield CleanRun(errors=_compile_errors(failure.evidence), unloadable=output)
            return
        files = WorkspaceFiles(run.tree, build)
        stack.callback(files.close)
        for _ in range(times):
            try:
                clean = _clean_run(run, target, build, seconds)
            except Unsupported as unreadable:
                raise UsageError(unreadable.why, "Correct it.") from None
            files.put_back()
            yield clean


def _compile_errors(lines: Iterable[str]) -> tuple[CompileError, ...]:
    errors = (match.groups() for match in map(_COMPILE_ERROR.fullmatch, lines) if match)
    return tuple(CompileError(file.replace("\\", "/"), int(line), text) for file, line, text in errors)


def _clean_run(run: Run, target: Target, build: Build, seconds: float) -> CleanRun:
    options, space = options_of(run.tree, target), build.space
    empty_temp_folder(space.temp)
    scratch, env = space.temp / "runner", workspaces.env_of(space)
    scratch.mkdir()
    request = AssemblyRequest(None, Isolation.NEW_PROCESS, Limit(seconds), lists_tests=True)
    failures: dict[Test, str] = {}
    for project in build.graph.tests:
        platform = platform_of(project, options, global_json_asks_for_mtp(run.tree, project))
        never = threading.Event()
        launch = platforms.launch_of(build, project, filter_of(options), env, scratch, never)
        result = platforms.runner_of(project, platform or Platform.VSTEST, launch).run(request)
        for name, test in result.tests.items():
            if not test.skipped:
                failure = "" if test.failure is None else test.failure.strip() or "it failed"
                failures[Test(name, name)] = workspaces.as_the_user_sees(failure, space)
        if result.ending is Ending.TIMED_OUT:
            return CleanRun(failures, aborted=f"the tests did not end within {seconds:.0f} s")
        if not (result.passed or result.culprit):
            return CleanRun(failures, aborted=workspaces.as_the_user_sees(result.message, space))
    return CleanRun(failures)
