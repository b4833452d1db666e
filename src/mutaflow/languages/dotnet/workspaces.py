"""The workspaces of .NET targets: one for each use at a time, and the `dotnet` commands that run in them."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mutaflow.languages.dotnet.tools import ENV_FOR_TOOLS, INSTALL_SDK, require_dotnet
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.system import lock, processes
from mutaflow.system.files import digest, read_record, remove, write_atomically
from mutaflow.system.processes import Env
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, workspace

HOOK = Path(__file__).parent / "msbuild/mutaflow.props"
_ABOUT_OBJ = ("restored", "arguments-key", "solution")
"""The markers in `private` that say what `obj` holds. Another target's restore or build may have changed that."""


@contextmanager
def leased(run: Run, name: str) -> Iterator[str]:
    """The name of a workspace that no other task of this run is using. `name` is `target` or `target/purpose`.

    All targets share the copies that serve one purpose, and each has its own `private` folder there.
    The name differs after another target has had its turn, so nothing that was noted under it is trusted any longer.
    """
    target, _, purpose = name.partition("/")
    busy = _leased_copies(run.outermost)
    with lock.for_threads(run.tree.home):
        copy = next(each for number in count() if (each := f"dotnet/{purpose}/{number}") not in busy)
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
    record = space.top.with_name("turn.json")
    last, turn = read_record(record, tuple[str, int]) or ("", 0)
    if last == target:
        return turn
    for marker in _ABOUT_OBJ:
        remove(space.private / marker)
    write_atomically(record, json.dumps([target, turn + 1]))
    return turn + 1


def env_of(space: Workspace) -> dict[str, str]:
    return {**require_dotnet().env, **space.env}


def env_for_tools(space: Workspace) -> dict[str, str]:
    """For a process in which none of the user's tests runs."""
    return {**env_of(space), **ENV_FOR_TOOLS}


@contextmanager
def compiler_server(space: Workspace) -> Iterator[None]:
    """Keeps one compiler running for all the builds of a workspace. Without it, each build starts its own."""
    dotnet = require_dotnet()
    if sys.platform == "win32":
        yield
        return
    argv: processes.Argv = [dotnet.program, "exec", dotnet.roslyn / "VBCSCompiler.dll", f"-pipename:{_pipe_of(space)}"]
    with processes.started(argv, cwd=dotnet.root, env={**dotnet.env, **ENV_FOR_TOOLS}, stdout=subprocess.DEVNULL):
        yield


def _pipe_of(space: Workspace) -> str:
    return f"mutaflow-{digest(str(space.top))[:12]}"


def msbuild(run: Run, target: Target, space: Workspace, project: str, arguments: Sequence[str], env: Env) -> None:
    """Runs MSBuild on a project, from its folder so that its global.json counts."""
    file, log = space.root / project, run.log(f"{target.name}-build")
    env = {**env_for_tools(space), **env, "CustomBeforeDirectoryBuildProps": str(HOOK)}
    if sys.platform != "win32":  # a compiler server of our own ends with the process group
        env |= {"UseSharedCompilation": "true", "SharedCompilationId": _pipe_of(space)}
    argv: processes.Argv = [require_dotnet().program, "msbuild", file.name, f"-maxCpuCount:{run.workers}"]
    quiet = ("-nologo", "-verbosity:minimal", "-nodeReuse:false", "-property:NuGetAudit=false")
    ended = processes.run(
        [*argv, *quiet, *arguments], cwd=file.parent, env=env, log=log, max_silence=target.max_silence
    )
    if not ended.code:
        return
    evidence = error_lines(as_the_user_sees(ended.output, space))
    if asked := [line.strip() for line in ended.output.splitlines() if "Requested SDK version" in line]:
        remedy = 'Install that SDK, or put "rollForward": "latestMajor" under "sdk" in global.json.'
        installed = f"Installed: {', '.join(require_dotnet().sdks)}"
        raise UsageError(f"the global.json of {project} asks for an SDK that is missing", remedy, [*asked, installed])
    if "NETSDK1045" in ended.output:
        raise UsageError(f"no installed .NET SDK can build {project}", INSTALL_SDK, evidence)
    raise RunFailed(f"{project} does not build", f"Correct that, and run again. The whole log is {log}.", evidence)


def error_lines(output: str) -> list[str]:
    """MSBuild's errors, each once and without the project's name at its end; failing that, the last lines."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line.rsplit(" [", 1)[0] if line.endswith("]") else line for line in lines if ": error " in line]
    return list(dict.fromkeys(errors))[:20] or lines[-15:]


def as_the_user_sees(text: str, space: Workspace) -> str:
    """With the workspace's paths made relative to pipeline.yaml."""
    for folder in (space.root, *space.root.parents):
        if folder.is_relative_to(space.top):
            up = "" if folder == space.root else f"{space.relative(folder)}/"
            text = text.replace(f"{folder}/", up).replace(f"{folder}\\", up)
    return text
