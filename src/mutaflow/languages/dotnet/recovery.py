"""Recovers the valid mutants that Stryker drops as CompileError.

Stryker compiles all mutants at once, each behind a switch. Some compile only without the switch, as
`Count--` does in `void Add() => Count++;`. And where Stryker cannot tell which mutant broke a
member, its Safe Mode drops them all. Roslyn says which of the dropped mutants compile in the
source. Each of those is later tested in a DLL of its own.
"""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from mutaflow.languages.dotnet import layout, roslyn, servers, source_edits, syntax
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.config import StrykerOptions, listed_in, options_of
from mutaflow.languages.dotnet.mutants import ReportedMutant
from mutaflow.languages.dotnet.projects import restore_key
from mutaflow.languages.dotnet.source_edits import Edit
from mutaflow.languages.dotnet.syntax.calls import calls
from mutaflow.languages.dotnet.syntax.names import attributes
from mutaflow.model.config import Target
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import Parsed
from mutaflow.system import store
from mutaflow.system.files import digest_of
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
    build: Build,
    recompiler: "Recompiler",
    dropped: Sequence[ReportedMutant],
    declarations: str,
) -> dict[str, Recovered]:
    """The dropped mutants that compile and that the user's settings do not ignore, by their ids.

    A file's answers serve again while it, and the hash of the project's `declarations`, stay the same.
    """
    options, by_file = options_of(run.tree, target), defaultdict(list)
    for entry in dropped:
        by_file[entry.mutant.file].append(entry)

    def key_of(file: str) -> str:
        mutants = [(entry.span, entry.mutant.mutator, entry.mutant.replacement) for entry in by_file[file]]
        return digest_of([file, run.tree.hash(file), mutants])

    def checked(entry: ReportedMutant, parsed: Parsed) -> Recovered | None:
        if is_ignored(entry, parsed, options):
            return None
        edits = source_edits.edits_for(parsed, entry.span, entry.mutant.replacement)
        answer = recompiler.check(entry.mutant.file, edits)
        return None if answer["errors"] else Recovered(entry.mutant.file, edits, answer["type"], answer["method"])

    record = store.CachedRecord(build.space.private / "recovered.json", dict[str, list[Recovered | None]])
    setup = digest_of([declarations, options, restore_key(run, target)])
    known = (record.load(setup) if declarations else None) or {}
    keys = {file: key_of(file) for file in by_file}
    unknown = [file for file in by_file if keys[file] not in known]
    texts = [(file, syntax.read(layout.source_data(run, target, file))) for file in unknown]
    for (file, _), parsed in zip(texts, parsed_like(layout.program(run, target), texts), strict=True):
        known[keys[file]] = [checked(entry, parsed) for entry in by_file[file]]
    record.save({key: known[key] for key in keys.values()}, setup)
    answers = (pair for file in by_file for pair in zip(by_file[file], known[keys[file]], strict=True))
    return {entry.mutant.id: mutant for entry, mutant in answers if mutant}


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


class Recompiler:
    """Roslyn with the project loaded. It loads when first asked, and answers one at a time."""

    def __init__(self, run: Run, build: Build) -> None:
        self._run, self._build = run, build
        self._lock = threading.Lock()

    def check(self, file: str, edits: Sequence[Edit]) -> Mapping[str, Any]:
        """The compiler's `errors` for these edits, and the `type` and `method` that hold them."""
        with self._lock:
            return dict(self._call("check", {"mutant": _as_json(file, edits)}))

    def library(self, mutant: Recovered | None) -> bytes:
        """The project's DLL with this mutant in its source. Raises NotBuilt."""
        output = self._build.space.private / "recompiled.dll"
        edited = _as_json(mutant.file, mutant.edits) if mutant else None
        params = {"mutant": edited, "output": str(output)}
        with self._lock:
            if errors := self._call("emit", params):
                raise NotBuilt("\n".join(errors))
            return output.read_bytes()

    def _call(self, method: str, params: Mapping[str, object]) -> Any:
        build, space = self._build, self._build.space
        folder = os.path.normpath((space.root / build.graph.source.path).parent)
        paths = {"arguments": str(build.compiler_arguments), "folder": folder, "root": str(space.root)}
        try:
            with roslyn.lent(self._run, space) as server:
                if server.holds is not self:
                    server.call("load", paths)
                    server.holds = self
                return server.call(method, params)
        except servers.Failed as failed:
            raise failed.as_error("compiling the mutants that Stryker dropped") from None
