"""What every benchmark needs: timed commands, git, progress lines and one way to give up."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

NO_TELEMETRY = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "TESTINGPLATFORM_TELEMETRY_OPTOUT": "1",
    "NO_COLOR": "1",
}
LINES_IN_AN_ERROR = 25


class BenchmarkError(Exception):
    """A benchmark cannot go on. The message says what happened, where, and what to do."""


def run_main(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


@dataclass(frozen=True)
class Timed:
    exit_code: int
    seconds: float
    log: tuple[tuple[float, str], ...]
    """Each line of output, with the second at which it arrived."""

    def seconds_between(self, first: str, last: str) -> float | None:
        """The seconds from the first line that holds `first` to the last that holds `last`."""
        starts = [second for second, line in self.log if first in line]
        ends = [second for second, line in self.log if last in line]
        return ends[-1] - starts[0] if starts and ends else None

    def failure(self, what: str) -> BenchmarkError:
        tail = "\n".join(line for _, line in self.log[-LINES_IN_AN_ERROR:])
        return BenchmarkError(f"{what} (exit {self.exit_code}):\n{tail}")


def timed(command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> Timed:
    started = time.perf_counter()
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **NO_TELEMETRY, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        what = f"cannot start {command[0]}: {error.strerror}"
        raise BenchmarkError(f"{what}; install it or give its path") from error
    with process:
        log = tuple((time.perf_counter() - started, line.rstrip()) for line in process.stdout or ())
    return Timed(process.returncode, time.perf_counter() - started, log)


def git(root: Path, *arguments: str) -> bytes:
    result = subprocess.run(["git", "-C", str(root), *arguments], capture_output=True, check=False)
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").strip()
        raise BenchmarkError(f"git {arguments[0]} failed in {root}: {complaint}")
    return result.stdout


def git_paths(root: Path, command: str, *arguments: str) -> list[str]:
    return [os.fsdecode(path) for path in git(root, command, "-z", *arguments).split(b"\0") if path]


def say(message: str) -> None:
    """Prints progress to stderr, so that stdout holds the result alone."""
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)
