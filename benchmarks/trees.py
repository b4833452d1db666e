"""A project's files, edits to them, and the scratch copies where those are made."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.commands import git_paths

Changes = Mapping[str, bytes | None]
"""How a tree differs from the project as it was given: new content by path, or None for a deleted file."""


@dataclass(frozen=True)
class Edit:
    name: str
    after: Changes
    before: Changes = field(default_factory=dict)


def read_files(root: Path) -> dict[str, bytes]:
    """Every file that git does not ignore."""
    paths = git_paths(root, "ls-files", "--cached", "--others", "--exclude-standard")
    return {path: (root / path).read_bytes() for path in paths if (root / path).is_file()}


def content_key(files: Mapping[str, bytes], changes: Changes, *options: str) -> str:
    tree = {**files, **changes}
    digests = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in tree.items() if data is not None)
    return hashlib.sha256(repr((digests, options)).encode()).hexdigest()[:24]


class Copy:
    """A fresh copy of a project, with its installed packages and its history. The project itself is only read."""

    def __init__(self, project: Path, root: Path) -> None:
        shutil.copytree(project, root, symlinks=True)
        self.root = root.resolve()
        self._project = project
        self._changes: Changes = {}

    def switch_to(self, changes: Changes) -> None:
        """Touches only the files that differ, as an editor would."""
        undone = {path: _content(self._project / path) for path in self._changes}
        for path, data in {**undone, **changes}.items():
            _write(self.root / path, data)
        self._changes = changes


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    elif data != _content(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
