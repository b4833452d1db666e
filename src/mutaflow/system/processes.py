"""Child processes that never outlive us, whatever ends us."""

import atexit
import codecs
import io
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType
from typing import IO

from mutaflow.model.errors import Exit, Interrupted, RunFailed, UsageError
from mutaflow.system import cancellation, credentials, environment, reaper, secrets, windows
from mutaflow.system.environment import Env as Env

Argv = Sequence[str | Path]
Stream = int | IO[bytes] | None

_POLL_SECONDS = 0.05
_RUN = reaper.new_run()
_alive: set[int] = set()
_signalled: list[Exit] = []
_telling = threading.Lock()


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    errors: str = ""


@contextmanager
def handle_signals() -> Iterator[None]:
    """The first signal ends the children and unwinds the run; the second exits at once."""

    def stop(number: int, _: FrameType | None) -> None:
        if _signalled:
            os._exit(_signalled[0])
        _signalled.append(Exit(128 + number))
        # A finalizer that the signal meets cannot raise, and would print a traceback. The next check raises again.
        sys.unraisablehook = lambda _: None
        for pid in list(_alive):
            _end(pid)
        raise_if_interrupted()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        if not _signalled:
            for number, handler in before.items():
                signal.signal(number, handler)


def raise_if_interrupted() -> None:
    """Raises after a signal, or once this thread's work is cancelled.

    Call it when a child has ended: one that we killed must not pass for one that crashed.
    """
    if _signalled:
        raise Interrupted(_signalled[0])
    cancellation.raise_if_cancelled()


@contextmanager
def started(
    argv: Argv,
    *,
    cwd: Path,
    env: Env | None = None,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = None,
    stderr: Stream = subprocess.STDOUT,
) -> Iterator[subprocess.Popen[bytes]]:
    """A child in a group of its own. Leaving the block ends the whole group.

    What it detached in a workspace ends too.
    What a user's stage detached, such as a database, lasts as long as we do.
    """
    raise_if_interrupted()
    variables = environment.for_child(cwd, env or {})
    variables[reaper.VARIABLE] = f"{os.environ.get(reaper.VARIABLE, '')}<{_RUN}>"
    name = str(argv[0])
    sought = cwd / name if os.path.dirname(name) else name
    program = find_program(sought, variables.get("PATH"))
    if program is None:
        raise UsageError(f'the program "{name}" was not found', "Install it, or put it on PATH.")
    _tell("-0")  # the reaper must be there before the child is
    child = subprocess.Popen(
        _command([program, *map(str, argv[1:])]),
        cwd=cwd,
        env=variables,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
        creationflags=_CREATION_FLAGS,
    )
    try:
        _adopt(child.pid)
        _alive.add(child.pid)
        _tell(f"+{child.pid}")
        with cancellation.current().calling(lambda: _end(child.pid)):
            raise_if_interrupted()  # one that came while the child was starting did not end it
            yield child
    finally:
        _end_what_is_left(child, detached_too=bool(environment.copy_around(cwd)))
        try:
            with child:  # closes its pipes, and waits
                pass
        except OSError as error:
            if not windows.is_a_dead_pipe(error, sys.platform):
                raise
        _alive.discard(child.pid)
        _tell(f"-{child.pid}")
        raise_if_interrupted()


def find_program(name: str | Path, path: str | None = None) -> str | None:
    """The file that a program's name or path stands for, or None. `path` is by default our own PATH."""
    names = windows.program_names(str(name)) if sys.platform == "win32" else [str(name)]
    if len(names) == 1 or os.path.dirname(name):
        return next(filter(None, (shutil.which(each, path=path) for each in names)), None)
    folders = filter(None, (os.environ.get("PATH", "") if path is None else path).split(os.pathsep))
    return next(filter(None, (find_program(os.path.join(folder, name)) for folder in folders)), None)


