"""A program that ends our children if we are killed before we can. Standard library only: it runs with `-I -S`.

It reads `+pid` and `-pid` lines. When its input closes, we are gone.
"""

import contextlib
import os
import signal
import subprocess
import sys


def end_group(pid: int) -> None:
    """Kills a process that leads its own group, with everything that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _watch() -> None:
    alive: set[int] = set()
    for line in sys.stdin:
        (alive.add if line[0] == "+" else alive.discard)(int(line[1:]))
    for pid in alive:
        end_group(pid)


if __name__ == "__main__":
    _watch()
