from typing import Annotated, Literal

import pytest
from msgspec import Meta

from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Keys, Node, convert, described, from_text


class Inner(Keys, frozen=True):
    size: Annotated[int, Meta(ge=1, le=9), described(remedy="Give a digit.")]
    colour: Literal["red", "green"] = "red"


class Outer(Keys, frozen=True):
    parts: dict[str, Inner] = {}  # noqa: RUF012
    names: tuple[str, ...] = ()
    share: float | None = None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"name": []}, '"top" has the unknown key "name". Did you mean "names"?'),
        ({"zzz": 1}, '"top" has the unknown key "zzz". Choose from: parts, names, share.'),
        ({"\ud800": 1}, '"top" has the unknown key "\ud800". Choose from: parts, names, share.'),
        ({"parts": {"a": {}}}, '"top.parts.a" lacks the key "size". Add `size:` to it.'),
        (
            {"parts": {"a": {"size": 1}, "b": {"size": 10}}},
            '"top.parts.b.size" must be a whole number of at least 1 and at most 9, but is 10. Give a digit.',
        ),
        (
            {"parts": {"a": {"size": 1, "colour": "gren"}}},
            '"top.parts.a.colour" cannot be "gren". Did you mean "green"?',
        ),
        ({"names": "a"}, '"top.names" must be a list, but is the text "a". Write it in brackets: [a].'),
        ({"names": ["a", 2]}, '"top.names[1]" must be text, but is 2. Write one value, in quotes.'),
        ({"share": True}, '"top.share" must be a number, but is true. Correct the value.'),
    ],
)
def test_an_error_names_the_innermost_wrong_part_and_a_remedy(data, message):
    with pytest.raises(UsageError) as raised:
        convert(Node.of(data, "here", "top"), Outer)
    assert str(raised.value) == f"here: {message}"


def test_a_value_that_may_be_a_secret_is_not_repeated():
    with pytest.raises(UsageError) as raised:
        convert(Node.of({"names": "secret"}, "here"), Outer, quote=False)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [("5", str, "5"), ("5", float, 5), ("True", bool, True), ("[1]", list, [1]), ("NaN", float, "NaN")],
)
def test_text_stands_for_a_value_of_the_type_that_is_wanted(text, kind, value):
    assert from_text(text, kind) == value
