"""Stock Stryker.NET's command line, and the list of mutants that comes of a report.

The command line runs where mutator.py cannot use Stryker's classes.
Stryker makes and compiles every mutant, and tests none. It insists on running some test project
first, so it gets a dummy one, and our `mutate` pattern selects nothing. Its report therefore calls
every mutant ignored. The last part of this file works out what a whole run would have said.

The log and the report are read as Stryker.NET 4.16 to 5.1 write them.
"""

import json
import os
import re
import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mutaflow.languages.dotnet import compiler, workspaces
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import MutateScope, StrykerOptions, any_holds
from mutaflow.languages.dotnet.tools import INSTALL_SDK, StrykerTool, choose_stryker, stryker_program
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed, Untrusted, UsageError
from mutaflow.model.events import RedFlagRaised
from mutaflow.model.mutants import BLOCK_COVERED, Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position, Span, Text
from mutaflow.system import processes
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run

UNSELECTED = "Removed by mutate filter"

_BLOCK = "Block removal mutation"
_BOOLEAN = "Boolean mutation"
_DUMMY_PROJECT = Path(__file__).parent / "msbuild/DummyTests.csproj"
_LINE_BREAKS = "\n\r\x85\u2028\u2029"
_LOG_ENTRY = r"\[\d\d[:.]\d\d[:.]\d\d [A-Z]{3}\] "
_USE_A_KNOWN_VERSION = "Use Stryker.NET 4.16 to 5.1."


# Running Stryker


@dataclass(frozen=True)
class StrykerFiles:
    """The files that Stryker left."""

    report: Path
    library: Path
    """The project's DLL, with every mutant behind a switch."""
    declarations: str = ""
    """A hash of all that the project and its references declare, if that is known."""


def make_mutants(run: Run, target: Target, build: Build, config: StrykerOptions) -> StrykerFiles:
    space, stryker = build.space, choose_stryker(run.tree, target)
    require_supported(stryker)
    program, folder = stryker_program(stryker, run), space.private / "stryker"
    remove(folder)
    tests = _dummy_project(folder / "tests")
    projects = {
        "project": os.path.normpath(space.root / build.graph.source.path),
        "test-projects": [str(tests)],
        "target-framework": build.graph.source.framework or None,
    }
    config_file = folder / "config.json"
    write_atomically(config_file, json.dumps({"stryker-config": {**config, **projects}}))
    # Most of this run is the JIT's work on Roslyn. With the last run's list of methods, another
    # core does that ahead of time.
    profile = {"DOTNET_MultiCoreJitProfile": str(space.private / "jit")}
    run.count("engine_invocations")
    ended = processes.run(
        [program, "--config-file", config_file, "--output", folder, "--skip-version-check"],
        cwd=tests.parent,
        env={**workspaces.env_for_tools(space), **build.hook, **profile, "NO_COLOR": "1"},
        log=run.log(f"{target.name}-stryker-{space.top.parent.name}"),
        max_silence=target.max_silence,
    )
    log = workspaces.as_the_user_sees(ended.output, space)
    if failure := failure_in(ended.code, log):
        raise failure
    report = folder / "reports/mutation-report.json"
    _require_report(report, space.relative, log)
    if is_unknown_log(log):
        what = (
            "Stryker's log no longer parses, so its warnings go unseen. "
            "The report is still checked; to be rid of this, use Stryker.NET 4.16 to 5.1."
        )
        run.emit(RedFlagRaised(what, target.name))
    return StrykerFiles(report, tests.parent / "bin" / build.original.name)


def require_supported(stryker: StrykerTool) -> None:
    if stryker.is_too_old:
        raise UsageError(f"Stryker.NET {stryker.version} is older than 4.16", _USE_A_KNOWN_VERSION)


def _dummy_project(folder: Path) -> Path:
    try:
        program = compiler.compiled("DummyTests")
    except Unsupported as error:
        raise RunFailed(error.why, INSTALL_SDK) from None
    for file in (program, program.with_suffix(".runtimeconfig.json")):
        write_atomically(folder / "bin" / file.name, file.read_bytes())
    return Path(shutil.copy(_DUMMY_PROJECT, folder))


