"""Weigh the cache and the memory of real JavaScript runs, among many files that no test needs.

Each case runs at a tenth of its size and then at its whole size.
It has two workers and a cache folder of its own.
Prints Markdown. Exits 1 if a figure misses its goal.
Peak memory comes from wait4, so this needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import BenchmarkError, git, run_main, say

MB = 1_000_000
MANIFEST = {"name": "case", "private": True, "devDependencies": {"mocha": "^11"}}
SCRIPTS = {"test": "mocha", "build": "node build.js"}
PACKAGE = {
    "src/next.js": "exports.next = (n) => n + 1;\n",
    "test/next.test.js": "it('counts', () => require('assert').equal(require('../src/next.js').next(1), 2));\n",
}


@dataclass(frozen=True)
class Measurement:
    case: str
    found: str
    goal: str
    is_met: bool


@dataclass(frozen=True)
class Clone:
    root: Path
    cache: Path

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.root / path).write_bytes(data)

    def begin(self, files: Mapping[str, str | bytes]) -> None:
        self.write(files)
        git(self.root, "init")
        git(self.root, "add", "--all")
        self.run("init")

    def run(self, *command: str) -> float:
        """The megabytes that the largest process held."""
        env = {**os.environ, "MUTAFLOW_CACHE": str(self.cache), "MUTAFLOW_WORKERS": "2"}
        argv = [sys.executable, "-m", "mutaflow", *command]
        with subprocess.Popen(argv, cwd=self.root, env=env, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise BenchmarkError(f"mutaflow {command[0]} failed")
        return usage.ru_maxrss / (MB if sys.platform == "darwin" else 1000)

    def megabytes(self) -> tuple[float, float]:
        """The sizes of the workspaces, and of the installed tools and packages.

        A file with several hard links counts once.
        """
        tools = _files_in(self.cache / "tools") | _files_in(self.cache / "node")
        workspaces = _files_in(self.cache / "workspaces")
        own = (size for inode, size in workspaces.items() if inode not in tools)
        return sum(own) / MB, sum(tools.values()) / MB


def many_targets(clone: Clone, share: float) -> Measurement:
    targets, size = round(50 * share), 53 * share
    root_manifest = json.dumps({**MANIFEST, "workspaces": ["packages/*"]})
    files: dict[str, str | bytes] = {"package.json": root_manifest}
    for number in range(targets):
        manifest = {"name": f"p{number}", "version": "1.0.0", "scripts": {"test": "mocha"}}
        own = {**PACKAGE, "package.json": json.dumps(manifest)}
        files |= {f"packages/p{number}/{path}": text for path, text in own.items()}
        files[f"packages/p{number}/picture.png"] = os.urandom(round(size * MB / targets))
    clone.begin(files)
    clone.run("baseline")
    workspaces, tools = clone.megabytes()
    case = f"{targets} targets in a {size:.1f} MB repository"
    found = f"{workspaces:.0f} MB of workspaces ({workspaces / size:.1f} times)"
    found += f", and {tools:.0f} MB of tools"
    return Measurement(case, found, "under 4 times", workspaces < 4 * size)


def unused_bundle(clone: Clone, share: float) -> Measurement:
    """A large bundle that git tracks. One that it ignores is not even looked at."""
    clone.begin({**PACKAGE, "package.json": json.dumps({**MANIFEST, "scripts": SCRIPTS})})
    clone.run("doctor")  # so that no install is weighed
    without = clone.run("report")
    numbers = range(round(100_000 * share))
    functions = (f'function f{n:06}(a,b){{return a>{n:06}?"x"+b:b(a-1)}}' for n in numbers)
    clone.write({"public/vendor.min.js": (bundle := "".join(functions))})
    shutil.rmtree(clone.root / ".mutaflow")
    peak = clone.run("report")
    case = f"A {len(bundle) / MB:.1f} MB bundle that nothing imports"
    found = f"peak memory {peak:.0f} MB, and {without:.0f} MB without it"
    return Measurement(case, found, "within 50 MB", peak < without + 50)


def ignored_output(clone: Clone, share: float) -> Measurement:
    """A large ignored folder, which a script names as a build script does."""
    files = {".gitignore": "build/\n", "build.js": "require('fs').mkdirSync('build');\n"}
    clone.begin({**PACKAGE, **files, "package.json": json.dumps({**MANIFEST, "scripts": SCRIPTS})})
    clone.write({f"build/{number}.bin": bytes(MB) for number in range(round(1000 * share))})
    clone.run("baseline")
    clone.write({"build/0.bin": "changed", "build/new.js": "1;"})
    clone.run("verify")
    tested = json.loads((clone.root / "StrykerOutput/last-run.json").read_bytes())["tested"]
    workspaces, _ = clone.megabytes()
    case = f"A {1000 * share:,.0f} MB ignored `build/`"
    found = f"{workspaces:.1f} MB of workspaces, and {tested} re-tested after it changes"
    return Measurement(case, found, "under 10 MB, none", workspaces < 10 and not tested)


CASES: Mapping[str, Callable[[Clone, float], Measurement]] = {
    "targets": many_targets,
    "bundle": unused_bundle,
    "build": ignored_output,
}


def _files_in(folder: Path) -> dict[int, int]:
    """The size of each file, by its inode."""
    paths = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
    return {stat.st_ino: stat.st_size for stat in map(os.lstat, paths)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cache_and_memory", description=__doc__)
    parser.add_argument(
        "--only",
        choices=list(CASES),
        action="append",
        help="run this case alone; may be repeated",
    )
    rows = []
    for name in parser.parse_args().only or CASES:
        for share in (0.1, 1.0):
            say(f"{name}, at {share:.0%} of its size")
            with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
                clone = Clone(Path(scratch, "clone"), Path(scratch, "cache"))
                rows.append(CASES[name](clone, share))
    print("| Case | Found | Goal |\n|---|---|---|")
    for row in rows:
        print(f"| {row.case} | {row.found} | {row.goal}{'' if row.is_met else ': MISSED'} |")
    return 0 if all(row.is_met for row in rows) else 1


if __name__ == "__main__":
    run_main(main)
