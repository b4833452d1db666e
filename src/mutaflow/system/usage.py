"""Measures the time and memory that a child and its descendants use.

The time is counted in a way that a busy machine does not distort.
"""

import time
from contextlib import suppress
from pathlib import Path

import psutil

LOOK_SECONDS = 0.1
"""How often a meter should be read."""
_LIST_SECONDS = 0.4
_LIST_SECONDS_IF_BUSY = 2.0
_IDLE_SHARE = 0.02
"""The share of a core below which processes wait for something other than their turn."""
_LONGEST_GAP = 1.0
"""The most seconds that count between two looks. After more, we were held up ourselves."""


class Meter:
    """A process's usage since the meter was made. It costs nothing for the first LOOK_SECONDS."""

    def __init__(self, pid: int, *outputs: Path) -> None:
        """A change in the size of one of the `outputs` is a sign of life."""
        self.seconds = 0.0
        """The time charged so far. The owner sets it back to 0 when a new step begins."""
        self.memory = 0
        """The bytes that the largest process held at the last look."""
        self.peak_memory = 0
        self._pid = pid
        self._outputs = outputs
        self._written = 0
        self._heard = 0.0
        self._looked = time.monotonic()
        self._listed = self._looked - _LIST_SECONDS
        self._family: list[psutil.Process] = []
        self._cpu: dict[int, float] | None = None

    @property
    def silence(self) -> float:
        """The time charged since the last sign of life."""
        return self.seconds - self._heard

    def hear(self) -> None:
        self._heard = self.seconds

    def look(self) -> None:
        now = time.monotonic()
        if now - self._looked < LOOK_SECONDS:
            return
        self._family = self._family or _family_of(self._pid, with_descendants=False)
        cpu, self.memory = _usage_of(self._family)
        if self._cpu is not None:
            wall = now - self._looked
            # Finding the descendants takes a look at every process of the machine. So that
            # waits while the known ones are busy.
            is_idle = _computed(self._cpu, cpu) < _IDLE_SHARE * wall
            if now - self._listed >= (_LIST_SECONDS if is_idle else _LIST_SECONDS_IF_BUSY):
                self._family, self._listed = _family_of(self._pid), now
                cpu, self.memory = _usage_of(self._family)
            self.seconds += charge(wall, _computed(self._cpu, cpu))
        self.peak_memory = max(self.peak_memory, self.memory)
        self._cpu, self._looked = cpu, now
        with suppress(OSError):
            if (written := sum(output.stat().st_size for output in self._outputs)) != self._written:
                self._written = written
                self.hear()


def charge(wall: float, cpu: float) -> float:
    """The seconds that count between two looks.

    Computing, sleeping and deadlock count. Waiting for a core does not.
    """
    wall = min(wall, _LONGEST_GAP)
    return wall if cpu < _IDLE_SHARE * wall else min(cpu, wall)


def memory_of(pid: int) -> int:
    """The bytes that one process holds, or 0 if it has ended."""
    with suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def _computed(before: dict[int, float], now: dict[int, float]) -> float:
    return sum(seconds - before.get(pid, 0.0) for pid, seconds in now.items())


def _family_of(pid: int, *, with_descendants: bool = True) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)] if with_descendants else [parent]
    return []


def _usage_of(family: list[psutil.Process]) -> tuple[dict[int, float], int]:
    cpu, memory = {}, 0
    for process in family:
        with suppress(psutil.Error):  # it ended meanwhile
            cpu[process.pid] = sum(process.cpu_times()[:2])
            memory = max(memory, process.memory_info().rss)
    return cpu, memory
