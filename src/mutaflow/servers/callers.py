"""The commands that other terminals hand to a watch. `servers/forwarding.py` is their side.

While the watch carries one out, its process has the caller's folder, variables and standard streams.
So the command is the very code that runs without a watch, and a user's stage sees no difference.
"""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any, get_type_hints

import msgspec
from filelock import FileLock, Timeout

from mutaflow.model.errors import Cancelled, Exit, Interrupted, UsageError
from mutaflow.pipeline import boundary
from mutaflow.servers.forwarding import PIECE, Call, Card, Kind, Stream, card_file, version
from mutaflow.system import console, tree, workspace
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.files import read_json, write_atomically

Perform = Callable[[Sequence[str]], int | None]
"""Carries out a command line."""

_BACKLOG = 64


class Caller:
    """A process that waits for its command to be carried out."""

    def __init__(self, connection: Connection, call: Call) -> None:
        self.call = call
        self.token = CancelToken()
        """It is cancelled when the caller gets a signal, or is gone."""
        self.deadline = time.monotonic() + call.patience
        self._connection = connection
        self._input: SimpleQueue[bytes] = SimpleQueue()
        self._sending = threading.Lock()
        self._is_dismissed = False

    def listen(self) -> None:
        """Takes its messages until it hangs up."""
        with suppress(OSError, EOFError):
            while message := self._connection.recv_bytes():
                if message.startswith(Kind.SIGNAL):
                    self.token.cancel(Exit(int(message[1:])))
                self._input.put(message[1:] if message.startswith(Kind.INPUT) else b"")
        self.token.cancel(Exit.TERMINATED)
        self._input.put(b"")
        with self._sending:
            self._is_dismissed = True
            self._connection.close()

    def serve(self, perform: Perform) -> None:
        """Does its work as if in its own process, and sends the exit code."""
        try:
            with self._as_its_process():
                code = self._do_its_work(perform)
            self.send(Kind.EXIT, b"%d" % code)
        except OSError:  # its folder is gone, say
            self.dismiss()

    def dismiss(self) -> None:
        """Leaves the command to the caller, and sends it nothing more."""
        self.send(Kind.EXIT)
        self._is_dismissed = True

    def say(self, text: str) -> None:
        """Tells a person why nothing happens yet. A log for a program stays as it would be."""
        stream = self.call.streams[2]
        if stream.is_terminal:
            self.send(Kind.ERRORS, f"{text}\n".encode(stream.encoding))

    def send(self, kind: Kind, content: bytes = b"") -> None:
        with self._sending, suppress(OSError):  # it is gone, which `listen` notices
            if not self._is_dismissed:
                self._connection.send_bytes(kind + content)

    def read(self) -> bytes:
        """The next piece of its standard input."""
        self.send(Kind.INPUT)
        return b"" if self.token.is_cancelled else self._input.get()

    def _do_its_work(self, perform: Perform) -> int:
        call = self.call
        try:
            with self.token.governing():
                if not call.function:
                    return perform(call.argv) or Exit.OK
                work = resolve_name(call.function)
                with suppress(Cancelled):
                    work(msgspec.convert(call.question, get_type_hints(work)["question"]), self._send_data)
                return Exit.OK
        except (Exception, Interrupted) as error:
            return boundary.tell(error).exit

    def _send_data(self, value: object) -> None:
        self.send(Kind.DATA, json.dumps(value).encode())

    @contextmanager
    def _as_its_process(self) -> Iterator[None]:
        call = self.call
        with ExitStack() as stack:
            stack.enter_context(chdir(call.folder))
            stack.enter_context(console.format_restored())
            stack.callback(_set_variables, dict(os.environ))
            _set_variables(call.variables)
            stack.callback(os.umask, os.umask(call.umask))
            stack.callback(tree.also_printed_to.clear)
            tree.also_printed_to.update(tree.files_printed_to(), call.printed_to)

            pipes = [(Kind.OUTPUT, (1, 2))] if call.has_one_output else [(Kind.OUTPUT, (1,)), (Kind.ERRORS, (2,))]
            for kind, descriptors in pipes:
                stack.enter_context(self._piped(kind, descriptors))
            stack.enter_context(redirect_stdout(_Text(io.FileIO(1, "w", closefd=False), call.streams[1])))
            stack.enter_context(redirect_stderr(_Text(io.FileIO(2, "w", closefd=False), call.streams[2])))
            stack.callback(setattr, sys, "stdin", sys.stdin)
            sys.stdin = _Text(io.BufferedReader(_Input(self.read)), call.streams[0])
            yield

    @contextmanager
    def _piped(self, kind: Kind, descriptors: tuple[int, ...]) -> Iterator[None]:
        """Sends all that is written to these descriptors, by us or by a program that a stage starts."""
        source, sink = os.pipe()
        end = os.urandom(16).hex().encode()  # such a program may keep the pipe open

        def pump() -> None:
            with open(source, "rb", buffering=0) as pipe:
                while piece := pipe.read(PIECE):
                    self.send(kind, piece.partition(end)[0])
                    if end in piece:
                        return

        pumping = threading.Thread(target=pump, daemon=True)
        pumping.start()
        originals = {descriptor: os.dup(descriptor) for descriptor in descriptors}
        try:
            for descriptor in descriptors:
                os.dup2(sink, descriptor)
            yield
        finally:
            for descriptor, original in originals.items():
                os.dup2(original, descriptor)
                os.close(original)
            os.write(sink, end)
            os.close(sink)
            pumping.join()


