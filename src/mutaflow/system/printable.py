"""Makes a user's text safe to show: on a terminal, in a page or in XML."""

import re

from mutaflow.system.secrets import masked

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with no secret, and with escapes for what a terminal would obey, a reader not see, or XML refuse."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], masked(text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
