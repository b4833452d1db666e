"""doit's database backend: .mutaflow/tasks.json, written whole and atomically after each task.

doit's own backends write at exit, so a run that is killed loses every task that it finished.
They also repeat a file for each task that depends on it. Here, tasks share equal lists of files.
"""

import json
import threading
from pathlib import Path
from typing import Any

import msgspec

from mutaflow.system import console
from mutaflow.system.files import write_atomically

_VERSION = 2
_VALUES = "_values_:"
_FILE_DEP = "deps:"
DOIT_KEYS = (_VALUES, _FILE_DEP, "checker:", "result:", "ignore:")
"""The keys of doit's own in a task's record. Every other key is the path of a `file_dep`."""


class _SavedTask(msgspec.Struct):
    values: dict[str, str]
    file_dep: int
    """An index into `_SavedState.file_lists`."""


class _SavedState(msgspec.Struct):
    tasks: dict[str, _SavedTask]
    file_lists: list[dict[str, str]]


class TaskState:
    """The record of each task that succeeded, behind the methods that doit asks of a backend.

    A task that saved no values is one that may not be skipped, and is not written to the file.
    """

    def __init__(self, name: str, **_: object) -> None:
        self.name = name
        self._file = Path(name)
        self._lock = threading.Lock()
        self._has_changed = False
        self._records: dict[str, dict[str, Any]] = {}
        try:
            self._records = _read(self._file)
        except FileNotFoundError:
            pass
        except (ValueError, IndexError, RecursionError, msgspec.ValidationError):
            shown = f"{self._file.parent.name}/{self._file.name}"
            console.warn(f"{shown} is damaged, so every task counts as not yet run")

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
                write_atomically(self._file, _text_of(self._records))
                self._has_changed = False


def _read(file: Path) -> dict[str, dict[str, Any]]:
    content = json.loads(file.read_bytes())  # msgspec's own parser refuses some file names
    if isinstance(content, dict) and content.get("version") != _VERSION:
        return {}
    saved = msgspec.convert(content, _SavedState)
    records = {}
    for name, task in saved.tasks.items():
        files = saved.file_lists[task.file_dep]
        records[name] = {**files, _VALUES: task.values, _FILE_DEP: files.keys()}
    return records


def _text_of(records: dict[str, dict[str, Any]]) -> str:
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
        tasks[name] = {"values": record[_VALUES], "file_dep": file_lists.index(files)}
    return json.dumps({"version": _VERSION, "tasks": tasks, "file_lists": file_lists})
