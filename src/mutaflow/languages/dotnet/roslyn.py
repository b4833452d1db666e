"""The SDK's Roslyn as a server, whose source is helpers/Roslyn.

It parses C# for syntax/, compiles edits for rebuild.py, and runs Stryker's classes for mutator.py.
With the user's project loaded, it binds code for the extras, and compiles recovered mutants.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.languages.dotnet import compiler, servers, workspaces
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.languages.protocol import CompilerCall
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.text import Span
from mutaflow.system import rpc
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace

_LIBRARIES = ("Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll")


def program() -> Path:
    """The server's DLL. It is built once for each SDK."""
    folder = require_dotnet().roslyn
    try:
        return compiler.compiled("Roslyn", libraries=[folder / name for name in _LIBRARIES])
    except compiler.Unsupported as error:
        remedy = "Install a .NET SDK of version 8 or later."
        raise UsageError("the C# parser did not build", remedy, [error.why]) from None


def lent(run: Run, space: Workspace) -> AbstractContextManager[servers.Server]:
    """The server of a workspace, which all its targets share."""
    return servers.lent(run, program(), space.top, workspaces.env_for_tools(space))


@dataclass(frozen=True)
class LoadedProject:
    """A running server that holds the user's project."""

    server: rpc.Client
    log: Path
    purpose: str
    """What it is there for. It completes "while it was ..."."""

    def call(self, method: str, params: rpc.Params) -> Any:
        try:
            return self.server.call(method, params)
        except rpc.Ended:
            raise RunFailed(
                f"the C# compiler ended while it was {self.purpose}",
                f"Run `mutaflow doctor` to check the toolchain. The whole log is {self.log}.",
                self.log.read_text("utf-8", "replace").splitlines()[:12],
            ) from None


@contextmanager
def loaded(call: CompilerCall, log: Path, purpose: str) -> Iterator[LoadedProject]:
    """Starts a server, which loads the project while the caller goes on."""
    argv = [require_dotnet().program, program()]
    paths = {"arguments": call.arguments, "folder": call.folder, "root": call.root}
    with (
        log.open("ab") as errors,
        rpc.started(argv, cwd=call.folder, env=call.env, errors=errors) as server,
    ):
        server.notify("load", {name: str(path) for name, path in paths.items()})
        yield LoadedProject(server, log, purpose)


def edit(span: Span, text: str) -> dict[str, object]:
    """An edit, as the server reads it."""
    return {"start": span.start, "end": span.end, "text": text}
