import pytest

from mutaflow.languages.dotnet.runners import filters, mtp
from mutaflow.languages.dotnet.runners.results import TestResult
from mutaflow.model.errors import UsageError

NODE = {"display-name": "Adds (1)", "node-type": "action", "location.type": "A.B", "location.method": "Adds(Int32)"}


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
        filters.parse(expression)
