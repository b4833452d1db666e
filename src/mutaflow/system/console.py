"""Everything that we print: for a terminal, a plain log, or JSON lines."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def say(text: str, **fields: object) -> None:
    """A line about the run's progress. `fields` appear in JSON only."""
    print(text, flush=True)


def show(text: str, **fields: object) -> None:
    """A result, printed as it is: no time, no wrapping."""
    print(text, flush=True)


def warn(text: str, **fields: object) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)


def red_flag(text: str) -> None:
    """Says that the run is doomed, as soon as that is known."""
    print(f"[RED-FLAG] {text}", file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, else a status line at intervals. Call the value with each finished item's outcome."""
    yield lambda outcome: None
