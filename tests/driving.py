"""Using mutaflow as a person does: on a copy of a project, through its command line and its documented files."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROJECTS = Path(__file__).parent / "projects"

STAGES = """
stages:
  doctor:   {uses: doctor}
  build:    {uses: build, each: target, needs: [doctor]}
  smoke:    {uses: smoke, each: target, needs: [build]}
  mutate:   {uses: mutate, each: slice, needs: [smoke]}
  report:   {uses: report, needs: [mutate]}
  baseline: {uses: baseline, needs: [report]}
  verify:   {uses: verify, needs: [report]}
  changed:  {uses: changed, needs: [doctor]}
"""


@dataclass(frozen=True)
class Ended:
    code: int
    output: str


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def copy(cls, name, folder):
        """A copy of `tests/projects/<name>` in a new folder."""
        shutil.copytree(PROJECTS / name, folder)
        return cls(folder)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        text = self.read(path)
        assert text.count(old) == 1, f"{old!r} occurs {text.count(old)} times in {path}"
        self.write(path, text.replace(old, new))

    def declare(self, stages=STAGES, **targets):
        """Writes pipeline.yaml with these targets."""
        self.write("pipeline.yaml", f"version: 1\ntargets: {json.dumps(targets)}\n{stages}")

    def start(self, *arguments, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", "mutaflow", *arguments],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, *arguments, env=None, expect=None):
        with self.start(*arguments, env=env) as process:
            output, _ = process.communicate()
        assert "Traceback" not in output, output
        assert expect in (None, process.returncode), output
        return Ended(process.returncode, output)

    def last_run(self):
        return json.loads(self.read("StrykerOutput/last-run.json"))

    def verdicts(self):
        """Each status by (file, line, column, end line, end column, mutator, replacement), if it is part of a score."""
        report = json.loads(self.read("StrykerOutput/mutation-report.json"))
        return {
            (file, *_place(mutant["location"]), mutant["mutatorName"], mutant["replacement"]): mutant["status"]
            for file, entry in report["files"].items()
            for mutant in entry["mutants"]
            if mutant["status"] not in ("Ignored", "CompileError")
        }


def _place(location):
    return tuple(location[end][part] for end in ("start", "end") for part in ("line", "column"))
