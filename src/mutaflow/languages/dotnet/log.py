"""What Stryker.NET's console output says, as of 4.16 to 5.1."""

import re

INSTRUMENTED = "mutants created"
CAPTURE_FAILED = "coverage capture failed"

_OUTCOMES = {".": "Killed", "S": "Survived", "T": "Timeout", "E": "RuntimeError"}
_ENTRY = r"\[\d\d[:.]\d\d[:.]\d\d [A-Z]{3}\] "
_BANNER_LINES = 40
_TO_TEST = re.compile(r"(\d+)\s+total mutants will be tested.*\n")


def says(log: str, fragment: str) -> bool:
    """Stryker wraps its error messages at 80 columns."""
    return fragment in " ".join(log.split())


def lines_with(log: str, *fragments: str) -> list[str]:
    lines = (_message(line).strip() for line in log.splitlines())
    return list(dict.fromkeys(line for line in lines if any(fragment in line for fragment in fragments)))


def is_foreign(log: str, *, complete: bool) -> bool:
    """Whether it is unlike any that we know. `complete` is for the whole log of a run that wrote its report."""
    if not re.search(_ENTRY, log):
        return complete or log.count("\n") > _BANNER_LINES
    return complete and not (INSTRUMENTED in log and _TO_TEST.search(log))


def complaint(log: str) -> list[str]:
    """Its warnings and errors, and the message that it ends with."""
    before, found, message = log.partition("For more information see the logs")
    flagged = [_message(line) for line in before.splitlines() if re.search(r" (ERR|FTL|WRN)\] ", line)]
    last = message.splitlines()[1:]
    if not found and not flagged:
        last = log.splitlines()[-15:]
    lines = [line.strip() for line in (*flagged[-8:], *last) if line.strip() not in ("", "below:")]
    return [line[:300] for line in lines if not line.startswith("at ") and "concurrency" not in line][:30]


def built_test_projects(log: str) -> list[str]:
    return [path.replace("\\", "/") for path in re.findall(r"Building test project (.+) \(\d+/\d+\)", log)]


def safe_mode_members(log: str) -> list[tuple[str, int, str]]:
    """File, line and name of each member whose mutants were all given up."""
    found = re.findall(
        r"unidentified mutation in (.+?) resulted in a compile error \(at (\d+):(?s:.*?)"
        r"Safe Mode! Stryker will remove all mutations in (.*?) and mark",
        log,
    )
    return list(dict.fromkeys((file.replace("\\", "/"), int(line) + 1, member) for file, line, member in found))


def coverage_is_ambiguous(log: str) -> bool:
    """Whether an empty `coveredBy` may mean every test, for a mutant that is not static."""
    return says(log, "Coverage analysis run encountered a unexpected test case")


def progress(log: str) -> tuple[int, list[str]] | None:
    """How many mutants are to be tested, and the outcomes so far. None until that is known."""
    if not (found := _TO_TEST.search(log)):
        return None
    dots = "".join(re.findall(r"^[.STE]+(?=\[|\r?$)", log[found.end() :], re.MULTILINE))
    return int(found[1]), [_OUTCOMES[dot] for dot in dots]


def _message(line: str) -> str:
    """Without its time and level."""
    return re.sub(f"^.*?{_ENTRY}", "", line)
