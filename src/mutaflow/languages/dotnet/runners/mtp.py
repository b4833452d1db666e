"""An isolated run under Microsoft.Testing.Platform.

The platform's JSON-RPC server mode, on the loopback interface, can choose tests and gives each
one's result. It gives no exit code, and a hook may fail without failing a test. So a whole assembly
also runs as a plain program.

Some frameworks do not read VSTest's filter expressions on this platform. For those,
`is_chosen` applies the user's filter.
"""

import os
import socket
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mutaflow.languages.dotnet.frameworks import Console
from mutaflow.languages.dotnet.runners import filters, results
from mutaflow.languages.dotnet.runners.isolated import AssemblyLaunch, run_program
from mutaflow.languages.dotnet.runners.probe import ProbeMap
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.languages.runner import Ending, Stopped, excess
from mutaflow.model.limits import Allowance
from mutaflow.system import processes, rpc
from mutaflow.system.usage import Meter

Node = Mapping[str, Any]
"""A test, or a row of one, as the platform describes it."""

_FAILURES = ("failed", "error", "timed-out", "canceled", "cancelled")
_NO_TEST_RAN = 8
"""The platform's exit code when the filter has left no test."""
_SUMMARY = "Test run summary"
_CONTENT_TYPE = "application/testingplatform"


class ServerEnded(Exception):
    """The server crashed, or exceeded its allowance."""

    def __init__(self, ending: Ending, message: str) -> None:
        super().__init__(message)
        self.ending = ending