if sys.platform == "win32":
    from mutaflow.system import win32

    _CREATION_FLAGS = win32.SUSPENDED_IN_ITS_OWN_GROUP
    _adopt, _end = win32.adopt, win32.end_job

    def _command(argv: list[str]) -> str | list[str]:
        shell = os.environ.get("COMSPEC", "cmd.exe")
        return windows.batch_command_line(shell, argv) if windows.is_a_batch_file(argv[0]) else argv

    def _end_what_is_left(child: subprocess.Popen[bytes], detached_too: bool) -> None:
        if detached_too or child.poll() is None:
            win32.end_job(child.pid)
        win32.release(child.pid)

else:
    _CREATION_FLAGS = 0
    _end = reaper.end_group

    def _adopt(pid: int) -> None:
        reaper.mark(pid, _RUN)

    def _command(argv: list[str]) -> str | list[str]:
        return argv

    def _end_what_is_left(child: subprocess.Popen[bytes], detached_too: bool) -> None:
        reaper.end_group(child.pid)
        if detached_too:
            reaper.end_detached(child.pid, _RUN)


def capture(
    argv: Argv,
    *,
    cwd: Path,
    env: Env | None = None,
    feed: bytes = b"",
    timeout: float | None = None,
) -> Finished:
    """Runs a short query, and returns its two streams apart.

    After `timeout` seconds it is ended, and TimeoutExpired is raised.
    """
    pipe = subprocess.PIPE
    with started(argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        output, errors = child.communicate(feed, timeout)
    texts = output.decode(errors="replace"), errors.decode(errors="replace")
    return Finished(child.returncode, *texts)


def run(
    argv: Argv,
    *,
    cwd: Path,
    log: Path,
    env: Env | None = None,
    max_silence: float | None = None,
    watch: Callable[[str], None] | None = None,
) -> Finished:
    """Runs a tool, and adds its output to `log`.

    `watch` gets each new piece of the output, and may raise to stop the tool.
    """
    with secrets.masked_log(log) as add_to_log, _spool() as (sink, source):
        # A piece may end inside a character, or between CR and LF.
        utf_8 = codecs.getincrementaldecoder("utf-8")("replace")
        decoder = io.IncrementalNewlineDecoder(utf_8, translate=True)
        pieces: list[str] = []
        patience = max_silence or math.inf
        heard = time.monotonic()
        with started(argv, cwd=cwd, env=env, stdout=sink) as child:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                if piece := decoder.decode(source.read(), final=child.returncode is not None):
                    pieces.append(piece)
                    add_to_log(piece)
                    heard = time.monotonic()
                    if watch:
                        watch(piece)
                elif child.returncode is None and time.monotonic() - heard > patience:
                    raise hung(Path(argv[0]).name, patience, log)
    return Finished(child.returncode, "".join(pieces))


@contextmanager
def _spool() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The two ends of a private file.

    Unlike a pipe it never blocks, and a detached process cannot hold it open.
    """
    descriptor, path = tempfile.mkstemp(prefix="mutaflow-")
    os.close(descriptor)
    try:
        with open(path, "ab") as sink, open(path, "rb") as source:
            with suppress(PermissionError):  # Windows keeps a file that is open
                os.unlink(path)
            yield sink, source
    finally:
        with suppress(OSError):
            os.unlink(path)


def hung(program: str, seconds: float, log: Path) -> RunFailed:
    return RunFailed(
        f"{program} gave no sign of life for {seconds:g} s, and was ended",
        f"Read {log}. If it is only slow, raise `max_silence` on the target.",
    )


@cache
def _reaper() -> subprocess.Popen[bytes]:
    argv = [sys.executable, "-I", "-S", reaper.__file__, str(_RUN)]
    env, pipe, nowhere = credentials.public_environment(), subprocess.PIPE, subprocess.DEVNULL
    process = subprocess.Popen(
        argv,
        env=env,
        stdin=pipe,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    atexit.register(process.communicate)
    return process


def _tell(line: str) -> None:
    with _telling, suppress(BrokenPipeError):
        if sys.platform != "win32" and (pipe := _reaper().stdin):
            os.write(pipe.fileno(), f"{line}\n".encode())
