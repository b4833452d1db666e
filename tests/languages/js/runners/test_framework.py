"""The runner around the drivers, on a real workspace and with a stand-in for the driver."""

import re
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js.footprints import Recording
from mutaflow.languages.js.runners.driver import DriverReport, DriverRequest, ReportedTest, preload_script
from mutaflow.languages.js.runners.framework import (
    DryRunFacts,
    FrameworkRunner,
    Warmth,
    shared_with_other_tests,
    thrower_in,
)
from mutaflow.languages.js.units import Piece, SplitCode, SplitFile
from mutaflow.languages.runner import Ending, Isolation, RunRequest
from mutaflow.model import mutants
from mutaflow.model.limits import LONG, Allowance
from mutaflow.system.run import Run

FILE = "packages/app/test/main.test.js"
KEY = f"{FILE}#one"
SOURCE = "packages/app/src/main.js"
CONTROL = RunRequest(None, (KEY,), Isolation.NEW_PROCESS, LONG)


class Driver:
    """Runs one test, which is the function `test`. What it returns is the test's failure."""

    last_report = DriverReport()
    peak_memory = 0

    def __init__(self, space):
        self.file = str(space.root / FILE)
        self.test = lambda: None
        self.requests = []
        self.was_ended = False

    def run(self, request, allowance):
        self.requests.append(request)
        test = ReportedTest(self.file, "one", failure=self.test())
        return DriverReport((test,), (self.file,), stays_up=True, kept_packages=bool(request.keeping_packages))

    def must_start_for(self, request):
        return False

    def note_edits(self, files):
        pass

    def coverage(self):
        return [], set()

    def end(self):
        self.was_ended = True


@pytest.fixture
def runner(tree_of):
    runner = FrameworkRunner(Run(tree_of(MONOREPO), 1), APP, "any", {})
    runner.drivers = [Driver(runner.space)]
    runner.facts = DryRunFacts({KEY: mutants.Test(KEY, "one", FILE, group=FILE)}, [{FILE}], {FILE: 1})
    return runner


def in_the_dry_run(runner):
    return runner.run_launch(0, DriverRequest(), Allowance(60)).result


def for_the_policy(runner):
    return runner.run(CONTROL)


@pytest.mark.parametrize("run", [in_the_dry_run, for_the_policy])
def test_a_test_that_passes_only_once_in_a_folder_passes_every_time(runner, run):
    locks = [runner.space.root / "lock", runner.space.temp / "lock"]
    source = runner.space.root / SOURCE

    def test():
        if any(lock.exists() for lock in locks) or source.read_text() != MONOREPO[SOURCE]:
            return "the last run left something behind"
        for lock in locks:
            lock.touch()
        return None

    def test_that_edits_a_source():
        failure = test()
        source.write_text("")
        return failure

    [driver] = runner.drivers
    results = []
    for driver.test in (test, test_that_edits_a_source, test):
        results.append(run(runner))

    assert [result.ending for result in results] == [Ending.PASSED] * 3
    assert [result.files for result in results[:2]] == [("lock",), ("lock", SOURCE)]


def test_a_failure_with_no_message_is_a_failure_and_a_failed_control_ends_the_processes(runner):
    [driver] = runner.drivers
    assert runner.run(CONTROL).passed and not driver.was_ended

    driver.test = lambda: ""
    result = runner.run(CONTROL)

    assert (result.ending, result.culprit, driver.was_ended) == (Ending.FAILED, KEY, True)


def test_a_single_test_is_chosen_by_its_name_and_its_file_runs_if_that_finds_none(runner):
    [driver] = runner.drivers
    key = f"{FILE}#a (b) c."
    runner.facts = replace(runner.facts, tests={**runner.facts.tests, key: mutants.Test(key, "a (b) c.", group=FILE)})
    run = driver.run
    driver.run = lambda request, limit: replace(run(request, limit), **({"tests": ()} if request.name_pattern else {}))

    assert runner.run(replace(CONTROL, tests=(key,))).ran == (KEY,)

    pattern, none = (request.name_pattern for request in driver.requests)
    names = ["a (b) c.", "a > (b) c.", "a (b) cd", "x a (b) c.", "a (b) c. d"]
    assert (list(filter(re.compile(pattern).search, names)), none) == (names[:2], "")


def test_the_pattern_for_any_name_can_be_an_argument_of_a_command(runner):
    [driver] = runner.drivers
    key = f"{FILE}#rejects \0"
    runner.facts = replace(runner.facts, tests={**runner.facts.tests, key: mutants.Test(key, "rejects \0", group=FILE)})

    runner.run(replace(CONTROL, tests=(key,)))

    pattern = driver.requests[0].name_pattern
    assert "\0" not in pattern and re.search(pattern, "rejects \0")


