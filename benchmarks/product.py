"""mutaflow, driven through its command line and its documented files alone."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.commands import BenchmarkError, Timed, timed
from benchmarks.verdicts import Report, parse_report

GATE_PASSED_OR_FAILED = (0, 1)
RUN_FAILED = 2


class BrokenTreeError(BenchmarkError):
    """The build or a test fails with no mutant."""


@dataclass(frozen=True)
class OurRun:
    report: Report
    seconds: float
    testing_seconds: float | None
    tested: int
    reused: int


@dataclass(frozen=True)
class Mutaflow:
    root: Path
    env: Mapping[str, str]

    def set_up(self, pipeline: Path | None, mutate: Sequence[str]) -> None:
        """Puts the pipeline in place. It leaves no ledger behind, so the next run is cold."""
        shutil.rmtree(self.root / ".mutaflow", ignore_errors=True)
        own_pipeline = self.root / "pipeline.yaml"
        if pipeline:
            shutil.copyfile(pipeline, own_pipeline)
        elif not own_pipeline.exists():
            if (result := self._command("mutaflow", "init")).exit_code:
                raise result.failure("`mutaflow init` failed")
            own_pipeline.write_text(with_strykers_choice(own_pipeline.read_bytes()))
        if mutate:
            own_pipeline.write_text(narrowed(own_pipeline.read_bytes(), mutate))

    def run(self, task: str, program: str = "mutaflow") -> OurRun:
        last_run = self.root / "StrykerOutput/last-run.json"
        # An older record would pass a crash, which Python also ends with 1, for a failed gate.
        last_run.unlink(missing_ok=True)
        result = self._command(program, task)
        record = json.loads(last_run.read_bytes()) if last_run.exists() else {}
        is_recorded = record.get("exit_code") == result.exit_code
        if is_recorded and result.exit_code == RUN_FAILED:
            failure = result.failure(f"`{program} {task}` could not build or test the tree")
            raise BrokenTreeError(str(failure))
        if not is_recorded or result.exit_code not in GATE_PASSED_OR_FAILED:
            raise result.failure(f"`{program} {task}` gave no result")
        return self.last_result(result.seconds)

    def last_result(self, seconds: float) -> OurRun:
        record = json.loads((self.root / "StrykerOutput/last-run.json").read_bytes())
        return OurRun(
            report=parse_report((self.root / "StrykerOutput/mutation-report.json").read_bytes()),
            seconds=seconds,
            testing_seconds=record.get("testing_seconds"),
            tested=record["tested"],
            reused=record["reused"],
        )

    def _command(self, program: str, task: str) -> Timed:
        return timed([sys.executable, "-m", program, task], self.root, self.env)


def with_strykers_choice(pipeline: bytes) -> str:
    """A pipeline of `init`, made to test the mutants that stock Stryker does."""
    document = yaml.safe_load(pipeline)
    for target in document["targets"].values():
        for key in ("exclude", "ignore_calls", *(["mutate"] if target["engine"] == "js" else [])):
            target.pop(key, None)
    return yaml.safe_dump(document, sort_keys=False)


def narrowed(pipeline: bytes, mutate: Sequence[str]) -> str:
    """The same pipeline, mutating only these files."""
    document = yaml.safe_load(pipeline)
    for target in document["targets"].values():
        target["mutate"] = list(mutate)
        target.pop("slices", None)
    return yaml.safe_dump(document, sort_keys=False)
