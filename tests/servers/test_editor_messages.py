import json

import pytest

from mutaflow.servers.editor_messages import MOST_BYTES, Cancellation, Code, ProtocolError, frame, messages

GOOD = frame({"id": 7, "method": "discover", "params": {"files": [{"path": "é.js"}]}})


def framed(content):
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


def heard(data, size=1 << 16):
    pieces = (data[start : start + size] for start in range(0, len(data), size))
    found = messages(lambda: next(pieces, b""))
    return [(one.code, one.id) if isinstance(one, ProtocolError) else one.id for one in found]


def test_messages_may_come_in_any_pieces_and_with_other_headers():
    other = b"Content-Type: application/vscode-jsonrpc\r\ncontent-length" + GOOD.removeprefix(b"Content-Length")
    assert heard(GOOD + other + GOOD, 1) == heard(GOOD + other + GOOD) == [7, 7, 7]


@pytest.mark.parametrize(
    ("bad", "code", "id"),
    [
        (b"hello\r\n\r\n", Code.PARSE_ERROR, None),
        (b"x" * 100_000, Code.PARSE_ERROR, None),
        (b"Content-Length: -1\r\n\r\n{}", Code.PARSE_ERROR, None),
        (b"Content-Length: many\r\n\r\n{}", Code.PARSE_ERROR, None),
        (b"Content-Length: 99999999999\r\n\r\n", Code.INVALID_REQUEST, None),
        (framed(b" " * (MOST_BYTES + 1)), Code.INVALID_REQUEST, None),
        (framed(b""), Code.PARSE_ERROR, None),
        (framed(b"{"), Code.PARSE_ERROR, None),
        (framed(b'"\xff"'), Code.PARSE_ERROR, None),
        (framed(b"[" * 100_000), Code.PARSE_ERROR, None),
        (framed(b"[]"), Code.INVALID_REQUEST, None),
        (framed(b'{"id": 1, "method": "discover"}'), Code.INVALID_REQUEST, 1),
        (frame({"id": float("nan"), "method": "discover"}), Code.INVALID_REQUEST, None),
        (frame({"id": "a", "method": "exit"}), Code.METHOD_NOT_FOUND, "a"),
        (frame({"id": 0, "method": "discover", "params": {"files": ["a.js"]}}), Code.INVALID_PARAMS, 0),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_message_gets_one_error_and_the_next_is_understood(bad, code, id):
    assert heard(bad + GOOD) == [(code, id), 7]


def test_only_a_cancellation_counts_among_notifications():
    data = frame({"method": "initialized"}) + frame({"method": "$/cancelRequest", "params": {"id": 3}})
    assert list(messages(iter([data, b""]).__next__)) == [Cancellation(3)]


def test_the_request_of_a_web_page_ends_the_connection():
    assert heard(b"POST / HTTP/1.1\r\nHost: localhost\r\n" + GOOD) == []


def test_any_text_stays_inside_its_message():
    text = "\r\n\r\nContent-Length: 2\r\n\r\n{} \ud800 é"
    header, content = frame({"result": text}).split(b"\r\n\r\n")
    assert (int(header.split()[1]), json.loads(content)["result"]) == (len(content), text)
