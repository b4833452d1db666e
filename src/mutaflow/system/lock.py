"""One writing run at a time in a repository."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system import console
from mutaflow.system.files import read_record, write_atomically

_TIME_TO_SIGN = 0.2
"""Seconds that a holder gets to write its name."""


@dataclass(frozen=True)
class _Holder:
    pid: int
    command: str
    since: str

    def __str__(self) -> str:
        return f'"mutaflow {self.command}" (pid {self.pid}, since {self.since})'


@contextmanager
def exclusive(folder: Path, command: str) -> Iterator[bool]:
    """Holds the run lock, which the system frees however we end. The value says whether we had to wait for it."""
    from filelock import FileLock, Timeout

    lock, card = FileLock(folder / "run.lock"), folder / "holder.json"
    with suppress(Timeout):
        lock.acquire(timeout=0)
    waited = not lock.is_locked
    if waited:
        time.sleep(_TIME_TO_SIGN)
        _announce(read_record(card, _Holder))
        lock.acquire()
    try:
        write_atomically(card, json.dumps(asdict(_Holder(os.getpid(), command, time.strftime("%Y-%m-%d %H:%M:%S")))))
        yield waited
    finally:
        card.unlink(missing_ok=True)
        lock.release()


def _announce(holder: _Holder | None) -> None:
    import psutil

    if holder and holder.pid in (process.pid for process in psutil.Process().parents()):
        raise UsageError(
            f"this command was started by {holder}, and would wait for it for ever",
            "Name the stage under `needs` in place of calling mutaflow from a stage.",
        )
    console.say(f"waiting for {holder or 'another run'} to finish in this folder")
