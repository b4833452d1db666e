"""The copies of the project's DLL in a workspace.

Tests may load any of them, so each must hold the mutants.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from mutaflow.system import store
from mutaflow.system.files import remove
from mutaflow.system.workspace import Workspace

INTERMEDIATE_MARK = ".FileListAbsolute.txt"
"""MSBuild keeps a file with this ending beside the compiler's own output.

Later builds take that output for up to date, so it must not be replaced.
"""


@dataclass(frozen=True)
class Copies:
    same: tuple[Path, ...]
    """The files that equal the DLL, under any name."""
    other_builds: tuple[Path, ...]
    """The files of its name that some other build made, as for another target framework."""


def find(space: Workspace, original: Path, is_the_users: Callable[[str], bool]) -> Copies:
    content = original.read_bytes()
    same, others = [], []
    for folder, folders, names in os.walk(space.top):
        if any(name.endswith(INTERMEDIATE_MARK) for name in names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not is_never_built(name)]
        for file in (Path(folder, name) for name in names):
            may_be_equal = file.lstat().st_size == len(content) and not file.is_symlink()
            if may_be_equal and file.read_bytes() == content:
                same.append(file)
            elif file.name == original.name and not is_the_users(space.relative(file)):
                others.append(file)
    return Copies(tuple(same), tuple(others))


def is_never_built(path: str) -> bool:
    """Whether this is one of the large folders that hold nothing of a .NET build."""
    return path.rpartition("/")[2] in (".git", "node_modules")


def note_as_replaced(space: Workspace, files: Iterable[Path]) -> None:
    """Records files before they are replaced, so that even a killed run leaves none behind."""
    _journal(space).save([space.relative(file) for file in files])


def restore_replaced(space: Workspace, original: Path) -> None:
    """Puts the user's own DLL back where it was replaced, so that `find` sees those copies again."""
    for path in _journal(space).load() or ():
        if (space.root / path).exists():
            shutil.copyfile(original, space.root / path)


def remove_replaced(space: Workspace) -> None:
    """Removes the files that were replaced. The build then copies them again."""
    for path in _journal(space).load() or ():
        if (space.root / path).resolve().is_relative_to(space.top.resolve()):
            remove(space.root / path)
    _journal(space).remove()


def _journal(space: Workspace) -> store.CachedRecord[list[str]]:
    """The list of replaced files. It lies beside the copy, as the next build may be any target's.

    It has a format number, since the files must be removed after an upgrade too.
    """
    return store.CachedRecord(space.top.with_name("replaced.json"), list[str], version=1)