class _Text(io.TextIOWrapper):
    """A stream that passes for one of the caller's."""

    def __init__(self, buffer: Any, like: Stream) -> None:
        super().__init__(buffer, like.encoding, "backslashreplace", newline="\n", write_through=True)
        self.columns = like.columns
        self._is_terminal = like.is_terminal

    def isatty(self) -> bool:
        return self._is_terminal


class _Input(io.RawIOBase):
    """The caller's standard input. Nothing is taken from it until the command reads."""

    def __init__(self, next_piece: Callable[[], bytes]) -> None:
        self._next_piece = next_piece
        self._unread = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._unread or self._next_piece()
        piece, self._unread = piece[: len(buffer)], piece[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


def _set_variables(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if name})


@contextmanager
def accepted(root: Path, take: Callable[[Caller], None]) -> Iterator[None]:
    """Takes calls for this repository, on a socket or pipe that is of use to no other user."""
    file = card_file(root)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(f"{file}.lock", timeout=0))
        except Timeout:
            raise _already_watched(root, read_json(file, Card)) from None
        card = Card(version(), os.getpid(), _private_address(file), os.urandom(32).hex())
        listener = stack.enter_context(Listener(card.address, backlog=_BACKLOG))
        is_over = threading.Event()

        def accept() -> None:
            with suppress(OSError):
                while (connection := listener.accept()) and not is_over.is_set():
                    threading.Thread(target=_greet, args=[connection, card, take], daemon=True).start()

        def stop() -> None:
            is_over.set()
            with suppress(OSError):
                Client(card.address).close()  # this ends the wait of `accept`

        threading.Thread(target=accept, daemon=True).start()
        stack.callback(stop)
        write_atomically(file, json.dumps(asdict(card)), is_private=True)
        stack.callback(file.unlink, missing_ok=True)
        yield


def _private_address(card: Path) -> str:
    if sys.platform == "win32":  # by default, only its owner may write to a pipe
        return rf"\\.\pipe\mutaflow-{os.urandom(8).hex()}"
    folder = workspace.temp_folder_for(card)
    workspace.empty_temp_folder(folder)
    return str(folder / "watch")


def _greet(connection: Connection, card: Card, take: Callable[[Caller], None]) -> None:
    try:
        deliver_challenge(connection, card.key.encode())
        answer_challenge(connection, card.key.encode())
        caller = Caller(connection, msgspec.convert(json.loads(connection.recv_bytes()), Call))
    except (OSError, EOFError, AuthenticationError, ValueError, msgspec.ValidationError):
        connection.close()
        return
    take(caller)
    caller.listen()


def _already_watched(root: Path, card: Card | None) -> UsageError:
    process = f" (pid {card.pid})" if card else ""
    return UsageError(f"another `mutaflow watch`{process} is at work in {root}", "Use that one, or end it.")
