"""Mono.Cecil as a server, whose source is helpers/Rewriter. It changes compiled assemblies."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

from mutaflow.languages.documents import decoded
from mutaflow.languages.dotnet import compiler, servers, workspaces
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.runners import probe
from mutaflow.languages.dotnet.tools import choose_stryker, stryker_file
from mutaflow.model.config import Target
from mutaflow.system import rpc
from mutaflow.system.run import Run

_CECIL = "Mono.Cecil.dll"


class NotRewritten(Exception):
    """Mono.Cecil cannot read or write an assembly. The message is its own."""


class Rewriter:
    """It starts when it is first asked, and again after a failure. It answers one at a time."""

    def __init__(self, run: Run, target: Target, build: Build) -> None:
        self._run, self._target, self._build = run, target, build
        self._lock = threading.Lock()

    def call(self, method: str, params: rpc.Params) -> Any:
        """It raises NotRewritten, or Unsupported if the helper does not compile."""
        common = {"placeholder": probe.PLACEHOLDER, "folders": self._folders}
        space = self._build.space
        try:
            with (
                self._lock,
                servers.lent(self._run, self._program, space.top, workspaces.env_for_tools(space)) as server,
            ):
                return server.call(method, {**common, **params})
        except servers.Failed as failed:
            raise NotRewritten(str(failed)) from None

    @cached_property
    def _program(self) -> Path:
        cecil = stryker_file(choose_stryker(self._run.tree, self._target), self._run, _CECIL)
        return compiler.compiled("Rewriter", libraries=[cecil])

    @cached_property
    def _folders(self) -> list[str]:
        """Where to find other assemblies, whose enums and default values Mono.Cecil must read."""
        build = self._build
        arguments = map(str.strip, decoded(build.compiler_arguments.read_bytes()).splitlines())
        named = (argument for argument in arguments if argument.startswith("/reference:"))
        references = [Path(reference.partition(":")[2].strip('"')) for reference in named]
        # The workers' runs may meanwhile be watching which files of the workspace are read.
        outside = [path for path in references if not path.is_relative_to(build.space.top)]
        return list(dict.fromkeys(str(path.parent) for path in (*outside, *build.assemblies)))
