"""Reads: the files, folders and variables that runs have read, and their hashes as they are now.

They are hashed from the user's tree and our own environment, so no engine has to start for that.
A read whose name is a language's own can be hashed only by a session's recorder.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core import variables
from mutaflow.languages.protocol import Layout, Recorder
from mutaflow.model.footprints import ENVIRONMENT, FILE, FOLDER, PLACE, VARIABLE
from mutaflow.system import workspace
from mutaflow.system.files import digest
from mutaflow.system.run import is_a_log_of_ours
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class Reads:
    """Hashes the reads of one target.

    Paths are compared in any letter case, because Windows and macOS find a file in any.
    """

    tree: Tree
    layout: Layout

    def hashes(self, reads: Iterable[str], recorder: Recorder | None = None) -> dict[str, str]:
        return {read: self._hash(read, "", recorder) or "" for read in sorted(reads)}

    def stale(self, hashes: Mapping[str, str], recorder: Recorder | None = None) -> frozenset[str]:
        """The reads that have changed. With no recorder, a language's own count as unchanged."""
        return frozenset(
            read for read, known in hashes.items() if self._hash(read, known, recorder) not in (known, None)
        )

    def of_variables(self, reads: Collection[str]) -> dict[str, str]:
        """Hashes for `variables.have_changed`. Neither these reads nor the layout change unless one does."""
        named = {read for read in reads if read.startswith(VARIABLE)}
        named |= {VARIABLE + name for name in self.layout.variables}
        if ENVIRONMENT in reads:
            named |= {variables.ALL_NAMES, *(VARIABLE + name for name in self._mentioned)}
        return {read: variables.hash_of(read, self._variables) for read in sorted(named)}

    def starting_an_engine(self, reads: Iterable[str], recorder: Recorder) -> set[str]:
        """What may change the build or a clean run, though it is in no footprint.

        A run may look for a file that is absent, and that can go unseen.
        So a new neighbour of any file that was read starts an engine, whose dry run then tells.
        """
        built = {FILE + path for path in recorder.read_by_builds()}
        folders = {posixpath.dirname(path) for path in files_among([*reads, *built])}
        return built | {FOLDER + folder for folder in folders if folder}

    def of_unrecorded_runs(self) -> set[str]:
        """All that any run may have read, where the runner does not say."""
        others = self.tree.files.keys() - self.layout.code
        seen = workspace.read_in_any_workspace(self.tree, others)
        files = others if seen is None else seen.union(self.layout.data)
        return {ENVIRONMENT, *(FILE + path for path in files)}

    def _hash(self, read: str, like: str, recorder: Recorder | None) -> str | None:
        path = posixpath.normpath(read.partition(":")[2].lower())
        if read.startswith(FILE):
            return " ".join(map(self.tree.hash, self._files.get(path, ())))
        if read.startswith(PLACE):
            return "file" if path in self._files else "folder" if path in self._folders else ""
        if read.startswith(FOLDER):
            return digest("/".join(sorted(self._folders.get(path, ()))))
        if read.startswith(VARIABLE):
            return variables.hash_of(read, self._variables, like)
        if read == ENVIRONMENT:
            return variables.salted({name: self._variables[name] for name in self._mentioned}, like)
        return recorder.hash_of(read) if recorder else None

    @cached_property
    def _files(self) -> Mapping[str, list[str]]:
        """The files by their paths in small letters."""
        files = defaultdict(list)
        for path in self.tree.files:
            if not is_a_log_of_ours(path):
                files[path.lower()].append(path)
        return files

    @cached_property
    def _folders(self) -> Mapping[str, set[str]]:
        """The names in each folder."""
        folders = defaultdict(set)
        for spellings in self._files.values():
            for path in spellings:
                while path:
                    path, _, name = path.rpartition("/")
                    folders[path.lower() or "."].add(name)
        return folders

    @cached_property
    def _variables(self) -> Mapping[str, str]:
        return variables.inherited(self.tree)

    @cached_property
    def _mentioned(self) -> list[str]:
        files = self.tree.files.keys() & {*self.layout.code, *self.layout.settings}
        return variables.mentioned(self._variables, map(self.tree.read, files))


def files_among(reads: Iterable[str]) -> set[str]:
    return {read.removeprefix(FILE) for read in reads if read.startswith(FILE)}


def is_a_variable(read: str) -> bool:
    return read.startswith(VARIABLE) or read == ENVIRONMENT


def described(read: str) -> str:
    """A read as a person would name it."""
    name = read.partition(":")[2] or read
    if read.startswith(VARIABLE):
        return f"the variable {name}"
    if read.startswith(FOLDER):
        return f"the folder {name or '.'}"
    return "a variable that the code mentions" if read == ENVIRONMENT else name
