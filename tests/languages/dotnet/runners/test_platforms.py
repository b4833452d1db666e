"""What VSTest and Microsoft.Testing.Platform say, and what they are asked."""

from pathlib import Path

import pytest

from mutaflow.languages.dotnet.runners import mtp, results, vstest
from mutaflow.languages.dotnet.runners.mtp import filter_matches
from mutaflow.languages.dotnet.runners.results import TestResult
from mutaflow.languages.runner import Ending
from mutaflow.model.errors import UsageError

PASSING = {"A.One": TestResult("A")}
NODE = {"display-name": "Adds (1)", "node-type": "action", "location.type": "A.B", "location.method": "Adds(Int32)"}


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


@pytest.mark.parametrize(("owner", "method"), [("A.B", "Adds(1,2)"), ("A.B(7)", "Adds"), ("A.B", "A.B.Adds(n: 1)")])
def test_a_name_holds_no_row(owner, method):
    assert results.names_of(owner, method) == ("A.B.Adds", "A.B")


def test_a_method_fails_if_a_row_does_and_is_skipped_only_if_all_are():
    rows = [TestResult("A", 1, skipped=True), TestResult("A", 2, "no", reached=frozenset({1})), TestResult("A", 4)]
    joined = results.by_method(("A.One", row) for row in rows)
    assert joined == {"A.One": TestResult("A", 7, "no", reached=frozenset({1}))}


def test_the_failure_of_a_test_that_is_left_out_hides_no_other():
    failed = results.finished({"A.Api": TestResult("A", failure="types"), "A.One": TestResult("A", failure="sum")})
    assert failed.without(["A.Api"]).culprit == "A.One"
    assert failed.without(["A.Api", "A.One"]).passed


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ("passed", ("A.B.Adds", TestResult("A.B"))),
        ("error", ("A.B.Adds", TestResult("A.B", failure="Adds (1): error"))),
        ("in-progress", None),
    ],
)
def test_only_a_finished_test_is_a_result(state, expected):
    assert mtp.row_of(NODE | {"execution-state": state}) == expected


@pytest.mark.parametrize(
    ("expression", "is_chosen"),
    [
        ("adds", True),
        ("FullyQualifiedName!~B.Adds", False),
        ("Name=Add", False),
        ("Kind=Unit&TestCategory=Slow", True),
        ("Owner!=me", True),
        ("Name=Adds|Kind=Web&Name=Other", True),
        ("(Name=Adds|Kind=Web)&Name=Other", False),
        (r"DisplayName=Adds \(1\)", True),
    ],
)
def test_a_filter_means_under_mtp_what_it_means_to_vstest(expression, is_chosen):
    assert mtp.is_chosen(NODE | {"traits": [{"Kind": "Unit"}, {"Slow": ""}]}, expression) is is_chosen


@pytest.mark.parametrize("expression", ["(A", "A)", "A&", "|A"])
def test_a_malformed_filter_is_refused(expression):
    with pytest.raises(UsageError, match="is malformed"):
        filter_matches(expression, lambda name: [])


def test_a_crash_is_told_in_the_words_of_the_runtime():
    output = "Reason: Test host process crashed : Stack overflow.\n  at A.B()"
    assert results.crash_of(output, 1).endswith(": Stack overflow.")
    assert results.crash_of("", 3).endswith("code 3")
