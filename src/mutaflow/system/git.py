"""Git, read-only as far as the user's repository goes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from mutaflow.system import processes
from mutaflow.system.environment import GIT_LOCATIONS
from mutaflow.system.files import remove, stamp_at

_UNSAFE_SETTING = re.compile(
    rb"(?im)^[ \t]*(worktree|bare|hookspath|fsmonitor|path|pushurl|extraheader|helper|\w*(token|pass\w*))[ \t]*=.*\n?"
)
_NOWHERE_ELSE = dict.fromkeys(GIT_LOCATIONS)
_folders: dict[Path, list[Path]] = {}
_mirrored: dict[Path, object] = {}


def ask(folder: Path, *arguments: str) -> processes.Finished:
    """Runs a query that leaves even the index's timestamps alone."""
    argv = ["git", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false", *arguments]
    return processes.capture(argv, cwd=folder, env={**_NOWHERE_ELSE, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"})


def content(folder: Path, commit: str, path: str) -> bytes:
    """A file as it was committed."""
    argv = ["git", "cat-file", "blob", f"{commit}:{path}"]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with processes.started(argv, cwd=folder, env=_NOWHERE_ELSE, stdout=pipe, stderr=nowhere) as child:
        return child.communicate()[0]


def mirror(top: Path, copy: Path) -> None:
    """Gives the copy a repository of its own, which borrows the user's objects.

    Builds that read git (versioning, source links) work, and those that write to it (hooks, the index) do no harm.
    It is made again only if either repository has changed.
    """
    own = copy / ".git"
    sources = _sources(top) if (top / ".git").exists() and shutil.which("git") else None
    if sources is None:
        remove(own)
        return
    objects, files = sources
    originals = [_stamps(file) for file in files]
    if _mirrored.get(own) == (originals, _stamps(own)):
        return
    remove(own)
    (own / "objects/info").mkdir(parents=True)
    (own / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    for file in files:
        if file.is_dir():
            shutil.copytree(file, own / file.name)
        elif file.name == "config" and file.exists():
            (own / file.name).write_bytes(harmless_config(file.read_bytes()))
        elif file.exists():
            shutil.copyfile(file, own / file.name)
    _mirrored[own] = originals, _stamps(own)


def harmless_config(config: bytes) -> bytes:
    """Without passwords, and without the settings that lead back to the user's files or let a test push."""
    config = re.sub(rb"(?<=://)[^/\s]*@", b"", _UNSAFE_SETTING.sub(b"", config))
    return re.sub(rb"(?im)^[ \t]*url[ \t]*=.*$", rb"\g<0>\n\tpushurl = no-pushing-from-a-workspace", config)


def _sources(top: Path) -> tuple[Path, list[Path]] | None:
    """The folder of the objects, and all else that a repository consists of."""
    if top not in _folders:
        answer = ask(top, "rev-parse", "--git-dir", "--git-common-dir")
        if answer.code:
            return None
        _folders[top] = [top / line for line in answer.output.splitlines()]
    private, common = _folders[top]
    shared = [common / name for name in ("config", "packed-refs", "shallow", "refs", "reftable")]
    return (common / "objects").resolve(), [
        *shared,
        private / "HEAD",
        private / "index",
        *private.glob("sharedindex.*"),
    ]


def _stamps(place: Path) -> list[str | None]:
    below = (os.path.join(folder, name) for folder, folders, files in os.walk(place) for name in (*folders, *files))
    return [stamp_at(place), *map(stamp_at, below)]
