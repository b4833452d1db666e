"""When the search for git-ignored files is not worth a run of the tests."""

import pytest

from mutaflow.core.needed_files import names_one_of


@pytest.mark.parametrize(
    ("failure", "is_a_syntax_error"),
    [
        ("SyntaxError: src/cart.js: Unexpected token (10:16)", True),
        ("src/cart.js(10,16): error TS1003", True),
        ("at cart.js:10", True),
        ("Cannot find module './local' from 'src/cart.js'", False),
        ("ENOENT at add (src/cart.js:104:10)", False),
        ("SyntaxError: src/minicart.js: Unexpected token (10:16)", False),
    ],
)
def test_a_failure_must_name_the_place_at_which_our_parser_stops(failure, is_a_syntax_error):
    assert names_one_of({"src/cart.js": "10:16: an identifier is missing"}, failure) == is_a_syntax_error
