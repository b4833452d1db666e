"""The client against small servers in Python, over both kinds of connection."""

import os
import socket
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from mutaflow.system import processes, rpc

ON_PIPES = """
import json, subprocess, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

told = []
for line in sys.stdin:
    call = json.loads(line)
    method, params = call["method"], call["params"]
    if "id" not in call:
        told.append(params)
    elif method == "fail":
        send(id=call["id"], error={"code": 1, "message": "as asked"})
    elif method == "crash":
        if params.get("leaves_a_child"):
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        print('{"jsonrpc": "2.0", "id"', end="", flush=True)
        sys.exit("last words")
    elif method != "hang":
        print(params.get("noise", ""), end="")
        send(method="progress", params={"of": method})
        send(id=call["id"], result=told if method == "told" else params)
"""
ON_A_SOCKET = """
import json, socket, sys

def connect():
    connection = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    return connection, connection.makefile("rb")

def framed(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
    return b"content-length: %d\\r\\nOther: 1\\r\\n\\r\\n%b" % (len(body), body)

connection, stream = connect()
while True:
    headers = dict(line.decode().strip().split(": ") for line in iter(stream.readline, b"\\r\\n"))
    call = json.loads(stream.read(int(headers["Content-Length"])))
    if call["method"] == "crash":
        sys.exit(7)
    if call["method"] == "restart":
        connection.sendall(b"Content-Length: 99\\r\\n\\r\\n{")
        earlier, (connection, stream) = connection, connect()
    elif call["method"] != "hang":
        update = framed(method="progress", params=headers["Content-Type"])
        connection.sendall(update + framed(id=call["id"], result=call["params"]))
"""


@pytest.fixture
def helper(tmp_path):
    with (
        (tmp_path / "errors").open("wb") as errors,
        rpc.started([sys.executable, "-S", "-c", ON_PIPES], cwd=tmp_path, env={}, errors=errors) as client,
    ):
        yield client


@contextmanager
def on_a_socket(folder, script=ON_A_SOCKET, watch=lambda: None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = [sys.executable, "-S", "-c", script, str(listener.getsockname()[1])]
        with (
            processes.started(argv, cwd=folder) as child,
            closing(rpc.Loopback(child, listener, "text/test", watch)) as connection,
        ):
            yield rpc.Client(connection)


def connect(client):
    with pytest.raises(rpc.Connected):
        client.notify("is never sent", {})


def news_of(client):
    """All that comes up to the result."""
    news = []
    while not (news and isinstance(news[-1], rpc.Reply)):
        news += filter(None, [client.receive()])
    return news


def test_any_text_comes_back_unchanged(helper):
    params = {"text": 'é\n\u2028😀\ud800"' * 50_000}
    assert helper.call("echo", params) == params


def test_notifications_come_before_the_result(helper):
    helper.request("echo", {"n": 1})
    assert news_of(helper) == [rpc.Notification("progress", {"of": "echo"}), rpc.Reply({"n": 1})]


def test_a_notification_of_ours_asks_for_no_answer(helper):
    helper.notify("configure", {"n": 1})
    assert helper.call("told", {}) == [{"n": 1}]


def test_the_result_of_an_abandoned_request_is_not_taken_for_the_next_one(helper):
    helper.request("echo", {"n": 1})
    assert helper.call("echo", {"n": 2}) == {"n": 2}


@pytest.mark.parametrize("noise", ["a whole line\n", "half a line"])
def test_other_output_is_passed_over(helper, noise):
    helper.request("echo", {"noise": noise})
    assert news_of(helper) == [rpc.Notification("progress", {"of": "echo"}), rpc.Reply({"noise": noise})]


def test_a_silent_server_gives_the_caller_its_turn(helper):
    helper.request("hang", {})
    assert helper.receive() is None


def test_an_error_is_raised_with_its_message(helper):
    with pytest.raises(rpc.ErrorAnswer, match="as asked"):
        helper.call("fail", {})


@pytest.mark.parametrize("leaves_a_child", [False, True])
def test_a_crash_is_noticed_even_if_a_child_holds_the_pipe_open(helper, tmp_path, leaves_a_child):
    for _ in range(2):
        with pytest.raises(rpc.Ended, match="ended with code 1"):
            helper.call("crash", {"leaves_a_child": leaves_a_child})
    assert (tmp_path / "errors").read_text() == "last words\n"


def test_a_helper_ends_with_its_block(tmp_path):
    with open(os.devnull, "wb") as errors:
        with rpc.started([sys.executable, "-S", "-c", ON_PIPES], cwd=tmp_path, env={}, errors=errors) as helper:
            helper.call("echo", {})
        assert not psutil.pid_exists(helper.pid)


def test_messages_on_a_socket_are_cut_by_their_length_in_bytes(tmp_path):
    with on_a_socket(tmp_path) as client:
        connect(client)
        for params in ({"text": "é"}, {"text": "é\r\n\r\n" * 200_000}):
            client.request("echo", params)
            assert news_of(client) == [rpc.Notification("progress", "text/test"), rpc.Reply(params)]


def test_a_new_connection_takes_over_and_drops_what_the_last_one_left(tmp_path):
    with on_a_socket(tmp_path) as client:
        connect(client)
        assert client.call("echo", {"n": 1}) == {"n": 1}
        with pytest.raises(rpc.Connected):
            client.call("restart", {})
        assert client.call("echo", {"n": 2}) == {"n": 2}


def test_a_crash_on_a_socket_gives_the_exit_code(tmp_path):
    with on_a_socket(tmp_path) as client:
        connect(client)
        with pytest.raises(rpc.Ended, match="code 7"):
            client.call("crash", {})


def test_a_server_that_ends_before_it_connects_is_not_waited_for(tmp_path):
    with on_a_socket(tmp_path, "raise SystemExit(3)") as client, pytest.raises(rpc.Ended, match="code 3"):
        client.call("echo", {})


def test_the_watcher_can_end_a_wait(tmp_path):
    def watch():
        if is_over_its_limit:
            raise OverflowError

    is_over_its_limit = False
    with on_a_socket(tmp_path, watch=watch) as client:
        connect(client)
        client.request("hang", {})
        is_over_its_limit = True
        with pytest.raises(OverflowError):
            client.result()
