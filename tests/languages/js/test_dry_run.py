from dataclasses import replace
from types import SimpleNamespace

import pytest

from mutaflow.languages.js.dry_run import DryRun, differences, suite_for, take_dry_run
from mutaflow.languages.js.dry_run_memory import KeptLaunch
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.runners.driver import DriverReport, MutantHit, ReportedTest
from mutaflow.languages.js.runners.framework import LaunchResult, Unsupported, Warmth
from mutaflow.languages.runner import Ending, Isolation, RunResult
from mutaflow.model.errors import Untrusted
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status
from mutaflow.model.text import Location, Position

HITS = [
    MutantHit("in", "a.js", "one"),
    MutantHit("loads", "b.js", None),
    MutantHit("child", None, None),
    MutantHit("child", "a.js", "one"),
]
FIRST = LaunchResult(
    RunResult(Ending.PASSED),
    DriverReport((ReportedTest("a.js", "one", line=3), ReportedTest("b.js", "two")), ("a.js", "b.js")),
    HITS,
)


def covered(name, ignores_static=False, dry=None):
    mutant = Mutant(name, "src.js", Location(Position(1, 1), Position(1, 2)), "Toy", "")
    return (dry or DryRun([FIRST])).with_coverage(DiscoveredMutant(mutant, Coverage()), ignores_static=ignores_static)


def test_code_that_runs_outside_a_test_may_matter_to_any():
    assert [covered(name).coverage for name in ("in", "loads", "child", "never")] == [
        Coverage(frozenset({"a.js#one"})),
        Coverage(every_test=True, static=True, groups=frozenset({"b.js"})),
        Coverage(frozenset({"a.js#one"}), every_test=True, static=True),
        Coverage(),
    ]
    assert DryRun([FIRST]).suite((), LONG).reached_outside_tests == {"loads": {"b.js"}}


def test_ignore_static_spares_only_what_no_test_reaches():
    settled = [covered(name, ignores_static=True).settled for name in ("loads", "child")]
    assert [verdict and verdict.status for verdict in settled] == [Status.IGNORED, None]


def test_ignore_static_does_not_spare_what_a_child_process_runs():
    dry = DryRun([replace(FIRST, hits=[MutantHit("child", None, None), MutantHit("child", "b.js", None)])])
    assert covered("child", ignores_static=True, dry=dry).settled is None


def test_the_runners_know_which_mutants_a_file_of_skipped_tests_reaches():
    report = replace(FIRST.report, files=("a.js", "b.js", "skipped.js"))
    hits = [*HITS, MutantHit("loads", "skipped.js", None)]
    dry = DryRun([replace(FIRST, report=report, hits=hits)])
    assert dry.facts.skipped_files == {"loads": {"skipped.js"}}


def test_a_test_has_its_line_in_the_users_text():
    assert DryRun([FIRST], {"a.js": 1}).tests["a.js#one"].line == 2


def test_a_file_reloads_only_if_it_passes_warm_does_the_same_and_leaves_no_trace():
    dry = DryRun([FIRST])
    assert dry.files_that_reload(0, FIRST) == {"a.js", "b.js"}
    assert dry.files_that_reload(0, replace(FIRST, hits=HITS[1:])) == {"b.js"}
    assert dry.files_that_reload(0, replace(FIRST, report=replace(FIRST.report, dirty_files=("b.js",)))) == {"a.js"}
    assert not dry.files_that_reload(0, replace(FIRST, result=RunResult(Ending.FAILED)))
    suite = dry.suite({"a.js"}, LONG)
    assert ([group.reloads for group in suite.groups], Isolation.RELOADED in suite.isolations) == ([True, False], True)


def test_the_suite_knows_whether_its_files_share_memory_or_leave_files():
    shared = replace(
        FIRST, report=replace(FIRST.report, shares_memory=True), result=RunResult(Ending.PASSED, files=("x",))
    )
    suites = [DryRun([launch]).suite((), LONG) for launch in (FIRST, shared)]
    assert [(len({group.process for group in suite.groups}), suite.writes_files) for suite in suites] == [
        (2, False),
        (1, True),
    ]


def test_code_that_the_first_file_runs_in_either_order_is_a_memo():
    dry = DryRun([FIRST], order_dependent=differences(FIRST, replace(FIRST, hits=HITS[1:])))
    assert covered("in", dry=dry).coverage.every_test
    assert [group.stands_alone for group in dry.suite((), LONG).groups] == [False, True]


class ScriptedRunner:
    """Gives these results in turn, and notes what it was asked for."""

    def __init__(self, folder, *results, launches=1):
        self.space = SimpleNamespace(private=folder)
        self.folders = [folder]
        self.drivers = [SimpleNamespace(launch=SimpleNamespace(framework="vitest"))] * launches
        self.requests = []
        self._results = list(results)

    def run_launch(self, number, request, allowance):
        self.requests.append(request)
        return self._results.pop(0)

    def end_processes(self):
        self.requests.append("end")


