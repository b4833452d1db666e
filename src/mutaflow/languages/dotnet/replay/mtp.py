"""One run of a Microsoft.Testing.Platform assembly, through its JSON-RPC server mode on the loopback interface."""

import json
import os
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from mutaflow.languages.dotnet.replay.outcome import Case, Ran, Request, case, crash_of
from mutaflow.system import processes

_FAILURES = ("failed", "error", "timed-out", "canceled", "cancelled")
_POLL_SECONDS = 0.1


def run(request: Request) -> Ran:
    deadline, log = time.monotonic() + request.seconds, request.scratch / "output"
    cases: list[Case] = []
    with socket.create_server(("127.0.0.1", 0)) as server, log.open("wb") as sink:
        argv: processes.Argv = [request.dotnet, request.assembly, "--server", "--client-host", "127.0.0.1"]
        argv = [*argv, "--client-port", str(server.getsockname()[1]), "--results-directory", request.scratch]
        with processes.started(argv, cwd=request.assembly.parent, env=request.env, stdout=sink) as child:
            try:
                with _accepted(server, child, deadline) as connection:
                    for each in _results(connection, request, deadline):
                        cases.append(each)
                        if each.failure is not None and request.bail and each.id not in request.left_out:
                            break
                return Ran(tuple(cases))
            except TimeoutError:
                return Ran(tuple(cases), timed_out=True)
            except ConnectionError as error:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(5)
                return Ran(tuple(cases), crash_of(f"{log.read_text('utf-8', 'replace')}\n{error}", child.returncode))


def case_of(node: Mapping[str, Any]) -> Case | None:
    """The result that an update holds, if it holds one."""
    state = node.get("execution-state")
    if node.get("node-type") != "action" or state not in ("passed", *_FAILURES):
        return None
    display = node.get("display-name", "")
    namespace, type_, method = (node.get(f"location.{part}") or "" for part in ("namespace", "type", "method"))
    name = ".".join(filter(None, ["" if type_.startswith(f"{namespace}.") else namespace, type_, method]))
    failure = None if state == "passed" else node.get("error.message") or state
    return case(node["uid"], name.partition("(")[0] if method else display, display, failure)


def _accepted(server: socket.socket, child: subprocess.Popen[bytes], deadline: float) -> socket.socket:
    server.settimeout(_POLL_SECONDS)
    while time.monotonic() < deadline:
        with suppress(TimeoutError):
            return server.accept()[0]
        if child.poll() is not None:
            raise ConnectionError
    raise TimeoutError


def _results(connection: socket.socket, request: Request, deadline: float) -> Iterator[Case]:
    client = {"name": "mutaflow", "version": "1.0.0"}
    capabilities = {"testing": {"debuggerProvider": False}}
    _send(connection, 1, "initialize", {"processId": os.getpid(), "clientInfo": client, "capabilities": capabilities})
    tests = [{"uid": each.id, "display-name": each.method, "node-type": "action"} for each in request.only]
    for message in _messages(connection, deadline):
        if message.get("method") == "testing/testUpdates/tests":
            yield from filter(None, (case_of(change["node"]) for change in message["params"].get("changes") or ()))
        elif "error" in message:
            raise ConnectionError(f"Unhandled exception: {message['error'].get('message')}")
        elif "method" not in message and message.get("id") == 1:
            _send(
                connection, 2, "testing/runTests", {"runId": str(uuid.uuid4()), **({"tests": tests} if tests else {})}
            )
        elif "method" not in message:
            return


def _send(connection: socket.socket, number: int, method: str, parameters: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}).encode()
    connection.sendall(b"Content-Length: %d\r\nContent-Type: application/testingplatform\r\n\r\n%b" % (len(body), body))


def _messages(connection: socket.socket, deadline: float) -> Iterator[Mapping[str, Any]]:
    with connection.makefile("rb") as stream:
        length = 0
        while (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not (line := stream.readline()):
                raise ConnectionError
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif length and not line.strip():
                if len(body := stream.read(length)) < length:
                    raise ConnectionError
                length = 0
                yield json.loads(body)
    raise TimeoutError
