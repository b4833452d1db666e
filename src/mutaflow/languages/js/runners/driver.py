"""The process of one driver in helpers/: it is given an order, and watched until it answers."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.frameworks import HELPERS
from mutaflow.languages.js.script import FrameworkLaunch
from mutaflow.languages.js.tools import preloading
from mutaflow.languages.runner import Ending, RunResult, Stopped, excess, wait_within
from mutaflow.model.limits import HOT_LOOP, Allowance
from mutaflow.system import processes
from mutaflow.system.files import read_record
from mutaflow.system.usage import Meter
from mutaflow.system.workspace import TOOL_CACHE, Workspace

_SHORTEST_WAIT, _LONGEST_WAIT = 0.002, 0.03


@dataclass(frozen=True)
class DriverRequest:
    mutant: str | None = None
    files: Sequence[str] | None = None
    """Absolute paths. None is every file that the launch would run."""
    warm: bool = False
    bail: bool = True
    coverage: bool = False
    backwards: bool = False
    """Files that share memory run in the opposite order."""
    rounds: int = 0
    """A process ends once any place in the code has run this often in it. With 0 there is no such limit."""
    least_seconds: float = 0.0
    """It goes on until it has also computed for this long, since even millions of rounds may soon be over."""
    hot: Sequence[str] = ()
    """The mutants whose places may run any number of times."""


class MutantHit(NamedTuple):
    """A mutant was reached."""

    mutant: str
    file: str | None
    """The test file that was running, if that is known."""
    test: str | None


@dataclass(frozen=True)
class ReportedTest:
    """A test that ran."""

    file: str
    name: str
    seconds: float = 0.0
    failure: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class DriverReport:
    tests: tuple[ReportedTest, ...] = ()
    files: tuple[str, ...] = ()
    failure: str = ""
    """Why the framework's own command would fail. The tests' own failures may be left out."""
    stays_up: bool = False
    starts_new_workers: bool = False
    """The driver gives each test file a new process, unless the order is for a warm run."""
    shares_memory: bool = False
    reloads: bool = False
    """The driver can do a warm run."""
    checks_state: bool = False
    """It keeps a warm worker only while that is as it was."""
    dirty_files: tuple[str, ...] = ()
    own_temp: tuple[str, ...] = ()
    """The names in the temporary folder that the framework itself still needs."""


def folder_of(space: Workspace) -> Path:
    """Holds the order, the answer and the hits. Syncing the workspace leaves it alone."""
    return space.private / "driver"


def preload_of(space: Workspace) -> Path:
    return folder_of(space) / "preload.cjs"


class DriverProcess:
    def __init__(self, launch: FrameworkLaunch, space: Workspace, env: processes.Env, stop: threading.Event) -> None:
        self.launch = launch.placed(space)
        self.last = DriverReport()
        """The last answer of the running process."""
        self.peak_memory = 0
        self._space, self._env, self._stop = space, env, stop
        self._folder = folder_of(space)
        self._log = self._folder / f"output-{id(self)}.log"
        self._answer_file = self._folder / "answer.json"
        self._hits = self._folder / "hits.jsonl"
        self._stack = ExitStack()
        self._child: subprocess.Popen[bytes] | None = None
        self._folder.mkdir(exist_ok=True)
        switch, folder = json.dumps(str(HELPERS / "switch.cjs")), json.dumps(str(self._folder))
        preload_of(space).write_text(f"module.exports = require({switch}).start({folder});\n")

    def will_start(self, order: DriverRequest) -> bool:
        """Whether this order takes a new start of the framework."""
        return not (self._child and (order.warm or self.last.starts_new_workers))

    def ask(self, order: DriverRequest, allowance: Allowance) -> DriverReport | RunResult:
        """Gives the answer, or the result of a run that ended without one."""
        if self.will_start(order):
            self.retire()
        self._write(order)
        try:
            child = self._child = self._child or self._start(order)
            meter = Meter(child.pid, self._log, self._hits)
            wait = self._until_it_ends if self.launch.row.reporter_flags else self._until_it_answers
            outcome = wait(child, meter, allowance)
        except BaseException:
            self.retire()
            raise
        self.peak_memory = max(self.peak_memory, meter.peak_memory)
        if isinstance(outcome, DriverReport) and outcome.stays_up:
            self.last = outcome
        else:
            self.retire()
        if order.rounds and self._hits.stat().st_size:
            return RunResult(Ending.TIMED_OUT, message=f"a loop went on for over {order.rounds:,} rounds")
        return outcome

    def coverage(self) -> tuple[list[MutantHit], set[str]]:
        """What the last run reached, if it took coverage, and the mutants that it ran in a hot loop."""
        records = json.loads(b"[" + b",".join(dict.fromkeys(self._hits.read_bytes().splitlines())) + b"]")
        return [MutantHit(*record) for record in records if record[1:]], {
            record[0] for record in records if not record[1:]
        }

    def retire(self) -> None:
        self._child, self.last = None, DriverReport()
        self._stack.close()
        self._log.unlink(missing_ok=True)

    def _write(self, order: DriverRequest) -> None:
        launch = self.launch
        fixed = {
            "driver": str(launch.row.driver),
            "hot_loop": HOT_LOOP,
            "entry": launch.entry,
            "args": launch.args,
            "answer": str(self._answer_file),
            "cache": str(self._space.private / TOOL_CACHE),
            "watched": [str(self._space.top), str(self._space.temp)],
        }
        self._answer_file.unlink(missing_ok=True)
        # Running processes hold these two files open, so they are written in place.
        (self._folder / "order.json").write_text(json.dumps(vars(order) | fixed))
        self._hits.write_bytes(b"")

    def _start(self, order: DriverRequest) -> subprocess.Popen[bytes]:
        launch, row = self.launch, self.launch.row
        if row.reporter_flags:
            argv = [*launch.argv, *row.reporter_flags, str(row.driver), *([row.bail_flag] if order.bail else [])]
        else:
            argv = [*launch.node, str(HELPERS / "serve.cjs")]
        env = _with_switch({**self._env, **launch.env}, preload_of(self._space))
        stdin = subprocess.DEVNULL if row.reporter_flags else subprocess.PIPE
        sink = self._stack.enter_context(self._log.open("wb"))
        return self._stack.enter_context(
            processes.started(argv, cwd=Path(launch.cwd), env=env, stdin=stdin, stdout=sink)
        )

    def _until_it_ends(
        self, child: subprocess.Popen[bytes], meter: Meter, allowance: Allowance
    ) -> DriverReport | RunResult:
        """The framework's own command runs, so its exit code has the last word."""
        if exceeded := wait_within(child, meter, allowance, self._stop):
            return exceeded
        answer = self._answer() or DriverReport()
        if child.returncode and not answer.failure:
            return replace(answer, failure=self._last_words(child))
        return answer

    def _until_it_answers(
        self, child: subprocess.Popen[bytes], meter: Meter, allowance: Allowance
    ) -> DriverReport | RunResult:
        assert child.stdin
        with suppress(OSError):  # it has ended, which the loop finds
            child.stdin.write(b"\n")
            child.stdin.flush()
        wait = _SHORTEST_WAIT
        while True:
            has_ended = child.poll() is not None
            if answer := self._answer():
                return answer
            if has_ended:
                processes.raise_if_interrupted()
                return RunResult(Ending.CRASHED, message=self._last_words(child))
            if self._stop.is_set():
                raise Stopped
            if exceeded := excess(meter, allowance):
                return exceeded
            time.sleep(wait)
            wait = min(1.05 * wait, _LONGEST_WAIT)

    def _answer(self) -> DriverReport | None:
        return read_record(self._answer_file, DriverReport) if os.path.exists(self._answer_file) else None

    def _last_words(self, child: subprocess.Popen[bytes]) -> str:
        said = workspaces.last_words(self._log, self._space)
        return said or f"the process ended with code {child.returncode}"


def _with_switch(env: Mapping[str, str | None], preload: Path) -> dict[str, str | None]:
    options = env.get("NODE_OPTIONS", os.environ.get("NODE_OPTIONS")) or ""
    return {**env, "NODE_OPTIONS": f"{preloading(preload)} {options}".strip()}
