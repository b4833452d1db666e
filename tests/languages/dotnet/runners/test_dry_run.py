"""What clean runs show about state, and whose fault it is when they fail."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.coverage_reuse import CoverageReuse, DryRunTimes
from mutaflow.languages.dotnet.dry_run import (
    DryRunner,
    FailsWhenInstrumented,
    NeedsTheCommand,
    result_of_first_pass,
    with_coverage,
    with_memos,
    with_reloads,
)
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.results import AssemblyResult, TestResult, finished
from mutaflow.languages.dotnet.runners.workers import Assembly
from mutaflow.languages.protocol import KnownCoverage
from mutaflow.languages.runner import Ending
from mutaflow.model.errors import Untrusted
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import Coverage


def ran(failing="", **reached):
    """`A_one=[1]` is the test A.one, which reaches mutant 1."""
    return finished(
        {
            name.replace("_", "."): TestResult(name[0], 1, "no" if name == failing else None, reached=frozenset(ids))
            for name, ids in reached.items()
        }
    )


CLEAN = ran(A_one=[1, 2], A_api=[], B_two=[3])
FINDINGS = result_of_first_pass(CLEAN)
API_FAILS, ONE_FAILS = (ran(name, A_one=[1, 2], A_api=[], B_two=[3]) for name in ("A_api", "A_one"))


def test_a_mutant_that_a_test_reaches_only_once_lies_behind_a_memo():
    assert with_memos(FINDINGS, ran(A_one=[1], B_two=[3, 9]).coverage).once == {2}


@pytest.mark.parametrize(
    "reloaded",
    [ran(B_two=[]), ran("B_two", B_two=[3]), replace(ran(B_two=[3]), dirty=True)],
    ids=["reaches less", "fails", "dirty"],
)
def test_a_class_that_acts_differently_after_a_reload_gets_none(reloaded):
    assert with_reloads(FINDINGS, {"A": ran(A_one=[1, 2]), "B": reloaded}).not_reloading == {"B"}


def test_a_class_that_has_to_fill_a_memo_itself_still_reloads_and_is_known_to_reach_it():
    found = with_reloads(FINDINGS, {"A": ran(A_one=[1, 2]), "B": ran(B_two=[2, 3])})
    assert (found.not_reloading, found.once, found.reached_by) == (set(), {2}, {2: {"A", "B"}})


def test_what_only_the_whole_run_reached_belongs_to_every_test():
    whole = replace(ran(A_one=[], B_two=[]), unattributed=frozenset({1, 2}))
    assert with_coverage(whole, ran(A_one=[1], B_two=[])).unattributed == {2}
    assert with_coverage(whole, ran(A_one=[1])).unattributed == {1, 2}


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


def test_a_class_is_spared_whole_or_not_at_all_and_keeps_its_place_and_coverage():
    recalled = KnownCoverage(
        frozenset({"T#A.one", "T#B.two"}), {"3": Coverage(frozenset({"T#B.two"}), every_test=True)}
    )
    reuse = CoverageReuse(recalled, {"T": DryRunTimes.of(replace(FINDINGS, not_reloading=frozenset("B")))})
    assert list(reuse.spared("T")) == ["B.two"]
    whole = reuse.completed("T", result_of_first_pass(ran(A_one=[1, 2], A_api=[])))
    assert (whole.coverage, whole.once, whole.not_reloading) == (FINDINGS.coverage, {3}, {"B"})
