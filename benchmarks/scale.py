"""Time mutaflow's own work, and weigh its memory, on a large synthetic project with no engine.

python -m benchmarks.scale [--files 10000]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic_engine
from benchmarks.commands import BenchmarkError, run_main

PIPELINE = """\
version: 1
targets:
  big: {engine: synthetic, project: .}
stages:
  mutate:   {uses: mutate, each: slice}
  report:   {uses: report, needs: [mutate]}
  baseline: {uses: baseline, needs: [report]}
  verify:   {uses: verify, needs: [report]}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000, help="each has ten mutants and one test")
    files = parser.parse_args().files
    print(f"{'Mutants':>8}  {'Run':<18}{'Seconds':>8}{'MB':>6}{'Tested':>8}{'Ledger MB':>11}")
    for size in (files // 10, files):
        mutants = size * synthetic_engine.MUTANTS
        with tempfile.TemporaryDirectory() as scratch:
            for name, seconds, megabytes, tested, ledger in measure(Path(scratch), size):
                print(f"{mutants:>8}  {name:<18}{seconds:>8.2f}{megabytes:>6}{tested:>8}{ledger:>11}", flush=True)
    return 0


def measure(scratch: Path, files: int) -> Iterator[tuple[str, float, int, int, int]]:
    root = scratch / "project"
    synthetic_engine.write_project(root, files)
    (root / "pipeline.yaml").write_text(PIPELINE)
    edited = root / synthetic_engine.source_path(files // 2)
    yield "cold", *_run(root, "baseline")
    shutil.rmtree(root / ".mutaflow/ledger")
    yield "cold, but parsed", *_run(root, "baseline", "-a")
    _run(root, "verify")
    yield "nothing changed", *_run(root, "verify")
    edited.write_text(f"// a comment\n{edited.read_text()}")
    yield "comment-only edit", *_run(root, "verify")
    edited.write_text(edited.read_text().replace("return", "return 1 *"))
    yield "one-function edit", *_run(root, "verify")
    edited.write_text(synthetic_engine.NEW_FUNCTION + edited.read_text())
    yield "new function", *_run(root, "verify")


def _run(root: Path, *command: str) -> tuple[float, int, int, int]:
    """A run's seconds, peak megabytes, tested mutants and megabytes of ledger. wait4 needs Linux or macOS."""
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    argv, began = [sys.executable, "-m", synthetic_engine.__name__, *command], time.monotonic()
    with subprocess.Popen(argv, cwd=root, env=env, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - began
    if status:
        raise BenchmarkError(f"mutaflow {command[0]} failed")
    tested = json.loads((root / "StrykerOutput/last-run.json").read_bytes())["tested"]
    ledger = sum(file.stat().st_size for file in (root / ".mutaflow/ledger").rglob("*"))
    return seconds, usage.ru_maxrss // (1_000_000 if sys.platform == "darwin" else 1000), tested, ledger // 1_000_000


if __name__ == "__main__":
    run_main(main)