@dataclass(frozen=True)
class Mtp:
    launch: AssemblyLaunch
    takes_vstest_options: bool
    console: Console | None
    probe: ProbeMap | None = None
    """This is None where no run takes coverage."""

    def run(self, request: AssemblyRequest) -> AssemblyResult:
        allowance = request.limit.allowance(request.usual.seconds, request.usual.memory)
        if request.lists_tests:
            result = self._served(request, allowance)
            if not self.probe:
                return result
            reached, static = self.probe.drain()
            return replace(result, outside=static, unattributed=reached)
        if request.takes_coverage and self.probe:
            return self._with_coverage(request, allowance, self.probe)
        if request.tests is not None or request.omitted:
            return self._served(request, allowance)
        return self._as_a_program(allowance)

    def close(self) -> None:
        """No process outlives its run."""

    def options(self, allowance: Allowance) -> list[str]:
        """The arguments that give the user's filter and run settings to the assembly as a program."""
        if not self._filter:
            return self._vstest_options
        with self._server(allowance) as server:
            nodes = self._chosen(server, None)
        file = self.launch.scratch / "filter.rsp"
        if self.console:
            names = dict.fromkeys(_names_of_node(node)[0] for node in nodes) or ["none"]
            lines = (f"{self.console.method_flag}\n{name}\n" for name in names)
            file.write_text("".join(lines), "utf-8")
            return [self.console.file_flag, str(file)]
        ids = [f'"{node["uid"]}"' for node in nodes]
        file.write_text("\n".join(["--filter-uid", *(ids or ['"none"'])]), "utf-8")
        return [f"@{file}"]

    @property
    def _filter(self) -> str:
        """The user's filter, if it is ours to apply."""
        return "" if self.takes_vstest_options else self.launch.test_filter

    @property
    def _vstest_options(self) -> list[str]:
        options = []
        if self.takes_vstest_options and self.launch.test_filter:
            options += ["--filter", self.launch.test_filter]
        if self.takes_vstest_options and self.launch.run_settings:
            options += ["--settings", str(self.launch.run_settings)]
        return options

    @property
    def _argv(self) -> list[str | Path]:
        folder = self.launch.scratch / "mtp"
        return [require_dotnet().program, self.launch.assembly, "--results-directory", folder]

    def _as_a_program(self, allowance: Allowance) -> AssemblyResult:
        launch = self.launch
        try:
            program = [require_dotnet().program, launch.assembly] if self.console else self._argv
            argv = [*program, *self.options(allowance)]
        except ServerEnded as ended:
            return AssemblyResult(ended.ending, message=str(ended))
        log = launch.scratch / "output"
        done = run_program(argv, launch.assembly.parent, launch.env, log, allowance, launch.stop)
        if done.exceeded:
            return AssemblyResult(done.exceeded.ending, message=done.exceeded.message)
        if (self.console.summary if self.console else _SUMMARY) not in done.output:
            return AssemblyResult(Ending.CRASHED, message=results.crash_of(done.output, done.code))
        if done.code in (0, _NO_TEST_RAN):
            return AssemblyResult(Ending.PASSED, memory=done.memory)
        return AssemblyResult(Ending.FAILED, message=done.output.strip(), hides_culprit=True)

    def _served(self, request: AssemblyRequest, allowance: Allowance) -> AssemblyResult:
        rows: list[tuple[str, TestResult]] = []
        try:
            with self._server(allowance) as server:
                is_all = request.tests is None and not self._filter
                nodes = None if is_all else self._chosen(server, request.tests)
                for name, row in server.run(nodes):
                    rows.append((name, row))
                    has_failed = row.failure is not None and name not in request.omitted
                    if has_failed and not request.lists_tests:
                        break
                result = results.finished(results.by_method(rows))
                return replace(result, memory=server.meter.peak_memory)
        except ServerEnded as ended:
            return AssemblyResult(ended.ending, results.by_method(rows), message=str(ended))

    def _with_coverage(
        self,
        request: AssemblyRequest,
        allowance: Allowance,
        probe: ProbeMap,
    ) -> AssemblyResult:
        """Runs each test method on its own, in one process.

        In a whole run, results come too late to tell which test reached a mutant.
        """
        tests, outside = dict[str, TestResult](), frozenset[int]()
        with suppress(ServerEnded), self._server(allowance) as server:
            rows: dict[str, list[Node]] = {}
            for node in self._chosen(server, request.tests):
                rows.setdefault(_names_of_node(node)[0], []).append(node)
            outside, _ = probe.drain()
            for name, class_name in (request.tests or {}).items():
                server.meter.seconds = 0.0
                list(server.run(rows.get(name, [])))
                reached, static = probe.drain()
                tests[name], outside = TestResult(class_name, reached=reached), outside | static
        return AssemblyResult(Ending.PASSED, tests, outside=outside)

    def _chosen(self, server: "_Server", tests: Mapping[str, str] | None) -> list[Node]:
        nodes = server.discover()
        if tests is not None:
            nodes = [node for node in nodes if _names_of_node(node)[0] in tests]
        return [node for node in nodes if not self._filter or is_chosen(node, self._filter)]

    @contextmanager
    def _server(self, allowance: Allowance) -> Iterator["_Server"]:
        launch, log = self.launch, self.launch.scratch / "output"
        with socket.create_server(("127.0.0.1", 0)) as listener, log.open("wb") as sink:
            port, folder = listener.getsockname()[1], launch.assembly.parent
            address = ["--client-host", "127.0.0.1", "--client-port", str(port)]
            argv = [*self._argv, *self._vstest_options, "--server", *address]
            with (
                processes.started(argv, cwd=folder, env=launch.env, stdout=sink) as child,
                closing(_Server(child, listener, log, allowance, launch)) as server,
            ):
                yield server


def _names_of_node(node: Node) -> tuple[str, str]:
    """The name of a node's test, and that of its class."""
    parts = ("namespace", "type", "method")
    namespace, type_, method = (node.get(f"location.{part}") or "" for part in parts)
    owner = type_ if type_.startswith(f"{namespace}.") else f"{namespace}.{type_}".strip(".")
    return results.names_of(owner, method or node.get("display-name", ""))


