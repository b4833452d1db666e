"""Stryker.NET's JSON report, parsed into types."""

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
from mutaflow.languages.dotnet.tools import INSTALL_SDK, choose_stryker, is_before, stryker_program
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed, Untrusted, UsageError
from mutaflow.model.events import RedFlagRaised
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position, Span, Text
from mutaflow.system import processes
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run

UNSELECTED = "Removed by mutate filter"
BLOCK_COVERED = "Removed by block already covered filter"

_LINE_BREAKS = "\n\r\x85\u2028\u2029"


@dataclass(frozen=True, slots=True)
class ReportedMutant:
    """One mutant."""

    mutant: Mutant
    span: Span
    status: str
    reason: str
    static: bool


@dataclass(frozen=True)
class StrykerReport:
    entries: tuple[ReportedMutant, ...]
    files: frozenset[str]
    """Those that are reported in full."""
    stubs: frozenset[str]
    """Those that no pattern matched, whose mutants are left out."""


def parse_report(data: bytes, relative: Callable[[str], str]) -> StrykerReport:
    """Raises ValueError, LookupError or TypeError for anything but a whole report."""
    content = json.loads(data)
    files = {relative(path): file for path, file in content["files"].items()}
    stubs = frozenset(path for path, file in files.items() if file["language"] == "none")
    entries = []
    for path, file in files.items():
        text = Text(file["source"], _LINE_BREAKS)
        entries += [_reported_mutant(path, text, mutant) for mutant in file["mutants"]]
    return StrykerReport(tuple(entries), frozenset(files) - stubs, stubs)


def _reported_mutant(path: str, text: Text, raw: Mapping[str, Any]) -> ReportedMutant:
    location = Location(*(Position(**raw["location"][end]) for end in ("start", "end")))
    return ReportedMutant(
        Mutant(raw["id"], path, location, raw["mutatorName"], raw.get("replacement") or ""),
        text.span(location),
        raw["status"],
        raw.get("statusReason") or "",
        bool(raw.get("static")),
    )


# What Stryker.NET's console output says, as of 4.16 to 5.1.


_ENTRY = r"\[\d\d[:.]\d\d[:.]\d\d [A-Z]{3}\] "


def _log_says(log: str, fragment: str) -> bool:
    """Stryker wraps its error messages at 80 columns."""
    return fragment in " ".join(log.split())


def is_unknown_log(log: str) -> bool:
    """Whether the whole log of a run that wrote its report is unlike any that we know."""
    return not (re.search(_ENTRY, log) and "mutants created" in log)


def _complaint(log: str) -> list[str]:
    """Its warnings and errors, and the message that it ends with."""
    before, found, message = log.partition("For more information see the logs")
    flagged = [_message(line) for line in before.splitlines() if re.search(r" (ERR|FTL|WRN)\] ", line)]
    last = message.splitlines()[1:]
    if not found and not flagged:
        last = log.splitlines()[-15:]
    lines = [line.strip() for line in (*flagged[-8:], *last) if line.strip() not in ("", "below:")]
    return [line[:300] for line in lines if not line.startswith("at ") and "concurrency" not in line][:30]


def _message(line: str) -> str:
    """Without its time and level."""
    return re.sub(f"^.*?{_ENTRY}", "", line)


# Checks on Stryker.NET's log and report, and the words for what a dry run finds. Each is pure.


_KNOWN_VERSIONS = "Use Stryker.NET 4.16 to 5.1."
_NO_TESTS = ("No test result reported", "test cases matching", "No test cases matched")


def too_old(version: str) -> UsageError | None:
    is_too_old = is_before(version, 4, 16)
    return UsageError(f"Stryker.NET {version} is older than 4.16", _KNOWN_VERSIONS) if is_too_old else None


