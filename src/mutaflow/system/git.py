"""Git, read-only as far as the user's repository goes."""

import json
import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mutaflow.model.errors import UsageError
from mutaflow.system import processes
from mutaflow.system.environment import GIT_LOCATIONS
from mutaflow.system.files import clone_folder, digest_of, read_record, remove, stat_key_at, write_atomically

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


def mirror_repository(top: Path, copy: Path) -> None:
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
    return [stat_key_at(place), *map(stat_key_at, below)]


# What git says about the user's files: where the checkout begins, and which files it ignores.
#
# An answer is kept until a file changes that git would read for it, so a run with nothing changed starts no process.


_IN_A_HOME = frozenset({".bashrc", ".bash_profile", ".zshrc", ".profile", ".gitconfig", ".vimrc", ".ssh"})
_OF_A_BUILD = ("package.json", "pnpm-workspace.yaml", "tsconfig.base.json", "global.json", ".sln", ".slnx", ".props")
_STATUS = ("status", "--porcelain", "-z", "--ignored=matching", "-uall", "--no-renames", "--ignore-submodules=all")


def find_top(root: Path, paths: Iterable[str] = ()) -> Path:
    """The folder that a workspace copies: the git checkout around `root`, widened to hold `paths`."""
    held = Path(os.path.commonpath([root, *(os.path.normpath(root / path) for path in paths)]))
    repository = next((folder for folder in (held, *held.parents) if (folder / ".git").exists()), held)
    return repository if repository == held or _holds_the_project(repository, held, root) else held


def ignored_among(files: Collection[str], top: Path, root: Path) -> set[str]:
    """Those of the files that git ignores. Their paths start at `top`."""
    lists = [path for path in files if posixpath.basename(path) == ".gitignore"]
    checkouts = {_checkout_of(path, top) for path in lists} | ({""} if (top / ".git").exists() else set())
    places: set[str] = set()
    for prefix in sorted(checkouts):
        if not _is_within(prefix, places):
            places.update(prefix + place for place in _ignored_places(top / prefix, prefix, files, lists, top, root))
    return {path for path in files if _is_within(path, places)} if places else set()


def _is_within(path: str, places: Collection[str]) -> bool:
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


def _checkout_of(path: str, top: Path) -> str:
    """The prefix of the submodule or nested clone that holds a file; empty if there is none."""
    while path := path.rpartition("/")[0]:
        if (top / path / ".git").exists():
            return f"{path}/"
    return ""


def _ignored_places(
    folder: Path, prefix: str, files: Collection[str], lists: Sequence[str], top: Path, root: Path
) -> list[str]:
    if not shutil.which("git"):
        if lists and (folder / ".git").exists():
            raise UsageError(
                f"git was not found, so the files that {top / lists[0]} keeps private cannot be told from the others",
                "Install git, or put it on PATH.",
            )
        return []

    def query() -> list[str]:
        answer = _ask_trusting(folder, *_STATUS) if (folder / ".git").exists() else None
        if answer is None:  # an export, or a work tree whose repository is not mounted: its .gitignore still counts
            with TemporaryDirectory() as empty:
                ask(Path(empty), "init", "--bare", "--template=")
                answer = _ask_trusting(folder, f"--git-dir={empty}", f"--work-tree={folder}", *_STATUS)
        if answer is None:
            raise UsageError(f"git cannot list the files that it ignores in {folder}", "Run `git status` to see why.")
        return [line[3:].rstrip("/") for line in answer.split("\0") if line.startswith("!! ")]

    facts = [sorted(files), [stat_key_at(top / path) for path in lists]]
    return _remembered(clone_folder(root) / f"ignored-{digest_of([str(top), prefix])[:8]}.json", folder, facts, query)


def _holds_the_project(repository: Path, project: Path, root: Path) -> bool:
    """False for a repository that merely lies around it, such as one of dotfiles in a home folder."""
    between = [folder for folder in project.parents if folder.is_relative_to(repository)]
    inside = project.relative_to(repository).as_posix()

    def query() -> list[str]:
        tracked = (_ask_trusting(repository, "ls-files", "-z") or "").split("\0")
        found = {
            "tracks a file": any(tracked),
            "tracks the project": any(path.startswith(f"{inside}/") for path in tracked),
            "ignores the project": bool(_ask_trusting(repository, "check-ignore", "--", f"./{inside}")),
        }
        return [fact for fact, is_true in found.items() if is_true]

    lists = [stat_key_at(folder / ".gitignore") for folder in between]
    file = clone_folder(root) / f"around-{digest_of(inside)[:8]}.json"
    facts = _remembered(file, repository, lists, query) if shutil.which("git") else []
    names = {name for folder in between for name in _names_in(folder)}
    shares_a_build = any(name.endswith(_OF_A_BUILD) for name in names)
    if "ignores the project" in facts:
        return False
    if Path.home().resolve().is_relative_to(repository) or not _IN_A_HOME.isdisjoint(_names_in(repository)):
        return shares_a_build and "tracks the project" in facts  # CI may make the checkout the home folder
    return shares_a_build or "tracks the project" in facts or "tracks a file" not in facts


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _remembered(file: Path, repository: Path, facts: object, query: Callable[[], list[str]]) -> list[str]:
    """The answer in the file, if `facts` and git's own files are as they were. Otherwise a new one."""

    def key_of(watched: Sequence[str]) -> str:
        return digest_of([facts, [stat_key_at(repository / path) for path in watched]])

    key, watched, answer = read_record(file, tuple[str, list[str], list[str]]) or ("", [], [])
    if key != key_of(watched):
        watched = _files_that_git_reads(repository)
        key, answer = key_of(watched), query()
        with suppress(OSError):  # it only saves time
            write_atomically(file, json.dumps([key, watched, answer]))
    return answer


def _files_that_git_reads(repository: Path) -> list[str]:
    own = [word for name in ("index", "info/exclude", "config") for word in ("--git-path", name)]
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
    return [
        *(_ask_trusting(repository, "rev-parse", *own) or ".git\n").splitlines(),
        *(_ask_trusting(repository, "config", "--path", "core.excludesFile") or "").splitlines(),
        *map(str, (settings / "ignore", settings / "config", Path.home() / ".gitconfig")),
    ]


def _ask_trusting(repository: Path, *arguments: str) -> str | None:
    """A container often runs as another user than the checkout's owner. We were asked to run its code in any case."""
    trusted = ("-c", f"safe.directory={repository.as_posix()}", "-c", "core.fsmonitor=false")
    answer = ask(repository, *trusted, *arguments)
    return None if answer.code else answer.output
