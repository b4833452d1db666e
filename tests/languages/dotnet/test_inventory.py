from mutaflow.languages.dotnet.dry_run import DryRunResult, discovery_of, suite_of
from mutaflow.languages.dotnet.runners.results import TestResult, Usual
from mutaflow.languages.runner import Group, Isolation
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant

TESTS = {
    "A.Fills": TestResult("A", 1, reached=frozenset({0, 1})),
    "B.Other": TestResult("B", 2, reached=frozenset({2})),
}
FOUND = DryRunResult(TESTS, Usual(), once=frozenset({0}), reached_by={0: frozenset("A")}, not_reloading=frozenset("B"))


def test_every_test_counts_for_a_memo_and_for_what_its_filler_reaches_behind_it():
    mutants = [DiscoveredMutant(Mutant(str(id_), "A.cs", None, "", ""), Coverage()) for id_ in range(4)]
    found = discovery_of(mutants, {"T": FOUND}, behind=lambda memos: {1, 2})
    assert [listed.coverage for listed in found.mutants] == [
        Coverage(frozenset({"T#A.Fills"}), every_test=True),
        Coverage(frozenset({"T#A.Fills"}), every_test=True),
        Coverage(frozenset({"T#B.Other"})),
        Coverage(),
    ]
    assert found.tests["T#A.Fills"].group == "T#A"


def test_a_group_is_a_class_and_reloads_only_in_the_warm_host():
    suite = suite_of({"T": FOUND, "U": DryRunResult(TESTS, Usual(), once=frozenset({0}))}, ["T"], LONG)
    assert suite.groups == [
        Group("T#A", ("T#A.Fills",), "T", 1, reloads=True),
        Group("T#B", ("T#B.Other",), "T", 2, reloads=False),
        Group("U#A", ("U#A.Fills",), "U", 1, reloads=False),
        Group("U#B", ("U#B.Other",), "U", 2, reloads=False),
    ]
    assert suite.reached_outside_tests == {"0": {"T#A", "U#A", "U#B"}}
    assert suite_of({"T": FOUND}, [], LONG).isolations == {Isolation.NEW_PROCESS}
