"""Driving `mutaflow watch` and `mutaflow serve` as a person and an editor do. Nothing here waits for a set time."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from queue import SimpleQueue

DEADLINE = 300
"""The seconds after which a test gives up on a message that never comes."""


@contextmanager
def started(project, *arguments, env=None, **streams):
    argv = [sys.executable, "-m", project.MODULE, *arguments]
    variables = {**os.environ, **project.environment(env)}
    with subprocess.Popen(argv, cwd=project.root, env=variables, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()  # so that its pipes end, and are not closed under the threads that read them


def queued(items):
    """A queue that a thread fills. It ends with None."""
    queue = SimpleQueue()

    def fill():
        try:
            for item in items:
                queue.put(item)
        except (OSError, ValueError):  # the stream was closed
            pass
        queue.put(None)

    threading.Thread(target=fill, daemon=True).start()
    return queue


class Watching:
    def __init__(self, process):
        self.process = process
        self._lines = queued(process.stdout)

    def until(self, is_last):
        """The lines of its log from here on, up to the first such line."""
        lines = []
        while not (lines and is_last(lines[-1])):
            line = self._lines.get(timeout=DEADLINE)
            assert line and line.startswith(b"{"), (line, lines)
            lines.append(json.loads(line))
        return lines

    def round(self):
        return Round(self.until(lambda line: line.get("round") == "ended"))


class Round:
    """A round that came to its end, with any that were cancelled before it."""

    def __init__(self, lines):
        self.lines = lines
        self.code = lines[-1]["exit_code"]
        self.text = "\n".join(line["event"] for line in lines)
        self.changed = sorted({path for line in lines for path in line.get("changed", ())})
        self.shown = [(line["function"], line["status"]) for line in lines if {"function", "status", "id"} <= {*line}]


@contextmanager
def watching(project, env=None):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with started(project, "--log", "json", "watch", env=env, **streams) as process:
        yield Watching(process)


class Editor:
    def __init__(self, source, sink, process=None):
        self.process = process
        self.progress = []
        self._sink = sink
        self._messages = queued(self._framed(source))
        self._last_id = 0

    @staticmethod
    def _framed(source):
        while header := source.readline():
            assert header.startswith(b"Content-Length: ") and source.readline() == b"\r\n", header
            yield json.loads(source.read(int(header.split()[1])))

    def write(self, data):
        self._sink.write(data)
        self._sink.flush()

    def send(self, **message):
        content = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))

    def ask(self, method, **params):
        self._last_id += 1
        self.send(id=self._last_id, method=method, params=params)
        return self._last_id

    def next(self):
        message = self._messages.get(timeout=DEADLINE)
        assert message, "the server has ended"
        if message.get("method") == "reportMutationTestProgress":
            self.progress.append(message["params"])
        return message

    def answer(self):
        while "id" not in (message := self.next()):
            pass
        return message

    def call(self, method, **params):
        id = self.ask(method, **params)
        answer = self.answer()
        assert answer["id"] == id
        return answer


@contextmanager
def serving(project, env=None):
    with started(project, "serve", "stdio", env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Editor(process.stdout, process.stdin, process)


HELD_TESTS = """
def hold(is_mutated):
    import os, time
    from mutaflow.system.processes import raise_if_interrupted
    while is_mutated and os.path.exists(os.environ.get("TOY_HOLD", "")):
        raise_if_interrupted()
        time.sleep(0.01)

def test_price():
    assert price(2) == 14

def test_left():
    hold(left(1) != 9)
    assert left(1) == 9
"""
"""Tests for the toy shop. While the file TOY_HOLD exists, a mutant that `test_left` kills has no verdict."""
