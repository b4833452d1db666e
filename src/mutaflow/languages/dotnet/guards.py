"""Checks on Stryker.NET's log and report, and on runs of its DLL. Each is pure, and returns its refusal or None."""

import posixpath
from collections.abc import Collection, Sequence

from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet.patterns import Scope, Selection, holds
from mutaflow.languages.dotnet.replay.outcome import Outcome
from mutaflow.languages.dotnet.report import PENDING, UNSELECTED, Entry, Report
from mutaflow.model.errors import MutaflowError, RunFailed, Untrusted, UsageError

_LEAVE_OUT = 'leave it out with `stryker: {test-case-filter: "FullyQualifiedName!~Class.Method"}`'
_NO_TESTS = ("No test result reported", "test cases matching", "No test cases matched")


class CaptureFailed(Untrusted):
    """No test was seen to reach a mutant."""


class NoTestsRan(Untrusted):
    """Stryker found no test to run."""


class UnsteadyRows(RunFailed):
    """A theory's rows have other names each time that they are listed."""


def no_coverage(evidence: Sequence[str]) -> CaptureFailed:
    return CaptureFailed(
        "Stryker recorded no coverage, so it would report every mutant as survived",
        "Its collector does not work with this test framework or adapter: update them, or set "
        "`stryker: {test-runner: mtp}`, or `stryker: {coverage-analysis: off}`.",
        evidence,
    )


def doomed(log: str) -> MutaflowError | None:
    """What the log shows while Stryker still runs."""
    if lines := logs.lines_with(log, logs.CAPTURE_FAILED):
        return no_coverage(lines)
    if lines := logs.lines_with(log, "Identifying projects to mutate in"):
        return Untrusted("Stryker adopted a solution, and would ignore `tests`", "Move the solution file.", lines)
    if lines := logs.lines_with(log, "Failed to write mutant ID"):
        return Untrusted("Stryker could not switch mutants on", "Free some disk space, and run again.", lines)
    return None


def ended_badly(code: int, log: str) -> MutaflowError | None:
    evidence = logs.complaint(log)
    if logs.says(log, "Initial testrun has"):
        return RunFailed("tests fail before any mutation", f"Fix each test, or {_LEAVE_OUT}.", evidence)
    if any(logs.says(log, sign) for sign in _NO_TESTS):
        remedy = (
            "Check `tests` and `test-case-filter`, and that `dotnet test` runs them: a test adapter may be missing."
        )
        return NoTestsRan("Stryker found no test to run", remedy, evidence)
    if logs.says(log, "You must install or update .NET"):
        return UsageError("Stryker.NET needs a .NET runtime that is missing", "Run `mutaflow doctor`.", evidence)
    if logs.says(log, "Compilation failed") or logs.says(log, "Failed to restore the project to a buildable state"):
        remedy = "Put `// Stryker disable all` at the top of the file that it names."
        return RunFailed("Stryker could not compile the project with its mutants", remedy, evidence)
    if code and logs.says(log, "Initial test run encounter an unexpected test case"):
        remedy = f"Give the test a name and rows that are the same in every run, or {_LEAVE_OUT}."
        return UnsteadyRows("Stryker cannot follow a test whose name changes from run to run", remedy, evidence)
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        return RunFailed(f"Stryker.NET {how}", "Its whole log is in StrykerOutput/logs.", evidence)
    return None


def no_report(log: str, why: str) -> Untrusted:
    remedy = "Check the target's `project` and `tests`, and that the disk is not full."
    return Untrusted(f"Stryker exited with 0, but its report is {why}", remedy, logs.complaint(log))


def pending(report: Report, log: str) -> Untrusted | None:
    if not (left := [entry for entry in report.entries if entry.status == PENDING]):
        return None
    return Untrusted(
        f"Stryker left {len(left)} mutants untested",
        "Its test host probably died, for lack of memory perhaps. Run again with MUTAFLOW_WORKERS=1.",
        [*map(_named, left[:5]), *logs.lines_with(log, "Stryker failed to test", "was not fully tested")[:5]],
    )


