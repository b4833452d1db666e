"""A workspace that nobody else is using, ready for Node."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.layout import left_out
from mutaflow.languages.js.links import link_modules
from mutaflow.model.config import Target
from mutaflow.system.files import digest
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace, sync


@contextmanager
def reserved(run: Run, target: Target) -> Iterator[str]:
    """The name of the first free workspace. All targets share them."""
    from filelock import FileLock, Timeout

    run.tree.home.mkdir(parents=True, exist_ok=True)
    for number in count():
        name = f"js/{number}"
        lock = FileLock(run.tree.home / f"{digest(name)[:6]}.lock", thread_local=False)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield name
        return


def prepared(run: Run, target: Target, name: str, overlay: Mapping[str, bytes] | None = None) -> Workspace:
    installed = installed_for(run, target)
    space = sync(run.tree, name, overlay)
    link_modules(run, installed, space)
    return space


def project_folder(space: Workspace, target: Target) -> Path:
    return Path(os.path.normpath(space.root / target.project))


# A workspace as a target's tests see it, and its paths as the user sees them.


_MOST_BYTES = 30_000


def for_tests(run: Run, target: Target, name: str, overlay: Mapping[str, bytes]) -> Workspace:
    """A clean workspace, without the files of Stryker's `ignorePatterns`."""
    space = prepared(run, target, name, overlay)
    for path in left_out(run.tree, target, config_of(run, target)):
        (space.root / path).unlink(missing_ok=True)
    return space


def is_installed(path: str) -> bool:
    """Whether this is a folder of packages. Tools keep their caches there, so it is not put back after a run."""
    return path.rpartition("/")[2] == "node_modules"


def as_the_user_sees(text: str, space: Workspace) -> str:
    """Makes the workspace's paths relative to pipeline.yaml, so that every worker says the same."""
    for folder, name in ((space.root, ""), (space.top, f"{space.relative(space.top)}/"), (space.temp, "<temp>/")):
        text = text.replace(f"{folder}{os.sep}", name)
    return text.replace(str(space.root), ".")


def last_words(log: Path, space: Workspace) -> str:
    """What a process printed, without stack frames. Of a flood, only the end is kept."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _MOST_BYTES))
        lines = as_the_user_sees(file.read().decode(errors="replace"), space).splitlines()
    return "\n".join(line for line in lines if line.strip() and not line.lstrip().startswith("at "))
