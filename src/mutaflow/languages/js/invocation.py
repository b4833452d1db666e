"""One StrykerJS process: it lists the mutants, waits for our choice, and tells each verdict."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mutaflow.languages.js.choice import Choice
from mutaflow.languages.js.events import Event
from mutaflow.languages.js.node import node_env
from mutaflow.system import processes
from mutaflow.system.files import write_atomically
from mutaflow.system.workspace import Workspace

_POLL_SECONDS = 0.02
_TEARDOWN_SECONDS = 60


@dataclass(frozen=True)
class Launch:
    core: Path
    space: Workspace
    cwd: Path
    options: Mapping[str, object]
    order: Mapping[str, object]
    """For plugin.mjs."""
    log: Path
    max_silence: float


class Ended(Exception):
    """Stryker exited before it had told us what we were waiting for."""

    def __init__(self, code: int, output: str) -> None:
        super().__init__(code)
        self.code = code
        self.output = output


class Invocation:
    def __init__(self, launch: Launch, folder: Path, child: subprocess.Popen[bytes], events: IO[bytes]) -> None:
        self._launch = launch
        self.folder = folder
        self._child = child
        self._events = self._follow(events)

    def until_plan(self) -> dict[str, Event]:
        """The latest event of each kind."""
        found: dict[str, Event] = {}
        while "plan" not in found:
            event = next(self._events)
            found[event["event"]] = event
        return found

    def outcomes(self, choice: Choice) -> Iterator[Event]:
        """A `verdict` for each chosen mutant, and before it any `flaky` or `controlled` about its killer."""
        write_atomically(self.folder / "choice.json", json.dumps(choice, default=vars))
        left = set(choice.mutants)
        while left:
            event = next(self._events)
            if event.get("id") in left:
                if event["event"] == "verdict":
                    left.remove(event["id"])
                yield event

    def finish(self) -> None:
        """Lets Stryker end by itself, which takes longer than a kill but runs a global teardown."""
        if not (self.folder / "choice.json").exists():
            write_atomically(self.folder / "choice.json", json.dumps({"mutants": {}}))
        write_atomically(self.folder / "release.json", "true")
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_TEARDOWN_SECONDS)

    def _follow(self, events: IO[bytes]) -> Iterator[Event]:
        output = self.folder / "output.log"
        line, size, heard = b"", 0, time.monotonic()
        while True:
            code = self._child.poll()
            line += events.readline()
            if line.endswith(b"\n"):
                yield json.loads(line)
                line, heard = b"", time.monotonic()
            elif code is not None:
                processes.raise_if_signalled()
                raise Ended(code, output.read_text(encoding="utf-8", errors="replace"))
            elif size != (size := output.stat().st_size):
                heard = time.monotonic()
            elif time.monotonic() - heard > self._launch.max_silence:
                raise processes.hung("StrykerJS", self._launch.max_silence, self._launch.log)
            else:
                time.sleep(_POLL_SECONDS)


@contextmanager
def invoked(launch: Launch) -> Iterator[Invocation]:
    """Leaving the block ends the process. The workspace must be freshly synced."""
    folder = launch.space.temp / "mutaflow"
    folder.mkdir()
    config, events, output = (folder / name for name in ("stryker.json", "events.jsonl", "output.log"))
    config.write_text(json.dumps({**launch.options, "tempDirName": str(folder / "backup")}, default=str))
    (folder / "order.json").write_text(json.dumps(launch.order))
    events.touch()
    argv: processes.Argv = ["node", launch.core / "bin" / "stryker.js", "run", config]
    env = node_env() | launch.space.env | {"MUTAFLOW_INVOCATION": str(folder), "__STRYKER_ACTIVE_MUTANT__": None}
    try:
        with (
            output.open("wb") as sink,
            events.open("rb") as source,
            processes.started(argv, cwd=launch.cwd, env=env, stdout=sink) as child,
        ):
            yield Invocation(launch, folder, child, source)
    finally:
        # Sessions of one target may run side by side: each adds its output in one piece.
        with launch.log.open("ab") as log:
            log.write(output.read_bytes())
