"""Hands a command to the `mutaflow watch` of its repository, if the user has started one.

A watch leaves a card in the user's private cache, with the address of its socket or pipe, and a key.
Each side proves that it has the key before anything else is sent. `servers/callers.py` is the other
side. Whenever there is no watch that can be used, the command simply runs by itself.

Every command loads this module, so all that a connection needs is imported late.
"""

from __future__ import annotations

import codecs
import io
import json
import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from mutaflow.model.errors import Interrupted, UsageError
from mutaflow.pipeline.load import find
from mutaflow.system import console, own_code, processes, reaper
from mutaflow.system.files import clone_folder, digest_of, read_json
from mutaflow.system.tree import files_printed_to

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Question = TypeVar("Question")
Send = Callable[[Any], None]

PIECE = 1 << 20
"""The most bytes that are read at once. It is more than a pipe holds."""
PATIENCE = 5
"""The seconds for which a command lets a round go on. Most rounds end sooner."""
_SECONDS_TO_ANSWER = 5
_MOMENT = 0.1


class Kind(bytes, Enum):
    """The first byte of each message after the call."""

    INPUT = b"0"
    """The watch asks for some standard input, and the caller answers with it."""
    OUTPUT = b"1"
    ERRORS = b"2"
    DATA = b"d"
    """A JSON value that a function has sent."""
    SIGNAL = b"s"
    EXIT = b"x"
    """The exit code. With none, the watch leaves the command to the caller."""


@dataclass(frozen=True)
class Card:
    """How to reach a running watch."""

    version: str
    pid: int
    address: str
    key: str


@dataclass(frozen=True)
class Stream:
    """What a command can tell of one of its standard streams."""

    encoding: str
    is_terminal: bool
    columns: int | None


@dataclass(frozen=True)
class Call:
    """A command, with all that it would get from its own process."""

    argv: list[str]
    function: str
    """A function that is to be called in place of a command line, as `module:name`. It may be empty."""
    question: Any
    """That function's first argument, as JSON."""
    patience: float
    """The seconds for which a round may go on, before it is put off for this call."""
    folder: str
    variables: dict[str, str] = field(repr=False)
    umask: int
    streams: tuple[Stream, Stream, Stream]
    has_one_output: bool
    """Whether standard output and standard error are one file, in which their order shows."""
    printed_to: list[tuple[int, int]]


def card_file(root: Path) -> Path:
    """It lies beside the clone's folder in the cache, since that may be emptied under a watch."""
    return clone_folder(root).with_suffix(".watch")


def version() -> str:
    """What a watch and its caller must share: our code, and the place of the installed plug-ins."""
    return digest_of([own_code.digest(), sys.prefix, os.environ.get("PYTHONPATH", "")])


def command(start: Path, argv: Sequence[str], words: Sequence[str]) -> int | None:
    """Has the watch carry out a command line, and gives its exit code. With None, it was not done.

    `words` are those from the command's name on.
    """
    if not (connection := _connect(start)):
        return None
    is_the_rounds_work = set(words) <= {"run", "verify", "--json"}
    return _call(connection, _describe(argv, "", None, math.inf if is_the_rounds_work else PATIENCE))


def delegate(
    start: Path,
    work: Callable[[Question, Send], None],
    question: Question,
    take: Send,
    patience: float = PATIENCE,
) -> None:
    """Has the watch call `work(question, take)`, or else calls it here.

    It is for a command whose process has a life of its own. `work` is a module's function, whose
    first parameter is named `question` and annotated. It sends JSON values, its errors among them.
    """
    if connection := _connect(start):
        import msgspec

        call = _describe((), f"{work.__module__}:{work.__name__}", msgspec.to_builtins(question), patience)
        if _call(connection, call, take) is not None:
            processes.raise_if_interrupted()
            return
    work(question, take)


def _call(connection: Connection, call: Call, take: Send = lambda value: None) -> int | None:
    with connection:
        relay = _Relay(connection, take)
        relay.send(json.dumps(asdict(call)).encode())
        relay.wait()
    if relay.exit is None:
        processes.raise_if_interrupted()
        console.warn("`mutaflow watch` has ended, so this command goes on by itself")
        relay.put_input_back()
    return relay.exit


