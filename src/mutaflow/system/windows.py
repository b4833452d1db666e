"""What is decided otherwise on Windows, as pure functions that any platform can test.

`win32.py` has the calls into Windows itself.
"""

import errno
import ntpath
import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from mutaflow.model.errors import UsageError

WORKSPACES, CLONE_DIGITS = "w", 10
"""The cache's folder of workspaces, and the length of a clone's name in it. A path may hold only 260 characters."""

_STARTABLE = (".com", ".exe", ".bat", ".cmd")
"""The suffixes that Windows can start. PATHEXT also lists `.js` and others, which only a shell opens."""
_BATCH_FILES = (".bat", ".cmd")
_PLAIN_ARGUMENT = re.compile(r"[\w#$*+\-./:?@\\]*[\w#$*+\-./:?@]")
_BEFORE_A_QUOTE = re.compile(r'(\\*)("|\Z)')
_PERCENT = "%%cd:~,%"
"""A percent sign that starts no variable. What follows it is an empty part of the variable `cd`."""


def cache_folder(profile: str) -> str:
    """The user's cache folder. One in AppData would be longer, and the Store's Python would hide it from children."""
    return ntpath.join(profile, ".mutaflow")


def relative(path: str, start: str) -> str:
    """A path from `start`, with forward slashes. One on another drive stays absolute."""
    drives = (ntpath.splitdrive(each)[0].lower() for each in (path, start))
    is_elsewhere = len(set(filter(None, drives))) > 1
    return PureWindowsPath(ntpath.normpath(path) if is_elsewhere else ntpath.relpath(path, start)).as_posix()


def program_names(name: str) -> list[str]:
    """The files that a program's name may stand for. Beside `npm.cmd` lies an `npm` for POSIX shells."""
    return [name] if name.lower().endswith(_STARTABLE) else [name + suffix for suffix in _STARTABLE]


def is_a_batch_file(program: str) -> bool:
    return program.lower().endswith(_BATCH_FILES)


def batch_command_line(shell: str, argv: Sequence[str]) -> str:
    """The command line by which a batch file gets its arguments as text.

    cmd.exe reads that line, and would else act on `&`, `|`, `^` and `%` in them.
    """
    if any("\n" in argument or "\r" in argument for argument in argv):
        raise UsageError(
            f"{argv[0]} is a batch file, which loses all its arguments after a line break",
            "Put that text into a file, or name the program that the batch file starts.",
        )
    return f'"{shell}" /e:on /v:off /d /s /c "{" ".join(map(_quoted_for_cmd, argv))}"'


def _quoted_for_cmd(argument: str) -> str:
    if _PLAIN_ARGUMENT.fullmatch(argument):
        return argument
    # A doubled quote keeps cmd.exe inside the quotes. The program behind it halves the backslashes before any quote.
    escaped = _BEFORE_A_QUOTE.sub(lambda match: match[1] * 2 + match[2] * 2, argument)
    return f'"{escaped.replace("%", _PERCENT)}"'


def is_a_dead_pipe(error: OSError, platform: str) -> bool:
    """Whether a write failed because its reader has gone. Windows calls that an invalid argument."""
    return isinstance(error, BrokenPipeError) or (platform == "win32" and error.errno == errno.EINVAL)


def output_encoding(platform: str, is_a_terminal: bool, asked: str) -> str | None:
    """The encoding to give our output, or None to leave it. `asked` is PYTHONIOENCODING.

    On Windows a pipe gets the ANSI code page, while CI services and editors read UTF-8.
    """
    return "utf-8" if platform == "win32" and not is_a_terminal and not asked else None
