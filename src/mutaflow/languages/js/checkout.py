"""A workspace as a target's tests see it, and its paths as the user sees them."""

import os
from collections.abc import Mapping
from pathlib import Path

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.sources import left_out
from mutaflow.model.config import Target
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace

_MOST_BYTES = 30_000


def for_tests(run: Run, target: Target, name: str, overlay: Mapping[str, bytes]) -> Workspace:
    """A clean workspace, without the files of Stryker's `ignorePatterns`."""
    space = workspaces.prepared(run, target, name, overlay)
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
