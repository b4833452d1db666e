"""Pure checks of what StrykerJS said. Each gives the error to raise, or None."""

import re
from collections.abc import Collection, Iterable, Sequence

from mutaflow.languages.js.events import Plan
from mutaflow.languages.js.sources import SCRIPTS, is_test
from mutaflow.model.errors import MutaflowError, RunFailed, Untrusted, UsageError
from mutaflow.model.mutants import Status, Verdict

NOT_LOADED = "A test file failed to load, or none was found"
_LOG_LINE = re.compile(r"\d\d:\d\d:\d\d \(\d+\) (\w+) \w+ (.*)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TESTS_FAILED = ("failed in the initial test run", "tests resulted in an error", "Initial test run timed out")
_COMPLAINTS = ("WARN", "ERROR", "FATAL")
_SAYS_NOTHING = "Unexpected error occurred while running Stryker Error: Something went wrong"
_MOST_LINES = 20


def built_copy(loaded: Sequence[str]) -> Untrusted | None:
    if not loaded:
        return None
    return Untrusted(
        "tests load a built copy of the code, which holds no mutant, so they could never kill one",
        "Import the sources in those tests; or build the copy from the mutated sources, with "
        '`stryker: {buildCommand: "npm run build"}` on the target; or leave those tests out with `ignorePatterns`.',
        [f"loaded: {path}" for path in loaded[:_MOST_LINES]],
    )


def state_left_behind(plan: Plan) -> Untrusted | None:
    if not plan.second_failures:
        return None
    return Untrusted(
        "tests pass once and fail when they run again with no mutant, so they would seem to kill every mutant",
        "They leave state behind (a file, a folder, a module's variable), or they are flaky. "
        "Make each test clean up, or reset that state before it starts.",
        plan.second_failures[:_MOST_LINES],
    )


def no_tests(plan: Plan) -> Untrusted | None:
    return None if plan.tests else _no_tests(["every test is skipped"])


def out_of_process(plan: Plan, spawning: Sequence[str]) -> Untrusted | None:
    """For a plan of all the sources. `spawning` holds the test files that can start a process."""
    scored = [each for each in plan.mutants if not each.settled]
    if not scored or not spawning or any(each.coverage for each in scored):
        return None
    return Untrusted(
        "no test reaches any mutant, and the tests start other processes, where the runner sees no coverage",
        "Import the sources in the tests, or set `stryker: {testRunner: command}` on the target.",
        [f"starts a process: {path}" for path in spawning[:_MOST_LINES]],
    )


def files_not_run(plan: Plan, files: Iterable[str]) -> list[str]:
    """Files that are named as tests, and that the runner's own configuration leaves out."""
    named = [path for path in files if path.endswith(SCRIPTS) and is_test(path.replace("__tests__/", ""))]
    return [path for path in named if path not in plan.files] if plan.files else []


def lacks_tests(verdict: Verdict, tests: Collection[str]) -> bool:
    """Whether a mutant got away without meeting every test that reaches it."""
    if verdict.status is Status.RUNTIME_ERROR:
        return verdict.reason == NOT_LOADED
    expected = max(1, len(tests))
    return verdict.status is Status.SURVIVED and verdict.tests_run is not None and verdict.tests_run < expected


def untested_survivor(verdict: Verdict, place: str) -> Untrusted | None:
    """For a mutant that was given every test."""
    if verdict.status is not Status.SURVIVED or verdict.tests_run != 0:
        return None
    return Untrusted(
        "StrykerJS calls a mutant Survived although no test ran against it",
        "The runner finds no test once the mutant is active. Look for a filter in its configuration, "
        "and for tests that are made from the mutated code.",
        [place],
    )


def only_when_instrumented(failure: MutaflowError) -> Untrusted:
    return Untrusted(
        "tests pass on your code but fail once StrykerJS has instrumented it, with no mutant active",
        "They may read the source text, use a function's `toString()`, or depend on speed. "
        "`exclude` the source that they look at, or leave them out with `stryker: {ignorePatterns: [...]}`.",
        failure.evidence,
    )


def tests_failed(output: str) -> bool:
    return any(words in output for words in _TESTS_FAILED)


def found_no_tests(output: str) -> bool:
    return "No tests were executed" in output or "No test files found" in output


def failing_tests(evidence: Sequence[str], log: str) -> RunFailed:
    return RunFailed(
        "tests fail before any mutation",
        f"Make them pass, or leave them out with `stryker: {{ignorePatterns: [...]}}`. The full output is in {log}.",
        evidence[:_MOST_LINES],
    )


def failure(code: int, output: str, log: str) -> MutaflowError:
    """Why Stryker ended early, if no test failed."""
    lines = relevant_lines(output)
    if found_no_tests(output):
        return _no_tests(lines)
    if "ERROR OptionsValidator" in output:
        return UsageError("StrykerJS rejects its options", "Correct its config, or the target's `stryker:`.", lines)
    ending = f"was killed by signal {-code}" if code < 0 else f"ended early, with exit code {code}"
    return RunFailed(f"StrykerJS {ending}", f"Read {log}.", lines)


def relevant_lines(output: str) -> list[str]:
    """Stryker's complaints without their stack frames; the end of the output if it has none."""
    lines = [line.rstrip() for line in _COLOUR.sub("", output).expandtabs(2).splitlines()]
    lines = [line for line in lines if line and not line.lstrip().startswith("at ")]
    kept, keeping = [], False
    for line in lines:
        if entry := _LOG_LINE.match(line):
            keeping, line = entry[1] in _COMPLAINTS and not entry[2].startswith(_SAYS_NOTHING), entry[2]
        if keeping:
            kept.append(line[:300])
    return kept[:_MOST_LINES] or lines[-_MOST_LINES:]


def _no_tests(evidence: Iterable[str]) -> Untrusted:
    return Untrusted(
        "the runner found no test to run, so there is nothing to score",
        "Check the test patterns in its configuration. Stryker does not read the arguments of your test script: "
        "give them as `mochaOptions.spec`, `vitest.configFile` or `jest.configFile`.",
        evidence,
    )
