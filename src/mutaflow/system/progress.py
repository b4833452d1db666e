"""Progress: a bar on a terminal, and elsewhere a status line at intervals."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from mutaflow.model.errors import UsageError
from mutaflow.system import console, services

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table


class Count:
    """Finished items by outcome. Any thread may add to it."""

    def __init__(self, label: str, total: int | None) -> None:
        self.label = label
        self.total = total
        self._outcomes: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._began = time.monotonic()

    def add(self, outcome: str) -> None:
        with self._lock:
            self._outcomes[str(outcome)] += 1

    def outcomes(self) -> dict[str, int]:
        with self._lock:
            return dict(sorted(self._outcomes.items()))

    @property
    def done(self) -> int:
        return sum(self.outcomes().values())

    def figures(self) -> str:
        done, spent = self.done, time.monotonic() - self._began
        parts = [f"{done}/{self.total}"] if self.total is not None else []
        parts += [f"{number} {outcome}" for outcome, number in self.outcomes().items()]
        parts.append(f"{clock(spent)} so far")
        if done and self.total:
            parts.append(f"{clock(spent / done * max(0, self.total - done))} left")
        return ", ".join(parts)

    def status(self) -> str:
        return f"{self.label}: {self.figures()}"


class Bars:
    """One live display for all the counts in progress, below everything else that is printed."""

    def __init__(self) -> None:
        self._counts: list[Count] = []
        self._live: Live | None = None
        self._lock = threading.RLock()

    @contextmanager
    def showing(self, count: Count) -> Iterator[None]:
        try:
            with self._lock:
                self._counts.append(count)
                self._live = self._live or self._start()
            yield
        finally:
            with self._lock:
                self._counts.remove(count)
                if self._live and not self._counts:
                    console.keep_below(None)
                    self._live.stop()
                    self._live = None

    def _start(self) -> Live:
        from rich.console import Console
        from rich.live import Live

        live = Live(
            console=Console(width=getattr(sys.stdout, "columns", None)),  # that of another terminal
            get_renderable=self._draw,
            transient=True,
            redirect_stderr=sys.stderr.isatty(),
        )
        live.start(refresh=True)
        console.keep_below(lambda line: live.console.out(line, highlight=False))
        return live

    def _draw(self) -> Table:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        grid = Table.grid(padding=(0, 1))
        for count in list(self._counts):
            bar = ProgressBar(count.total, count.done, width=20)
            grid.add_row(Text(count.label), bar, Text(count.figures()))
        return grid


_bars = Bars()


@contextmanager
def shown(label: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Shows a piece of work while it lasts. Call the value with each finished item's outcome."""
    count = Count(console.harmless(label), total)
    with _bars.showing(count) if console.on_terminal() else _status_lines(count):
        yield count.add


@contextmanager
def _status_lines(count: Count) -> Iterator[None]:
    interval = _status_interval()
    service = services.listening()
    over = threading.Event()

    def tick() -> None:
        while not over.wait(interval):
            done, total = count.done, count.total
            fields = {"done": done, "total": total, "outcomes": count.outcomes()}
            console.say(count.status(), label=count.label, **fields)
            if service and total:
                service.set_progress(min(100, 100 * done // total), count.label)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()


def _status_interval() -> float:
    chosen = os.environ.get("STATUS_INTERVAL") or "30"
    if not chosen.replace(".", "", 1).isdecimal() or not 0 < float(chosen) < threading.TIMEOUT_MAX:
        raise UsageError(f'STATUS_INTERVAL is "{chosen}"', "Set it to a number of seconds above 0.")
    return float(chosen)


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
