"""Time `verify` with nothing changed, in a tiny JavaScript project among many other source files.

Prints Markdown. Exits 1 if such a run starts any process.
"""

import argparse
import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.commands import BenchmarkError, git, run_main, say, timed
from benchmarks.product import Mutaflow

FILES_IN_A_FOLDER = 100
PACKAGES = {
    "@stryker-mutator/core": "10.1.1",
    "@stryker-mutator/vitest-runner": "10.1.1",
    "vitest": "4.1.12",
}
MANIFEST = {"name": "tiny", "private": True, "type": "module", "devDependencies": PACKAGES}
TINY_PROJECT = {
    ".gitignore": "node_modules/\n",
    "package.json": json.dumps(MANIFEST),
    "src/add.js": "export function add(a, b) {\n  return a + b;\n}\n",
    "test/add.test.js": (
        'import { expect, test } from "vitest";\n'
        'import { add } from "../src/add.js";\n\n'
        'test("adds", () => expect(add(2, 3)).toBe(5));\n'
    ),
}


def build_project(root: Path, count: int) -> None:
    others = {}
    for number in range(count):
        path = f"other/{number // FILES_IN_A_FOLDER}/{number}.js"
        others[path] = f"export const times{number} = (x) => x * {number};\n"
    for path, text in (TINY_PROJECT | others).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    install = timed([shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund"], root)
    if install.exit_code:
        raise install.failure("`npm install` failed")
    git(root, "init")
    git(root, "add", "--all")


def programs_started(mutaflow: Mutaflow, task: str, program: str, log: Path) -> set[str]:
    log.write_text("")
    watch = {"PYTHONPATH": str(Path(__file__).with_name("process_log")), "PROCESS_LOG": str(log)}
    replace(mutaflow, env={**mutaflow.env, **watch}).run(task, program)
    return set(log.read_text(encoding="utf-8").splitlines())


def measure(scratch: Path, files: int, repeats: int) -> int:
    root, log = scratch / "project", scratch / "processes.log"
    say(f"building a project with {files:,} other files, and its baseline")
    build_project(root, files)
    mutaflow = Mutaflow(root, {})
    mutaflow.set_up(pipeline=None, mutate=["src/add.js"])
    if not programs_started(mutaflow, "baseline", "mutaflow", log):
        raise BenchmarkError("the process log missed the baseline's engine, so it would prove nothing")

    print(f"| Nothing changed, {files:,} files | First | Median of {repeats} | Slowest | Programs started |")
    print("|---|---|---|---|---|")
    idle = True
    for program in ("mutaflow", "doit"):
        seconds = [mutaflow.run("verify", program).seconds for _ in range(repeats)]
        started = programs_started(mutaflow, "verify", program, log)
        figures = seconds[0], median(seconds), max(seconds)
        times = " | ".join(f"{figure:.2f} s" for figure in figures)
        print(f"| `{program} verify` | {times} | {', '.join(sorted(started)) or 'none'} |")
        idle = idle and not started
    return 0 if idle else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.no_change", description=__doc__)
    parser.add_argument(
        "--files",
        type=int,
        default=10_000,
        metavar="N",
        help="other source files (default: 10,000)",
    )
    parser.add_argument(
        "--repeats",
        type=int,
        default=7,
        metavar="N",
        help="timed runs of each command (default: 7)",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="benchmark-", ignore_cleanup_errors=True) as scratch:
        return measure(Path(scratch), options.files, options.repeats)


if __name__ == "__main__":
    run_main(main)