# Its log


def failure_in(code: int, log: str) -> MutaflowError | None:
    """The error that Stryker's exit code or its log shows. Some of its failures exit with 0."""
    unwrapped = " ".join(log.split())  # Stryker wraps its error messages at 80 columns

    def says(*fragments: str) -> bool:
        return any(fragment in unwrapped for fragment in fragments)

    evidence = _complaint(log)
    if says("No test result reported", "test cases matching", "No test cases matched"):
        what = "this Stryker.NET does not accept mutaflow's dummy test project"
        return Untrusted(what, _USE_A_KNOWN_VERSION, evidence)
    if says("You must install or update .NET"):
        what = "Stryker.NET needs a .NET runtime that is missing"
        return UsageError(what, "Run `mutaflow doctor`.", evidence)
    if says("Compilation failed", "Failed to restore the project to a buildable state"):
        remedy = "Put `// Stryker disable all` at the top of the file that it names."
        return RunFailed("Stryker could not compile the project with its mutants", remedy, evidence)
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        return RunFailed(f"Stryker.NET {how}", "Its whole log is in StrykerOutput/logs.", evidence)
    return None


def is_unknown_log(log: str) -> bool:
    """Whether the whole log of a run that wrote its report is unlike any that we know."""
    return not (re.search(_LOG_ENTRY, log) and "mutants created" in log)


def _complaint(log: str) -> list[str]:
    """The warnings and errors in a log, and the message that it ends with."""
    entries, has_message, message = log.partition("For more information see the logs")
    flagged = [line for line in entries.splitlines() if re.search(r" (ERR|FTL|WRN)\] ", line)]
    without_times = [re.sub(f"^.*?{_LOG_ENTRY}", "", line) for line in flagged[-8:]]
    last = message.splitlines()[1:] if has_message or flagged else log.splitlines()[-15:]
    lines = [line.strip() for line in (*without_times, *last)]
    return [line[:300] for line in lines if not _is_noise(line)][:30]


def _is_noise(line: str) -> bool:
    return line in ("", "below:") or line.startswith("at ") or "concurrency" in line


# Its report


@dataclass(frozen=True, slots=True)
class ReportedMutant:
    """One mutant, as Stryker's report has it."""

    mutant: Mutant
    span: Span
    status: str
    reason: str
    static: bool


@dataclass(frozen=True)
class StrykerReport:
    entries: tuple[ReportedMutant, ...]
    files: frozenset[str]
    """The files that are reported in full."""
    stubs: frozenset[str]
    """The files that no pattern matched. Their mutants are left out."""


def parse_report(data: bytes, relative: Callable[[str], str]) -> StrykerReport:
    """Parses the JSON report. It raises ValueError, LookupError or TypeError for a broken one."""
    content = json.loads(data)
    files = {relative(path): file for path, file in content["files"].items()}
    stubs = frozenset(path for path, file in files.items() if file["language"] == "none")
    entries = []
    for path, file in files.items():
        text = Text(file["source"], _LINE_BREAKS)
        entries += [_reported_mutant(path, text, mutant) for mutant in file["mutants"]]
    return StrykerReport(tuple(entries), frozenset(files) - stubs, stubs)


def require_listed(report: StrykerReport, files: Collection[str]) -> None:
    """Refuses a report in which one of these files is a stub, and so seems to have no mutants."""
    if stubs := sorted(report.stubs.intersection(files)):
        raise Untrusted(
            "Stryker did not list the mutants that it was asked for",
            "This Stryker.NET reads `mutate` patterns in another way than 4.16 to 5.1 do: use one of those.",
            stubs[:8],
        )


def _reported_mutant(path: str, text: Text, raw: Mapping[str, Any]) -> ReportedMutant:
    location = Location(*(Position(**raw["location"][end]) for end in ("start", "end")))
    return ReportedMutant(
        Mutant(raw["id"], path, location, raw["mutatorName"], raw.get("replacement") or ""),
        text.span(location),
        raw["status"],
        raw.get("statusReason") or "",
        bool(raw.get("static")),
    )


