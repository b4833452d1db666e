"""Git, read-only as far as the user's repository goes."""

import os
import shutil
import subprocess
from pathlib import Path

from mutaflow.system import processes
from mutaflow.system.files import remove


def ask(folder: Path, *arguments: str) -> processes.Finished:
    """Runs a query that leaves even the index's timestamps alone."""
    argv = ["git", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false", *arguments]
    return processes.capture(argv, cwd=folder, env={"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"})


def content(folder: Path, commit: str, path: str) -> bytes:
    """A file as it was committed."""
    argv = ["git", "cat-file", "blob", f"{commit}:{path}"]
    with processes.started(argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        return child.communicate()[0]


def mirror(top: Path, copy: Path) -> None:
    """Gives the copy a repository of its own, which borrows the user's objects.

    Builds that read git (versioning, source links) work, and those that write to it (hooks, the index) do no harm.
    """
    own = copy / ".git"
    remove(own)
    if not (top / ".git").exists() or not shutil.which("git"):
        return
    answer = ask(top, "rev-parse", "--git-dir", "--git-common-dir")
    if answer.code:
        return
    private, common = (top / line for line in answer.output.splitlines())
    (own / "objects/info").mkdir(parents=True)
    (own / "objects/info/alternates").write_bytes(os.fsencode((common / "objects").resolve()) + b"\n")
    shared = [common / name for name in ("config", "packed-refs", "shallow", "refs", "reftable")]
    for source in (*shared, private / "HEAD", private / "index", *private.glob("sharedindex.*")):
        if source.is_dir():
            shutil.copytree(source, own / source.name)
        elif source.exists():
            shutil.copyfile(source, own / source.name)
    # A submodule's or bare repository's settings would point the copy back at the user's files.
    for key in ("core.worktree", "core.bare"):
        ask(copy.parent, "config", "--file", str(own / "config"), "--unset", key)
