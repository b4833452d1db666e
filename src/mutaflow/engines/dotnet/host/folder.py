"""A host's own copy of a bin folder, which can be put back as it was."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mutaflow.system.files import remove
from mutaflow.system.tree import stamp

_FOLDER = "folder"


class Folder:
    """It lies beside the bin folder, so that a relative path out of it leads to the same place."""

    def __init__(self, source: Path, name: str, overlay: Mapping[str, Path]) -> None:
        self.path = source.with_name(f"{source.name}-{name}")
        self._origins = {inside: source / inside for inside in _stamps(source)} | dict(overlay)
        self._stamps: dict[str, str] = {}

    def change(self) -> str:
        """A file that was added, changed or deleted since `restore`, if there is one."""
        try:
            return min((path for path, _ in _stamps(self.path).items() ^ self._stamps.items()), default="")
        except FileNotFoundError as error:  # deleted as we looked
            return str(error.filename)

    def restore(self) -> None:
        _put_back(self.path, self._stamps, self._origins)
        self._stamps = _stamps(self.path)

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def as_built(library: Path) -> Iterator[None]:
    """Undoes whatever happens in the block to the library's folder, but for the library itself.

    Stryker runs some tests there, and a file that they leave would spare a mutant that fails to write it.
    """
    saved, before = Folder(library.parent, "built", {}), _stamps(library.parent)
    try:
        saved.restore()
        yield
        before[library.name] = stamp(library.stat())
        _put_back(library.parent, before, {inside: saved.path / inside for inside in before})
    finally:
        saved.delete()


def copies_of(original: Path, folder: Path, name: str) -> list[str]:
    """Where in a bin folder the build put further copies of the library, such as a plug-in folder."""
    content = original.read_bytes()
    found = (path for path in folder.rglob("*") if path.name == name and path.is_file())
    return [path.relative_to(folder).as_posix() for path in found if path.read_bytes() == content]


def _put_back(folder: Path, stamps: Mapping[str, str], origins: Mapping[str, Path]) -> None:
    folder.mkdir(exist_ok=True)
    for inside, now in _stamps(folder).items():
        if now != stamps.get(inside):
            remove(folder / inside)
    for inside, origin in origins.items():
        copy = folder / inside
        if origin.is_dir():
            copy.mkdir(exist_ok=True)
        elif not copy.exists():
            shutil.copy2(origin, copy)


def _stamps(folder: Path | str, prefix: str = "") -> dict[str, str]:
    """Everything in the folder, parents first."""
    found = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                found[prefix + entry.name] = _FOLDER
                found |= _stamps(entry.path, f"{prefix}{entry.name}/")
            else:
                found[prefix + entry.name] = stamp(entry.stat(follow_symlinks=False))
    return found
