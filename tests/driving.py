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
    MODULE = "mutaflow"

    root: Path
    workers: int = 1
    """Several tests run at once, so a project gets more workers only where their interplay is under test."""

    @classmethod
    def copy(cls, name, folder, workers=1):
        """A copy of `tests/projects/<name>` in a new folder."""
        shutil.copytree(PROJECTS / name, folder)
        return cls(folder, workers)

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

    def environment(self, env):
        return {"MUTAFLOW_WORKERS": str(self.workers), **(env or {})}

    def start(self, *arguments, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", self.MODULE, *arguments],
            cwd=self.root,
            env={**os.environ, **self.environment(env)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def finish(self, arguments, env):
        with self.start(*arguments, env=env) as process:
            output, _ = process.communicate()
        return Ended(process.returncode, output)

    def run(self, *arguments, env=None, expect=None):
        ended = self.finish(arguments, env)
        assert "Traceback" not in ended.output, ended.output
        assert expect in (None, ended.code), ended.output
        return ended

    def counts(self):
        """The last run's mutants tested, verdicts reused, and starts of an engine."""
        return tuple(self.last_run()[what] for what in ("tested", "reused", "engine_invocations"))

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        argv = ["git", *identity, *arguments]
        return subprocess.run(argv, cwd=self.root, check=True, capture_output=True, encoding="utf-8").stdout

    def commit(self):
        """Commits everything, in a new repository if need be."""
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=work")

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
