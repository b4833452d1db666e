"""Stock StrykerJS and Stryker.NET, run as their own manuals say."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import json5

from benchmarks.commands import BenchmarkError, Timed, git, git_paths, timed
from benchmarks.verdicts import Report, ReportedMutant, offset, parse_report, with_relative_keys

INCREMENTAL_FILE = "stryker-incremental.json"


@dataclass(frozen=True)
class StockRun:
    document: bytes
    seconds: float
    testing_seconds: float | None

    @property
    def report(self) -> Report:
        return parse_report(self.document)


class Stock(Protocol):
    def tests_pass(self, root: Path) -> bool: ...

    def full(self, root: Path, *, allowance: int = 0) -> StockRun:
        """Tests every mutant. `allowance` replaces the seconds of slack in each time limit."""

    def only(self, mutants: Sequence[ReportedMutant], sources: Mapping[str, str]) -> "Stock":
        """The same tool, for these mutants and those inside them."""

    def remember(self, root: Path) -> str:
        """What the incremental mode needs to know of the tree as it stands."""

    def incremental(self, root: Path, memory: str) -> StockRun: ...


@dataclass(frozen=True)
class StrykerJs:
    concurrency: int
    mutate: Sequence[str]

    def tests_pass(self, root: Path) -> bool:
        return timed([*self._command(root), "--dryRunOnly"], root).exit_code == 0

    def full(self, root: Path, *, allowance: int = 0) -> StockRun:
        limit = ["--timeoutMS", str(allowance * 1000)] if allowance else []
        return self._run(root, "--force", *limit)

    def only(self, mutants: Sequence[ReportedMutant], sources: Mapping[str, str]) -> Stock:
        ranges = []
        for mutant in mutants:
            start, end = mutant.start, mutant.end
            lines_and_columns = f"{start.line}:{start.column - 1}-{end.line}:{end.column - 1}"
            ranges.append(f"{mutant.file}:{lines_and_columns}")
        return replace(self, mutate=ranges)

    def remember(self, root: Path) -> str:
        self._run(root)
        return (root / INCREMENTAL_FILE).read_text(encoding="utf-8")

    def incremental(self, root: Path, memory: str) -> StockRun:
        (root / INCREMENTAL_FILE).write_text(memory, encoding="utf-8")
        return self._run(root)

    def _run(self, root: Path, *options: str) -> StockRun:
        report = root / "reports/mutation/mutation.json"
        report.unlink(missing_ok=True)
        incremental = ["--incremental", "--incrementalFile", INCREMENTAL_FILE]
        result = timed([*self._command(root), *incremental, *options], root)
        return _stock_run(result, report, root, testing=("Initial test run succeeded", "Done in"))

    def _command(self, root: Path) -> list[str]:
        stryker = root / "node_modules/@stryker-mutator/core/bin/stryker.js"
        if not stryker.exists():
            what = "the project has no node_modules/@stryker-mutator/core"
            raise BenchmarkError(f"{what}; install it, and a runner")
        command = ["node", str(stryker), "run", "--reporters", "json"]
        command += ["--concurrency", str(self.concurrency), "--dryRunTimeoutMinutes", "60"]
        if self.mutate:
            command += ["--mutate", ",".join(self.mutate)]
        return command


@dataclass(frozen=True)
class StrykerNet:
    concurrency: int
    mutate: Sequence[str]
    executable: str
    tests: str

    def tests_pass(self, root: Path) -> bool:
        return timed(["dotnet", "test", self.tests, "--disable-build-servers"], root).exit_code == 0

    def full(self, root: Path, *, allowance: int = 0) -> StockRun:
        return self._run(root, {"additional-timeout": allowance * 1000} if allowance else {})

    def only(self, mutants: Sequence[ReportedMutant], sources: Mapping[str, str]) -> Stock:
        spans = []
        for mutant in mutants:
            source = sources[mutant.file]
            start, end = offset(source, mutant.start), offset(source, mutant.end)
            spans.append(f"{mutant.file}{{{start}..{end}}}")
        return replace(self, mutate=spans)

    def remember(self, root: Path) -> str:
        git(root, "add", "--all")
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
        options = ["--allow-empty", "--no-verify", "--no-gpg-sign", "--message=Before the edit"]
        git(root, *identity, "commit", *options)
        return git(root, "rev-parse", "HEAD").decode().strip()

    def incremental(self, root: Path, memory: str) -> StockRun:
        return self._run(root, {"since": {"target": memory}})

    def _run(self, root: Path, options: dict[str, object]) -> StockRun:
        folder = (root / self.tests).parent
        own_config = folder / "stryker-config.json"
        config: dict[str, object] = {}
        if own_config.exists():
            config |= json5.loads(own_config.read_text("utf-8-sig"))["stryker-config"]
        config |= {"concurrency": self.concurrency, "reporters": ["json"], **options}
        if self.mutate:
            config["mutate"] = [f"{root.as_posix()}/{glob}" for glob in self.mutate]
        with tempfile.TemporaryDirectory() as output:
            config_file = Path(output, "stryker-config.json")
            config_file.write_text(json.dumps({"stryker-config": config}))
            options_of_run = ["--skip-version-check", "-f", str(config_file), "--output", output]
            result = timed([self.executable, *options_of_run], folder)
            report = Path(output, "reports/mutation-report.json")
            return _stock_run(result, report, root, testing=("mutants will be tested", "Time Elapsed"))


def find_test_project(root: Path) -> str:
    projects = git_paths(root, "ls-files", "*.csproj")
    found = [path for path in projects if "test" in Path(path).stem.lower()]
    if len(found) != 1:
        what = f"{root} has no package.json and {len(found)} test projects"
        raise BenchmarkError(f"{what}; name one with --tests")
    return found[0]


def _stock_run(result: Timed, report: Path, root: Path, testing: tuple[str, str]) -> StockRun:
    """The run, if it wrote a report. Its exit code may only mean a score below a threshold."""
    if not report.exists():
        raise result.failure("stock Stryker wrote no report")
    document = with_relative_keys(report.read_bytes(), root)
    return StockRun(document, result.seconds, result.seconds_between(*testing))
