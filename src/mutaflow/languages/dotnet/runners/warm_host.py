"""The warm host: a process that stays up, and loads the tests and the library afresh for each run.

It drives the test framework itself, so even a new process of it starts much sooner than a test
platform does. helpers/WarmHost holds its source.

A reload gives the tests new copies of their own assemblies. Those of .NET and of the test framework
keep their statics. So the warm host lists the types in them that the reloaded assemblies name. If
none of those can carry anything from one run to the next, a reload is as good as a new process.

An application spends most of a reload on compiling its packages again, such as an ORM. Its reloads
may keep the packages, which are then shared as .NET's own assemblies are.
"""

import json
import os
import re
import threading
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from mutaflow.languages.dotnet import compiler, frameworks
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import StrykerOptions
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.runners import filters, results, run_settings
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult
from mutaflow.languages.dotnet.runners.sandbox import Sandbox
from mutaflow.languages.dotnet.runners.workers import RunnerMaker
from mutaflow.languages.dotnet.tools import require_dotnet, version_numbers
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Isolation, Stopped, excess
from mutaflow.model.config import Target
from mutaflow.model.limits import GIB
from mutaflow.system import processes, rpc
from mutaflow.system.usage import Meter

PROGRAM_SUFFIX = ".mutaflow.host.dll"
_OLDEST_RUNTIME = 6
_START_SECONDS = 60.0
"""The runtime's own start is no part of a test's limit."""
_GROWTH = GIB // 3
"""A process that has grown by this much is replaced, as load contexts are never unloaded."""
_RUNTIME_SETTINGS = {
    # Their sockets would lie in the temporary folder.
    "DOTNET_EnableDiagnostics": "0",
    # To profile hot code compiles it once more, which a process of a few seconds does not earn back.
    "DOTNET_TieredPGO": "0",
    # The runtime optimises a method after 30 calls. On a web application that took a third of
    # the host's time, for code that was never hot. The number is hexadecimal.
    "DOTNET_TC_CallCountThreshold": "4000",
}
_OF_THE_TEST_PLATFORM = ("microsoft.testing.", "microsoft.visualstudio.test")


@dataclass(frozen=True)
class _Recipe:
    """All that it takes to start the warm host for a test project."""

    project: EvaluatedProject
    env: Mapping[str, str]
    options: Mapping[str, object]


def why_no_warm_host(target: Target, project: EvaluatedProject, options: StrykerOptions) -> str:
    """Why the warm host is not even tried, to complete "because ...". It is empty if it is."""
    if target.runner == "stock":
        return "the target has `runner: stock`"
    if options.get("coverage-analysis") == "off":
        return "`coverage-analysis` is off"
    if second := frameworks.second_among(project.packages):
        return f"one assembly has tests of both {project.test_framework.name} and {second.name}"
    return "" if project.test_framework.driver else f"it does not run {project.test_framework.name}"


def prepare(build: Build, project: EvaluatedProject, test_filter: str) -> RunnerMaker:
    """Compiles the warm host for a test project, beside the tests. It raises Unsupported."""
    framework, assembly = project.test_framework, build.space.root / project.assembly
    driver, config = framework.driver, framework.config(assembly)
    assert driver
    settings = run_settings.read(build.run_settings_of(project), framework)
    if settings.others:
        raise Unsupported(f"{Path(project.run_settings).name} sets {settings.others[0]}")
    for key in driver.unsupported_keys:
        if config.get(key.lower()):
            raise Unsupported(f"{framework.config_file} sets {key}")
    if "displayname" in test_filter.lower():
        why = "the test-case-filter chooses by DisplayName, which may part the rows of a theory"
        raise Unsupported(why)
    if project.is_mtp_application and (key := frameworks.platform_setting(assembly)):
        raise Unsupported(f"{frameworks.PLATFORM_CONFIG} sets {key}")
    libraries = [assembly.with_name(name) for name in driver.libraries]
    if missing := [path.name for path in libraries if not path.exists()]:
        raise Unsupported(f"{missing[0]} is not beside {assembly.name}")
    program = compiler.compiled(driver.helper, _runtime_of(assembly), libraries)
    _program_of(assembly).write_bytes(program.read_bytes())
    lists_rows = config.get(driver.lists_rows_key.lower()) is not False
    parsed = test_filter and json.dumps(asdict(filters.parse(test_filter)))
    options = {"filter": parsed, "parameters": settings.parameters, "list_rows": lists_rows}
    folder = build.backup_of(Path(os.path.normpath(assembly.parent)))
    originals = {
        "folder": str(folder),
        "library": str(build.original),
        "own": [Path(linked.assembly).stem for linked in build.graph.linked],
        "frameworks": [framework.package_prefix, *_OF_THE_TEST_PLATFORM],
    }
    return partial(WarmHost, _Recipe(project, settings.env, {**options, "originals": originals}))


