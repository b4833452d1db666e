"""The user's test-case-filter, in VSTest's grammar, for the runners that have no VSTest to read it.

helpers/WarmHost/TestFilter.cs evaluates a parsed filter as `matches` does.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mutaflow.model.errors import UsageError

Values = Callable[[str], Sequence[str]]
"""Gives a test's values for a property, whose name is in lower case."""

_TOKEN = re.compile(r"[()&|]|(?:\\.|[^()&|\\])+")
_CONDITION = re.compile(r"((?:\\.|[^=~!\\])+)(!?[=~])(.*)", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    property: str
    operator: str
    """One of `=`, `!=`, `~` for "contains", and `!~`."""
    value: str

    def matches(self, values: Values) -> bool:
        wanted, found = self.value.lower(), [value.lower() for value in values(self.property)]
        is_met = wanted in found if self.operator.endswith("=") else any(wanted in value for value in found)
        return is_met != self.operator.startswith("!")


@dataclass(frozen=True)
class Filter:
    alternatives: Sequence[Sequence["Condition | Filter"]]
    """A test is chosen if it meets all the parts of any one of these."""

    def matches(self, values: Values) -> bool:
        return any(all(part.matches(values) for part in parts) for parts in self.alternatives)


def parse(expression: str) -> Filter:
    """Reads a filter. As in VSTest, `&` binds tighter than `|`, and case does not count."""
    tokens = deque(token.strip() for token in _TOKEN.findall(expression) if token.strip())
    what = f'the test-case-filter "{expression}" is malformed'
    malformed = UsageError(what, "Check its parentheses and operators.")

    def takes(symbol: str) -> bool:
        return bool(tokens and tokens[0] == symbol and tokens.popleft())

    def any_of() -> Filter:
        alternatives = [all_of()]
        while takes("|"):
            alternatives.append(all_of())
        return Filter(alternatives)

    def all_of() -> list[Condition | Filter]:
        parts = [one()]
        while takes("&"):
            parts.append(one())
        return parts

    def one() -> Condition | Filter:
        if takes("("):
            inner = any_of()
            if takes(")"):
                return inner
        elif tokens and tokens[0] not in "&|)":
            return _condition(tokens.popleft())
        raise malformed

    parsed = any_of()
    if tokens:
        raise malformed
    return parsed


def _condition(text: str) -> Condition:
    parts = _CONDITION.fullmatch(text)
    name, operator, value = parts.groups() if parts else ("FullyQualifiedName", "~", text)
    return Condition(name.strip().lower(), operator, re.sub(r"\\(.)", r"\1", value.strip()))
