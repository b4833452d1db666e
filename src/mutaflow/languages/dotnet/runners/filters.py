"""VSTest's filter expressions, for the frameworks that do not read them under Microsoft.Testing.Platform."""

import re
from collections import deque
from collections.abc import Callable, Sequence

from mutaflow.model.errors import UsageError

Values = Callable[[str], Sequence[str]]
"""Gives a test's values for a property, whose name is in lower case."""

_TOKEN = re.compile(r"[()&|]|(?:\\.|[^()&|\\])+")
_CONDITION = re.compile(r"((?:\\.|[^=~!\\])+)(!?[=~])(.*)", re.DOTALL)


def matches(expression: str, values: Values) -> bool:
    """Whether the filter chooses a test. As in VSTest, `&` binds tighter than `|`, and case does not count."""
    tokens = deque(token.strip() for token in _TOKEN.findall(expression) if token.strip())
    malformed = UsageError(f'the test-case-filter "{expression}" is malformed', "Check its parentheses and operators.")

    def takes(symbol: str) -> bool:
        return bool(tokens and tokens[0] == symbol and tokens.popleft())

    def any_of() -> bool:
        found = all_of()
        while takes("|"):
            found |= all_of()
        return found

    def all_of() -> bool:
        found = one()
        while takes("&"):
            found &= one()
        return found

    def one() -> bool:
        if takes("("):
            found = any_of()
            if takes(")"):
                return found
        elif tokens and tokens[0] not in "&|)":
            return _holds(tokens.popleft(), values)
        raise malformed

    chosen = any_of()
    if tokens:
        raise malformed
    return chosen


def _holds(condition: str, values: Values) -> bool:
    parts = _CONDITION.fullmatch(condition)
    name, operator, wanted = parts.groups() if parts else ("FullyQualifiedName", "~", condition)
    wanted = re.sub(r"\\(.)", r"\1", wanted.strip()).lower()
    found = [value.lower() for value in values(name.strip().lower())]
    is_met = wanted in found if operator.endswith("=") else any(wanted in value for value in found)
    return is_met != operator.startswith("!")
