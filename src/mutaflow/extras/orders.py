"""How a user switches extras off, in either language: `Stryker disable` comments, and names of calls."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mutaflow.model.text import Span


class DisableDirective(NamedTuple):
    scope: Span
    names: Sequence[str]
    reason: str
    """Empty for `restore`."""


def orders_in(comment: str, scope: Span, form: re.Pattern[str]) -> Iterator[DisableDirective]:
    """`form` matches what follows the comment's opening. Its groups are the verb, the names and the reason."""
    if match := form.match(comment[2:].removesuffix("*/")):
        reason = (match[3] or "").strip() or "Ignored using a comment"
        yield DisableDirective(scope, match[2].split(","), reason if match[1].lower() == "disable" else "")


def call_pattern(name: str) -> re.Pattern[str]:
    """The end of a dotted name, in any case. A `*` stays within one part."""
    return re.compile(r"(?:^|\.)" + "[^.]*".join(map(re.escape, name.split("*"))) + "$", re.IGNORECASE)
