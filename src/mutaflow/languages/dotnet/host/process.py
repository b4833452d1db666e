"""One running host: asks it, and watches its time and memory until it answers."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from mutaflow.languages.dotnet.host.limits import GIB, Limits, charge
from mutaflow.languages.dotnet.host.wire import Ask, Ending, Outcome, Ran, parse
from mutaflow.system import processes

_LOOK_SECONDS = 0.25
_START_SECONDS = 60.0
"""The runtime's own start is no part of a test's limit."""


class Stopped(Exception):
    """Nobody wants the answer any more."""


class Process:
    def __init__(self, child: subprocess.Popen[bytes], errors: Path, stop: threading.Event) -> None:
        self._child = child
        self._errors = errors
        self._stop = stop
        self._usage = psutil.Process(child.pid)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._ready = False
        threading.Thread(target=self._listen, args=[child.stdout], daemon=True).start()

    def tell(self, message: Mapping[str, object]) -> None:
        assert self._child.stdin
        with suppress(OSError):  # it has crashed, which `ask` reports
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            self._child.stdin.flush()

    def ask(self, ask: Ask, limits: Limits) -> Outcome:
        """After a timeout or a crash, the process is of no further use."""
        self.tell(vars(ask))
        started: dict[str, Ran] = {}
        running, spent, looked, used = "", 0.0, time.monotonic(), self._cpu()
        while not self._stop.is_set():
            message = self._next()
            if message is None:
                processes.raise_if_signalled()
                return Outcome(Ending.CRASHED, started, running, self._last_words())
            if "tests" in message:
                return parse(ask, message)
            if "started" in message:
                self._ready, running, spent = True, message["started"], 0.0
                started |= {running: Ran()} if running else {}
            if (now := time.monotonic()) - looked < _LOOK_SECONDS:
                continue
            cpu = self._cpu()
            spent, looked, used = spent + charge(now - looked, cpu - used), now, cpu
            if self.memory() > limits.memory:
                return Outcome(Ending.CRASHED, started, running, f"it took over {limits.memory / GIB:.1f} GB of memory")
            if spent > (limit := limits.seconds(running) if self._ready else _START_SECONDS):
                return Outcome(Ending.TIMED_OUT, started, running, f"it did not end within {limit:.0f} s")
        raise Stopped

    def memory(self) -> int:
        with suppress(psutil.Error):
            return self._usage.memory_info().rss
        return 0

    def _cpu(self) -> float:
        with suppress(psutil.Error):
            return sum(self._usage.cpu_times()[:2])
        return 0.0

    def _next(self) -> dict[str, Any] | None:
        """Empty while there is no news; None once the process has ended."""
        try:
            line = self._lines.get(timeout=_LOOK_SECONDS)
        except Empty:  # a process that a test started may hold the pipe open
            return {} if self._child.poll() is None else None
        return dict(json.loads(line)) if line.endswith(b"\n") else None

    def _listen(self, pipe: IO[bytes]) -> None:
        with suppress(OSError, ValueError):  # closed under us
            for line in pipe:
                self._lines.put(line)
        self._lines.put(b"")

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_START_SECONDS)
        with self._errors.open(encoding="utf-8", errors="replace") as file:
            said = file.read(300).strip().partition("\n")[0]
        return f"the process ended with code {self._child.returncode}" + (f": {said}" if said else "")


@contextmanager
def started(
    argv: processes.Argv, cwd: Path, env: processes.Env, errors: Path, stop: threading.Event
) -> Iterator[Process]:
    pipe = subprocess.PIPE
    with (
        errors.open("wb") as sink,
        processes.started(argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=sink) as child,
    ):
        yield Process(child, errors, stop)
