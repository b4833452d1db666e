"""What the isolated runs of both test platforms share. Each run starts its platform anew."""

import threading
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mutaflow.languages.runner import RunResult, wait_within
from mutaflow.model.limits import Allowance
from mutaflow.system import processes
from mutaflow.system.usage import Meter


class Platform(StrEnum):
    VSTEST = "VSTest"
    MTP = "Microsoft.Testing.Platform"


@dataclass(frozen=True)
class AssemblyLaunch:
    """A test assembly, and all that a platform needs to run it."""

    assembly: Path
    env: processes.Env
    scratch: Path
    """A folder for the platform's results and output."""
    stop: threading.Event
    test_filter: str = ""
    run_settings: Path | None = None


@dataclass(frozen=True)
class ProgramExit:
    """How a program ended."""

    code: int | None
    output: str
    memory: int
    """The most bytes that one of its processes held."""
    exceeded: RunResult | None
    """The result, if it was ended for exceeding its allowance."""


def run_program(
    argv: processes.Argv,
    cwd: Path,
    env: processes.Env,
    log: Path,
    allowance: Allowance,
    stop: threading.Event,
) -> ProgramExit:
    with log.open("wb") as sink, processes.started(argv, cwd=cwd, env=env, stdout=sink) as child:
        meter = Meter(child.pid, log)
        exceeded = wait_within(child, meter, allowance, stop)
    output = log.read_text("utf-8", "replace")
    return ProgramExit(child.returncode, output, meter.peak_memory, exceeded)
