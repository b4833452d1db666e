"""The workspaces of .NET targets, and the `dotnet` commands that run in them."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mutaflow.languages.dotnet.tools import ENV_FOR_TOOLS, INSTALL_SDK, require_dotnet
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed, UsageError
from mutaflow.system import lock, processes, store
from mutaflow.system.files import digest, remove
from mutaflow.system.processes import Env
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, workspace

HOOK = Path(__file__).parent / "msbuild/mutaflow.props"
_ABOUT_OBJ = ("restored", "arguments-key", "solution")
"""The markers in `private` that say what `obj` holds. Another target's build may change that."""


@contextmanager
def leased(run: Run, name: str) -> Iterator[str]:
    """The name of a workspace that no other task of this run is using.

    `name` is `target` or `target/purpose`. All targets share the copies that serve one purpose, and
    each has its own `private` folder there. The result differs after another target has had its
    turn, so nothing that was noted under it is trusted any longer.
    """
    target, _, purpose = name.partition("/")
    busy = _leased_copies(run.outermost)
    with lock.for_threads(run.tree.home):
        copies = (f"dotnet/{purpose}/{number}" for number in count())
        copy = next(candidate for candidate in copies if candidate not in busy)
        busy.add(copy)
    try:
        yield f"{copy}|{target}|{_turn(workspace(run.tree, f'{copy}|{target}'), target)}"
    finally:
        busy.discard(copy)


@until_refresh
def _leased_copies(run: Run) -> set[str]:
    return set()


def _turn(space: Workspace, target: str) -> int:
    """How often the copy has passed from one target to another, this time included."""
    record = store.CachedRecord(space.top.with_name("turn.json"), tuple[str, int])
    last, turn = record.load() or ("", 0)
    if last == target:
        return turn
    for marker in _ABOUT_OBJ:
        remove(space.private / marker)
    record.save((target, turn + 1))
    return turn + 1


def env_of(space: Workspace) -> dict[str, str]:
    return {**require_dotnet().env, **space.env}


def env_for_tools(space: Workspace) -> dict[str, str]:
    """The variables of a process in which none of the user's tests runs."""
    return {**env_of(space), **ENV_FOR_TOOLS}


@contextmanager
def compiler_server(space: Workspace) -> Iterator[None]:
    """Keeps one compiler running for all the builds of a workspace, which else start their own."""
    dotnet = require_dotnet()
    if sys.platform == "win32":
        yield
        return
    server = dotnet.roslyn / "VBCSCompiler.dll"
    argv: processes.Argv = [dotnet.program, "exec", server, f"-pipename:{_pipe_of(space)}"]
    env = {**dotnet.env, **ENV_FOR_TOOLS}
    with processes.started(argv, cwd=dotnet.root, env=env, stdout=subprocess.DEVNULL):
        yield


def _pipe_of(space: Workspace) -> str:
    return f"mutaflow-{digest(str(space.top))[:12]}"


def msbuild(
    run: Run,
    target: Target,
    space: Workspace,
    project: str,
    arguments: Sequence[str],
    env: Env,
) -> None:
    """Runs MSBuild on a project, from its folder so that its global.json counts."""
    file, log = space.root / project, run.log(f"{target.name}-build")
    env = {**env_for_tools(space), **env, "CustomBeforeDirectoryBuildProps": str(HOOK)}
    if sys.platform != "win32":  # a compiler server of our own ends with the process group
        env |= {"UseSharedCompilation": "true", "SharedCompilationId": _pipe_of(space)}
    argv: list[str | Path] = [require_dotnet().program, "msbuild", file.name]
    argv += [f"-maxCpuCount:{run.workers}", "-nologo", "-verbosity:minimal", "-nodeReuse:false"]
    argv += ["-property:NuGetAudit=false", *arguments]
    ended = processes.run(argv, cwd=file.parent, env=env, log=log, max_silence=target.max_silence)
    if ended.code:
        raise _build_failure(project, as_the_user_sees(ended.output, space), log)


def does_not_compile(run: Run, target: Target, space: Workspace, errors: Sequence[str]) -> MutaflowError:
    """The error that MSBuild would have given for these lines of the compiler's."""
    log, output = run.log(f"{target.name}-build"), "".join(f"{line}\n" for line in errors)
    with log.open("a", encoding="utf-8") as file:
        file.write(output)
    return _build_failure(target.tests[0], as_the_user_sees(output, space), log)


def _build_failure(project: str, output: str, log: Path) -> MutaflowError:
    if asked := [line.strip() for line in output.splitlines() if "Requested SDK version" in line]:
        return UsageError(
            f"the global.json of {project} asks for an SDK that is missing",
            'Install that SDK, or put "rollForward": "latestMajor" under "sdk" in global.json.',
            [*asked, f"Installed: {', '.join(require_dotnet().sdks)}"],
        )
    evidence = _error_lines(output)
    if "NETSDK1045" in output:
        return UsageError(f"no installed .NET SDK can build {project}", INSTALL_SDK, evidence)
    remedy = f"Correct that, and run again. The whole log is {log}."
    return RunFailed(f"{project} does not build", remedy, evidence)


def _error_lines(output: str) -> list[str]:
    """MSBuild's errors, each once and without the project at its end, or else its last lines."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if ": error " in line]
    shortened = [line.rsplit(" [", 1)[0] if line.endswith("]") else line for line in errors]
    return list(dict.fromkeys(shortened))[:20] or lines[-15:]


def as_the_user_sees(text: str, space: Workspace) -> str:
    """The text, with the workspace's paths made relative to pipeline.yaml."""
    for folder in (space.root, *space.root.parents):
        if folder.is_relative_to(space.top):
            up = "" if folder == space.root else f"{space.relative(folder)}/"
            text = text.replace(f"{folder}/", up).replace(f"{folder}\\", up)
    return text
