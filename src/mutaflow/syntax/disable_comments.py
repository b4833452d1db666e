"""`Stryker disable` comments, which read the same in every language."""

import re

ONLY_GUARDS = "/* Stryker disable all: mutaflow carrier */"
"""First in a file with carriers: a built-in mutant that does not compile would take its member's carriers with it."""


def muted(source: str) -> str:
    """With no `Stryker disable` of the user's. Every offset stays as it is."""
    return re.sub(rf"(?i)(?!{re.escape(ONLY_GUARDS)})((?://|/\*)\s*)Stryker(?=\s*disable)", r"\1-------", source)