def _runtime_of(assembly: Path) -> str:
    """The oldest installed runtime that the tests could run on."""
    config = assembly.with_suffix(".runtimeconfig.json")
    options = json.loads(config.read_bytes())["runtimeOptions"] if config.exists() else {}
    frameworks = options.get("frameworks", [options.get("framework", {})])
    versions = [entry["version"] for entry in frameworks if "version" in entry]
    wanted = max((version_numbers(version)[0] for version in versions), default=0)
    if wanted < _OLDEST_RUNTIME:
        why = f"{assembly.name} does not run on a shared .NET {_OLDEST_RUNTIME} or later"
        raise Unsupported(why)
    for version in require_dotnet().runtimes:
        if version_numbers(version)[0] >= wanted:
            return version
    raise Unsupported(f".NET {wanted}, which {assembly.name} asks for, is not installed")


def _program_of(assembly: Path) -> Path:
    """The warm host's DLL. Test projects may share a folder, so each has one of its own name."""
    return assembly.with_name(assembly.stem + PROGRAM_SUFFIX)


class WarmHost:
    """Keeps one process for reloads. A run that wants a new process gets one that ends with it.

    If that run fails and `goes_on`, its process also serves the runs in the same state.
    """

    def __init__(self, recipe: _Recipe, sandbox: Sandbox, stop: threading.Event) -> None:
        self._recipe = recipe
        self._sandbox = sandbox
        self._stop = stop
        self._warm: _Process | None = None
        self._new: _Process | None = None
        self._is_dirty = False
        """Whether the warm process is unfit for another reload."""
        self._is_self_contained: bool | None = None
        """Whether the tests can leave nothing that a reload keeps. The first reload finds out."""

    def run(self, request: AssemblyRequest) -> AssemblyResult:
        isolation = request.isolation
        if isolation is not Isolation.SAME_STATE:
            self._close_new()
            if self._is_dirty or (isolation is Isolation.NEW_PROCESS and request.takes_coverage):
                self._close_warm()
        elif not (self._new or self._warm):  # that state has gone, so the result says nothing
            return AssemblyResult(Ending.PASSED, stale_code_ran=True)
        try:
            if self._new or (isolation is Isolation.NEW_PROCESS and not request.takes_coverage):
                return self._run_new(request)
            return self._run_warm(request)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        try:
            self._close_new()
        finally:
            self._close_warm()

    def _close_new(self) -> None:
        process, self._new = self._new, None
        if process:
            process.close()

    def _close_warm(self) -> None:
        process, self._warm, self._is_dirty = self._warm, None, False
        if process:
            process.close()

    def _run_new(self, request: AssemblyRequest) -> AssemblyResult:
        self._new = self._new or self._started("new")
        result = self._new.run(request)
        if not _goes_on(request, result):
            self._close_new()
        return replace(result, dirty=False)

    def _run_warm(self, request: AssemblyRequest) -> AssemblyResult:
        process = self._warm = self._warm or self._started("warm")
        result = self._with_its_state(process, request)
        has_grown = result.memory > process.first_memory + _GROWTH
        # An earlier mutant may have spoilt what the reloads share.
        fails_its_control = request.is_a_control and result.ending is Ending.FAILED
        is_spoilt = fails_its_control and request.isolation is Isolation.RELOADED
        self._is_dirty |= result.dirty or result.stale_code_ran or has_grown or is_spoilt
        # A thread that is left running could write files while other runs go on. Only the dry run
        # may keep one, and a failure until it has been repeated.
        may_have_left_a_thread = result.dirty and not (request.takes_coverage or _goes_on(request, result))
        if result.ending in (Ending.TIMED_OUT, Ending.CRASHED) or may_have_left_a_thread:
            self._close_warm()
        return result

    def _with_its_state(self, process: "_Process", request: AssemblyRequest) -> AssemblyResult:
        """Runs tests in the warm process, and says what earlier runs may have done to this one."""
        reloads = request.isolation is Isolation.RELOADED
        if self._is_self_contained:  # a whole reload can settle a survivor, which saves more
            request = replace(request, keeps_packages=False)
        result = process.run(request, lists_shared_types=reloads and self._is_self_contained is None)
        if result.shared_types:
            driver = self._recipe.project.test_framework.driver
            assert driver
            stateful = may_hold_state(result.shared_types, driver.stateless_namespaces)
            self._is_self_contained = not stateful
        if request.isolation is not Isolation.NEW_PROCESS and self._sandbox.probe.stale_code_ran:
            result = replace(result, stale_code_ran=True)
        is_as_new = reloads and bool(self._is_self_contained) and not request.keeps_packages
        return replace(result, known_state=is_as_new)

    def _started(self, role: str) -> "_Process":
        sandbox, recipe = self._sandbox, self._recipe
        assembly = sandbox.assembly_of(recipe.project)
        argv: list[str | Path] = [require_dotnet().program, "exec"]
        argv += ["--runtimeconfig", assembly.with_suffix(".runtimeconfig.json")]
        if (dependencies := assembly.with_suffix(".deps.json")).exists():
            argv += ["--depsfile", dependencies]
        env = {**_RUNTIME_SETTINGS, **sandbox.env, **recipe.env}
        errors = sandbox.scratch / f"{assembly.stem}-{role}.log"
        process = _Process([*argv, _program_of(assembly)], assembly.parent, env, errors, self._stop)
        files = {"assembly": str(assembly), "map": str(sandbox.probe.map_file)}
        process.configure({**recipe.options, **files})
        return process


