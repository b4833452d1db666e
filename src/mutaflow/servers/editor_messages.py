"""The messages of the Mutation Server Protocol: JSON-RPC 2.0, each behind a Content-Length header.

Whatever an editor sends is parsed here into a `Request`, or else into a `ProtocolError` to send back.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import msgspec

VERSION = "0.4.0"
"""Stryker's extension for VS Code (0.5.2) accepts exactly this one."""
MOST_BYTES = 16_000_000

_LONGEST_HEADER = 4096
_HEADER_END = b"\r\n\r\n"
_HEADER_START = re.compile(rb"content-length:", re.IGNORECASE)
_LENGTH = re.compile(rb"^content-length:[ \t]*(\d{1,30})[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
_HTTP_REQUEST = re.compile(rb"(GET|HEAD|POST|PUT|OPTIONS) ")

Id = int | float | str | None


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    CANCELLED = -32800
    FAILED = -32803


class ProtocolError(Exception):
    def __init__(self, code: Code, message: str, id: Id = None) -> None:
        super().__init__(message)
        self.code = code
        self.id = id


class Position(msgspec.Struct, frozen=True, order=True):
    line: int
    column: int


class Range(msgspec.Struct, frozen=True):
    start: Position
    end: Position


class FileRange(msgspec.Struct):
    path: str
    range: Range | None = None


class _NamedMutant(msgspec.Struct):
    id: str


class _NamedMutants(msgspec.Struct):
    mutants: list[_NamedMutant]


class Params(msgspec.Struct, rename="camel"):
    """The parameters of all the methods. Each reads only its own."""

    config_file_path: str | None = None
    files: list[FileRange] | None = None
    mutants: dict[str, _NamedMutants] | None = None


@dataclass(frozen=True)
class Request:
    id: Id
    method: str
    params: Params


@dataclass(frozen=True)
class Cancellation:
    id: object


def frame(message: dict[str, object]) -> bytes:
    content = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode()
    return b"Content-Length: %d%s%s" % (len(content), _HEADER_END, content)


def messages(read: Callable[[], bytes]) -> Iterator[Request | Cancellation | ProtocolError]:
    """All that a client sends, until `read` gives nothing."""
    for content in _Frames(read):
        try:
            if message := content if isinstance(content, ProtocolError) else _parse(content):
                yield message
        except ProtocolError as error:
            yield error


def _parse(content: bytes) -> Request | Cancellation | None:
    """It gives None for a notification that we have no use for."""
    try:
        message = json.loads(content.decode())
    except (ValueError, RecursionError):
        raise ProtocolError(Code.PARSE_ERROR, "the message is not JSON in UTF-8") from None
    if not isinstance(message, dict):
        raise ProtocolError(Code.INVALID_REQUEST, "the message must be one JSON object")
    id, method, params = message.get("id"), message.get("method"), message.get("params")
    if not _is_an_id(id):
        raise ProtocolError(Code.INVALID_REQUEST, "the id must be a number or a text")
    if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise ProtocolError(Code.INVALID_REQUEST, 'the message needs "jsonrpc": "2.0" and a method', id)
    if "id" not in message:
        is_a_cancellation = method == "$/cancelRequest" and isinstance(params, dict)
        return Cancellation(message["params"].get("id")) if is_a_cancellation else None
    if method not in ("configure", "discover", "mutationTest"):
        raise ProtocolError(Code.METHOD_NOT_FOUND, "the methods are configure, discover and mutationTest", id)
    try:
        return Request(id, method, msgspec.convert({} if params is None else params, Params))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ProtocolError(Code.INVALID_PARAMS, f"the parameters are wrong: {error}", id) from None


def _is_an_id(id: object) -> bool:
    """A number that is not finite could not be sent back as JSON."""
    return id is None or type(id) in (int, str) or (isinstance(id, float) and id - id == 0)


class _Frames:
    """Cuts a stream into messages. After a bad header, it goes on at the next good one."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self._unread = bytearray()

    def __iter__(self) -> Iterator[bytes | ProtocolError]:
        try:
            while True:
                length = self._take_header()
                if isinstance(length, ProtocolError):
                    yield length
                    self._skip_to_a_header()
                    continue
                while len(self._unread) < length:
                    self._read_more()
                yield bytes(self._unread[:length])
                del self._unread[:length]
        except EOFError:
            return

    def _take_header(self) -> int | ProtocolError:
        while (end := self._unread.find(_HEADER_END, 0, _LONGEST_HEADER)) < 0:
            if len(self._unread) >= _LONGEST_HEADER:
                break
            self._read_more()
        if _HTTP_REQUEST.match(self._unread):  # any web page could send one to a local port
            raise EOFError
        found = _LENGTH.search(bytes(self._unread[: max(0, end)]))
        if not found:
            del self._unread[:1]
            return ProtocolError(Code.PARSE_ERROR, "the message has no Content-Length header")
        del self._unread[: end + len(_HEADER_END)]
        if int(found[1]) > MOST_BYTES:
            return ProtocolError(Code.INVALID_REQUEST, f"the message has more than {MOST_BYTES} bytes")
        return int(found[1])

    def _skip_to_a_header(self) -> None:
        while not (start := _HEADER_START.search(self._unread)):
            del self._unread[: -len(_HEADER_START.pattern)]
            self._read_more()
        del self._unread[: start.start()]

    def _read_more(self) -> None:
        if not (piece := self._read()):
            raise EOFError
        self._unread += piece
