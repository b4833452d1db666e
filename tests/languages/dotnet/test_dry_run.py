"""What a dry run shows about state, and whose fault it is when it fails."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from languages.dotnet.results import CLEAN, DRY_RUN, ran

from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.dry_run import (
    DryRunner,
    DryRunResult,
    FailsWhenInstrumented,
    NeedsTheCommand,
    discovery_of,
    result_of_first_pass,
    suite_of,
    with_coverage,
    with_hooks_for_all,
    with_kept_packages,
    with_memos,
    with_memos_in,
    with_reloads,
)
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.results import AssemblyResult, TestResult, Usual, finished
from mutaflow.languages.dotnet.runners.workers import Assembly
from mutaflow.languages.runner import Ending, Group, Isolation
from mutaflow.model.errors import Untrusted
from mutaflow.model.footprints import Footprint
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant

API_FAILS, ONE_FAILS = (ran(name, A_one=[1, 2], A_api=[], B_two=[3]) for name in ("A_api", "A_one"))


def test_a_mutant_that_a_test_reaches_only_once_lies_behind_a_memo():
    assert with_memos(DRY_RUN, ran(A_one=[1], B_two=[3, 9]).coverage).once == {2}


@pytest.mark.parametrize(
    "reloaded",
    [ran(B_two=[]), ran("B_two", B_two=[3]), replace(ran(B_two=[3]), dirty=True)],
    ids=["reaches less", "fails", "dirty"],
)
def test_a_class_that_acts_differently_after_a_reload_gets_none(reloaded):
    assert with_reloads(DRY_RUN, {"A": ran(A_one=[1, 2]), "B": reloaded}).not_reloading == {"B"}


def test_a_class_that_has_to_fill_a_memo_itself_still_reloads_and_is_known_to_reach_it():
    found = with_reloads(DRY_RUN, {"A": ran(A_one=[1, 2]), "B": ran(B_two=[2, 3])})
    assert (found.not_reloading, found.once, found.reached_by) == (set(), {2}, {2: {"A", "B"}})


def test_what_only_the_whole_run_reached_belongs_to_every_test():
    whole = replace(ran(A_one=[], B_two=[]), unattributed=frozenset({1, 2}))
    assert with_coverage(whole, ran(A_one=[1], B_two=[])).unattributed == {2}
    assert with_coverage(whole, ran(A_one=[1])).unattributed == {1, 2}


def recorded(outside=0, reads=(), **tests):
    """`A_one=0b1` is the test A.one, which runs the first unit."""
    results = {name.replace("_", "."): TestResult(name[0], ran=code) for name, code in tests.items()}
    result = AssemblyResult(Ending.PASSED, results, ran_outside=outside)
    return replace(result, footprint=Footprint(result.ran, frozenset(reads)))


def test_a_class_has_all_that_it_runs_and_reads_on_its_own_and_only_the_rest_is_left_for_all():
    first = result_of_first_pass(recorded(0b11000, ["file:rows", "file:all"], A_one=0b101, B_two=0b010))
    alone = {"A": recorded(0b01000, ["file:rows"], A_one=0b101), "B": recorded(B_two=0b110)}
    assert discovery_of([], {"T": with_reloads(first, alone)}).clean == {
        "T#A.one": Footprint(0b101),
        "T#B.two": Footprint(0b110),
        "T#A": Footprint(0b01000, frozenset({"file:rows"})),
        "T#B": Footprint(),
        "": Footprint(0b10000, frozenset({"file:all"})),
    }


def test_packages_are_kept_only_if_no_code_is_skipped_then():
    first = result_of_first_pass(recorded(A_one=0b011, B_two=0b100))
    alone = {"A": recorded(A_one=0b011), "B": recorded(B_two=0b100)}
    assert with_kept_packages(first, alone, outside=0).keeps_packages
    assert not with_kept_packages(first, alone, outside=0b1000)
    assert not with_kept_packages(first, {**alone, "A": recorded(A_one=0b001)}, outside=0)


def test_a_file_that_a_kept_package_reads_only_once_is_named():
    first = result_of_first_pass(recorded(0, ["file:model", "file:rows"], A_one=0b1))
    found = with_kept_packages(first, {"A": recorded(0, ["file:rows"], A_one=0b1)}, outside=0)
    assert found.read_once == {"file:model"}


def test_all_that_the_class_of_a_slow_test_reaches_counts_as_a_memo_of_the_classes_that_reach_it():
    found = with_memos_in(result_of_first_pass(ran(A_slow=[1], A_one=[2], B_two=[2, 3])), {"A"})
    assert (found.once, found.reached_by) == ({1, 2}, {1: {"A"}, 2: {"A", "B"}})


class Application:
    """The workers of an assembly with two classes. They note each run."""

    shared = SimpleNamespace(copies=())

    def __init__(self, compiled_methods=0, slow="", fails_with_kept_packages=""):
        self.compiled_methods, self.slow, self.failing = compiled_methods, slow, fails_with_kept_packages
        self.runs = []

    def take(self, *reused, **known):
        return DryRunner(self, Assembly("T", None, None), LONG, bytes).take(reused, **known)

    def run(self, worker, parts, **_):
        [(_, request)] = parts
        names = [name for name in request.tests or ("A.one", "A.two", "B.one") if name not in request.omitted]
        self.runs += names
        failing = self.failing if request.keeps_packages else ""
        tests = {
            name: TestResult(name[0], 9 * (name == self.slow), "no" if name == failing else None, reached={name})
            for name in names
        }
        of_the_framework = 10_000 * (request.isolation is Isolation.NEW_PROCESS)
        return [replace(finished(tests), compiled_methods=self.compiled_methods + of_the_framework)]


def test_a_slow_test_runs_twice_and_a_quick_one_four_times():
    application = Application(slow="A.two")
    assert application.take().once == {"A.one", "A.two"}
    assert (application.runs.count("A.two"), application.runs.count("B.one")) == (2, 4)


def test_packages_are_kept_where_they_are_slow_to_compile_and_no_test_minds():
    assert Application(compiled_methods=10_000).take().keeps_packages
    assert not Application(compiled_methods=100).take().keeps_packages
    found = Application(compiled_methods=10_000, fails_with_kept_packages="B.one").take()
    assert (found.keeps_packages, found.not_reloading) == (False, set())


@pytest.mark.parametrize("before", [True, False])
def test_a_dry_run_of_some_classes_keeps_packages_only_if_the_others_did(before):
    assert Application(compiled_methods=10_000).take("B.one", kept_packages=before).keeps_packages is before


def test_tests_that_ran_one_by_one_take_their_units_from_the_whole_run():
    whole = recorded(0b111, ["file:rows"], A_one=0, B_two=0)
    clean = result_of_first_pass(with_coverage(whole, recorded(A_one=0b001, B_two=0b010))).clean
    assert clean == {"A.one": Footprint(0b001), "B.two": Footprint(0b010), "": Footprint(0b100, whole.footprint.reads)}


def test_what_the_discovery_runs_again_for_every_test_belongs_to_none():
    found = with_coverage(recorded(0b111, A_one=0, B_two=0), recorded(0b110, A_one=0b101, B_two=0b110))
    assert ([test.ran for test in found.tests.values()], found.ran_outside) == ([0b001, 0b010], 0b110)


def test_a_hook_that_was_credited_to_the_first_test_counts_for_all():
    found = discovery_of([], {"T": result_of_first_pass(recorded(A_one=0b011))})
    assert with_hooks_for_all(found, 0b110).clean[""] == Footprint(0b010)


def take(*answers):
    """The answers are for the instrumented DLL twice, then the original, then the throwing stub."""
    waiting = list(answers)
    build = SimpleNamespace(original=SimpleNamespace(read_bytes=bytes))
    workers = SimpleNamespace(run=lambda *_, **__: [waiting.pop(0)], shared=SimpleNamespace(build=build, copies=()))
    assembly = Assembly("T", SimpleNamespace(path="T.csproj"), None, Platform.VSTEST)
    return DryRunner(workers, assembly, LONG, bytes).take()


def test_a_test_that_only_inspects_the_library_is_left_out():
    found = take(API_FAILS, API_FAILS, CLEAN, CLEAN)
    assert (found.left_out, list(found.tests)) == ({"A.api"}, ["A.one", "B.two"])


@pytest.mark.parametrize(
    ("answers", "error", "words"),
    [
        ([ONE_FAILS, CLEAN], Untrusted, '"A.one" is flaky'),
        ([ONE_FAILS] * 3, Unsupported, '"A.one" fails under VSTest'),
        ([ONE_FAILS, ONE_FAILS, CLEAN], FailsWhenInstrumented, "passes on your own"),
        ([API_FAILS, API_FAILS, CLEAN, API_FAILS], FailsWhenInstrumented, '"A.api"'),
        ([AssemblyResult(Ending.TIMED_OUT)], NeedsTheCommand, "T.csproj hangs"),
        ([replace(CLEAN, files=("obj/L.csproj.FileListAbsolute.txt",))], NeedsTheCommand, "build a project"),
    ],
)
def test_a_failed_dry_run_names_its_cause(answers, error, words):
    with pytest.raises(error, match=words) as raised:
        take(*answers)
    assert type(raised.value) is error


TESTS = {
    "A.Fills": TestResult("A", 1, reached=frozenset({0, 1})),
    "B.Other": TestResult("B", 2, reached=frozenset({2})),
}


FOUND = DryRunResult(TESTS, Usual(), once=frozenset({0}), reached_by={0: frozenset("A")}, not_reloading=frozenset("B"))


def test_every_test_of_the_classes_that_reach_a_memo_counts_for_it():
    mutants = [DiscoveredMutant(Mutant(str(id_), "A.cs", None, "", ""), Coverage()) for id_ in range(4)]
    found = discovery_of(mutants, {"T": FOUND})
    assert [listed.coverage for listed in found.mutants] == [
        Coverage(frozenset({"T#A.Fills"}), every_test=True, groups=frozenset({"T#A"})),
        Coverage(frozenset({"T#A.Fills"})),
        Coverage(frozenset({"T#B.Other"})),
        Coverage(),
    ]
    assert found.tests["T#A.Fills"].group == "T#A"


def test_a_group_is_a_class_and_reloads_only_in_the_warm_host():
    suite = suite_of({"T": FOUND, "U": DryRunResult(TESTS, Usual(), once=frozenset({0}))}, ["T"], LONG)
    assert suite.groups == [
        Group("T#A", ("T#A.Fills",), "T", 1, reloads=True, goes_on=True),
        Group("T#B", ("T#B.Other",), "T", 2, reloads=False, goes_on=True),
        Group("U#A", ("U#A.Fills",), "U", 1, reloads=False),
        Group("U#B", ("U#B.Other",), "U", 2, reloads=False),
    ]
    assert suite.reached_outside_tests == {"0": {"T#A", "U#A", "U#B"}}
    assert suite_of({"T": FOUND}, [], LONG).isolations == {Isolation.NEW_PROCESS}