def _goes_on(request: AssemblyRequest, result: AssemblyResult) -> bool:
    return request.goes_on and result.ending is Ending.FAILED


class _Process:
    """One process of the warm host. After a timeout or a crash it is of no further use."""

    def __init__(
        self,
        argv: processes.Argv,
        cwd: Path,
        env: processes.Env,
        errors: Path,
        stop: threading.Event,
    ) -> None:
        self.first_memory = 0
        """The bytes that it held after its first answer."""
        with ExitStack() as stack:
            sink = stack.enter_context(errors.open("wb"))
            self._client = stack.enter_context(rpc.started(argv, cwd=cwd, env=env, errors=sink))
            self._stack = stack.pop_all()
        self._errors = errors
        self._stop = stop
        self._is_ready = False

    def configure(self, options: rpc.Params) -> None:
        self._client.notify("configure", options)

    def run(self, request: AssemblyRequest, *, lists_shared_types: bool = False) -> AssemblyResult:
        params = {
            "lists_shared_types": lists_shared_types,
            "keeps_packages": request.keeps_packages,
            "tests": None if request.tests is None else list(request.tests),
            "omitted": list(request.omitted),
            "coverage": request.takes_coverage,
            "reloads": request.isolation is not Isolation.SAME_STATE,
        }
        self._client.request("run", params)
        meter, running, started = Meter(self._client.pid), OUTSIDE_TESTS, dict[str, TestResult]()
        while not self._stop.is_set():
            try:
                news = self._client.receive()
            except rpc.Ended as ended:
                return AssemblyResult(Ending.CRASHED, started, running, self._crash_message(ended))
            if isinstance(news, rpc.Reply):
                memory = _memory_of(self._client.pid)
                self.first_memory = self.first_memory or memory
                return replace(parse(news.value), memory=max(memory, meter.peak_memory))
            if news:  # a test has started, or the process itself
                self._is_ready, running, meter.seconds = True, news.params["test"], 0.0
                started |= {running: TestResult(_class_of(running))} if running else {}
            usual = request.usual
            allowance = request.limit.allowance(usual.steps.get(running, 0.0), usual.memory)
            if not self._is_ready:
                allowance = replace(allowance, seconds=_START_SECONDS)
            if exceeded := excess(meter, allowance):
                return AssemblyResult(exceeded.ending, started, running, exceeded.message)
        raise Stopped

    def close(self) -> None:
        self._stack.close()

    def _crash_message(self, ended: rpc.Ended) -> str:
        with self._errors.open(encoding="utf-8", errors="replace") as file:
            said = file.readline().strip()
        return f"{ended}: {said}" if said else str(ended)


