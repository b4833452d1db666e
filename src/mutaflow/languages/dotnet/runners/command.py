"""The project's own test command, with the mutant written into the source. It is core.command.Command for .NET.

It builds the tests and runs `dotnet test`. For tests that `dotnet test` does not run, it runs `dotnet run`.
"""

import re
import shlex
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mutaflow.languages.dotnet import built_copies, layout, source_edits, syntax, workspaces
from mutaflow.languages.dotnet.build import Build, compile_tests, fresh_build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import filter_of, options_of
from mutaflow.languages.dotnet.projects import EvaluatedProject, msbuild_properties, project_graph, shimmed
from mutaflow.languages.dotnet.runners import platforms
from mutaflow.languages.dotnet.runners.isolated import Platform, run_program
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
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run
from mutaflow.system.workspace import empty_temp_folder, workspace


@contextmanager
def open_command(run: Run, target: Target, injected: Mapping[str, Text]) -> Iterator["OwnCommand"]:
    """`carriers` are texts that stand in for their files."""
    project_graph(run, target)  # which may need a workspace of its own
    with (
        workspaces.leased(run, f"{target.name}/command") as name,
        workspaces.compiler_server(workspace(run.tree, name)),
    ):
        yield OwnCommand(run, target, name, injected)


class OwnCommand:
    def __init__(self, run: Run, target: Target, workspace_name: str, injected: Mapping[str, Text]) -> None:
        self._run = run
        self._target = target
        self._name = workspace_name
        self._carriers = injected
        self._space = workspace(run.tree, workspace_name)
        self._graph = project_graph(run, target)
        self._filter = filter_of(options_of(run.tree, target))
        self._parsed: dict[str, Parsed] = {}
        self._last: tuple[Mutant | None, Build] | None = None
        """The mutant that is built now, if its tests left the workspace as it was."""

    @property
    def line(self) -> str:
        return " && ".join(shlex.join(self._words(project, project.path)) for project in self._graph.tests)

    @property
    def folders(self) -> Sequence[Path]:
        return [self._space.top, self._space.temp]

    def run(self, mutant: Mutant | None, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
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
        texts = dict(self._carriers)
        if mutant:
            parsed = self._parse(mutant.file)
            edits = source_edits.edits_for(parsed, parsed.text.span(mutant.location), mutant.replacement)
            texts[mutant.file] = source_edits.applied(parsed.text, edits)
        written = {path: text.value.encode("utf-8-sig") for path, text in texts.items()}
        overlay = {**shimmed(self._run, self._target)[0], **written}
        return compile_tests(self._run, self._target, self._name, overlay, warnings_are_off=True)

    def _parse(self, file: str) -> Parsed:
        if file not in self._parsed:
            text = self._carriers.get(file) or syntax.read(self._run.tree.read(file))
            [self._parsed[file]] = parsed_like(layout.program(self._run, self._target), [(file, text)])
        return self._parsed[file]

    def _test(self, build: Build, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
        began, memory, space = time.monotonic(), 0, self._space
        scratch = space.temp / "command"
        scratch.mkdir()
        for project in self._graph.tests:
            file = space.root / project.path
            try:
                launch = platforms.launch_of(build, project, self._filter, workspaces.env_of(space), scratch, stop)
                is_served = global_json_asks_for_mtp(self._run.tree, project)
                mtp = Mtp(launch, project.test_framework.takes_vstest_options, None if is_served else project.console)
                more = mtp.options(allowance) if self._runs_on_mtp(project) else []
            except Unsupported as unreadable:
                raise UsageError(unreadable.why, "Correct it.") from None
            except ServerEnded as ended:
                return RunResult(ended.ending, message=workspaces.as_the_user_sees(str(ended), space)), memory
            argv = self._words(project, file.name, ["--no-build", *self._selection(project)], more)
            # `dotnet test` runs the tests in their bin folder, and `dotnet run` does so only if it is told to.
            env = {**launch.env, "RunWorkingDirectory": str(launch.assembly.parent)}
            done = run_program(argv, file.parent, env, scratch / "output", allowance, stop)
            memory = max(memory, done.memory)
            if done.exceeded or done.code:
                message = workspaces.as_the_user_sees(done.output.strip(), space)
                return done.exceeded or RunResult(Ending.FAILED, message=message), memory
        return RunResult(Ending.PASSED, seconds=time.monotonic() - began), memory

    def _words(
        self, project: EvaluatedProject, path: str, for_dotnet: Sequence[str] = (), for_tests: Sequence[str] = ()
    ) -> list[str]:
        if self._runs_on_mtp(project) and global_json_asks_for_mtp(self._run.tree, project):
            return ["dotnet", "test", "--project", path, *for_dotnet, *for_tests]
        if self._runs_on_mtp(project) or (project.test_framework.is_a_program and not self._runs_on_vstest(project)):
            return ["dotnet", "run", "--project", path, *for_dotnet, *(["--", *for_tests] if for_tests else [])]
        return ["dotnet", "test", path, *for_dotnet, *(["--filter", self._filter] if self._filter else [])]

    def _selection(self, project: EvaluatedProject) -> list[str]:
        """The arguments that name the build: its framework and configuration."""
        framework = ["--framework", project.framework] if project.framework else []
        properties = msbuild_properties(self._run.tree, self._target)
        return [*framework, *(f"--property:{argument.removeprefix('-p:')}" for argument in properties)]

    def _runs_on_vstest(self, project: EvaluatedProject) -> bool:
        return runs_under_vstest(project, global_json_asks_for_mtp(self._run.tree, project))

    def _runs_on_mtp(self, project: EvaluatedProject) -> bool:
        return project.is_mtp_application and not self._runs_on_vstest(project)


# Builds the tests and runs them on the user's own library, under their test platform.


_ERROR = re.compile(r"(.+?)\((\d+)[\d,]*\): error (.*)")


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with ExitStack() as stack:
        try:
            build = stack.enter_context(fresh_build(run, target, {}))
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
    own, space, tests = options_of(run.tree, target), build.space, dict[Test, str]()
    empty_temp_folder(space.temp)
    (scratch := space.temp / "runner").mkdir()
    request = AssemblyRequest(None, Isolation.NEW_PROCESS, Limit(seconds), lists_tests=True)
    for project in build.graph.tests:
        platform = platform_of(project, own, global_json_asks_for_mtp(run.tree, project))
        env, stop = workspaces.env_of(space), threading.Event()
        launch = platforms.launch_of(build, project, filter_of(own), env, scratch, stop)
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
