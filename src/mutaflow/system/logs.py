"""The logs of tools. CI uploads them, so a tool's output is masked on its way there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mutaflow.system import secrets
from mutaflow.system.files import write_atomically


@contextmanager
def appending(log: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that takes a tool's output in pieces. It writes whole lines, as a piece may end in a secret."""
    log.parent.mkdir(parents=True, exist_ok=True)
    mask, unfinished = secrets.masker(), ""
    with log.open("ab", buffering=0) as file:

        def add(piece: str) -> None:
            nonlocal unfinished
            lines, line_break, unfinished = (unfinished + piece).rpartition("\n")
            file.write(mask(lines + line_break).encode(errors="replace"))

        try:
            yield add
        finally:
            file.write(mask(unfinished).encode(errors="replace"))


def mask_in_place(log: Path) -> None:
    """For a log that a tool wrote itself. It is read a line at a time, as it may be large."""
    mask = secrets.masker()
    with log.open(encoding="utf-8", errors="replace", newline="") as file:
        if all(mask(line) == line for line in file):
            return

    def lines() -> Iterator[str]:
        with log.open(encoding="utf-8", errors="replace", newline="") as file:
            yield from map(mask, file)

    write_atomically(log, lines())
