from dataclasses import replace

import pytest
from languages.dotnet.results import DRY_RUN, ran

from mutaflow.languages.dotnet.coverage_reuse import CoverageReuse, DryRunTimes
from mutaflow.languages.dotnet.dry_run import result_of_first_pass
from mutaflow.languages.protocol import KnownCoverage
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant


def test_a_class_is_reused_whole_or_not_at_all_and_keeps_its_place_and_coverage():
    known = KnownCoverage(frozenset({"T#A.one", "T#B.two"}), {"3": Coverage(frozenset({"T#B.two"}), every_test=True)})
    reuse = CoverageReuse(known, {"T": DryRunTimes.of(replace(DRY_RUN, not_reloading=frozenset("B")))})
    assert list(reuse.reused("T")) == ["B.two"]
    whole = reuse.completed("T", result_of_first_pass(ran(A_one=[1, 2], A_api=[])))
    assert (whole.coverage, whole.once, whole.not_reloading) == (DRY_RUN.coverage, {3}, {"B"})


def test_a_memo_is_reached_by_the_reused_classes_that_reached_it_and_by_those_that_do_now():
    memo = Coverage(frozenset({"T#B.two"}), every_test=True, groups=frozenset({"T#B"}))
    reuse = CoverageReuse(KnownCoverage(frozenset({"T#B.two"}), {"3": memo}), {"T": DryRunTimes.of(DRY_RUN)})
    assert reuse.completed("T", result_of_first_pass(ran(A_one=[1]))).reached_by == {3: {"B"}}
    assert reuse.completed("T", result_of_first_pass(ran(A_one=[3]))).reached_by == {3: {"A", "B"}}


@pytest.mark.parametrize(
    ("before", "now", "is_lost"),
    [(True, False, True), (True, True, False), (False, False, False), (None, False, False)],
    ids=["lost", "seen again", "never shared", "a new mutant"],
)
def test_reuse_is_given_up_if_code_that_ran_once_for_all_tests_is_no_longer_seen_to(before, now, is_lost):
    known = KnownCoverage(coverage={} if before is None else {"3": Coverage(every_test=before)})
    found = DiscoveredMutant(Mutant("3", "A.cs", None, "", ""), Coverage(every_test=now))
    assert CoverageReuse(known).lost_shared_coverage(Discovery((found,), {})) is is_lost
