import pytest

from mutaflow.core.declarations import declaration_of, file_of
from mutaflow.improve.questions import files_named_by
from mutaflow.model.mutants import Test
from mutaflow.model.program import ProgramNode
from mutaflow.model.text import Span


class Declaring:
    """A program that has these names in these files."""

    def __init__(self, files):
        self.nodes = [ProgramNode(file, name, name) for file, names in files.items() for name in ("<file>", *names)]

    def spans(self, node):
        return [] if self.nodes[node].name.startswith("import ") else [Span(0, 1)]


PROGRAM = Declaring(
    {
        "TaxTests.cs": ["Shop.TaxTests", "Shop.TaxTests.Adds(int)", "Shop.TaxTests.Inner", "Shop.TaxTests.Inner.Is()"],
        "More.cs": ["Shop.TaxTests", "Shop.TaxTests.Rounds()"],
        "Of.cs": ["Shop.Of`1", "Shop.Of`1.Holds()"],
        "a.test.js": ['"tax"', '"tax" > "adds (twice)"'],
        "b.test.js": ['"tax"', '"tax" > "adds (twice)"'],
        "Models.cs": ["Shop.Order", "Shop.Order.Total()"],
        "src/fee.js": ["import Order", "fee", "result"],
    }
)


@pytest.mark.parametrize(
    ("name", "its_class", "file"),
    [
        ("Shop.TaxTests.Adds(a: 1.5)", "", "TaxTests.cs"),
        ("Shop.TaxTests.Rounds", "Shop.TaxTests", "More.cs"),
        ("Shop.TaxTests+Inner.Is", "", "TaxTests.cs"),
        ("Shop.TaxTests.Inherited", "", "TaxTests.cs"),
        ("Shop.TaxTests(1).Adds", "", "TaxTests.cs"),
        ("Shop.Of<Int32>.Holds", "", "Of.cs"),
        ("a display name", "Shop.Of`1[[System.Int32]]", "Of.cs"),
        ("all tests", "", ""),
    ],
)
def test_a_test_with_no_file_is_found_by_its_name_or_its_class(name, its_class, file):
    assert file_of(Test(name, name, group=f"Shop.Tests#{its_class}"), PROGRAM) == file


def test_a_title_is_looked_up_in_the_test_s_own_file():
    found = declaration_of(Test("", "tax adds (twice)", "b.test.js"), PROGRAM)
    assert (found.file, found.name) == ("b.test.js", '"tax" > "adds (twice)"')
    assert declaration_of(Test("", "tax is computed", "b.test.js"), PROGRAM) is None


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("new Order()", ["Models.cs"]),
        ("other.Total(result)", []),
        ("import { result } from './fee'; new Order()", ["src/fee.js", "Models.cs"]),
    ],
)
def test_code_names_a_file_by_a_type_or_else_by_the_file_s_name_too(code, files):
    assert files_named_by(code, PROGRAM) == files
