"""Finds the files that a test run created, changed, deleted or read in a folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mutaflow.system.files import MAY_SEE_READS, is_link, mark_as_unread, remove, stat_key

_FOLDER = "folder"
_UNLISTABLE = (FileNotFoundError, NotADirectoryError, PermissionError)


class FolderState:
    """A folder as it is now. `skips` says of each relative path whether it is left unwatched."""

    def __init__(self, folder: Path, skips: Callable[[str], bool] = lambda path: False) -> None:
        self.folder = folder
        self._skips = skips
        self._accessed: list[str] = []
        """The files that had been read at the last look."""
        self._stat_keys, self._folder_times = self._read()

    def is_untouched(self) -> bool:
        """Whether nothing was written since, not even a file that was deleted again."""
        return self._read() == (self._stat_keys, self._folder_times)

    def changes(self) -> list[str]:
        """The paths that differ now, each folder before what it holds."""
        now, _ = self._read()
        if now == self._stat_keys:
            return []
        return sorted({path for path, _ in now.items() ^ self._stat_keys.items()})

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

    def take_reads(self) -> list[str]:
        """The unchanged files that the last look saw read. They count as unread from now on."""
        accessed, self._accessed, read = self._accessed, [], []
        for path in accessed:
            file = self.folder / path
            with suppress(OSError):
                if stat_key(file.stat()) == self._stat_keys.get(path):
                    read.append(path)
                    mark_as_unread(file)
                    self._stat_keys[path] = stat_key(file.stat())
        return read

    def forget_reads(self) -> None:
        """Makes every file count as unread."""
        self._read()
        self.take_reads()

    def is_new(self, path: str) -> bool:
        return path not in self._stat_keys

    def was_folder(self, path: str) -> bool:
        return self._stat_keys.get(path) == _FOLDER

    def _read(self) -> tuple[dict[str, str], dict[str, int]]:
        stat_keys, folder_times, accessed = {}, {}, []
        waiting = [("", str(self.folder))]
        while waiting:
            prefix, folder = waiting.pop()
            with suppress(*_UNLISTABLE), os.scandir(folder) as entries:
                folder_times[prefix] = os.stat(folder).st_mtime_ns
                for entry in entries:
                    path = prefix + entry.name
                    if self._skips(path):
                        continue
                    if entry.is_dir(follow_symlinks=False) and not is_link(entry):
                        stat_keys[path] = _FOLDER
                        waiting.append((f"{path}/", entry.path))
                    else:
                        stat = entry.stat(follow_symlinks=False)
                        stat_keys[path] = stat_key(stat)
                        if MAY_SEE_READS and stat.st_atime_ns and not is_link(entry):
                            accessed.append(path)
        self._accessed = accessed
        return stat_keys, folder_times
