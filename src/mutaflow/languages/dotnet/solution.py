"""Builds a whole solution, for the old scripts' `--sln`. A target needs only its own projects built."""

from mutaflow.languages.dotnet import evaluation, overlays, workspaces
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system.files import digest_of, remove, write_atomically
from mutaflow.system.run import Run
from mutaflow.system.workspace import sync, workspace


def build(run: Run, target: Target, solution: str) -> None:
    """In the target's workspace, whose own build then finds most of its work done. Not again until a file changes."""
    key = digest_of([solution, run.tree.digest(run.tree.files), evaluation.restore_key(run, target)])
    with workspaces.leased(run, target.name) as name:
        marker = workspace(run.tree, name).private / "solution"
        if marker.exists() and marker.read_text() == key:
            return
        run.emit(PhaseBegan(Phase.BUILDING_SOLUTION, subject=solution))
        space = sync(run.tree, name, overlays.shimmed(run, target)[0])
        remove(marker)
        workspaces.msbuild(run, target, space, solution, ["-restore", *evaluation.properties(run.tree, target)], {})
        write_atomically(marker, key)
