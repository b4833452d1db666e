"""How far a piece of work has come, and the bars that show it on a terminal."""

from __future__ import annotations

import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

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
                    self._live.stop()
                    self._live = None

    def print_above(self, line: str) -> bool:
        """False if no bar is showing."""
        with self._lock:
            if self._live:
                self._live.console.out(line, highlight=False)
            return self._live is not None

    def _start(self) -> Live:
        from rich.console import Console
        from rich.live import Live

        live = Live(console=Console(), get_renderable=self._draw, transient=True, redirect_stderr=sys.stderr.isatty())
        live.start(refresh=True)
        return live

    def _draw(self) -> Table:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        grid = Table.grid(padding=(0, 1))
        for count in list(self._counts):
            grid.add_row(Text(count.label), ProgressBar(count.total, count.done, width=20), Text(count.figures()))
        return grid


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
