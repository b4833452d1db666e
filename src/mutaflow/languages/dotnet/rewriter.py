"""Mono.Cecil as a server, whose source is helpers/Rewriter. It changes compiled assemblies."""

import threading
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from mutaflow.languages.documents import decoded
from mutaflow.languages.dotnet import compiler, workspaces
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.runners import probe
from mutaflow.languages.dotnet.tools import choose_stryker, require_dotnet, stryker_file
from mutaflow.model.config import Target
from mutaflow.system import rpc
from mutaflow.system.run import Run

_CECIL = "Mono.Cecil.dll"


class NotRewritten(Exception):
    """Mono.Cecil cannot read or write an assembly. The message is its own."""


class Rewriter(ExitStack):
    """It starts when it is first asked, and again after a failure. It answers one at a time."""

    def __init__(self, run: Run, target: Target, build: Build) -> None:
        super().__init__()
        self._run, self._target, self._build = run, target, build
        self._log = build.space.private / "rewriter.log"
        self._server: rpc.Client | None = None
        self._lock = threading.Lock()

    def call(self, method: str, params: rpc.Params) -> Any:
        """It raises NotRewritten, or Unsupported if the helper does not compile."""
        common = {"placeholder": probe.PLACEHOLDER, "folders": self._folders}
        with self._lock:
            self._server = self._server or self._started()
            try:
                return self._server.call(method, {**common, **params})
            except rpc.Ended:
                self._server = None
                said = self._log.read_text("utf-8", "replace").strip()
                raise NotRewritten(said.partition("\n")[0]) from None

    def _started(self) -> rpc.Client:
        run, space = self._run, self._build.space
        cecil = stryker_file(choose_stryker(run.tree, self._target), run, _CECIL)
        argv = [require_dotnet().program, compiler.compiled("Rewriter", libraries=[cecil])]
        errors, env = self.enter_context(self._log.open("wb")), workspaces.env_for_tools(space)
        return self.enter_context(rpc.started(argv, cwd=space.private, env=env, errors=errors))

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