def ended_badly(code: int, log: str) -> MutaflowError | None:
    evidence = _complaint(log)
    if any(_log_says(log, sign) for sign in _NO_TESTS):
        return Untrusted("this Stryker.NET does not accept mutaflow's dummy test project", _KNOWN_VERSIONS, evidence)
    if _log_says(log, "You must install or update .NET"):
        return UsageError("Stryker.NET needs a .NET runtime that is missing", "Run `mutaflow doctor`.", evidence)
    if _log_says(log, "Compilation failed") or _log_says(log, "Failed to restore the project to a buildable state"):
        remedy = "Put `// Stryker disable all` at the top of the file that it names."
        return RunFailed("Stryker could not compile the project with its mutants", remedy, evidence)
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        return RunFailed(f"Stryker.NET {how}", "Its whole log is in StrykerOutput/logs.", evidence)
    return None


def no_report(log: str, why: str) -> Untrusted:
    remedy = "Check the target's `project` and `tests`, and that the disk is not full."
    return Untrusted(f"Stryker exited with 0, but its report is {why}", remedy, _complaint(log))


def leaves_files_out(report: StrykerReport, files: Collection[str]) -> Untrusted | None:
    """A file that comes back as a stub has no mutants, whatever it holds."""
    if not (stubs := sorted(report.stubs.intersection(files))):
        return None
    remedy = "This Stryker.NET reads `mutate` patterns in another way than 4.16 to 5.1 do: use one of those."
    return Untrusted("Stryker did not list the mutants that it was asked for", remedy, stubs[:8])


def enforce(*refusals: MutaflowError | None) -> None:
    for refusal in refusals:
        if refusal:
            raise refusal


# The one run of stock Stryker.NET. It makes and compiles every mutant, and tests none.
#
# Stryker insists on running some test project first, so it gets a dummy one. That spares it the real tests.


_DUMMY_PROJECT = Path(__file__).parent / "msbuild/DummyTests.csproj"


@dataclass(frozen=True)
class StrykerFiles:
    """The files that Stryker left."""

    report: Path
    library: Path
    """The project's DLL, with every mutant behind a switch."""


def make_mutants(run: Run, target: Target, build: Build, config: StrykerOptions) -> StrykerFiles:
    space, chosen = build.space, choose_stryker(run.tree, target)
    enforce(too_old(chosen.version))
    program, folder = stryker_program(chosen, run), space.private / "stryker"
    remove(folder)
    tests = _dummy_project(folder / "tests")
    projects = {
        "project": os.path.normpath(space.root / build.graph.source.path),
        "test-projects": [str(tests)],
        "target-framework": build.graph.source.framework or None,
    }
    write_atomically(folder / "config.json", json.dumps({"stryker-config": {**config, **projects}}))
    # Most of this run is the JIT's work on Roslyn. With the last run's list of methods, another core does it ahead.
    profile = {"DOTNET_MultiCoreJitProfile": str(space.private / "jit")}
    run.count("engine_invocations")
    ended = processes.run(
        [program, "--config-file", folder / "config.json", "--output", folder, "--skip-version-check"],
        cwd=tests.parent,
        env={**workspaces.env_for_tools(space), **build.hook, **profile, "NO_COLOR": "1"},
        log=run.log(f"{target.name}-stryker-{space.top.parent.name}"),
        max_silence=target.max_silence,
    )
    log = workspaces.as_the_user_sees(ended.output, space)
    enforce(ended_badly(ended.code, log))
    output = StrykerFiles(folder / "reports/mutation-report.json", tests.parent / "bin" / build.original.name)
    _require_report(output.report, space.relative, log)
    if is_unknown_log(log):
        what = (
            "Stryker's log no longer parses, so its warnings go unseen. "
            "The report is still checked; to be rid of this, use Stryker.NET 4.16 to 5.1."
        )
        run.emit(RedFlagRaised(what, target.name))
    return output


def _dummy_project(folder: Path) -> Path:
    try:
        program = compiler.compiled("DummyTests")
    except Unsupported as error:
        raise RunFailed(error.why, INSTALL_SDK) from None
    for file in (program, program.with_suffix(".runtimeconfig.json")):
        write_atomically(folder / "bin" / file.name, file.read_bytes())
    return Path(shutil.copy(_DUMMY_PROJECT, folder))


