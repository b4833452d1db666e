"""`mutaflow mcp`: a Model Context Protocol server on standard input and output.

A call waits a few seconds for its job. If that is not done by then, the answer names the job, and
the client polls. So no call outlasts a client's patience.

We frame the messages ourselves. The SDK's own transport (1.28) reads a line of any length, and
sends no error for one that is malformed.
"""

import asyncio
import gc
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage

from mutaflow.model.errors import Interrupted
from mutaflow.pipeline import projects
from mutaflow.reports.brief import Json
from mutaflow.servers import jobs, mcp_tools, mcp_work
from mutaflow.servers.jobs import Job, Jobs
from mutaflow.servers.mcp_tools import TOOLS, Poll

SECONDS_A_CALL = 8.0
MOST_BYTES = 1_000_000


def serve(start: Path) -> None:
    """Answers until the client closes standard input. Then all children end."""
    with _the_protocols_streams() as (source, sink), projects.resident(), jobs.running() as running:
        # A signal raises in the main thread, and an event loop there could swallow that.
        serving = _serve(_server(start.resolve(), running), source, sink)
        loop = threading.Thread(target=asyncio.run, args=[serving], daemon=True)
        loop.start()
        while loop.is_alive():
            loop.join(1)


# The tools


def _server(start: Path, running: Jobs) -> Server:
    server: Server = Server("mutaflow", version("mutaflow"), mcp_tools.INSTRUCTIONS)
    tools = [
        types.Tool(name=name, description=description, inputSchema=schema)
        for name, tool in TOOLS.items()
        for description, schema in [mcp_tools.described(tool)]
    ]

    async def list_tools(request: types.ListToolsRequest) -> types.ServerResult:
        return types.ServerResult(types.ListToolsResult(tools=tools))

    async def call_tool(request: types.CallToolRequest) -> types.ServerResult:
        name = request.params.name
        if name not in TOOLS:
            message = f"There is no such tool. The tools are {', '.join(TOOLS)}."
            raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=message))
        try:
            answer = await _answer_of(_job_for(name, request.params.arguments or {}, start, running))
        except Exception as error:
            answer = mcp_work.of_an_error(error)
        text = types.TextContent(type="text", text=json.dumps(answer, separators=(",", ":")))
        return types.ServerResult(types.CallToolResult(content=[text], isError="error" in answer))

    server.request_handlers |= {types.ListToolsRequest: list_tools, types.CallToolRequest: call_tool}
    return server


def _job_for(name: str, arguments: Json, start: Path, running: Jobs) -> Job:
    call = mcp_tools.parse(TOOLS[name], arguments)
    if not isinstance(call, Poll):
        job = running.start(call, partial(mcp_work.answer, mcp_work.Question(str(start), name, arguments)))
        job.answer.add_done_callback(lambda _: gc.collect())  # it is too rare otherwise for a process that stays
        return job
    job = running.named(call.job)
    if call.cancel:
        job.token.cancel()
    return job


async def _answer_of(job: Job) -> Json:
    await anyio.to_thread.run_sync(wait, [job.answer], SECONDS_A_CALL, abandon_on_cancel=True)
    if not job.answer.done():
        return {"running": job.progress, "job": job.id, "seconds": round(time.monotonic() - job.began)}
    return {"cancelled": True} if isinstance(job.answer.exception(), Interrupted) else job.answer.result()


# The transport


@contextmanager
def _the_protocols_streams() -> Iterator[tuple[IO[bytes], int]]:
    """Takes standard input and output. Whatever else is printed, by anything, goes to standard error."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with redirect_stdout(sys.stderr):
        yield source, sink


async def _serve(server: Server, source: IO[bytes], descriptor: int) -> None:
    to_the_server, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_the_client, sent = anyio.create_memory_object_stream[SessionMessage]()
    sink = _Sink(descriptor)
    reading = [source, sink, to_the_server, asyncio.get_running_loop()]
    threading.Thread(target=_read, args=reading, daemon=True).start()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_write, sent, sink)
        await server.run(received, to_the_client, server.create_initialization_options())


class _Sink:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lock = threading.Lock()

    def send(self, message: Json) -> None:
        unsent = f"{json.dumps(message, separators=(',', ':'))}\n".encode()
        with self._lock, suppress(OSError):  # the client has gone, which the end of its input shows
            while unsent:
                unsent = unsent[os.write(self._descriptor, unsent) :]

    def refuse(self, code: int, why: str, request: Any = None) -> None:
        name = request.get("id") if isinstance(request, dict) else None
        error = {"code": code, "message": why}
        self.send({"jsonrpc": "2.0", "id": name if type(name) in (int, str) else None, "error": error})


async def _write(sent: MemoryObjectReceiveStream[SessionMessage], sink: _Sink) -> None:
    async for each in sent:
        sink.send(each.message.model_dump(mode="json", by_alias=True, exclude_none=True))


def _read(
    source: IO[bytes],
    sink: _Sink,
    to_the_server: MemoryObjectSendStream[SessionMessage | Exception],
    loop: asyncio.AbstractEventLoop,
) -> None:
    with suppress(Exception):  # the server has ended
        try:
            for message in _messages(source, sink):
                asyncio.run_coroutine_threadsafe(to_the_server.send(SessionMessage(message)), loop).result()
        finally:
            loop.call_soon_threadsafe(to_the_server.close)


def _messages(source: IO[bytes], sink: _Sink) -> Iterator[types.JSONRPCMessage]:
    """The sound messages. Each other one gets its error here."""
    while line := source.readline(MOST_BYTES + 1):
        if len(line) > MOST_BYTES:
            while line and not line.endswith(b"\n"):
                line = source.readline(MOST_BYTES)
            sink.refuse(types.INVALID_REQUEST, f"The message has over {MOST_BYTES:,} bytes.")
        elif line.strip() and (message := _parsed(line, sink)):
            yield message


def _parsed(line: bytes, sink: _Sink) -> types.JSONRPCMessage | None:
    try:
        value = json.loads(line.decode())
    except (ValueError, RecursionError):
        sink.refuse(types.PARSE_ERROR, "The message is not JSON in UTF-8.")
        return None
    with suppress(ValueError):
        message = types.JSONRPCMessage.model_validate_json(line)
        has_a_wrong_id = isinstance(message.root, types.JSONRPCNotification) and "id" in value
        if not has_a_wrong_id:
            return message
    sink.refuse(types.INVALID_REQUEST, "The message is not one of JSON-RPC 2.0.", value)
    return None