def _require_report(file: Path, relative: Callable[[str], str], log: str) -> None:
    try:
        if parse_report(file.read_bytes(), relative).files:
            return
        fault = "empty"
    except FileNotFoundError:
        fault = "missing"
    except (ValueError, LookupError, TypeError, AttributeError):
        fault = "cut short or malformed"
    remedy = "Check the target's `project` and `tests`, and that the disk is not full."
    raise Untrusted(f"Stryker exited with 0, but its report is {fault}", remedy, _complaint(log))


# What a whole run would say of each mutant, before it tests any


def mutants_of_job(report: StrykerReport, job: Job, scope: MutateScope) -> list[ReportedMutant]:
    """The job's mutants. One that only our pattern or the block filter ignored has no status."""
    files = set(job.files)
    entries = [entry for entry in report.entries if entry.mutant.file in files]
    if isinstance(job, InjectedJob):
        # Stryker's filters come after the compile, so our runners can switch on what they removed.
        return [
            _without_status(entry) if entry.reason.startswith("Removed by") else entry
            for entry in entries
            if _is_injected(entry, job)
        ]
    partly_in_scope = set(filter(scope.cuts, files))

    def under_the_users_patterns(entry: ReportedMutant) -> ReportedMutant:
        file = entry.mutant.file
        if entry.reason not in (UNSELECTED, BLOCK_COVERED):
            return entry
        if file in partly_in_scope and not scope.selects(file, entry.span):
            return replace(entry, reason=UNSELECTED)
        return _without_status(entry)

    return list(map(under_the_users_patterns, entries))


def discovered_mutants(
    entries: Sequence[ReportedMutant],
    recovered: Collection[str],
    watched: Collection[int],
) -> list[DiscoveredMutant]:
    """The mutants in their order, with the verdicts that need no test. Coverage comes later.

    `recovered` are the dropped mutants that compile. Only the `watched` ones record their coverage.
    """
    stock = filter_blocks(list(map(_discovered, entries)))

    def to_be_tested(dropped: DiscoveredMutant) -> DiscoveredMutant:
        is_unwatched = int(dropped.mutant.id) not in watched
        return DiscoveredMutant(dropped.mutant, replace(dropped.coverage, every_test=is_unwatched))

    restored = [to_be_tested(found) if found.mutant.id in recovered else found for found in stock]
    # A block keeps the status that stock Stryker gives it, whatever is recovered inside it.
    pairs = zip(stock, filter_blocks(restored), strict=True)
    return [after if after.mutant.id in recovered else before for before, after in pairs]


def filter_blocks(mutants: Sequence[DiscoveredMutant]) -> Sequence[DiscoveredMutant]:
    """Ignores each block that holds another mutant to test, covered or not, as Stryker does."""
    to_test: dict[str, list[Location]] = defaultdict(list)
    for found in mutants:
        if not found.settled:
            to_test[found.mutant.file].append(found.mutant.location)
    for locations in to_test.values():
        locations.sort()

    def is_ignored(found: DiscoveredMutant) -> bool:
        if found.settled or found.mutant.mutator != _BLOCK:
            return False
        start, end = found.mutant.location
        locations = to_test[found.mutant.file]
        first = bisect_left(locations, Location(start, start))
        last = bisect_left(locations, Location(end, start))
        return sum(inner.end <= end for inner in locations[first:last]) > 1  # one is the block

    ignored = Verdict(Status.IGNORED, reason=BLOCK_COVERED)
    return [replace(found, settled=ignored) if is_ignored(found) else found for found in mutants]


def _discovered(entry: ReportedMutant) -> DiscoveredMutant:
    is_settled = entry.status in (Status.IGNORED, Status.COMPILE_ERROR)
    verdict = Verdict(Status(entry.status), reason=entry.reason) if is_settled else None
    return DiscoveredMutant(entry.mutant, Coverage(static=entry.static), verdict)


def _is_injected(entry: ReportedMutant, job: InjectedJob) -> bool:
    switches = job.switches.get(entry.mutant.file, ())
    return entry.mutant.mutator == _BOOLEAN and any_holds(switches, entry.span)


def _without_status(entry: ReportedMutant) -> ReportedMutant:
    return replace(entry, status="", reason="")
