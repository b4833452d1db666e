"""The console: everything that we print, for a terminal, a plain log or JSON lines.

Text is made harmless here. Only the front ends import this. The layers below emit events.
"""

import io
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from mutaflow.model.errors import UsageError
from mutaflow.model.text import Line
from mutaflow.system import windows
from mutaflow.system.printable import printable
from mutaflow.system.secrets import masked

FORMATS = ("text", "json")

_UNSEEN = "[^\x00-\x7f]*"
"""The agents compare text by .NET's rules for a culture, which skip characters such as a zero-width space."""
_CI_COMMAND = re.compile(
    rf"#{_UNSEEN}#(?={_UNSEEN}(?:\[|v{_UNSEEN}s{_UNSEEN}o))|^[^\n!-~]*(?=:{_UNSEEN}:)",
    re.IGNORECASE | re.MULTILINE,
)
"""Azure Pipelines and GitHub Actions act on `##vso` and `##[` anywhere in a line, and on `::` at its start."""

_printing = threading.RLock()
_format: str | None = None
_print_above: Callable[[str], None] | None = None


def choose_encoding() -> None:
    """Gives both streams the encoding that their readers expect."""
    for stream in (sys.stdout, sys.stderr):
        encoding = windows.output_encoding(sys.platform, stream.isatty(), os.environ.get("PYTHONIOENCODING", ""))
        if encoding and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors=stream.errors)


def choose_format(name: str | None) -> None:
    """`--log`, which wins over MUTAFLOW_LOG."""
    global _format
    _format = name
    if _chosen_format() not in FORMATS:
        raise UsageError(f'MUTAFLOW_LOG is "{_chosen_format()}"', "Set it to text or json.")


@contextmanager
def format_restored() -> Iterator[None]:
    """Lets another command choose its own format for a while."""
    global _format
    before, _format = _format, None
    try:
        yield
    finally:
        _format = before


def say(text: str, **fields: object) -> None:
    """A line about the run's progress. `fields` appear in JSON only."""
    _emit(sys.stdout, "info", "" if on_terminal() else time.strftime("[%H:%M:%S] "), text, fields)


def show(text: str, **fields: object) -> None:
    """A result, printed as it is: no time, no wrapping."""
    _emit(sys.stdout, "info", "", text, fields)


def show_all(lines: Iterable[Line]) -> None:
    for line in lines:
        show(line.text, **line.fields)


def show_json(document: str) -> None:
    """A result that a program asked for, in ASCII.

    It stays the same JSON, whatever `--log` says.
    """
    _write(sys.stdout, _harmless_json(document))


@contextmanager
def json_answer(is_wanted: bool) -> Iterator[Callable[[str], None]]:
    """Gives the function that prints `--json`'s document. All else then goes to standard error."""
    output = sys.stdout
    with redirect_stdout(sys.stderr if is_wanted else output):
        yield lambda document: _write(output, _harmless_json(document))


def show_verbatim(text: str) -> None:
    """A file's text, which keeps any commands for a CI service that it holds."""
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
    """A line for a CI service to obey.

    `form` is ours; each value fills a `{}`, with the service's escapes for it.
    """
    escaped = (harmless(text).translate(escapes) for text, escapes in values)
    _write(sys.stdout, form.format(*escaped))


def relay(stream: TextIO, text: str) -> None:
    """Text that is harmless already, as is all that the console of a `watch` has printed for us."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as failure:
        if not windows.is_a_dead_pipe(failure, sys.platform):
            raise
        # `| head` has seen enough: the run goes on, and keeps its exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def prints_json() -> bool:
    return _chosen_format() == "json"


def on_terminal() -> bool:
    return not prints_json() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def keep_below(print_above: Callable[[str], None] | None) -> None:
    """Sends a terminal's lines through a display that stays below them. None ends that."""
    global _print_above
    with _printing:
        _print_above = print_above


def harmless(text: str) -> str:
    """Text that a display may write to standard output by itself."""
    return _harmless(text, sys.stdout)


def _chosen_format() -> str:
    return _format or os.environ.get("MUTAFLOW_LOG") or "text"


def _emit(stream: TextIO, level: str, prefix: str, text: str, fields: Mapping[str, object]) -> None:
    line = _as_json(level, text, fields) if prints_json() else _harmless(prefix + text, stream)
    _write(stream, line)


def _write(stream: TextIO, line: str) -> None:
    with _printing:
        if stream.isatty() and _print_above:
            _print_above(line)
            return
        relay(stream, f"{line}\n")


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
        processors=[
            processors.add_log_level,
            processors.TimeStamper("iso"),
            processors.JSONRenderer(default=str),
        ],
    )
    return _harmless_json(getattr(logger.bind(**fields), level)(text))
