"""Exit codes, and the errors that carry them to the one place that prints and exits."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    GATE_FAILED = 1
    RUN_FAILED = 2
    USAGE = 3
    UNTRUSTED = 4
    INTERRUPTED = 130
    TERMINATED = 143


class MutaflowError(Exception):
    """An error that says what happened and where, what to do, and the lines that show it."""

    exit = Exit.RUN_FAILED

    def __init__(self, what: str, remedy: str = "", evidence: Iterable[str] = ()) -> None:
        super().__init__(what)
        self.what = what
        self.remedy = remedy
        self.evidence = tuple(evidence)

    def __str__(self) -> str:
        if not self.evidence:
            return f"{self.what.removesuffix('.')}. {self.remedy}" if self.remedy else self.what
        indented = (f"    {line}" for line in self.evidence)
        return "\n".join([self.what, *indented, self.remedy]).rstrip()


class GateFailed(MutaflowError):
    """There is a new survivor, or the score is below `min_score`."""

    exit = Exit.GATE_FAILED


class RunFailed(MutaflowError):
    """The build failed, tests fail before any mutation, or an engine crashed."""

    exit = Exit.RUN_FAILED


class UsageError(MutaflowError):
    """The command line, the configuration or the toolchain is wrong."""

    exit = Exit.USAGE


class Untrusted(MutaflowError):
    """The engine gave a result that cannot be trusted."""

    exit = Exit.UNTRUSTED


class Interrupted(BaseException):
    """A signal ended the run. Like KeyboardInterrupt, it passes through `except Exception`."""

    def __init__(self, exit: Exit) -> None:
        super().__init__("interrupted" if exit is Exit.INTERRUPTED else "terminated")
        self.exit = exit


class Cancelled(Interrupted):
    """The caller cancelled the work through its token, perhaps for a signal to another process."""

    def __init__(self, signal: Exit | None = None) -> None:
        super().__init__(signal or Exit.INTERRUPTED)
        self.signal = signal
        if not signal:
            self.args = ("cancelled",)


def did_you_mean(wrong: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A remedy that names the closest of `known`.

    It is empty if none is as alike as `cutoff`, which is from 0 to 1.
    """
    from difflib import get_close_matches

    closest = get_close_matches(wrong, known, 1, cutoff)
    return f'Did you mean "{closest[0]}"?' if closest else ""
