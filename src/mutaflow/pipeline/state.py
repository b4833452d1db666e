"""doit's database backend: .mutaflow/tasks.json, written whole and atomically after each task.

doit's own backends write at exit, so a run that is killed loses every task that it finished.
They also repeat a file for each task that depends on it. Here, tasks share equal lists of files.
"""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.system import store

_FORMAT = 2
"""The state outlives an upgrade, so that `doit info` can give the upgrade as a task's reason."""
_VALUES = "_values_:"
_FILE_DEP = "deps:"
DOIT_KEYS = (_VALUES, _FILE_DEP, "checker:", "result:", "ignore:")
"""The keys of doit's own in a task's record. Every other key is the path of a `file_dep`."""


@dataclass(frozen=True)
class _SavedTask:
    values: dict[str, str]
    file_dep: int
    """An index into `_SavedState.file_lists`."""


@dataclass(frozen=True)
class _SavedState:
    tasks: dict[str, _SavedTask]
    file_lists: list[dict[str, str]]

    def __post_init__(self) -> None:
        if any(task.file_dep not in range(len(self.file_lists)) for task in self.tasks.values()):
            raise ValueError("a task refers to a list of files that is missing")


class TaskState:
    """The record of each task that succeeded, behind the methods that doit asks of a backend.

    A task that saved no values is one that may not be skipped, and is not written to the file.
    """

    def __init__(self, name: str, **_: object) -> None:
        self.name = name
        self._file = store.CachedRecord(Path(name), _SavedState, _FORMAT)
        self._lock = threading.Lock()
        self._has_changed = False
        saved = self._file.load()
        self._records = _records_of(saved) if saved else {}

    def set(self, task: str, key: str, value: object) -> None:
        with self._lock:
            record = self._records.setdefault(task, {})
            record[key] = value
            if record.get(_VALUES):
                self._has_changed = True

    def get(self, task: str, key: str) -> object:
        record = self._records.get(task)
        return record.get(key) if record else None

    def in_(self, task: str) -> bool:
        return task in self._records

    def remove(self, task: str) -> None:
        with self._lock:
            if self._records.pop(task, {}).get(_VALUES):
                self._has_changed = True

    def remove_all(self) -> None:
        for task in list(self._records):
            self.remove(task)

    def dump(self) -> None:
        with self._lock:
            if self._has_changed:
                self._file.save(_state_of(self._records))
                self._has_changed = False


def _records_of(saved: _SavedState) -> dict[str, dict[str, Any]]:
    records = {}
    for name, task in saved.tasks.items():
        files = saved.file_lists[task.file_dep]
        records[name] = {**files, _VALUES: task.values, _FILE_DEP: files.keys()}
    return records


def _state_of(records: dict[str, dict[str, Any]]) -> _SavedState:
    tasks = {}
    file_lists: list[dict[str, str]] = []
    for name, record in records.items():
        if not record.get(_VALUES):
            continue
        files = record.copy()
        for key in DOIT_KEYS:
            files.pop(key, None)
        if files not in file_lists:
            file_lists.append(files)
        tasks[name] = _SavedTask(record[_VALUES], file_lists.index(files))
    return _SavedState(tasks, file_lists)
