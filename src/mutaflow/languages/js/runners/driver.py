"""The process of one driver in helpers/, and the messages that it takes and gives.

A request and its report are JSON files. The request is a file so that helpers/switch.cjs can read
it in every process of the run, even in one that a test starts with no variables.
"""

import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.frameworks import HELPERS
from mutaflow.languages.js.script import FrameworkLaunch
from mutaflow.languages.js.tools import preload_option
from mutaflow.languages.runner import Ending, RunResult, Stopped, excess, wait_within
from mutaflow.model.limits import HOT_LOOP, Allowance
from mutaflow.system import cancellation, processes
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.files import read_json
from mutaflow.system.usage import Meter, memory_of
from mutaflow.system.workspace import TOOL_CACHE, Workspace

_RECORDS = "records.jsonl"
_SHORTEST_WAIT = 0.002
_LONGEST_WAIT = 0.03
_MOST_GROWTH = 2
"""A framework that has grown by this factor over the edits starts anew, so that memory stays level."""
_SECONDS_TO_FINISH = 0.5
"""How long a run that nobody wants may go on. That is cheaper than a new start of its framework."""


@dataclass(frozen=True)
class DriverRequest:
    """Asks a driver for one run."""

    mutant: str | None = None
    """The id of the mutant to switch on."""
    files: Sequence[str] | None = None
    """The absolute paths of the test files. None means every file that the launch would run."""
    name_pattern: str = ""
    """A regular expression for the full names of the only tests to run."""
    warm: bool = False
    """Whether the run may use a process that has run tests before."""
    leaving_traces: Sequence[str] = ()
    """The files that may run warm where others have left traces, once those are undone."""
    keeping_packages: Sequence[str] = ()
    """The files that may meet the packages of earlier runs, and whatever else those have left."""
    edited_files: Sequence[str] = ()
    """The files that have changed since the driver's last run."""
    bail: bool = True
    """Whether the run may stop at its first failure."""
    coverage: bool = False
    backwards: bool = False
    """Whether files that share memory run in the opposite order."""
    rounds: int = 0
    """How often one place in the code may run before its process ends. With 0 there is no limit."""
    least_seconds: float = 0.0
    """How long a process computes before that limit counts. Millions of rounds may soon be over."""
    hot: Sequence[str] = ()
    """The mutants whose places may run any number of times."""


class MutantHit(NamedTuple):
    """A record that a mutant's place was run."""

    mutant: str
    file: str | None
    """The test file that was running, if that is known. It is empty while files that share memory load."""
    test: str | None


@dataclass(frozen=True)
class ReportedTest:
    """A test that ran."""

    file: str
    name: str
    seconds: float = 0.0
    failure: str | None = None
    """The message of its failure, which may be empty. None if it passed."""
    line: int | None = None
    stack: str = ""
    """The stack trace of its failure, as the framework has it."""


@dataclass(frozen=True)
class DriverReport:
    """What a driver says about one run, and about its own state after it."""

    tests: tuple[ReportedTest, ...] = ()
    files: tuple[str, ...] = ()
    failure: str = ""
    """Why the framework's own command would fail. The tests' own failures may be left out."""
    stays_up: bool = False
    """Whether the driver's process can take another request."""
    starts_new_workers: bool = False
    """Whether the driver gives each test file a new process, unless the run is warm."""
    shares_memory: bool = False
    """Whether the test files run in one process, and load each module once between them."""
    reloads: bool = False
    """Whether the driver can do a warm run."""
    checks_state: bool = False
    """Whether the driver saw that each file began in a worker in which no test had left a trace."""
    traced_files: tuple[str, ...] = ()
    """The test files that left a trace, such as a loaded package or a changed global."""
    dirty_files: tuple[str, ...] = ()
    """The test files after which the process must not run again."""
    kept_packages: bool = False
    """Whether a file met the packages of an earlier run."""
    is_stuck: bool = False
    """Whether the process holds a trace that it cannot undo. Only a run that keeps packages may use it."""
    lost_a_worker: bool = False
    """Whether a warm worker was ended after its file."""
    own_temp: tuple[str, ...] = ()
    """The names in the temporary folder that the framework itself still needs."""


DriverOutcome = DriverReport | RunResult
"""A driver's report, or the result of a run that ended without one."""


def preload_script(space: Workspace) -> Path:
    """The script that starts helpers/switch.cjs for this workspace."""
    return _driver_folder(space) / "preload.cjs"


def ask_for_records(space: Workspace, framework_packages: Collection[str] | None) -> None:
    """Makes helpers/recorder.cjs record in this workspace, or with None keeps it from that."""
    settings = _driver_folder(space) / "recording.json"
    settings.with_name(_RECORDS).unlink(missing_ok=True)
    settings.unlink(missing_ok=True)
    if framework_packages is not None:
        settings.parent.mkdir(exist_ok=True)
        content = {"home": str(space.top.parent), "framework_packages": sorted(framework_packages)}
        settings.write_text(json.dumps(content))


