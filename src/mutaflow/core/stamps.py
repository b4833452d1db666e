"""What a task that drives an engine depends on, told without starting a process."""

from dataclasses import asdict

from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run


def tools_and_options(run: Run, target: Target) -> str:
    def compute() -> str:
        return digest_of([asdict(target), engine_for(target.engine).stamp(run.tree, target)])

    return run.once(("tools and options", target.name), compute)


def files(run: Run) -> str:
    """Every file of the tree. Telling which ones matter to a target takes its engine, so the ledger does that."""
    return run.once("digest of the tree", run.tree.digest)
