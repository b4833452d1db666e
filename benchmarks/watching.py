"""`mutaflow watch`, driven by saving files and reading its log."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from benchmarks.commands import LINES_IN_AN_ERROR, NO_TELEMETRY, BenchmarkError
from benchmarks.product import GATE_PASSED_OR_FAILED, Mutaflow, OurRun

_SECONDS_OF_SILENCE = 600
"""A round prints a line at least every 30 s, so this means that none has started."""


@dataclass(frozen=True)
class Round:
    run: OurRun
    """Its seconds are those from the save to the round's last line."""
    first_verdict: float | None
    """The seconds from the save to the first verdict of a test run in an edited function."""


class Watch:
    def __init__(self, mutaflow: Mutaflow, process: subprocess.Popen[bytes]) -> None:
        self._mutaflow = mutaflow
        self._lines: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        threading.Thread(target=self._listen, args=[process], daemon=True).start()

    def round_after(self, save: Callable[[], object]) -> Round:
        began = time.perf_counter()
        save()
        first, log = None, list[str]()
        while True:
            arrived, line = self._next_line(log)
            log.append(line["event"])
            if first is None and "function" in line and line.get("status") != "NoCoverage":
                first = arrived - began
            if line.get("round") == "ended":
                break
        if line["exit_code"] not in GATE_PASSED_OR_FAILED:
            raise _failure("a round of `mutaflow watch` gave no result", log)
        return Round(self._mutaflow.last_result(arrived - began), first)

    def _next_line(self, log: list[str]) -> tuple[float, dict[str, Any]]:
        try:
            arrived, line = self._lines.get(timeout=_SECONDS_OF_SILENCE)
        except Empty:
            raise _failure("`mutaflow watch` took no notice of an edit", log) from None
        if not line:
            raise _failure("`mutaflow watch` has ended", log)
        return arrived, json.loads(line) if line.startswith(b"{") else {"event": line.decode(errors="replace")}

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        for line in process.stdout or ():
            self._lines.put((time.perf_counter(), line))
        self._lines.put((time.perf_counter(), b""))


@contextmanager
def watching(mutaflow: Mutaflow, program: str = "mutaflow") -> Iterator[Watch]:
    """A watch whose first round is over."""
    with subprocess.Popen(
        [sys.executable, "-m", program, "--log", "json", "watch"],
        cwd=mutaflow.root,
        env={**os.environ, **NO_TELEMETRY, **mutaflow.env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        try:
            watch = Watch(mutaflow, process)
            watch.round_after(lambda: None)
            yield watch
        finally:
            process.terminate()


def _failure(what: str, log: list[str]) -> BenchmarkError:
    return BenchmarkError("\n".join([f"{what}:", *log[-LINES_IN_AN_ERROR:]]))
