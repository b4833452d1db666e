from dataclasses import replace

from mutaflow.languages.js.dry_run import DryRun, differences
from mutaflow.languages.js.runners.driver import DriverReport, MutantHit, ReportedTest
from mutaflow.languages.js.runners.framework import LaunchResult
from mutaflow.languages.runner import Ending, Isolation, RunResult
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
    return (dry or DryRun([FIRST])).covered(DiscoveredMutant(mutant, Coverage()), ignores_static=ignores_static)


def test_code_that_runs_outside_a_test_may_matter_to_any():
    assert [covered(name).coverage for name in ("in", "loads", "child", "never")] == [
        Coverage(frozenset({"a.js#one"})),
        Coverage(every_test=True, static=True),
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


def test_a_test_has_its_line_in_the_users_text():
    assert DryRun([FIRST], {"a.js": 1}).tests["a.js#one"].line == 2


def test_a_file_reloads_only_if_it_passes_warm_does_the_same_and_leaves_no_trace():
    dry = DryRun([FIRST])
    assert dry.reloading_files(0, FIRST) == {"a.js", "b.js"}
    assert dry.reloading_files(0, replace(FIRST, hits=HITS[1:])) == {"b.js"}
    assert dry.reloading_files(0, replace(FIRST, answer=replace(FIRST.answer, dirty_files=("b.js",)))) == {"a.js"}
    assert not dry.reloading_files(0, replace(FIRST, result=RunResult(Ending.FAILED)))
    suite = dry.suite({"a.js"}, LONG)
    assert ([group.reloads for group in suite.groups], Isolation.RELOADED in suite.isolations) == ([True, False], True)


def test_the_suite_knows_whether_its_files_share_memory_or_leave_files():
    shared = replace(
        FIRST, answer=replace(FIRST.answer, shares_memory=True), result=RunResult(Ending.PASSED, files=("x",))
    )
    suites = [DryRun([one]).suite((), LONG) for one in (FIRST, shared)]
    assert [(len({group.process for group in each.groups}), each.writes_files) for each in suites] == [
        (2, False),
        (1, True),
    ]


def test_code_that_the_first_file_runs_in_either_order_is_a_memo():
    dry = DryRun([FIRST], by_order=differences(FIRST, replace(FIRST, hits=HITS[1:])))
    assert covered("in", dry=dry).coverage.every_test
    assert [group.stands_alone for group in dry.suite((), LONG).groups] == [False, True]
