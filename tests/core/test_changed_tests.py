"""Which C# tests an edit may have weakened. The toy engine has no classes, so these are laid out by hand."""

from types import SimpleNamespace

import pytest

from mutaflow.core.changed_tests import ChangedTests
from mutaflow.model.config import Target
from mutaflow.model.mutants import Test
from mutaflow.model.text import Text

CODE = {
    "src/Cart.cs": {"S.Cart": "", "S.Cart.Total()": ""},
    "t/CartTests.cs": {
        "T.CartTests": "",
        "T.CartTests.Adds()": "Create Cart",
        "T.CartTests.Clears()": "Create Cart",
        "T.CartTests.Create()": "",
        "T.Checks": "",
        "T.Checks.IsPaid(Cart)": "",
    },
    "t/PayTests.cs": {"T.PayTests": "Base", "T.PayTests.Pays()": "IsPaid Build"},
    "t/TaxTests.cs": {"T.TaxTests": "", "T.TaxTests.Taxes()": "Total Create"},
    "t/Base.cs": {"T.Base": "", "T.Base.Verify()": ""},
    "t/Extensions.cs": {"T.Sugar": "", "T.Sugar.Total(int)": "", "T.Sugar.Build()": ""},
}
"""Each file's declarations, with the words in them."""
TESTS = ("T.CartTests.Adds", "T.CartTests.Clears", "T.PayTests.Pays", "T.TaxTests.Taxes")


def model(code):
    nodes = [SimpleNamespace(file=file, name=name, hash=words) for file in code for name, words in code[file].items()]
    return SimpleNamespace(
        target=Target("shop", "dotnet", "src/S.csproj", ("t/T.csproj",)),
        layout=SimpleNamespace(sources=["src/Cart.cs"], code=list(code), settings=[]),
        program=SimpleNamespace(nodes=nodes, files=code, spans=lambda _: [(0, 1)], functions=lambda _: [(0, 1)]),
        tree=SimpleNamespace(files=code),
        text=lambda file: Text(" ".join([*code[file], *code[file].values()])),
    )


@pytest.mark.parametrize(
    ("file", "declaration", "expected"),
    [
        ("t/CartTests.cs", "T.CartTests.Adds()", {"Adds"}),
        ("t/CartTests.cs", "T.CartTests.IsNew()", set()),
        ("t/CartTests.cs", "T.Checks.IsPaid(Cart)", {"Adds", "Clears", "Pays"}),
        ("t/Base.cs", "T.Base.Verify()", {"Pays"}),
        ("t/PayTests.cs", "T.PayTests.Verify()", {"Pays"}),
        ("t/Extensions.cs", "T.Sugar.Total(int)", {"Pays", "Taxes"}),
    ],
    ids=["a test", "a new test", "a helper beside tests", "a base class", "a new override", "a source's name"],
)
def test_an_edit_counts_for_the_tests_that_may_use_it(file, declaration, expected):
    edited = CODE | {file: CODE[file] | {declaration: "edited"}}
    changes = ChangedTests(model(CODE), model(edited), {file}, ())
    changed = changes.among({name: Test(name, name) for name in TESTS})
    assert {name.rpartition(".")[2] for name in changed} == expected
