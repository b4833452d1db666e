"""Bin folders that can be put back as they were, since a file that a test leaves there would decide later verdicts."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mutaflow.system.files import remove
from mutaflow.system.tree import stamp

_FOLDER = "folder"


class Folder:
    """A copy of a bin folder. It lies beside it, so that a relative path out of it leads to the same place."""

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


class Pristine:
    """A library's folder as it is now, to go back to. The library itself, and its copies, stay as they become."""

    def __init__(self, library: Path, name: str) -> None:
        self._library = library
        self._saved = Folder(library.parent, name, {})
        self._saved.restore()
        self._stamps = _stamps(library.parent)

    def mark(self) -> object:
        """Differs after a file there was written, even if it was deleted again."""
        with suppress(FileNotFoundError):  # deleted as we looked
            folder = self._library.parent
            return [stamp((folder / inside).stat()) for inside in (".", *_stamps(folder))]
        return object()

    def put_back(self) -> None:
        folder = self._library.parent
        own = {
            inside: now for inside, now in _stamps(folder).items() if Path(inside).name.startswith(self._library.name)
        }
        _put_back(folder, self._stamps | own, {inside: self._saved.path / inside for inside in self._stamps})
        self._stamps = _stamps(folder)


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
