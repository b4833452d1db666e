"""One worker's host for one suite: a folder and a process, both renewed whenever they may hold state."""

import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from mutaflow.languages.dotnet.bench import Bench, Suite
from mutaflow.languages.dotnet.folder import Folder, copies_of
from mutaflow.languages.dotnet.host import process, program
from mutaflow.languages.dotnet.host.limits import GIB, Limits
from mutaflow.languages.dotnet.host.settings import Settings
from mutaflow.languages.dotnet.host.wire import Ask, Ending, Outcome
from mutaflow.system.files import remove
from mutaflow.system.processes import Env

_GROWTH = GIB // 3
"""Load contexts are never unloaded: a process that has grown by this much since its first answer is replaced."""
_RUNTIME: Env = {
    "DOTNET_EnableDiagnostics": "0",  # its sockets would lie in the temporary folder
    "STRYKER_MUTANT_FILE": None,  # it would override the switch
}


class Runner(Protocol):
    """All that decisions need of a host."""

    def run(self, ask: Ask, limits: Limits) -> Outcome: ...

    def retire(self) -> None:
        """The next ask goes to a new process, in a folder as good as new."""


@dataclass(frozen=True)
class Recipe:
    """How to make a host for a suite."""

    bench: Bench
    suite: Suite
    settings: Settings
    program: Path

    @property
    def instrumented(self) -> Path:
        return self.suite.assembly.with_name(self.bench.mutated)

    def overlay(self, library: Path) -> Mapping[str, Path]:
        """Our program, and `library` in place of every copy of the mutated assembly."""
        copies = copies_of(self.bench.original, self.suite.assembly.parent, self.bench.mutated)
        return dict.fromkeys([self.bench.mutated, *copies], library) | {program.NAME: self.program}


class Host:
    def __init__(self, recipe: Recipe, name: str, stop: threading.Event, library: Path | None = None) -> None:
        """`library` takes the place of the instrumented DLL."""
        bench, assembly = recipe.bench, recipe.suite.assembly
        self.folder = Folder(assembly.parent, name, recipe.overlay(library or recipe.instrumented))
        self.assembly = self.folder.path / assembly.name
        self.held = 0
        """Bytes of memory after the process's first answer."""
        self._temp = bench.workspace.temp / name
        self.env = {**bench.env, **dict.fromkeys(bench.workspace.env, str(self._temp)), **recipe.settings.env}
        self._recipe = recipe
        self._stop = stop
        self._stack = ExitStack()
        self._process: process.Process | None = None
        self._count = 0
        self._spoilt = False

    def run(self, ask: Ask, limits: Limits) -> Outcome:
        if ask.fresh and self._spoilt:
            self.retire()
        if ask.fresh:
            self._empty_temp()
        first = self._process is None
        running = self._process = self._process or self._start()
        began = time.monotonic()
        try:
            outcome = running.ask(ask, limits)
        except BaseException:
            self.retire()
            raise
        outcome = replace(outcome, seconds=time.monotonic() - began, process=self._count, first=first)
        if outcome.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            self.retire()
            return outcome
        self.held = running.memory() if first else self.held
        changed = outcome.changed or self.folder.change()
        self._spoilt |= bool(changed) or outcome.haunted or running.memory() > self.held + _GROWTH
        return replace(outcome, changed=changed)

    def retire(self) -> None:
        self._process, self._spoilt = None, False
        self._stack.close()

    def close(self) -> None:
        try:
            self.retire()
        finally:
            self.folder.delete()

    def _empty_temp(self) -> None:
        try:
            self._temp.mkdir(parents=True, exist_ok=True)
            for path in self._temp.iterdir():
                remove(path)
        except OSError:  # the process holds one of them, or writes there still
            self.retire()
            shutil.rmtree(self._temp, ignore_errors=True)
            self._temp.mkdir(exist_ok=True)

    def _start(self) -> process.Process:
        self.folder.restore()
        self._count += 1
        argv: list[str | Path] = ["dotnet", "exec", "--runtimeconfig", self.assembly.with_suffix(".runtimeconfig.json")]
        if (deps := self.assembly.with_suffix(".deps.json")).exists():
            argv += ["--depsfile", deps]
        argv.append(self.folder.path / program.NAME)
        errors, settings = self._temp.with_suffix(".log"), self._recipe.settings
        started = process.started(argv, self.folder.path, {**_RUNTIME, **self.env}, errors, self._stop)
        running = self._stack.enter_context(started)
        bench = self._recipe.bench
        names = {"assembly": str(self.assembly), "mutated": Path(bench.mutated).stem, "filter": bench.test_filter}
        running.tell({**names, "parameters": settings.parameters, "list_rows": settings.list_rows})
        return running
