import pytest

from mutaflow.languages.dotnet.runners import results
from mutaflow.languages.dotnet.runners.results import TestResult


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


def test_a_crash_is_told_in_the_words_of_the_runtime():
    output = "Reason: Test host process crashed : Stack overflow.\n  at A.B()"
    assert results.crash_of(output, 1).endswith(": Stack overflow.")
    assert results.crash_of("", 3).endswith("code 3")
