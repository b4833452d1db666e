from pathlib import Path

import pytest

from mutaflow.languages.dotnet.replay import mtp, vstest
from mutaflow.languages.dotnet.replay.outcome import Case, case, crash_of


def test_a_trx_file_gives_each_test_with_its_failure():
    cases = vstest.parse((Path(__file__).parent / "recorded/pricing.trx").read_bytes())
    failures = {each.method.removeprefix("Lib.Tests.PricingTests."): each.failure for each in cases}
    assert failures.pop("Total_multiplies").startswith("Assert.Equal() Failure")
    assert failures == dict.fromkeys(("Fifty_is_bulk", "Zero_fee_changes_nothing", "Paid_label"))


@pytest.mark.parametrize(
    ("method", "display", "row"),
    [("A.B.Adds", "A.B.Adds(n: 1)", "(n: 1)"), ("A.B.Adds(1,2)", "Adds(1,2)", "(1,2)"), ("A.B.Adds", "It adds", "")],
)
def test_a_row_is_split_from_its_method(method, display, row):
    assert case("1", method, display) == Case("1", "A.B.Adds", row)


def test_a_filter_keeps_the_users_own_and_gives_up_on_odd_names():
    assert vstest.filter_for([Case("1", "A.B", "")], "Kind=Unit") == "(Kind=Unit)&(FullyQualifiedName~A.B)"
    assert vstest.filter_for([Case("1", "A.B", ""), Case("2", "A.x | y", "")], "Kind=Unit") == "Kind=Unit"


@pytest.mark.parametrize(
    ("state", "expected"),
    [("passed", Case("u", "A.B.Adds", "")), ("error", Case("u", "A.B.Adds", "", "error")), ("in-progress", None)],
)
def test_only_a_finished_test_is_a_result(state, expected):
    node = {"uid": "u", "display-name": "Adds", "node-type": "action", "execution-state": state}
    assert mtp.case_of(node | {"location.type": "A.B", "location.method": "Adds(System.Int32)"}) == expected


def test_a_crash_is_told_in_the_words_of_the_runtime():
    assert crash_of("Reason: Test host process crashed : Stack overflow.\n  at A.B()", 1).endswith(": Stack overflow.")
    assert crash_of("", 3).endswith("exit code 3")
