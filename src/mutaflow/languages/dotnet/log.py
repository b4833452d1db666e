"""What Stryker.NET's console output says, as of 4.16 to 5.1."""

import re

_ENTRY = r"\[\d\d[:.]\d\d[:.]\d\d [A-Z]{3}\] "


def says(log: str, fragment: str) -> bool:
    """Stryker wraps its error messages at 80 columns."""
    return fragment in " ".join(log.split())


def is_foreign(log: str) -> bool:
    """Whether the whole log of a run that wrote its report is unlike any that we know."""
    return not (re.search(_ENTRY, log) and "mutants created" in log)


def complaint(log: str) -> list[str]:
    """Its warnings and errors, and the message that it ends with."""
    before, found, message = log.partition("For more information see the logs")
    flagged = [_message(line) for line in before.splitlines() if re.search(r" (ERR|FTL|WRN)\] ", line)]
    last = message.splitlines()[1:]
    if not found and not flagged:
        last = log.splitlines()[-15:]
    lines = [line.strip() for line in (*flagged[-8:], *last) if line.strip() not in ("", "below:")]
    return [line[:300] for line in lines if not line.startswith("at ") and "concurrency" not in line][:30]


def _message(line: str) -> str:
    """Without its time and level."""
    return re.sub(f"^.*?{_ENTRY}", "", line)