def selects_nothing(report: Report, selection: Selection, scope: Scope) -> Untrusted | None:
    """A file that came back as a stub, or a mutant inside our spans that Stryker did not select."""
    missed = [
        _named(entry)
        for entry in report.entries
        if entry.reason == UNSELECTED
        and holds(selection.get(entry.mutant.file, ()), entry.span)
        and not scope.cuts(entry.mutant.file)
    ]
    if not (evidence := [*sorted(report.stubs & selection.keys()), *missed]):
        return None
    remedy = "This Stryker.NET reads `mutate` patterns in another way than 4.16 to 5.1 do: use one of those."
    return Untrusted("Stryker did not select the mutants that it was asked for", remedy, evidence[:8])


def projects_not_run(asked: Sequence[str], ran: Collection[str]) -> Untrusted | None:
    if not (missing := [path for path in asked if path not in ran]):
        return None
    return Untrusted(
        "no test of these projects ran, so mutants that they kill would pass for survivors",
        "Check that `dotnet test` runs them (a test adapter may be missing), or remove them from `tests`.",
        missing,
    )


def projects_run_unasked(
    asked: Collection[str], built: Sequence[str], report: Report, known: Collection[str]
) -> Untrusted | None:
    """`known` has the ids of the tests that were asked for. A project of base classes adds none of its own."""
    strangers = [test.file or "" for id_, test in report.tests.items() if id_ not in known]
    extra = [path for path in built if path not in asked]
    if not (ran := [path for path in extra if any(file.startswith(posixpath.dirname(path)) for file in strangers)]):
        return None
    remedy = "Stryker runs every test project that another one refers to. Add them to `tests`."
    return Untrusted("tests of these projects ran, though the target does not list them", remedy, ran)


def fails_with_no_mutant(control: Outcome) -> Untrusted | None:
    """For tests that passed Stryker's initial run, on the DLL as it was built."""
    if control.passed:
        return None
    return Untrusted(
        "tests that pass on the real assembly fail on the instrumented one with no mutant on, and would kill by chance",
        f"Such a test is flaky, or inspects the assembly (its types, size or stack traces). Fix it, or {_LEAVE_OUT}.",
        control.evidence,
    )


def left_out(test: str) -> str:
    """For a warning."""
    return f"the test {test} is left out: it fails on Stryker's instrumented DLL alone, and reaches no mutant"


def flaky(control: Outcome) -> Untrusted | None:
    """For tests that passed an earlier run with no mutant."""
    if control.passed:
        return None
    what = "a flaky test fails now and then with no mutant on, so it kills by chance"
    return Untrusted(what, f"Fix it, or {_LEAVE_OUT}.", control.evidence)


def loads_a_copy(canary: Outcome, control: Outcome, copies: Sequence[str]) -> Untrusted | None:
    """`canary` ran with a throwing switch in those copies of the DLL alone, and `control` with that switch off."""
    canary = canary.without(control.failed)
    if canary.passed or control.crash or control.timed_out:
        return None
    return Untrusted(
        "tests load a copy of the assembly, which Stryker does not replace, so they never meet a mutant",
        "Have them load the DLL that lies beside the test assembly.",
        [*(f"copy: {path}" for path in copies[:5]), *(f"test: {name}" for name in sorted(canary.failed)[:5])],
    )


def dead_switch(canary: Outcome, dll: bytes, variable: str) -> Untrusted | None:
    """`canary` ran with a switch that throws. Tests that catch everything pass it, so the DLL has the last word."""
    if not canary.passed or variable.encode("utf-16-le") in dll:
        return None
    return Untrusted(
        "a replay cannot switch mutants on, so it would report each as survived",
        "Use Stryker.NET 4.16 to 5.1.",
        [f"the instrumented DLL does not read {variable}"],
    )


def lost_to_safe_mode(log: str, files: Collection[str]) -> list[str]:
    """For a warning. `log` names files as the user does."""
    return [f"{file}:{line} {member}" for file, line, member in logs.safe_mode_members(log) if file in files]


def enforce(*refusals: MutaflowError | None) -> None:
    for refusal in refusals:
        if refusal:
            raise refusal


def _named(entry: Entry) -> str:
    line, column = entry.mutant.location.start
    return f"{entry.mutant.file}:{line}:{column} {entry.mutant.mutator}"
