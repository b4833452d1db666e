"""Git: queries, the files that it ignores, and the repository of a workspace.

Nothing here writes to the user's repository.
The answers that every run needs are cached until a file changes that git would read for them.
So a run with nothing changed starts no process.
"""

import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mutaflow.model.errors import UsageError
from mutaflow.system import processes, store
from mutaflow.system.environment import GIT_LOCATIONS
from mutaflow.system.files import clone_folder, digest_of, remove, stat_key_at

_NOWHERE_ELSE = dict.fromkeys(GIT_LOCATIONS)


def ask(folder: Path, *arguments: str) -> processes.Finished:
    """Runs a query that leaves even the index's timestamps alone."""
    argv = ["git", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false", *arguments]
    env = {**_NOWHERE_ELSE, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    return processes.capture(argv, cwd=folder, env=env)


def output_of(folder: Path, *arguments: str) -> str:
    """A query's output, for a caller that can do without. It is empty if git fails, or is missing."""
    answer = ask(folder, *arguments) if shutil.which("git") else None
    return answer.output.rstrip("\r\n") if answer and not answer.code else ""


def content(folder: Path, commit: str, path: str) -> bytes:
    """A file as it was committed."""
    argv = ["git", "cat-file", "blob", f"{commit}:{path}"]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with processes.started(argv, cwd=folder, env=_NOWHERE_ELSE, stdout=pipe, stderr=nowhere) as git:
        return git.communicate()[0]


# The repository of a workspace

_UNSAFE_SETTING = re.compile(
    rb"(?im)^[ \t]*"
    rb"(worktree|bare|hookspath|fsmonitor|path|pushurl|extraheader|helper|\w*(token|pass\w*))"
    rb"[ \t]*=.*\n?"
)
_folders: dict[Path, list[Path]] = {}
_mirrored: dict[Path, object] = {}


def mirror_repository(top: Path, copy: Path) -> None:
    """Gives the copy a repository of its own, which borrows the user's objects.

    Builds that read git, for a version or source links, then work.
    Those that write to it, such as hooks or the index, do no harm.
    It is made again only if either repository has changed.
    """
    own = copy / ".git"
    sources = _sources(top) if (top / ".git").exists() and shutil.which("git") else None
    if sources is None:
        remove(own)
        return
    objects, files = sources
    originals = [_stat_keys(file) for file in files]
    if _mirrored.get(own) == (originals, _stat_keys(own)):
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
    _mirrored[own] = originals, _stat_keys(own)


def harmless_config(config: bytes) -> bytes:
    """The config without passwords, and with no way to reach the user's files or to push."""
    config = _UNSAFE_SETTING.sub(b"", config)
    config = re.sub(rb"(?<=://)[^/\s]*@", b"", config)
    no_pushing = rb"\g<0>\n\tpushurl = no-pushing-from-a-workspace"
    return re.sub(rb"(?im)^[ \t]*url[ \t]*=.*$", no_pushing, config)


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


def _stat_keys(place: Path) -> list[str | None]:
    keys = [stat_key_at(place)]
    for folder, folders, files in os.walk(place):
        keys += [stat_key_at(os.path.join(folder, name)) for name in (*folders, *files)]
    return keys


# Where the checkout begins, and which files git ignores

_IN_A_HOME = frozenset(
    {
        ".bashrc",
        ".bash_profile",
        ".zshrc",
        ".profile",
        ".gitconfig",
        ".vimrc",
        ".ssh",
    }
)
_OF_A_BUILD = (
    "package.json",
    "pnpm-workspace.yaml",
    "tsconfig.base.json",
    "global.json",
    ".sln",
    ".slnx",
    ".props",
)
_STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--ignored=matching",
    "-uall",
    "--no-renames",
    "--ignore-submodules=all",
)


def find_top(root: Path, paths: Iterable[str] = ()) -> Path:
    """The folder that a workspace copies: the checkout around `root`, widened to hold `paths`."""
    held = Path(os.path.commonpath([root, *(os.path.normpath(root / path) for path in paths)]))
    repositories = (folder for folder in (held, *held.parents) if (folder / ".git").exists())
    repository = next(repositories, held)
    return repository if repository == held or _holds_the_project(repository, held, root) else held


def ignored_among(files: Collection[str], top: Path, root: Path) -> set[str]:
    """The files among these that git ignores. Their paths start at `top`."""
    lists = [path for path in files if posixpath.basename(path) == ".gitignore"]
    checkouts = {_checkout_of(path, top) for path in lists}
    if (top / ".git").exists():
        checkouts.add("")
    places: set[str] = set()
    for prefix in sorted(checkouts):
        if not _is_within(prefix, places):
            found = _ignored_places(top / prefix, prefix, files, lists, top, root)
            places.update(prefix + place for place in found)
    return {path for path in files if _is_within(path, places)} if places else set()


def ignored_folders(top: Path, folders: Collection[str]) -> set[str]:
    """Those of these absolute paths that git ignores with all that may ever lie in them."""
    if not (folders and (top / ".git").exists() and shutil.which("git")):
        return set()
    argv = ["git", "-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z"]
    asked = b"\0".join(map(os.fsencode, folders))
    return set(processes.capture(argv, cwd=top, env=_NOWHERE_ELSE, feed=asked).output.split("\0")).intersection(folders)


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
    folder: Path,
    prefix: str,
    files: Collection[str],
    lists: Sequence[str],
    top: Path,
    root: Path,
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
        if answer is None:
            # In an export, or a work tree whose repository is not mounted, .gitignore still counts.
            with TemporaryDirectory() as empty:
                ask(Path(empty), "init", "--bare", "--template=")
                locations = f"--git-dir={empty}", f"--work-tree={folder}"
                answer = _ask_trusting(folder, *locations, *_STATUS)
        if answer is None:
            raise UsageError(
                f"git cannot list the files that it ignores in {folder}",
                "Run `git status` to see why.",
            )
        return [line[3:].rstrip("/") for line in answer.split("\0") if line.startswith("!! ")]

    facts = [sorted(files), [stat_key_at(top / path) for path in lists]]
    file = clone_folder(root) / f"ignored-{digest_of([str(top), prefix])[:8]}.json"
    return _remembered(file, folder, facts, query)


def _holds_the_project(repository: Path, project: Path, root: Path) -> bool:
    """Whether the project belongs to the repository. One of dotfiles may merely lie around it."""
    between = [folder for folder in project.parents if folder.is_relative_to(repository)]
    inside = project.relative_to(repository).as_posix()

    def query() -> list[str]:
        tracked = (_ask_trusting(repository, "ls-files", "-z") or "").split("\0")
        ignoring = _ask_trusting(repository, "check-ignore", "--", f"./{inside}")
        found = {
            "tracks a file": any(tracked),
            "tracks the project": any(path.startswith(f"{inside}/") for path in tracked),
            "ignores the project": bool(ignoring),
        }
        return [fact for fact, is_true in found.items() if is_true]

    lists = [stat_key_at(folder / ".gitignore") for folder in between]
    file = clone_folder(root) / f"around-{digest_of(inside)[:8]}.json"
    facts = _remembered(file, repository, lists, query) if shutil.which("git") else []
    names = {name for folder in between for name in _names_in(folder)}
    shares_a_build = any(name.endswith(_OF_A_BUILD) for name in names)
    if "ignores the project" in facts:
        return False
    holds_the_home = Path.home().resolve().is_relative_to(repository)
    if holds_the_home or not _IN_A_HOME.isdisjoint(_names_in(repository)):
        # CI may make the checkout the home folder.
        return shares_a_build and "tracks the project" in facts
    return shares_a_build or "tracks the project" in facts or "tracks a file" not in facts


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


@dataclass(frozen=True)
class _CachedAnswer:
    watched: list[str]
    """The files that git reads for the answer. To list them takes git, so they are cached too."""
    state: str
    lines: list[str]


def _remembered(
    file: Path,
    repository: Path,
    facts: object,
    query: Callable[[], list[str]],
) -> list[str]:
    """The cached answer, if `facts` and git's own files are as they were. Otherwise a new one."""

    def state_of(watched: Sequence[str]) -> str:
        return digest_of([facts, [stat_key_at(repository / path) for path in watched]])

    record = store.CachedRecord(file, _CachedAnswer)
    answer = record.load()
    if answer is None or answer.state != state_of(answer.watched):
        watched = _files_that_git_reads(repository)
        answer = _CachedAnswer(watched, state_of(watched), query())
        with suppress(OSError):  # it only saves time
            record.save(answer)
    return answer.lines


def _files_that_git_reads(repository: Path) -> list[str]:
    own = [word for name in ("index", "info/exclude", "config") for word in ("--git-path", name)]
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
    return [
        *(_ask_trusting(repository, "rev-parse", *own) or ".git\n").splitlines(),
        *(_ask_trusting(repository, "config", "--path", "core.excludesFile") or "").splitlines(),
        *map(str, (settings / "ignore", settings / "config", Path.home() / ".gitconfig")),
    ]


def _ask_trusting(repository: Path, *arguments: str) -> str | None:
    """Git's answer, whoever owns the repository, or None if it fails.

    A container often runs as another user than the owner. We were asked to run its code anyway.
    """
    trusted = ("-c", f"safe.directory={repository.as_posix()}", "-c", "core.fsmonitor=false")
    answer = ask(repository, *trusted, *arguments)
    return None if answer.code else answer.output
