"""The user's tree as it would be with some files written. They exist in memory and in workspaces only."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mutaflow.system.files import digest
from mutaflow.system.ignored_files import IgnoredFiles
from mutaflow.system.tree import Tree

_NEW_FILE = 0o644


class PatchedTree(Tree):
    HAS_GENERATED_TESTS = True

    def __init__(self, base: Tree, written: Mapping[str, bytes]) -> None:
        super().__init__(base.root, base.top)
        self._base, self._written = base, written
        stamps = {path: f"{len(data)}:0:0:0" for path, data in written.items()}
        self.files = dict(sorted({**base.files, **stamps}.items()))

    @property
    def all_ignored(self) -> IgnoredFiles:
        return self._base.all_ignored

    def copy(self, path: str, to: Path) -> str | None:
        if path not in self._written:
            return self._base.copy(path, to)
        to.write_bytes(self._written[path])
        to.chmod(self.mode(path) | 0o200)
        return self.hash(path)

    def read(self, path: str) -> bytes:
        return self._written[path] if path in self._written else self._base.read(path)

    def hash(self, path: str) -> str:
        return digest(self._written[path]) if path in self._written else self._base.hash(path)

    def mode(self, path: str) -> int:
        return self._base.mode(path) if path in self._base.files else _NEW_FILE

    def require_unchanged(self, paths: Iterable[str]) -> None:
        self._base.require_unchanged(path for path in paths if path in self._base.files)