@pytest.mark.parametrize(("enum", "is_ended"), [("as before", False), ("edited", True)])
def test_a_process_stays_up_over_an_edit_unless_a_constant_enum_has_changed(tree_of, enum, is_ended):
    def recording_of(text, compiled_in):
        file = SplitFile(text, (Piece(SOURCE, text, 1),), compiled_in=(compiled_in,))
        return Recording(run, APP, SplitCode({SOURCE: file}))

    run = Run(tree_of(MONOREPO), 1)
    runner = FrameworkRunner(run, APP, "any", {}, recording_of("old", "as before"))
    preload_script(runner.space).parent.mkdir()
    [driver] = runner.drivers = [Driver(runner.space)]
    runner.facts = DryRunFacts({KEY: mutants.Test(KEY, "one", FILE, group=FILE)})

    runner.go_on_with(run, {}, threading.Event(), recording_of("new", enum))

    assert (driver.was_ended, (runner.space.root / SOURCE).read_text()) == (is_ended, "new")


def test_a_search_keeps_packages_and_neither_the_repeat_of_its_failure_nor_a_first_control_does(runner):
    [driver] = runner.drivers
    runner.facts.warmth[FILE] = Warmth.KEEPS_PACKAGES
    control = replace(CONTROL, isolation=Isolation.RELOADED)
    first, second = (replace(control, mutant=SimpleNamespace(id=name)) for name in "12")

    for request in (first, first, control, second, second, control):
        driver.test = lambda fails=request.mutant: "wrong" if fails else None
        runner.run(request)

    assert [bool(request.keeping_packages) for request in driver.requests] == [True, False, False, True, False, True]


def test_a_file_whose_control_fails_only_among_old_packages_gets_new_ones_from_then_on(runner):
    [driver] = runner.drivers
    runner.facts.warmth[FILE] = Warmth.KEEPS_PACKAGES
    driver.test = lambda: "registered twice" if driver.requests[-1].keeping_packages else None
    control = replace(CONTROL, isolation=Isolation.RELOADED)

    assert all(runner.run(control).passed for _ in range(3))
    assert [bool(request.keeping_packages) for request in driver.requests] == [False, True, False, False]


def test_a_test_that_passes_only_among_old_packages_fails_each_control(runner):
    [driver] = runner.drivers
    runner.facts.warmth[FILE] = Warmth.KEEPS_PACKAGES
    driver.test = lambda: None if driver.requests[-1].keeping_packages else "expected 1 to be 2"
    control = replace(CONTROL, isolation=Isolation.RELOADED)

    assert not any(runner.run(control).passed for _ in range(2))


def test_the_whole_suite_includes_files_in_which_no_test_ran(runner):
    [driver] = runner.drivers

    runner.run(CONTROL)
    runner.run(replace(CONTROL, isolation=Isolation.RELOADED))

    assert [request.files for request in driver.requests] == [None, [driver.file]]


@pytest.mark.parametrize(("mutant", "runs_it"), [("reached", True), ("other", False)])
def test_a_file_of_skipped_tests_runs_with_a_mutant_that_it_reaches_and_with_its_control(runner, mutant, runs_it):
    [driver] = runner.drivers
    skipped = "packages/app/test/skipped.test.js"
    runner.facts = replace(
        runner.facts,
        files=[{FILE, skipped}],
        seconds={FILE: 1, skipped: 1},
        skipped_files={"reached": {skipped}},
    )
    control = replace(CONTROL, isolation=Isolation.RELOADED)

    runner.run(replace(control, mutant=SimpleNamespace(id=mutant)))
    runner.run(control)

    files = [driver.file, str(runner.space.root / skipped)] if runs_it else [driver.file]
    assert [request.files for request in driver.requests] == [files, files]


@pytest.mark.parametrize(
    ("frames", "thrower"),
    [
        (["Cart.add (/a b/src/cart.js:3:9)", "/a b/test/cart.js:1:1"], "/a b/src/cart.js"),
        (["f (node:fs:1:1)", "g (/a b/node_modules/x/i.js:1:1)", "file:///a%20b/src/c.js?v=2:1:1"], "/a b/src/c.js"),
        (["async /a b/test/cart.js:1:1", "each (/a b/src/cart.js:3:9)"], "/a b/test/cart.js"),
        (["f (src/cart.js:3:9)"], None),
    ],
)
def test_an_error_comes_from_the_innermost_file_of_the_project(frames, thrower):
    stack = "\n".join(["Error: in /a b/src/named.js:1:1", *(f"    at {frame}" for frame in frames)])
    found = thrower_in(stack, Path("/a b"))
    assert (found and Path(found).as_posix()) == thrower


def test_a_snapshot_that_a_framework_writes_is_no_state_for_other_test_files():
    written = ["src/__snapshots__", "src/__snapshots__/a.test.js.snap", "src/__snapshots__/rows.json", "a.snap"]
    assert shared_with_other_tests(written) == ("src/__snapshots__/rows.json", "a.snap")
