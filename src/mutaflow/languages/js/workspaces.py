"""The workspaces of JavaScript targets: reserving one, and making it ready for Node."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path

from mutaflow.languages.js.build import installation_for, run_build_command
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.layout import ignored_by_config
from mutaflow.languages.js.links import link_modules
from mutaflow.languages.js.tools import NODE_MODULES
from mutaflow.model.config import Target
from mutaflow.system.files import digest
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace, sync

Overlay = Mapping[str, bytes]
"""The content of the files that differ from the user's, by their paths."""

_MOST_LOG_BYTES = 30_000


@contextmanager
def reserved(run: Run, kind: str = "js") -> Iterator[str]:
    """Holds the first free workspace of a kind, and gives its name. All targets share them."""
    from filelock import FileLock, Timeout

    run.tree.home.mkdir(parents=True, exist_ok=True)
    for number in count():
        name = f"{kind}/{number}"
        lock = FileLock(run.tree.home / f"{digest(name)[:6]}.lock", thread_local=False)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield name
        return


def synced(run: Run, target: Target, name: str, overlay: Overlay | None = None) -> Workspace:
    """Makes a workspace equal to the tree, and gives it the target's node_modules."""
    installation = installation_for(run, target)
    space = sync(run.tree, name, overlay)
    link_modules(run, installation, space)
    return space


def for_tests(run: Run, target: Target, name: str, overlay: Overlay) -> Workspace:
    """Syncs a workspace, and removes the files of Stryker's `ignorePatterns` from it."""
    space = synced(run, target, name, overlay)
    for path in ignored_by_config(run.tree, target, config_of(run, target)):
        (space.root / path).unlink(missing_ok=True)
    return space


def build_in(run: Run, target: Target, space: Workspace) -> str:
    """Runs the target's `buildCommand`, if it has one, and gives its output if it fails."""
    command = config_of(run, target).in_workspace(space.top).options.get("buildCommand")
    if not command:
        return ""
    return with_user_paths(run_build_command(run, target, space, str(command)), space)


def state_of(space: Workspace) -> FolderState:
    """The workspace's files as they are now, to see later what a run has changed.

    node_modules is left out, because tools keep their caches there.
    """
    return FolderState(space.top, lambda path: path.rpartition("/")[2] == NODE_MODULES)


def with_user_paths(text: str, space: Workspace) -> str:
    """Makes the workspace's paths relative to pipeline.yaml, so that every worker says the same."""
    for prefix, users in _prefixes_of(space):
        text = text.replace(prefix, users)
    return text


@cache
def _prefixes_of(space: Workspace) -> list[tuple[str, str]]:
    """Each name of a test passes through these, in each run."""
    folders = ((space.root, ""), (space.top, f"{space.relative(space.top)}/"), (space.temp, "<temp>/"))
    return [*((f"{folder}{os.sep}", users) for folder, users in folders), (str(space.root), ".")]


def log_tail(log: Path, space: Workspace) -> str:
    """The end of what a process printed, with the user's paths and without stack frames."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _MOST_LOG_BYTES))
        text = file.read().decode(errors="replace")
    lines = [line for line in with_user_paths(text, space).splitlines() if line.strip()]
    return "\n".join(line for line in lines if not line.lstrip().startswith("at "))
