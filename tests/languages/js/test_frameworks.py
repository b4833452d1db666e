import ast
import re

import pytest

from mutaflow.languages.js.frameworks import FRAMEWORKS, HELPERS


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_row_says_whether_it_has_a_driver(name):
    assert FRAMEWORKS[name].driver.is_file() == FRAMEWORKS[name].has_driver


def test_only_the_table_names_a_framework():
    """The code that reads tests' own syntax is left out: it has to know words like `jest.mock`."""
    package = HELPERS.parent
    files = [*package.glob("*.py"), *package.glob("runners/*.py")]
    names = re.compile(rf"\b({'|'.join(name for name, row in FRAMEWORKS.items() if row.has_driver)})\b", re.IGNORECASE)

    def names_one(file):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        return any(isinstance(node, ast.Constant) and names.search(str(node.value)) for node in nodes)

    assert {file.name for file in files if names_one(file)} - {"test_writing.py"} == {"frameworks.py"}