def _require_report(file: Path, relative: Callable[[str], str], log: str) -> None:
    try:
        report = parse_report(file.read_bytes(), relative)
    except FileNotFoundError:
        raise no_report(log, "missing") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise no_report(log, "cut short or malformed") from None
    if not report.files:
        raise no_report(log, "empty")


# From a report of some mutants to what a from-scratch run would say of all, before it tests any.


_BLOCK = "Block removal mutation"
_BOOLEAN = "Boolean mutation"


def mutants_of_job(report: StrykerReport, job: Job, scope: MutateScope) -> list[ReportedMutant]:
    """The job's mutants. One that only our own selection or the block filter ignored is left without a status."""
    files = set(job.files)
    entries = [entry for entry in report.entries if entry.mutant.file in files]
    if isinstance(job, InjectedJob):
        # Stryker's filters come after the compile, so our runners can still switch on what they removed.
        injected = (entry for entry in entries if _is_injected(entry, job))
        return [_in_play(entry) if entry.reason.startswith("Removed by") else entry for entry in injected]
    cut = set(filter(scope.cuts, files))

    def settled(entry: ReportedMutant) -> ReportedMutant:
        if entry.reason not in (UNSELECTED, BLOCK_COVERED):
            return entry
        if entry.mutant.file in cut and not scope.selects(entry.mutant.file, entry.span):
            return replace(entry, reason=UNSELECTED)
        return _in_play(entry)

    return list(map(settled, entries))


def discovered_mutants(
    entries: Sequence[ReportedMutant], recovered: Collection[str], watched: Collection[int]
) -> list[DiscoveredMutant]:
    """The entries in their order, with the verdicts that need no test, and no coverage but what is known already.

    `recovered` are the dropped mutants that compile. Of those, only the `watched` ones record their coverage.
    """
    # A block keeps the status that stock Stryker gives it, whatever is recovered inside it.
    stock = filter_blocks(list(map(_discovered, entries)))

    def revived(listed: DiscoveredMutant) -> DiscoveredMutant:
        is_unseen = int(listed.mutant.id) not in watched
        return DiscoveredMutant(listed.mutant, replace(listed.coverage, every_test=is_unseen))

    filtered = filter_blocks([revived(listed) if listed.mutant.id in recovered else listed for listed in stock])
    return [new if new.mutant.id in recovered else old for old, new in zip(stock, filtered, strict=True)]


def filter_blocks(mutants: Sequence[DiscoveredMutant]) -> Sequence[DiscoveredMutant]:
    """Stryker ignores a block that holds another mutant in play, whether or not a test covers that one."""
    in_play: dict[str, list[Location]] = defaultdict(list)
    for each in sorted((each for each in mutants if not each.settled), key=lambda each: each.mutant.location):
        in_play[each.mutant.file].append(each.mutant.location)

    def holds_another(block: Mutant) -> bool:
        start, end = block.location
        others = in_play[block.file]
        within = others[bisect_left(others, Location(start, start)) : bisect_left(others, Location(end, start))]
        return sum(other.end <= end for other in within) > 1

    covered = Verdict(Status.IGNORED, reason=BLOCK_COVERED)
    return [
        replace(each, settled=covered)
        if each.mutant.mutator == _BLOCK and not each.settled and holds_another(each.mutant)
        else each
        for each in mutants
    ]


def _discovered(entry: ReportedMutant) -> DiscoveredMutant:
    is_settled = entry.status in (Status.IGNORED, Status.COMPILE_ERROR)
    verdict = Verdict(Status(entry.status), reason=entry.reason) if is_settled else None
    return DiscoveredMutant(entry.mutant, Coverage(static=entry.static), verdict)


def _is_injected(entry: ReportedMutant, job: InjectedJob) -> bool:
    return entry.mutant.mutator == _BOOLEAN and any_holds(job.switches.get(entry.mutant.file, ()), entry.span)


def _in_play(entry: ReportedMutant) -> ReportedMutant:
    return replace(entry, status="", reason="")
