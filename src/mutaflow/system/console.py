"""Everything that we print: for a terminal, a plain log, or JSON lines. Text is made harmless here, and only here."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

from mutaflow.model.errors import UsageError
from mutaflow.system.progress import Bars, Count
from mutaflow.system.secrets import masked

FORMATS = ("text", "json")

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_UNSEEN = "[^\x00-\x7f]*"
"""The agents compare text by .NET's rules for a culture, which skip characters such as a zero-width space."""
_CI_COMMAND = re.compile(
    rf"#{_UNSEEN}#(?={_UNSEEN}(?:\[|v{_UNSEEN}s{_UNSEEN}o))|^[^\n!-~]*(?=:{_UNSEEN}:)", re.IGNORECASE | re.MULTILINE
)
"""Azure Pipelines and GitHub Actions act on `##vso` and `##[` anywhere in a line, and on `::` at its start."""

_printing = threading.RLock()
_bars = Bars()
_format: str | None = None


def choose_format(name: str | None) -> None:
    """`--log`, which wins over MUTAFLOW_LOG."""
    global _format
    _format = name
    if _chosen_format() not in FORMATS:
        raise UsageError(f'MUTAFLOW_LOG is "{_chosen_format()}"', "Set it to text or json.")


def say(text: str, **fields: object) -> None:
    """A line about the run's progress. `fields` appear in JSON only."""
    _emit(sys.stdout, "info", "" if _on_terminal() else time.strftime("[%H:%M:%S] "), text, fields)


def show(text: str, **fields: object) -> None:
    """A result, printed as it is: no time, no wrapping."""
    _emit(sys.stdout, "info", "", text, fields)


def show_json(document: str) -> None:
    """A result that a program asked for, in ASCII. It stays the same JSON, whatever `--log` says."""
    _write(sys.stdout, _harmless_json(document))


def show_file(text: str) -> None:
    """A file that the user may save. It keeps its commands for a CI service, unless one is there to obey them."""
    from mutaflow.system.services import current

    if prints_json() or current():
        show(text)
    else:
        _write(sys.stdout, _encodable(printable(text), sys.stdout))


def warn(text: str, **fields: object) -> None:
    _emit(sys.stderr, "warning", "warning: ", text, fields)


def error(text: str, **fields: object) -> None:
    """For the error boundary. Everyone else raises."""
    _emit(sys.stderr, "error", "", text, fields)


def red_flag(text: str) -> None:
    """Says that the run is doomed, as soon as that is known."""
    _emit(sys.stderr, "critical", "[RED-FLAG] ", text, {})


def command(form: str, *values: tuple[str, Mapping[int, str]]) -> None:
    """A line for a CI service to obey. `form` is ours; each value fills a `{}`, with the service's escapes for it."""
    _write(sys.stdout, form.format(*(_harmless(text, sys.stdout).translate(escapes) for text, escapes in values)))


def printable(text: str) -> str:
    """With no secret, and with escapes for what a terminal would obey, a reader not see, or XML refuse."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], masked(text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def prints_json() -> bool:
    return _chosen_format() == "json"


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, else a status line at intervals. Call the value with each finished item's outcome."""
    count = Count(_harmless(label, sys.stdout), total)
    with _bars.showing(count) if _on_terminal() else _status_lines(count):
        yield count.add


@contextmanager
def _status_lines(count: Count) -> Iterator[None]:
    from mutaflow.system.services import listening

    interval, over, service = _status_interval(), threading.Event(), listening()

    def tick() -> None:
        while not over.wait(interval):
            say(count.status(), label=count.label, done=count.done, total=count.total, outcomes=count.outcomes())
            if service and count.total:
                service.set_progress(min(100, 100 * count.done // count.total), count.label)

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


def _chosen_format() -> str:
    return _format or os.environ.get("MUTAFLOW_LOG") or "text"


def _on_terminal() -> bool:
    return not prints_json() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _emit(stream: TextIO, level: str, prefix: str, text: str, fields: Mapping[str, object]) -> None:
    _write(stream, _as_json(level, text, fields) if prints_json() else _harmless(prefix + text, stream))


def _write(stream: TextIO, line: str) -> None:
    with _printing:
        if stream.isatty() and _bars.print_above(line):
            return
        try:
            stream.write(f"{line}\n")
            stream.flush()
        except BrokenPipeError:  # `| head` has seen enough: the run goes on, and keeps its exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _harmless(text: str, stream: TextIO) -> str:
    """Text that cannot steer a terminal or a CI service, and that the stream can encode."""
    return _encodable(_CI_COMMAND.sub(r"\g<0>\\", printable(text)), stream)


def _harmless_json(document: str) -> str:
    """The same JSON, with no secret and no command for a CI service."""
    return masked(document).replace("##", r"#\u0023")


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _as_json(level: str, text: str, fields: Mapping[str, object]) -> str:
    from structlog import ReturnLogger, processors, wrap_logger

    logger = wrap_logger(
        ReturnLogger(),
        processors=[processors.add_log_level, processors.TimeStamper("iso"), processors.JSONRenderer(default=str)],
    )
    return _harmless_json(getattr(logger.bind(**fields), level)(text))
