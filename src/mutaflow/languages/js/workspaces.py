"""A workspace that nobody else is using, ready for Node."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mutaflow.languages.js.installed import installed_for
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
