"""The reaper: ends our descendants, even if they left their process group or we are killed first.

Each child leads a group of its own, and carries two marks that its descendants inherit.
One is a variable.
The other, on Linux, is the value of a resource limit that the kernel no longer enforces.
That one survives even in a process that was started with an empty environment.
On Windows, the job objects of `win32.py` do all of this instead.
The marks must not change between releases, since one mutaflow may run below another.

As a program, this reads `+pid` and `-pid` lines.
When its input closes we are gone, and it ends what is left.
It runs with `-I -S`, so it is one file and uses the standard library only.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

VARIABLE = "MUTAFLOW_RUNS"
"""The variable with the numbers of all the runs that a process descends from."""
_RLIMIT_LOCKS = 10
_PID_BITS = 22
_MOST_SWEEPS = 20
"""How often descendants are sought. A process may start another while it is being ended."""


def new_run() -> int:
    """A number that no other run has, and that leaves room for a pid in a resource limit."""
    return int.from_bytes(os.urandom(5)) | 1 << 39


def mark(pid: int, run: int) -> None:
    """Marks a child that has just been started."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):  # it has ended, or the limit is capped
            resource.prlimit(pid, _RLIMIT_LOCKS, (run << _PID_BITS | pid, resource.RLIM_INFINITY))


def end_group(pid: int) -> None:
    """Kills a process that leads its own group, with the rest of that group."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def end_detached(pid: int, run: int) -> None:
    """Kills the descendants of one child.

    Only Linux can find them quickly. Elsewhere they end with the run.
    """
    _sweep(lambda: (found for found, limit in _limits() if limit == run << _PID_BITS | pid))


def _end_run(run: int) -> None:
    def descendants() -> Iterator[int]:
        yield from (pid for pid, limit in _limits() if limit >> _PID_BITS == run)
        yield from (pid for pid, variables in _environments() if b"<%d>" % run in variables)

    _sweep(descendants)


def _sweep(find: Callable[[], Iterator[int]]) -> None:
    ended: set[int] = set()
    for _ in range(_MOST_SWEEPS):
        if not (found := set(find()) - ended):
            return
        for pid in found:
            with suppress(OSError):
                os.kill(pid, 9)
        ended |= found


def _limits() -> Iterator[tuple[int, int]]:
    if sys.platform == "linux":
        import resource

        for pid in _pids():
            try:
                yield pid, resource.prlimit(pid, _RLIMIT_LOCKS)[0]
            except OSError:  # it has ended, or is another user's
                continue


def _environments() -> Iterator[tuple[int, bytes]]:
    if sys.platform == "linux":
        for pid in _pids():
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
                yield pid, file.read()
    elif sys.platform == "darwin":
        argv = ["/bin/ps", "-xwwE", "-o", "pid=,command="]
        listing = subprocess.run(argv, capture_output=True, check=False)
        for line in listing.stdout.splitlines():
            number, _, rest = line.strip().partition(b" ")
            if number.isdigit():
                yield int(number), rest


def _pids() -> list[int]:
    with suppress(OSError):
        return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    return []


def _watch(run: int) -> None:
    alive: set[int] = set()
    for line in sys.stdin:
        (alive.add if line[0] == "+" else alive.discard)(int(line[1:]))
    for pid in alive:
        end_group(pid)
    _end_run(run)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