def parse(answer: Mapping[str, Any]) -> AssemblyResult:
    if why := answer["unsupported"]:
        raise Unsupported(why)
    tests = {
        test["name"]: TestResult(
            _class_of(test["name"]),
            test["seconds"],
            test["failure"],
            test["skipped"],
            frozenset(test["reached"]),
            test["slowest"],
            compiling=test["compiling"],
        )
        for test in answer["tests"]
    }
    return replace(
        results.finished(tests),
        outside=frozenset(answer["outside"]),
        unattributed=frozenset(answer["unattributed"]),
        pause=answer["pause"],
        dirty=bool(answer["dirty"]),
        stale_code_ran=answer["stale_code_ran"],
        compiled_methods=answer["compiled_methods"],
        shared_types=tuple(answer.get("shared_types", ())),
    )


def _class_of(test: str) -> str:
    return test.rpartition(".")[0]


def _memory_of(pid: int) -> int:
    """The memory of this process alone. To list its children would cost more than many runs do."""
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


# Which shared types can carry state
#
# An unknown type may carry anything, so a name that these lists lack costs time, and never truth.

_STATELESS_NAMESPACES = (
    "System.Collections",
    "System.Collections.Concurrent",
    "System.Collections.Frozen",
    "System.Collections.Generic",
    "System.Collections.Immutable",
    "System.Collections.ObjectModel",
    "System.Linq",
    "System.Numerics",
    "System.Runtime.CompilerServices",
)
_WATCHED_NAMESPACES = (
    "System.Globalization",
    "System.Text",
    "System.Text.RegularExpressions",
    "System.Threading.Tasks",
)
"""After each run, the warm host checks that their settings are unchanged and no task is left."""
_STATELESS_TYPES = {
    "System": """
        Action Array ArraySegment AsyncCallback AttributeTargets Base64FormattingOptions
        BitConverter Boolean Byte Char Comparison Convert DateOnly DateTime DateTimeKind
        DateTimeOffset DayOfWeek Decimal Delegate Double Enum EventArgs EventHandler
        FormattableString Func Guid Half HashCode IAsyncDisposable IAsyncResult ICloneable
        IComparable IConvertible IDisposable IEquatable IFormatProvider IFormattable IParsable
        ISpanFormattable ISpanParsable Index Int128 Int16 Int32 Int64 IntPtr Lazy Math MathF Memory
        MemoryExtensions MidpointRounding MulticastDelegate Nullable Object Predicate Range
        ReadOnlyMemory ReadOnlySpan RuntimeFieldHandle RuntimeTypeHandle SByte Single Span String
        StringComparer StringComparison StringSplitOptions TimeOnly TimeSpan Tuple Type UInt128
        UInt16 UInt32 UInt64 UIntPtr Uri UriKind ValueTuple ValueType Version Void Environment
    """,
    "Microsoft.VisualStudio.TestPlatform": "TestSDKAutoGeneratedCode",
    "System.ComponentModel": "EditorBrowsableState",
    "System.Diagnostics": "DebuggerBrowsableState",
    "System.IO": "MemoryStream Stream StringReader StringWriter TextReader TextWriter",
    "System.Reflection": "MemberInfo",
    "System.Runtime.Serialization": "ISerializable SerializationInfo StreamingContext",
    "System.Security.Permissions": "SecurityAction",
    "System.Threading": "CancellationToken CancellationTokenSource Interlocked Lock Monitor Volatile",
}
"""The warm host watches what `Environment` can change."""
_ONLY_DESCRIBES = re.compile(r"(System|Microsoft)\.(\w+\.)*\w*(Attribute|Exception)")
_STARTS_THE_PLATFORM = re.compile(r"Microsoft\.Testing\.Platform\.Builder\.\w+|.*\.TestingPlatformBuilderHook")
"""The generated Main names these, and the warm host never runs it."""


def may_hold_state(types: Iterable[str], framework_namespaces: Collection[str]) -> list[str]:
    """The shared types through which a run may leave something for the next."""
    namespaces = {*_STATELESS_NAMESPACES, *_WATCHED_NAMESPACES, *framework_namespaces}

    def is_stateless(full_name: str) -> bool:
        namespace, _, name = full_name.partition("`")[0].rpartition(".")
        is_listed = name in _STATELESS_TYPES.get(namespace, "").split()
        is_idle = _ONLY_DESCRIBES.fullmatch(full_name) or _STARTS_THE_PLATFORM.fullmatch(full_name)
        return is_listed or namespace in namespaces or bool(is_idle)

    return [name for name in types if not is_stateless(name)]
