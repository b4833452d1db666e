"""The one place where an error becomes a message and an exit code."""

import atexit
import errno
import gc
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from mutaflow.model.errors import Exit, Interrupted, MutaflowError, RunFailed
from mutaflow.system import console, processes, secrets
from mutaflow.system.files import cache_folder, write_atomically

Failure = MutaflowError | Interrupted

_REMEDIES = {
    errno.ENOSPC: "Free some disk space, and run the command again: finished work is kept.",
    errno.EACCES: "Check its permissions.",
    errno.EPERM: "Check its permissions.",
    errno.EROFS: "Run mutaflow in a folder that it can write to.",
}
_told: WeakSet[Failure] = WeakSet()
_untold: list[type[Failure]] = []


def guarded(work: Callable[[], int | None]) -> int:
    """Runs a whole command."""
    # A large run makes millions of lasting objects.
    # Looking through them costs a third, and a tenth more at exit.
    gc.set_threshold(4_000_000, 100)
    atexit.register(gc.freeze)
    console.choose_encoding()
    try:
        with processes.handle_signals():
            return int(work() or Exit.OK)
    except (Exception, Interrupted) as error:
        return int(tell(error).exit)


def tell(error: BaseException, log: Path | None = None) -> Failure:
    """Prints an error, once however often it is caught, and gives it as one of ours."""
    failure = explained(error, log)
    if failure not in _told and not is_left_untold(failure):
        _told.add(failure)
        with suppress(OSError):  # the disk that is full may be the one that we print to
            console.error(str(failure), exit_code=int(failure.exit))
    return failure


@contextmanager
def leaving_untold(*kinds: type[Failure]) -> Iterator[None]:
    """Keeps silent about these failures, for a caller that starts the work again after one."""
    _untold[:] = kinds
    try:
        yield
    finally:
        _untold.clear()


def is_left_untold(error: BaseException) -> bool:
    return isinstance(error, tuple(_untold))


def keep_traceback(error: BaseException, log: Path | None) -> str:
    """Saves the traceback, and gives the sentence that says where."""
    try:
        log = log or cache_folder() / "error.log"
        write_atomically(log, secrets.masked("".join(traceback.format_exception(error))))
    except OSError:
        return ""
    return f"The details are in {log}."


def explained(error: BaseException, log: Path | None) -> Failure:
    if isinstance(error, MutaflowError | Interrupted):
        return error
    if isinstance(error, OSError) and error.strerror:
        what = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        return RunFailed(what, _REMEDIES.get(error.errno or 0) or keep_traceback(error, log))
    what = f"mutaflow has a bug: {type(error).__name__}: {error}"
    return RunFailed(what, keep_traceback(error, log))
