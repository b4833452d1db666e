"""The old wrapper's one log, which people follow while the run goes on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system.tree import stamp

_SECONDS = 0.25


@contextmanager
def following(folder: Path, logfile: Path) -> Iterator[None]:
    """Joins what is written meanwhile to the logs in `folder`, with a heading whenever another one speaks."""
    try:
        logfile.parent.mkdir(parents=True, exist_ok=True)
        sink = logfile.open("wb", buffering=0)
    except OSError as error:
        raise UsageError(f"{logfile} cannot be written: {error.strerror}", "Check --logfile and LOGFILE.") from None
    logs, done = _Logs(folder, logfile), threading.Event()

    def copy() -> None:
        with suppress(OSError):  # a full disk is for the run itself to report
            sink.write(logs.news())

    def follow() -> None:
        while not done.wait(_SECONDS):
            copy()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        copy()
        sink.close()


class _Logs:
    def __init__(self, folder: Path, but: Path) -> None:
        self._folder, self._but = folder, but.resolve()
        self._older = {log: stamp(log.stat()) for log in folder.glob("*.log")}
        self._read: dict[Path, int] = {}
        self._last: Path | None = None

    def news(self) -> bytes:
        pieces = []
        for log in sorted(self._folder.glob("*.log")):
            if log.resolve() == self._but or self._older.get(log) == stamp(log.stat()):
                continue
            with log.open("rb") as file:
                file.seek(self._read.get(log, 0))
                piece, self._read[log] = file.read(), file.tell()
            if piece and log != self._last:
                pieces.append(b"%s== %s\n" % (b"\n" if self._last else b"", log.name.encode()))
                self._last = log
            pieces.append(piece)
        return b"".join(pieces)
