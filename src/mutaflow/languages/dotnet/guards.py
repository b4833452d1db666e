"""Checks on Stryker.NET's log and report, and the words for what a dry run finds. Each is pure."""

from collections.abc import Collection, Sequence

from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet import toolchain
from mutaflow.languages.dotnet.report import Report
from mutaflow.model.errors import MutaflowError, RunFailed, Untrusted, UsageError

_KNOWN_VERSIONS = "Use Stryker.NET 4.16 to 5.1."
_NO_TESTS = ("No test result reported", "test cases matching", "No test cases matched")


def too_old(version: str) -> UsageError | None:
    is_too_old = toolchain.is_before(version, 4, 16)
    return UsageError(f"Stryker.NET {version} is older than 4.16", _KNOWN_VERSIONS) if is_too_old else None


def ended_badly(code: int, log: str) -> MutaflowError | None:
    evidence = logs.complaint(log)
    if any(logs.says(log, sign) for sign in _NO_TESTS):
        return Untrusted("this Stryker.NET does not accept mutaflow's dummy test project", _KNOWN_VERSIONS, evidence)
    if logs.says(log, "You must install or update .NET"):
        return UsageError("Stryker.NET needs a .NET runtime that is missing", "Run `mutaflow doctor`.", evidence)
    if logs.says(log, "Compilation failed") or logs.says(log, "Failed to restore the project to a buildable state"):
        remedy = "Put `// Stryker disable all` at the top of the file that it names."
        return RunFailed("Stryker could not compile the project with its mutants", remedy, evidence)
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        return RunFailed(f"Stryker.NET {how}", "Its whole log is in StrykerOutput/logs.", evidence)
    return None


def no_report(log: str, why: str) -> Untrusted:
    remedy = "Check the target's `project` and `tests`, and that the disk is not full."
    return Untrusted(f"Stryker exited with 0, but its report is {why}", remedy, logs.complaint(log))


def leaves_files_out(report: Report, files: Collection[str]) -> Untrusted | None:
    """A file that comes back as a stub has no mutants, whatever it holds."""
    if not (stubs := sorted(report.stubs.intersection(files))):
        return None
    remedy = "This Stryker.NET reads `mutate` patterns in another way than 4.16 to 5.1 do: use one of those."
    return Untrusted("Stryker did not list the mutants that it was asked for", remedy, stubs[:8])


def no_tests(projects: Sequence[str]) -> Untrusted:
    return Untrusted(
        "no test of these projects ran, so mutants that they kill would pass for survivors",
        "Check `test-case-filter`, and that `dotnet test` runs them: a test adapter may be missing. "
        "Or remove them from `tests`.",
        projects,
    )


def left_out(test: str) -> str:
    """For a warning."""
    return f"the test {test} is left out: it fails on Stryker's instrumented DLL alone, and reaches no mutant"


def misled_generators(why: str, generators: Sequence[str]) -> str:
    """Adds the likely cause to the reason why the instrumented DLL is not used."""
    return (
        f"{why}: the source generator {' and '.join(generators)} reads mutated code. "
        "For a faster run, put `// Stryker disable all` on the code that sets it up"
    )


def enforce(*refusals: MutaflowError | None) -> None:
    for refusal in refusals:
        if refusal:
            raise refusal
