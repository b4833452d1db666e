"""Locks: one writing run at a time in a repository, and one thread at a time on a file."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.model.events import Listener, WaitingForLock
from mutaflow.system.cancellation import raise_if_cancelled
from mutaflow.system.files import read_json, write_atomically

_TIME_TO_SIGN = 0.2
"""The seconds that a holder gets to write its name."""

_thread_locks: dict[Path, threading.RLock] = {}


def for_threads(path: Path) -> threading.RLock:
    """The lock by which this process's threads take turns on a file or folder."""
    return _thread_locks.setdefault(path, threading.RLock())


@dataclass(frozen=True)
class _Holder:
    pid: int
    command: str
    since: str

    def __str__(self) -> str:
        return f'"mutaflow {self.command}" (pid {self.pid}, since {self.since})'


@contextmanager
def exclusive(folder: Path, command: str, emit: Listener) -> Iterator[bool]:
    """Holds the run lock, which the system frees however we end.

    The value says whether we had to wait for it.
    """
    from filelock import FileLock, Timeout

    lock, card = FileLock(folder / "run.lock"), folder / "holder.json"
    with suppress(Timeout):
        lock.acquire(timeout=0)
    waited = not lock.is_locked
    if waited:
        time.sleep(_TIME_TO_SIGN)
        _announce(read_json(card, _Holder), emit)
    while not lock.is_locked:
        raise_if_cancelled()
        with suppress(Timeout):
            lock.acquire(timeout=_TIME_TO_SIGN)
    try:
        holder = _Holder(os.getpid(), command, time.strftime("%Y-%m-%d %H:%M:%S"))
        write_atomically(card, json.dumps(asdict(holder)))
        yield waited
    finally:
        card.unlink(missing_ok=True)
        lock.release()


def _announce(holder: _Holder | None, emit: Listener) -> None:
    import psutil

    if holder and holder.pid in (process.pid for process in psutil.Process().parents()):
        raise UsageError(
            f"this command was started by {holder}, and would wait for it for ever",
            "Name the stage under `needs` in place of calling mutaflow from a stage.",
        )
    emit(WaitingForLock(str(holder or "")))
