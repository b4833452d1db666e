"""Weigh `changed --gate` on a generated C# solution, against one a tenth of its size.

Prints Markdown. Exits 1 if a target that the diff does not touch gets any work.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import BenchmarkError, git, run_main, say, timed
from benchmarks.large_solution import source_path, tests_path, write_solution
from benchmarks.product import Mutaflow

GATE_FAILED = 1
_ABOUT_A_TARGET = re.compile(r"\] (module\d+)[ :]", re.IGNORECASE)


class Cost(NamedTuple):
    lines: int
    cpu_seconds: float
    tested: int
    targets: set[str]
    """Those that were checked, evaluated, built or tested."""


def measure(root: Path, libraries: int, lines_each: int) -> Cost:
    """The gate's first run in a new repository, on a diff to the library that all the others use."""
    lines = write_solution(root, libraries, lines_each)
    git(root, "init", "--initial-branch", "main")
    Mutaflow(root, {}).set_up(pipeline=None, mutate=())
    git(root, "add", "--all")
    git(root, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "-m", "Base")
    _replace(root / source_path(0, 0), "size > 10)", "size > 10 && size < 1000)")
    _replace(root / tests_path(0, 1), "Assert.Equal(5, Rules1.Fee0(11));", "")

    before = _cpu_seconds_of_children()
    result = timed([sys.executable, "-m", "mutaflow", "changed", "--since", "main", "--gate"], root)
    seconds = _cpu_seconds_of_children() - before
    if result.exit_code != GATE_FAILED:
        raise result.failure("the gate should have failed")
    findings = json.loads((root / "StrykerOutput/findings.json").read_bytes())
    if {finding["file"] for finding in findings["new"]} != {source_path(0, 0), source_path(0, 1)}:
        raise result.failure("the gate should have found the edited line and the weakened test")
    tested = json.loads((root / "StrykerOutput/last-run.json").read_bytes())["tested"]
    targets = {name for _, line in result.log for name in _ABOUT_A_TARGET.findall(line)}
    return Cost(lines, seconds, tested, targets)


def _replace(file: Path, old: str, new: str) -> None:
    file.write_text(file.read_text().replace(old, new))


def _cpu_seconds_of_children() -> float:
    """Windows does not count them, so this needs Linux or macOS."""
    times = os.times()
    return times.children_user + times.children_system


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate_on_changes", description=__doc__)
    parser.add_argument("--libraries", type=int, default=30, metavar="N", help="default: 30")
    parser.add_argument("--lines", type=int, default=10_000, metavar="N", help="of each; default: 10,000")
    options = parser.parse_args()
    if options.libraries < 10 or options.lines < 400:
        raise BenchmarkError("the solution is too small; give at least 10 libraries of 400 lines")

    is_frugal = True
    with tempfile.TemporaryDirectory(prefix="benchmark-", ignore_cleanup_errors=True) as scratch:
        say("installing the tools and packages, with a tiny solution")
        measure(Path(scratch, "tiny"), 1, 400)
        print("| Libraries | Lines | CPU seconds | Mutants tested | Targets that got any work |")
        print("|---|---|---|---|---|", flush=True)
        for libraries in (options.libraries, options.libraries // 10):
            cost = measure(Path(scratch, f"of-{libraries}"), libraries, options.lines)
            figures = f"{cost.lines:,} | {cost.cpu_seconds:.0f} | {cost.tested} | {len(cost.targets)}"
            print(f"| {libraries} | {figures} |", flush=True)
            is_frugal = is_frugal and len(cost.targets) == 1
    return 0 if is_frugal else 1


if __name__ == "__main__":
    run_main(main)
