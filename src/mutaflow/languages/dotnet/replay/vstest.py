"""One run of a test assembly under VSTest, read from its TRX file."""

import re
import subprocess
from collections.abc import Sequence

from defusedxml import ElementTree

from mutaflow.languages.dotnet.replay.outcome import Case, Ran, Request, case, crash_of
from mutaflow.system import processes

_LONGEST_FILTER = 4000
_FAILURES = ("Failed", "Error", "Timeout", "Aborted")


def run(request: Request) -> Ran:
    argv: list[str] = [str(request.dotnet), "vstest", str(request.assembly), "--logger:trx;LogFileName=run.trx"]
    argv.append(f"--ResultsDirectory:{request.scratch}")
    if request.run_settings:
        argv.append(f"--Settings:{request.run_settings}")
    if chosen := filter_for(request.only, request.test_filter):
        argv.append(f"--TestCaseFilter:{chosen}")
    argv += ["--", "RunConfiguration.DisableParallelization=true"]  # as Stryker runs them
    log, trx = request.scratch / "output", request.scratch / "run.trx"
    with (
        log.open("wb") as sink,
        processes.started(argv, cwd=request.assembly.parent, env=request.env, stdout=sink) as child,
    ):
        try:
            code = child.wait(request.seconds)
        except subprocess.TimeoutExpired:
            return Ran(timed_out=True)
    results = trx.read_bytes() if trx.exists() else b""
    cases = parse(results) if results else ()
    output = log.read_text("utf-8", "replace")
    crashed = "Test Run Aborted" in output or (code != 0 and all(each.failure is None for each in cases))
    return Ran(cases, crash_of(output, code) if crashed else "", skipped=b'"NotExecuted"' in results)


def filter_for(only: Sequence[Case], test_filter: str) -> str:
    """Where the tests cannot all be named safely, or are too many, all run."""
    methods = sorted({each.method for each in only})
    chosen = "|".join(f"FullyQualifiedName~{method}" for method in methods)
    if not chosen or len(chosen) > _LONGEST_FILTER or not all(re.fullmatch(r"[\w.+]+", name) for name in methods):
        return test_filter
    return f"({test_filter})&({chosen})" if test_filter else chosen


def parse(trx: bytes) -> tuple[Case, ...]:
    root = ElementTree.fromstring(trx)
    methods = {
        test.get("id"): f"{method.get('className', '').partition(',')[0]}.{method.get('name')}"
        for test in root.iterfind(".//{*}UnitTest")
        for method in test.iterfind("{*}TestMethod")
    }
    return tuple(
        case(
            result.get("testId"),
            methods.get(result.get("testId"), result.get("testName")),
            result.get("testName"),
            result.findtext(".//{*}Message", "") if result.get("outcome") in _FAILURES else None,
        )
        for result in root.iterfind(".//{*}UnitTestResult")
        if result.get("outcome") in ("Passed", *_FAILURES)
    )
