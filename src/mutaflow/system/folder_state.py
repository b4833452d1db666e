"""Which files a test run created, changed or deleted in a folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mutaflow.system.files import is_link, remove, stat_key

_FOLDER = "folder"


class FolderState:
    """A folder as it is now. `skips` takes each path from the folder, and says which ones are not watched."""

    def __init__(self, folder: Path, skips: Callable[[str], bool] = lambda path: False) -> None:
        self.folder = folder
        self._skips = skips
        self._stamps, self._folder_times = self._read()

    def is_untouched(self) -> bool:
        """False after any write, even of a file that was deleted again."""
        return self._read() == (self._stamps, self._folder_times)

    def changes(self) -> list[str]:
        """The paths that differ now, each folder before what it holds."""
        now, _ = self._read()
        return [] if now == self._stamps else sorted({path for path, _ in now.items() ^ self._stamps.items()})

    def remove_changes(self) -> list[str]:
        """Deletes all that is new or changed, and returns the paths that differed.

        The caller writes the missing files again, and then takes a new state.
        """
        changed = self.changes()
        for path in changed:
            # A link that took a folder's place has gone before the paths below it are looked at.
            with suppress(NotADirectoryError):
                remove(self.folder / path)
        return changed

    def is_new(self, path: str) -> bool:
        return path not in self._stamps

    def was_folder(self, path: str) -> bool:
        return self._stamps.get(path) == _FOLDER

    def _read(self) -> tuple[dict[str, str], dict[str, int]]:
        stamps, folder_times = {}, {}
        waiting = [("", str(self.folder))]
        while waiting:
            prefix, folder = waiting.pop()
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError), os.scandir(folder) as entries:
                folder_times[prefix] = os.stat(folder).st_mtime_ns
                for entry in entries:
                    path = prefix + entry.name
                    if self._skips(path):
                        continue
                    if entry.is_dir(follow_symlinks=False) and not is_link(entry):
                        stamps[path] = _FOLDER
                        waiting.append((f"{path}/", entry.path))
                    else:
                        stamps[path] = stat_key(entry.stat(follow_symlinks=False))
        return stamps, folder_times
