from pathlib import Path

import pytest

from mutaflow.languages.dotnet.runners import vstest
from mutaflow.languages.dotnet.runners.results import TestResult
from mutaflow.languages.runner import Ending

PASSING = {"A.One": TestResult("A")}


def test_a_trx_file_gives_each_test_with_its_class_and_failure():
    tests = vstest.tests_in((Path(__file__).parents[1] / "recorded/pricing.trx").read_bytes(), {})
    failures = {name.removeprefix("Lib.Tests.PricingTests."): test.failure for name, test in tests.items()}
    assert "Assert.Equal() Failure" in failures.pop("Total_multiplies")
    assert failures == dict.fromkeys(("Fifty_is_bulk", "Zero_fee_changes_nothing", "Paid_label"))
    assert {test.class_name for test in tests.values()} == {"Lib.Tests.PricingTests"}


@pytest.mark.parametrize(
    ("code", "output", "ending"),
    [
        (0, "Passed!", Ending.PASSED),
        (1, "TearDown failed for test fixture A", Ending.FAILED),
        (1, "Test host process crashed : Stack overflow.\nTest Run Aborted.", Ending.CRASHED),
    ],
)
def test_the_exit_code_counts_though_every_test_passed(code, output, ending):
    assert vstest.result_of(code, output, PASSING).ending is ending


def test_the_collector_credits_overlapping_tests_alike_and_no_test_with_a_static_initialiser():
    reached, outside = vstest.coverage_in(";1;\na;2 3;3\na b;4;\n")
    assert (reached, outside) == ({"a": {2, 3, 4}, "b": {4}}, {1, 3})


def test_a_filter_keeps_the_users_own_and_gives_up_on_odd_names():
    assert vstest.filter_for(["A.B"], "Kind=Unit") == "(Kind=Unit)&(FullyQualifiedName~A.B)"
    assert vstest.filter_for(["A.B", "A.x | y"], "Kind=Unit") == "Kind=Unit"