SHARED = replace(FIRST, report=replace(FIRST.report, shares_memory=True))
RELOADS = replace(FIRST, report=replace(FIRST.report, reloads=True), hits=HITS[:2])
FAILS = LaunchResult(RunResult(Ending.FAILED, culprit="a.js#one", message="wrong"))


def test_files_that_share_memory_also_run_backwards_so_that_a_memo_meets_every_test(tmp_path):
    def filled_by(file, test):
        return replace(SHARED, hits=[MutantHit("in", file, test), MutantHit("loads", file, None)])

    runner = ScriptedRunner(tmp_path, filled_by("a.js", "one"), filled_by("b.js", "two"))

    dry = take_dry_run(runner, 60)

    assert [request.backwards for request in runner.requests] == [False, True]
    assert covered("in", dry=dry).coverage.every_test
    assert "loads" not in dry.suite((), LONG).reached_outside_tests


def only(file):
    tests = tuple(test for test in RELOADS.report.tests if test.file == file)
    return replace(RELOADS, report=replace(RELOADS.report, tests=tests, files=(file,)), hits=[])


@pytest.mark.parametrize(
    ("warmth", "results", "warm", "after"),
    [
        pytest.param(Warmth.CLEAN, [only("a.js")], [True], ["a.js", "b.js"], id="clean"),
        pytest.param(Warmth.CLEAN, [FAILS, only("a.js")], [True, False], ["b.js"], id="fails only warm"),
        pytest.param(Warmth.KEEPS_PACKAGES, [only("a.js")], [False], ["b.js"], id="leaves traces"),
    ],
)
def test_only_a_stale_file_runs_and_it_runs_warm_if_that_is_as_good_as_new(tmp_path, warmth, results, warm, after):
    runner = ScriptedRunner(tmp_path, *results)
    runner.drivers[0].launch.row = FRAMEWORKS["vitest"]
    rest = replace(RELOADS, report=replace(only("b.js").report, files=("a.js", "b.js")))

    dry = take_dry_run(runner, 60, kept=[KeptLaunch(rest, ["a.js"], {"a.js": warmth, "b.js": Warmth.CLEAN})])

    assert [(request.files, request.warm) for request in runner.requests] == [(["a.js"], each) for each in warm]
    assert (list(dry.tests), list(dry.warmth)) == (["a.js#one", "b.js#two"], after)


def test_isolated_files_run_once(tmp_path):
    runner = ScriptedRunner(tmp_path, FIRST)
    assert not covered("in", dry=take_dry_run(runner, 60)).coverage.every_test
    assert len(runner.requests) == 1


@pytest.mark.parametrize(
    ("second", "error", "words"),
    [(FIRST, Untrusted, "is flaky"), (FAILS, Unsupported, "fails on instrumented code")],
)
def test_a_launch_that_fails_runs_again_in_new_processes(tmp_path, second, error, words):
    runner = ScriptedRunner(tmp_path, FAILS, second)

    with pytest.raises(error, match=f'"a.js#one" {words}'):
        take_dry_run(runner, 60)

    assert runner.requests[1] == "end"


def test_a_test_that_loads_a_built_copy_ends_the_dry_run(tmp_path):
    (tmp_path / "loaded-copies").write_text('"dist/main.js"\n')
    with pytest.raises(Untrusted, match="built copy"):
        take_dry_run(ScriptedRunner(tmp_path, FIRST), 60)


def warm_files(runner, *launches, may_reload=True):
    suite = suite_for(runner, DryRun(launches), ["in", "loads"], LONG, may_reload=may_reload)
    return [group.name for group in suite.groups if group.reloads]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        pytest.param(RELOADS, ["a.js", "b.js"], id="the same"),
        pytest.param(FAILS, [], id="fails"),
        pytest.param(replace(RELOADS, hits=HITS[:1]), ["a.js"], id="runs other code"),
        pytest.param(
            replace(RELOADS, report=replace(RELOADS.report, dirty_files=("a.js",))),
            ["b.js"],
            id="leaves a trace",
        ),
    ],
)
def test_a_file_runs_warm_only_after_a_second_run_with_no_mutant(tmp_path, second, expected):
    runner = ScriptedRunner(tmp_path, second)

    assert warm_files(runner, RELOADS) == expected

    [request] = runner.requests
    assert (request.files, request.warm, request.mutant) == (["a.js", "b.js"], True, None)


def test_a_file_that_two_launches_run_must_reload_in_both(tmp_path):
    assert warm_files(ScriptedRunner(tmp_path, RELOADS, FAILS, launches=2), RELOADS, RELOADS) == []


@pytest.mark.parametrize(
    ("first", "may_reload"),
    [
        pytest.param(RELOADS, False, id="the target forbids it"),
        pytest.param(replace(RELOADS, hits=HITS), True, id="code runs in a child process"),
        pytest.param(replace(RELOADS, report=FIRST.report), True, id="the driver cannot"),
    ],
)
def test_no_file_runs_warm(tmp_path, first, may_reload):
    assert warm_files(ScriptedRunner(tmp_path, first), first, may_reload=may_reload) == []