def row_of(node: Node) -> tuple[str, TestResult] | None:
    """The result that an update holds, if it holds one."""
    state = node.get("execution-state")
    if node.get("node-type") != "action" or state not in ("passed", "skipped", *_FAILURES):
        return None
    name, class_name = _names_of_node(node)
    title, message = node.get("display-name", name), node.get("error.message") or state
    failure = f"{title}: {message}" if state in _FAILURES else None
    seconds = (node.get("time.duration-ms") or 0) / 1000
    return name, TestResult(class_name, seconds, failure, skipped=state == "skipped")


class _Server:
    """A test assembly in server mode. Each call may raise ServerEnded."""

    def __init__(
        self,
        child: subprocess.Popen[bytes],
        listener: socket.socket,
        log: Path,
        allowance: Allowance,
        launch: AssemblyLaunch,
    ) -> None:
        self.meter = Meter(child.pid, log)
        self._log = log
        self._allowance = allowance
        self._stop = launch.stop
        self._connection = rpc.Loopback(child, listener, _CONTENT_TYPE, self._watch)
        self._client = rpc.Client(self._connection)
        self._is_initialized = False

    def close(self) -> None:
        self._connection.close()

    def discover(self) -> list[Node]:
        nodes = self._call("testing/discoverTests", {"runId": str(uuid.uuid4())})
        return [node for node in nodes if node.get("node-type") == "action"]

    def run(self, nodes: Sequence[Node] | None) -> Iterator[tuple[str, TestResult]]:
        """Runs these rows, or all."""
        tests = [{key: node[key] for key in ("uid", "display-name", "node-type")} for node in nodes or ()]
        if tests or nodes is None:
            parameters = {"runId": str(uuid.uuid4()), **({"tests": tests} if tests else {})}
            yield from filter(None, map(row_of, self._call("testing/runTests", parameters)))

    def _call(self, method: str, parameters: rpc.Params) -> Iterator[Node]:
        """Makes a request, and gives the tests that the server reports on meanwhile.

        An assembly may start itself again, as it does to set variables. Then the request goes to
        the new process.
        """
        while True:
            try:
                self._initialize()
                yield from self._updates(method, parameters)
                return
            except rpc.Connected:
                self._is_initialized = False
            except rpc.ErrorAnswer as error:
                raise ServerEnded(Ending.CRASHED, f"Unhandled exception: {error}") from None
            except rpc.Ended as ended:
                output = self._log.read_text("utf-8", "replace")
                raise ServerEnded(Ending.CRASHED, results.crash_of(output, ended.code)) from None

    def _initialize(self) -> None:
        if not self._is_initialized:
            client = {
                "processId": os.getpid(),
                "clientInfo": {"name": "mutaflow", "version": "1.0.0"},
                "capabilities": {"testing": {"debuggerProvider": False}},
            }
            list(self._updates("initialize", client))
            self._is_initialized = True

    def _updates(self, method: str, parameters: rpc.Params) -> Iterator[Node]:
        self._client.request(method, parameters)
        while not isinstance(news := self._client.receive(), rpc.Reply):
            if news:
                self.meter.hear()
                if news.method == "testing/testUpdates/tests":
                    yield from (change["node"] for change in news.params.get("changes") or ())
        self.meter.hear()

    def _watch(self) -> None:
        if self._stop.is_set():
            raise Stopped
        if exceeded := excess(self.meter, self._allowance):
            raise ServerEnded(exceeded.ending, exceeded.message)


def is_chosen(node: Node, test_filter: str) -> bool:
    """Whether the user's filter chooses a test."""
    name, class_name = _names_of_node(node)
    known = {
        "fullyqualifiedname": name,
        "classname": class_name,
        "name": name.rpartition(".")[2],
        "displayname": node.get("display-name", ""),
    }
    # A category may come as a trait that has no value.
    pairs = (pair for trait in node.get("traits") or () for pair in trait.items())
    traits = [(key.lower(), value) if value else ("category", key) for key, value in pairs]

    def values(wanted: str) -> list[str]:
        wanted = wanted.replace("testcategory", "category")
        if wanted in known:
            return [known[wanted]]
        return [value for key, value in traits if key == wanted]

    return filters.parse(test_filter).matches(values)
