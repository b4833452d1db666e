"""Makes a user's text safe to show: on a terminal, in a page or in XML."""

import re

from mutaflow.system.secrets import masked

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters
    "\u2028-\u202e\u2066-\u2069"  # separators, and marks that change the direction of writing
    "\ud800-\udfff\ufffe\uffff]"  # code points that are no characters
)


def printable(text: str) -> str:
    """The text with secrets masked, and with invisible and control characters escaped."""
    text = masked(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