def take_records(space: Workspace) -> bytes:
    """What the recorder has written since the last call. Its processes keep the file open."""
    with (_driver_folder(space) / _RECORDS).open("a+b") as file:
        file.seek(0)
        data = file.read()
        file.truncate(0)
    return data


def _driver_folder(space: Workspace) -> Path:
    """The folder of the request, the report and the hits. Syncing the workspace leaves it alone."""
    return space.private / "driver"


class DriverProcess:
    """One launch of a framework under its driver. The process starts when a request needs it."""

    def __init__(
        self,
        launch: FrameworkLaunch,
        space: Workspace,
        env: processes.Env,
        stop: threading.Event,
    ) -> None:
        self.launch = launch.in_workspace(space)
        self.last_report = DriverReport()
        """The last report of the process that is running now."""
        self.peak_memory = 0
        self._space = space
        self._env = env
        self.stop = stop
        self._first_size = 0
        """The bytes that the process held at its first edit."""
        self._edited_files: set[str] = set()
        self._stack = ExitStack()
        self._child: subprocess.Popen[bytes] | None = None
        self._is_warm = False
        """Whether the process has done a warm run."""

        folder = _driver_folder(space)
        self._log = folder / f"output-{id(self)}.log"
        self._request_file = folder / "request.json"
        self._report_file = folder / "report.json"
        self._hits_file = folder / "hits.jsonl"
        folder.mkdir(exist_ok=True)
        switch = json.dumps(str(HELPERS / "switch.cjs"))
        start = f"require({switch}).start({json.dumps(str(folder))})"
        preload_script(space).write_text(f"module.exports = {start};\n")

    def must_start_for(self, request: DriverRequest) -> bool:
        """Whether this request takes a new start of the framework."""
        if not self._child or not request.warm:
            return not (self._child and self.last_report.starts_new_workers)
        keeps_packages = bool(request.files) and set(request.keeping_packages).issuperset(request.files or ())
        return self.last_report.is_stuck and not keeps_packages

    def note_edits(self, files: Collection[str]) -> None:
        """Has the next request tell the process that these files have changed."""
        if self._child:
            size = memory_of(self._child.pid)
            self._first_size = self._first_size or size
            if self._child.poll() is not None or size > _MOST_GROWTH * self._first_size:
                self.end()
        self._edited_files.update(files)

    def run(self, request: DriverRequest, allowance: Allowance) -> DriverOutcome:
        self._raise_if_stopped()
        if self.must_start_for(request):
            if self._is_warm and not request.warm:
                return self._run_beside(request, allowance)
            self.end()
        self._is_warm |= request.warm
        self._write(replace(request, edited_files=sorted(self._edited_files)))
        self._edited_files.clear()
        try:
            child = self._child = self._child or self._start(request)
            meter = Meter(child.pid, self._log, self._hits_file)
            if not child.stdin:
                outcome = self._wait_for_exit(child, meter, allowance)
            else:
                outcome = self._wait_for_report(child, meter, allowance)
        except BaseException:
            self.end()
            raise
        self.peak_memory = max(self.peak_memory, meter.peak_memory)
        if isinstance(outcome, DriverReport) and outcome.stays_up:
            self.last_report = outcome
        else:
            self.end()
        # With a limit on rounds, the switch writes to this file only when it ends a loop.
        if request.rounds and self._hits_file.stat().st_size:
            message = f"a loop went on for over {request.rounds:,} rounds"
            return RunResult(Ending.TIMED_OUT, message=message)
        return outcome

    def _run_beside(self, request: DriverRequest, allowance: Allowance) -> DriverOutcome:
        """Runs a request in a new process, while the warm one waits for the next mutant."""
        beside = DriverProcess(self.launch, self._space, self._env, self.stop)
        try:
            return beside.run(request, allowance)
        finally:
            beside.end()

    def coverage(self) -> tuple[list[MutantHit], set[str]]:
        """The hits of the last run, if it took coverage, and the mutants that are in a hot loop."""
        lines = dict.fromkeys(self._hits_file.read_bytes().splitlines())
        records = json.loads(b"[" + b",".join(lines) + b"]")
        hits = [MutantHit(*record) for record in records if len(record) > 1]
        hot = {record[0] for record in records if len(record) == 1}
        return hits, hot

    def end(self) -> None:
        """Ends the process, if there is one. The next request starts another."""
        self._child, self._is_warm, self._first_size = None, False, 0
        self.last_report = DriverReport()
        self._stack.close()
        self._log.unlink(missing_ok=True)

    def _write(self, request: DriverRequest) -> None:
        row = self.launch.row
        constants = {
            "driver": str(row.driver),
            "hot_loop": HOT_LOOP,
            "entry": self.launch.entry,
            "args": self.launch.args,
            "warm_args": [*self.launch.args, *row.added_flags, *row.reporter_flags, str(HELPERS / row.warm_script)],
            "report_file": str(self._report_file),
            "cache": str(self._space.private / TOOL_CACHE),
            "watched": [str(self._space.top), str(self._space.temp)],
        }
        self._report_file.unlink(missing_ok=True)
        _overwrite(self._request_file, json.dumps(vars(request) | constants).encode())
        _overwrite(self._hits_file, b"")

    def _start(self, request: DriverRequest) -> subprocess.Popen[bytes]:
        launch, framework = self.launch, self.launch.row
        if framework.node_flag:
            argv = _with_node_flags(launch, request)
            stdin = subprocess.DEVNULL
        elif request.warm and framework.warm_script:
            argv = [*launch.node, str(HELPERS / framework.warm_script)]
            stdin = subprocess.PIPE
        elif framework.reporter_flags:
            argv = [*launch.argv, *framework.reporter_flags, str(framework.driver)]
            if request.bail:
                argv.append(framework.bail_flag)
            stdin = subprocess.DEVNULL
        else:
            argv = [*launch.node, str(HELPERS / "serve.cjs")]
            stdin = subprocess.PIPE
        env = _with_preload({**self._env, **launch.env}, preload_script(self._space))
        log = self._stack.enter_context(self._log.open("wb"))
        starting = processes.started(argv, cwd=Path(launch.cwd), env=env, stdin=stdin, stdout=log)
        # One that stays up outlives the operation that starts it, and a cancel of that.
        with CancelToken().governing() if stdin == subprocess.PIPE else nullcontext():
            return self._stack.enter_context(starting)

    def _wait_for_exit(
        self,
        child: subprocess.Popen[bytes],
        meter: Meter,
        allowance: Allowance,
    ) -> DriverOutcome:
        """Waits for the framework's own command, whose exit code has the last word."""
        if exceeded := wait_within(child, meter, allowance, self.stop):
            return exceeded
        report = self._read_report() or DriverReport()
        if child.returncode and not report.failure:
            return replace(report, failure=self._why_it_ended(child))
        return report

    def _wait_for_report(
        self,
        child: subprocess.Popen[bytes],
        meter: Meter,
        allowance: Allowance,
    ) -> DriverOutcome:
        """Tells a driver that stays up to read its request, and waits until its report is there."""
        assert child.stdin
        with suppress(OSError):  # it has ended, which the loop finds
            child.stdin.write(b"\n")
            child.stdin.flush()
        wait, last_wanted = _SHORTEST_WAIT, time.monotonic()
        while True:
            has_ended = child.poll() is not None
            if report := self._read_report():
                return report
            if has_ended:
                processes.raise_if_interrupted()
                return RunResult(Ending.CRASHED, message=self._why_it_ended(child))
            if not self.stop.is_set() and not cancellation.current().is_cancelled:
                last_wanted = time.monotonic()
            elif time.monotonic() > last_wanted + _SECONDS_TO_FINISH:
                self._raise_if_stopped()
            if exceeded := excess(meter, allowance):
                return exceeded
            time.sleep(wait)
            wait = min(1.05 * wait, _LONGEST_WAIT)

    def _raise_if_stopped(self) -> None:
        processes.raise_if_interrupted()
        if self.stop.is_set():
            raise Stopped

    def _read_report(self) -> DriverReport | None:
        if not os.path.exists(self._report_file):
            return None
        return read_json(self._report_file, DriverReport)

    def _why_it_ended(self, child: subprocess.Popen[bytes]) -> str:
        printed = workspaces.log_tail(self._log, self._space)
        return printed or f"the process ended with code {child.returncode}"


def _with_node_flags(launch: FrameworkLaunch, request: DriverRequest) -> list[str]:
    """The command of Node's own test runner, whose arguments are globs for its files."""
    framework = launch.row
    argv = [*launch.node, *framework.reporter_flags, framework.driver.as_uri()]
    if request.name_pattern:
        argv.append(f"{framework.name_flag}={request.name_pattern}")
    if request.files is None:
        return [*argv, *launch.args]
    paths = (Path(os.path.relpath(file, launch.cwd)).as_posix() for file in request.files)
    return [*argv, *(re.sub(r"[][*?()]", r"[\g<0>]", f"./{path}") for path in paths)]


def _overwrite(path: Path, data: bytes) -> None:
    """Writes a file that running processes hold open. To empty it first would make ext4 wait for the disk."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
        file.write(data)
        file.truncate()


def _with_preload(env: Mapping[str, str | None], script: Path) -> dict[str, str | None]:
    options = env.get("NODE_OPTIONS", os.environ.get("NODE_OPTIONS")) or ""
    return {**env, "NODE_OPTIONS": f"{preload_option(script)} {options}".strip()}
