"""doit's database: one JSON file, written whole and atomically after each task."""

import json
import threading
from pathlib import Path

from mutaflow.system import console
from mutaflow.system.files import write_atomically

_VALUES = "_values_:"
"""doit's key for what an action returned. It is all that we keep."""


class State:
    """Has the methods that doit asks of a backend."""

    def __init__(self, name: Path, **_: object) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._tasks = _read(name)
        self._saved = self._text()

    def set(self, task: str, key: str, value: object) -> None:
        with self._lock:
            self._tasks.setdefault(task, {})[key] = value

    def get(self, task: str, key: str) -> object:
        return self._tasks.get(task, {}).get(key)

    def in_(self, task: str) -> bool:
        return task in self._tasks

    def remove(self, task: str) -> None:
        with self._lock:
            self._tasks.pop(task, None)

    def remove_all(self) -> None:
        with self._lock:
            self._tasks.clear()

    def dump(self) -> None:
        with self._lock:
            if (text := self._text()) != self._saved:
                write_atomically(self.name, text)
                self._saved = text

    def _text(self) -> str:
        return json.dumps({task: values for task, kept in self._tasks.items() if (values := kept.get(_VALUES))})


def _read(file: Path) -> dict[str, dict[str, object]]:
    try:
        return {task: {_VALUES: dict(values)} for task, values in json.loads(file.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError, RecursionError):
        console.warn(f"{file.parent.name}/{file.name} is damaged, so every task counts as not yet run")
        return {}
