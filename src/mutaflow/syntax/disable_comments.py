"""`Stryker disable` and `Stryker restore` comments. No other module reads or writes their syntax.

A language finds its comments, and the node or the line that follows one. This module says what
a comment means. It reads in two ways:

- Hashes and probes read loosely. To take a plain comment for a directive only costs a re-test.
- Extras read exactly as the engine does, because a directive decides whether one is Ignored.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from mutaflow.model.text import Span
from mutaflow.syntax.hashing import Directive

DISABLE_FILE = "/* Stryker disable all */"
"""The comment that keeps every mutant out of the file that it starts."""

DISABLE_BUILT_INS = "/* Stryker disable all: injected by mutaflow */"
"""The comment that starts a C# file with injected mutants.

A built-in mutant that does not compile would take the injected ones of its member with it.
"""

RESTORE_SWITCH = "/* Stryker restore once Boolean: injected by mutaflow */"
"""The comment that lets Stryker.NET mutate the `false` after it all the same."""

_VERBS = ("disable", "restore")
_USERS_DISABLE = rf"(?i)(?!{re.escape(DISABLE_BUILT_INS)})((?://|/\*)\s*)Stryker(?=\s*disable)"


class Extent(Enum):
    """How much code a comment applies to."""

    NEXT = auto()
    """The next node for Stryker.NET's `once`, and the next line for StrykerJS's `next-line`."""
    REST = auto()


class DisableDirective(NamedTuple):
    """What one comment switches off, or on again."""

    scope: Span
    names: frozenset[str]
    """The names of mutators, in lower case."""
    reason: str
    """Why those mutants are Ignored. It is empty for `restore`."""


@dataclass(frozen=True)
class CommentGrammar:
    """One engine's spelling of these comments."""

    extent_of: Callable[[str], Extent | None]
    """The loose reading of a comment. It gives None for one that is not addressed to the engine."""
    pattern: re.Pattern[str]
    """The exact reading of what follows `//` or `/*`. Its groups are verb, names and reason."""

    def read(self, directives: Iterable[Directive]) -> list[DisableDirective]:
        """Those of a file's directives that the engine would obey, in their order."""
        found = []
        for text, scope in directives:
            match = self.pattern.match(text[2:].removesuffix("*/"))
            if not match:
                continue
            verb, listed, given_reason = match.groups("")
            names = frozenset(name.strip().lower() for name in listed.split(","))
            reason = given_reason.strip() or "Ignored using a comment"
            found.append(DisableDirective(scope, names, reason if verb.lower() == "disable" else ""))
        return found


def _extent_for_stryker_net(comment: str) -> Extent | None:
    words = comment.lower()
    if "stryker" not in words or not any(verb in words for verb in _VERBS):
        return None
    is_once = any(words.partition(verb)[2].lstrip().startswith("once") for verb in _VERBS)
    return Extent.NEXT if is_once else Extent.REST


def _extent_for_stryker_js(comment: str) -> Extent | None:
    if "Stryker" not in comment or not any(verb in comment for verb in _VERBS):
        return None
    before_the_reason = comment.partition(":")[0]
    return Extent.NEXT if " next-line " in before_the_reason else Extent.REST


STRYKER_NET = CommentGrammar(
    _extent_for_stryker_net,
    re.compile(r"(?i)\s*Stryker\s*(disable|restore)\s*(?:once)?\s*([^:]*)(?::(.*))?"),
)
"""The comments as Stryker.NET 5.1 reads them."""

STRYKER_JS = CommentGrammar(
    _extent_for_stryker_js,
    re.compile(r"\s?Stryker (disable|restore)(?: next-line)? ([a-zA-Z, ]+)(?::(.*))?"),
)
"""The comments as StrykerJS 9.6.1 and 10.1.1 read them."""


def may_occur_in(source: str) -> bool:
    """Whether a file is worth parsing for these comments."""
    return "stryker" in source.lower()


def reason_at(directives: Sequence[DisableDirective], offset: int, names: Collection[str]) -> str:
    """Why a mutant at this offset is Ignored, or empty if it is not.

    `names` are all that the mutant answers to, in lower case. The last directive for it decides.
    """
    for scope, listed, reason in reversed(directives):
        if scope.start <= offset < scope.end and not listed.isdisjoint(names):
            return reason
    return ""


def is_disabled(directives: Sequence[Directive], offset: int) -> bool:
    """Whether the last comment to Stryker about this place says `disable`, of any mutator."""
    for text, scope in reversed(directives):
        if scope.start <= offset < scope.end and "stryker" in text.lower():
            return "disable" in text.lower()
    return False


def muted(source: str) -> str:
    """The source with the user's `Stryker disable` comments made plain ones. No offset moves."""
    return re.sub(_USERS_DISABLE, r"\1-------", source)
