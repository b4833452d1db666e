"""The one RPC client, for child processes that stay up and take requests. It speaks JSON-RPC 2.0.

Our own helpers get one message a line on their standard streams (`Pipes`). The C# ones answer through
dotnet/helpers/Rpc. Microsoft.Testing.Platform wants a socket, with a header before each message (`Loopback`).

One request is open at a time. No wait lasts longer than a moment, so a caller can watch its limits meanwhile.
"""

import json
import select
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple, NoReturn, Protocol

from mutaflow.system import processes

Params = Mapping[str, object]

_WAIT_SECONDS = 0.1
_EXIT_SECONDS = 5
"""How long a server that has closed its connection may take to end."""
_MESSAGE_START = b'{"jsonrpc"'
_HEADER_END = b"\r\n\r\n"


class Notification(NamedTuple):
    method: str
    params: Any


class Reply(NamedTuple):
    value: Any


class Ended(Exception):
    """The server has ended, or closed its connection."""

    def __init__(self, code: int | None) -> None:
        super().__init__(f"the process ended with code {code}")
        self.code = code


class ErrorAnswer(Exception):
    """The server answered with an error."""


class Connected(Exception):
    """A process has connected, and takes over from any earlier one. It knows nothing of earlier requests."""


class Connection(Protocol):
    """Carries whole messages to and from a server."""

    def send(self, message: bytes) -> None: ...

    def receive(self) -> bytes | None:
        """Gives the next message, or None if a moment has passed without one. Raises Ended."""


class Client:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last_id = 0

    def call(self, method: str, params: Params) -> Any:
        self.request(method, params)
        return self.result()

    def notify(self, method: str, params: Params) -> None:
        """Sends a message that gets no answer."""
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Params) -> None:
        """Sends a request, and does not wait. If an earlier one is still open, its result will be dropped."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})

    def result(self) -> Any:
        """Waits for the result of the open request, however long it takes. Notifications are dropped."""
        while not isinstance(news := self.receive(), Reply):
            pass
        return news.value

    def receive(self) -> Notification | Reply | None:
        """Gives the server's next message, or None if there is no news yet."""
        if (data := self._connection.receive()) is None:
            return None
        message = json.loads(data)
        if "method" in message:
            return Notification(message["method"], message.get("params"))
        if "error" in message:
            raise ErrorAnswer(message["error"].get("message"))
        return Reply(message.get("result")) if message.get("id") == self._last_id else None

    def _send(self, message: Params) -> None:
        self._connection.send(json.dumps({"jsonrpc": "2.0", **message}).encode())


class Helper(Client):
    """The client of a running helper of ours."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        super().__init__(Pipes(child))
        self.pid = child.pid
        self._child = child

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None


@contextmanager
def started(argv: processes.Argv, *, cwd: Path, env: processes.Env, errors: IO[bytes]) -> Iterator[Helper]:
    """Starts one of our helpers, whose error stream goes to `errors`. Leaving the block ends it."""
    pipe = subprocess.PIPE
    with processes.started(argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors) as child:
        yield Helper(child)


class Pipes:
    """A connection over a child's standard streams, with one message a line.

    A thread reads the lines, since Windows cannot wait on a pipe for a limited time.
    """

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self._child = child
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, args=[child.stdout], daemon=True).start()

    def send(self, message: bytes) -> None:
        assert self._child.stdin
        with suppress(OSError):  # it has ended, which `receive` reports
            self._child.stdin.write(message + b"\n")
            self._child.stdin.flush()

    def receive(self) -> bytes | None:
        try:
            line = self._lines.get(timeout=_WAIT_SECONDS)
        except Empty:
            if self._child.poll() is None:
                return None
            line = self._line_after_exit()
        if not line.endswith(b"\n"):
            _raise_ended(self._child)
        # A launcher, or a hook of the runtime, may have printed something of its own.
        start = line.find(_MESSAGE_START)
        return line[start:] if start >= 0 else None

    def _line_after_exit(self) -> bytes:
        """Gives a line that was still on its way. The pipe may never close: a process that it started may hold it."""
        with suppress(Empty):
            return self._lines.get(timeout=_WAIT_SECONDS)
        return b""

    def _listen(self, pipe: IO[bytes]) -> None:
        with suppress(OSError, ValueError):  # it was closed under us
            for line in pipe:
                self._lines.put(line)
        self._lines.put(b"")


class Loopback:
    """A connection to a child that calls us back on a socket. Each message has a Content-Length header.

    Both methods raise Connected when a process connects. They call `watch` before each wait, which may raise too.
    """

    def __init__(
        self, child: subprocess.Popen[bytes], listener: socket.socket, content_type: str, watch: Callable[[], None]
    ) -> None:
        self._child = child
        self._listener = listener
        self._content_type = content_type
        self._watch = watch
        self._sockets: list[socket.socket] = []
        self._unread = bytearray()

    def send(self, message: bytes) -> None:
        while not self._sockets:
            self._wait()
        header = f"Content-Length: {len(message)}\r\nContent-Type: {self._content_type}"
        unsent = header.encode() + _HEADER_END + message
        while unsent:
            self._watch()
            try:
                unsent = unsent[self._sockets[-1].send(unsent) :]
            except TimeoutError:
                continue
            except ConnectionError:
                _raise_ended(self._child)

    def receive(self) -> bytes | None:
        if message := self._take_message():
            return message
        self._wait()
        return self._take_message()

    def close(self) -> None:
        for accepted in self._sockets:
            accepted.close()

    def _take_message(self) -> bytes | None:
        """Takes the first message from the unread bytes, if it has come whole."""
        header_length = self._unread.find(_HEADER_END)
        if header_length < 0:
            return None
        header = self._unread[:header_length].lower()
        start = header_length + len(_HEADER_END)
        end = start + int(header.partition(b"content-length:")[2].split()[0])
        if len(self._unread) < end:
            return None
        message = bytes(self._unread[start:end])
        del self._unread[:end]
        return message

    def _wait(self) -> None:
        """Waits a moment for more bytes, or for a process that connects."""
        self._watch()
        ready = select.select([self._listener, *self._sockets[-1:]], [], [], _WAIT_SECONDS)[0]
        if self._listener in ready:
            self._accept()
            raise Connected
        if not ready and self._child.poll() is None:
            return
        with suppress(ConnectionError):
            if ready and (piece := ready[0].recv(1 << 16)):
                self._unread += piece
                return
        _raise_ended(self._child)

    def _accept(self) -> None:
        accepted = self._listener.accept()[0]
        accepted.settimeout(_WAIT_SECONDS)
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._sockets.append(accepted)
        self._unread.clear()


def _raise_ended(child: subprocess.Popen[bytes]) -> NoReturn:
    with suppress(subprocess.TimeoutExpired):
        child.wait(_EXIT_SECONDS)
    processes.raise_if_interrupted()
    raise Ended(child.returncode)
