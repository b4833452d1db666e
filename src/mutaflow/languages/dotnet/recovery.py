"""Recovers the valid mutants that Stryker drops as CompileError.

Stryker compiles all mutants at once, each behind a switch. Some compile only without the switch, as
`Count--` does in `void Add() => Count++;`. And where Stryker cannot tell which mutant broke a
member, its Safe Mode drops them all. Roslyn says which of the dropped mutants compile in the
source. Each of those is later tested in a DLL of its own.
"""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any

from mutaflow.languages.dotnet import layout, roslyn, source_edits, syntax, workspaces
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.config import StrykerOptions, listed_in
from mutaflow.languages.dotnet.mutants import ReportedMutant
from mutaflow.languages.dotnet.source_edits import Edit
from mutaflow.languages.dotnet.syntax.calls import calls
from mutaflow.languages.dotnet.syntax.names import attributes
from mutaflow.languages.protocol import CompilerCall
from mutaflow.model.config import Target
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system.run import Run

_MUTATORS = {
    "Statements": "Statement",
    "Arithmetic operators": "Arithmetic",
    "Block statements": "Block",
    "Equality operators": "Equality",
    "Boolean literals": "Boolean|Negate|LogicalNot",
    "Logical operators": "Logical mutation",
    "Assignment statements": r"\w+Assignment",
    "Unary operators": "Unary|BitwiseNot",
    "Update operators": r"\w+crement",
    "Checked statements": "Remove checked",
    "Linq methods": "Linq",
    "String literals": "String mutation",
    "Bitwise operators": "Bitwise mutation",
    "Array initializer": r"\w+ initializer",
    "Regular expressions": "Regex",
    "Null coalescing": "Null coalescing",
    "Math methods": "Math",
    "String Method": "String Method",
    "Conditional operators": "Conditional",
    "Collection expressions": "Collection expression",
}
"""Each kind of mutator that `ignore-mutations` can name, with the start of its mutants' names."""


@dataclass(frozen=True)
class Recovered:
    """A dropped mutant that compiles in the source."""

    file: str
    edits: list[Edit]
    type: str
    method: str
    """The compiled member that holds it. It is empty if a static initialiser does."""


class NotBuilt(Exception):
    """A mutant does not compile. The message has the compiler's errors."""


def recover(
    run: Run,
    target: Target,
    recompiler: "Recompiler",
    dropped: Sequence[ReportedMutant],
    options: StrykerOptions,
) -> dict[str, Recovered]:
    """The dropped mutants that compile and that the user's settings do not ignore, by their ids."""
    files = list(dict.fromkeys(entry.mutant.file for entry in dropped))
    texts = [(file, syntax.read(layout.source_data(run, target, file))) for file in files]
    parsed = dict(zip(files, parsed_like(layout.program(run, target), texts), strict=True))
    recovered = {}
    for entry in dropped:
        file = entry.mutant.file
        if not is_ignored(entry, parsed[file], options):
            edits = source_edits.edits_for(parsed[file], entry.span, entry.mutant.replacement)
            answer = recompiler.check(file, edits)
            if not answer["errors"]:
                mutant = Recovered(file, edits, answer["type"], answer["method"])
                recovered[entry.mutant.id] = mutant
    return recovered


def is_ignored(entry: ReportedMutant, parsed: Parsed, options: StrykerOptions) -> bool:
    """Whether a filter would have removed the mutant. Stryker filters none of those it drops."""
    kinds, methods = listed_in(options, "ignore-mutations"), listed_in(options, "ignore-methods")
    if any(_is_of_kind(entry.mutant.mutator, kind) for kind in kinds):
        return True
    around = source_edits.node_at(parsed.root, entry.span).ancestors()
    if any("ExcludeFromCodeCoverage" in attributes(node) for node in around):
        return True
    if not methods:
        return False
    enclosing = (names for call, names in calls(parsed.root) if call.holds(entry.span))
    callees = (name for names in enclosing for name in names)
    return any(_is_named(callee, method) for callee in callees for method in methods)


def _is_of_kind(mutator: str, kind: str) -> bool:
    """Whether an entry of `ignore-mutations` means this mutator.

    It is a part of a name in _MUTATORS, Stryker's short form of one, or `linq.` and a method.
    """
    kind = kind.lower()
    if kind.startswith("linq."):
        return mutator.lower().startswith(f"linq method mutation ({kind.removeprefix('linq.')}()")
    wanted = kind.replace(" ", "").replace("regex", "regular")
    starts = [start for name, start in _MUTATORS.items() if wanted in name.lower().replace(" ", "")]
    return bool(starts and re.match(starts[0], mutator))


def _is_named(callee: str, pattern: str) -> bool:
    return fnmatchcase(f".{callee}".lower(), f"*.{pattern}".lower())


def _as_json(file: str, edits: Sequence[Edit]) -> dict[str, object]:
    return {"file": file, "edits": [roslyn.edit(*edit) for edit in edits]}


class Recompiler(ExitStack):
    """Roslyn with the project loaded. It starts when first asked, and answers one at a time."""

    def __init__(self, run: Run, target: Target, build: Build) -> None:
        super().__init__()
        self._build = build
        self._log = partial(run.log, f"{target.name}-recompiler")
        self._lock = threading.Lock()

    def start(self) -> None:
        """Loads the project in the background, ahead of the first question."""
        with self._lock:
            _ = self._project

    def check(self, file: str, edits: Sequence[Edit]) -> Mapping[str, Any]:
        """The compiler's `errors` for these edits, and the `type` and `method` that hold them."""
        with self._lock:
            return dict(self._project.call("check", {"mutant": _as_json(file, edits)}))

    def library(self, mutant: Recovered | None) -> bytes:
        """The project's DLL with this mutant in its source. Raises NotBuilt."""
        output = self._build.space.private / "recompiled.dll"
        edited = _as_json(mutant.file, mutant.edits) if mutant else None
        params = {"mutant": edited, "output": str(output)}
        with self._lock:
            if errors := self._project.call("emit", params):
                raise NotBuilt("\n".join(errors))
            return output.read_bytes()

    @cached_property
    def _project(self) -> roslyn.LoadedProject:
        build, space = self._build, self._build.space
        folder, env = (space.root / build.graph.source.path).parent, workspaces.env_for_tools(space)
        call = CompilerCall(space.root, folder, build.compiler_arguments, env)
        purpose = "compiling the mutants that Stryker dropped"
        return self.enter_context(roslyn.loaded(call, self._log(), purpose))