def _connect(start: Path) -> Connection | None:
    try:
        file = card_file(find(start).parent)
    except UsageError:
        return None
    # What a stage starts must not wait for the watch, which may be waiting for that stage.
    if not file.exists() or reaper.VARIABLE in os.environ:
        return None
    from multiprocessing import AuthenticationError
    from multiprocessing.connection import Client, answer_challenge, deliver_challenge

    if not (card := read_json(file, Card)):
        return None
    with suppress(OSError, EOFError, AuthenticationError):  # a watch that was killed leaves its card
        connection = Client(card.address)
        if card.version != version():
            why_not = "is another version or installation of mutaflow"
        elif not connection.poll(_SECONDS_TO_ANSWER):
            why_not = "does not answer"
        else:
            answer_challenge(connection, card.key.encode())
            deliver_challenge(connection, card.key.encode())
            return connection
        connection.close()
        console.warn(f"`mutaflow watch` (pid {card.pid}) {why_not}, so this command runs by itself")
    return None


def _describe(argv: Sequence[str], function: str, question: object, patience: float) -> Call:
    os.umask(umask := os.umask(0o077))
    has_one_output = sys.stdout is sys.stderr
    with suppress(OSError, AttributeError):  # a stream is closed, or is no file
        has_one_output = os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    return Call(
        argv=list(argv),
        function=function,
        question=question,
        patience=patience,
        folder=os.getcwd(),
        variables=dict(os.environ),
        umask=umask,
        streams=(_stream(sys.stdin), _stream(sys.stdout), _stream(sys.stderr)),
        has_one_output=has_one_output,
        printed_to=sorted(files_printed_to()),
    )


def _stream(stream: TextIO | None) -> Stream:
    if stream is None:
        return Stream("utf-8", False, None)
    columns = None
    with suppress(OSError):
        columns = os.get_terminal_size(stream.fileno()).columns or None
    return Stream(stream.encoding or "utf-8", stream.isatty(), columns)


class _Relay:
    """Prints what the watch sends, and gives it our input and our signals.

    A thread reads the messages, since a signal would tear one apart.
    """

    def __init__(self, connection: Connection, take: Send) -> None:
        self.exit: int | None = None
        self._connection = connection
        self._take = take
        self._input = b""
        self._sending = threading.Lock()
        self._is_over = threading.Event()

    def send(self, message: bytes) -> None:
        with self._sending, suppress(OSError):  # the watch has ended, which `wait` notices
            self._connection.send_bytes(message)

    def wait(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            while not self._is_over.wait(_MOMENT):
                processes.raise_if_interrupted()
        except Interrupted as interruption:
            self.send(Kind.SIGNAL + b"%d" % interruption.exit)
            while not self._is_over.wait(_MOMENT):  # a second signal exits at once
                pass

    def put_input_back(self) -> None:
        if self._input and not sys.stdin.isatty():
            whole = io.BytesIO(self._input + sys.stdin.buffer.read())
            sys.stdin = io.TextIOWrapper(whole, sys.stdin.encoding)

    def _listen(self) -> None:
        printers = {Kind.OUTPUT: _printer(sys.stdout), Kind.ERRORS: _printer(sys.stderr)}
        try:
            while True:
                message = self._connection.recv_bytes()
                match kind := Kind(message[:1]):
                    case Kind.EXIT:
                        self.exit = int(message[1:]) if message[1:] else None
                        return
                    case Kind.INPUT:
                        threading.Thread(target=self._give_input, daemon=True).start()
                    case Kind.DATA:
                        self._take(json.loads(message[1:]))
                    case _:
                        printers[kind](message[1:])
        except (OSError, EOFError):
            return
        finally:
            self._is_over.set()

    def _give_input(self) -> None:
        piece = b""
        with suppress(OSError):
            piece = os.read(0, PIECE)
        self._input += piece
        self.send(Kind.INPUT + piece)


def _printer(stream: TextIO | None) -> Callable[[bytes], None]:
    decoder = codecs.getincrementaldecoder(_stream(stream).encoding)("backslashreplace")

    def write(piece: bytes) -> None:
        if stream:
            console.relay(stream, decoder.decode(piece))

    return write
