"""Find the targets in this folder, and write pipeline.yaml and dodo.py."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.onboarding import first_files
from mutaflow.onboarding.draft import Draft, draft
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE
from mutaflow.system.tree import Tree


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--print", action="store_true", help="print the pipeline.yaml for this folder; write nothing")


def main(arguments: Namespace) -> None:
    root = Path.cwd()
    if arguments.print:
        found = _find_targets(root)
        show(first_files.pipeline_yaml(found.targets, found.min_score).rstrip())
        return
    if os.path.lexists(root / "pipeline.yaml"):
        show("Kept pipeline.yaml, which exists. `mutaflow init --print` shows what a new one would hold.")
    else:
        found = _find_targets(root)
        for line in (*map(_described, found.targets), *(f"note: {note}" for note in found.notes)):
            show(line)
        _create(root / "pipeline.yaml", first_files.pipeline_yaml(found.targets, found.min_score))
    if os.path.lexists(root / "dodo.py"):
        show("Kept dodo.py, which exists. `mutaflow` does not need it.")
    else:
        _create(root / "dodo.py", first_files.dodo_py())
    show(f"\nNext: run `mutaflow baseline`, and commit {BASELINE} with these files.")
    show("From then on, `mutaflow verify` fails on any new survivor.")


def _find_targets(root: Path) -> Draft:
    found = draft(Tree(root, top=root))
    if not found.targets:
        raise UsageError(
            f"found nothing to mutate in {root}",
            "Run this at the top of a repository that has a C# project with a test project, "
            "or a package.json with tests for Vitest, Jest or Mocha.",
            found.notes,
        )
    return found


def _described(target: Target) -> str:
    tests = f", tested by {', '.join(target.tests)}" if target.tests else ""
    slices = f", in slices {', '.join(target.slices)}" if target.slices else ""
    return f"Target {target.name} ({target.engine}): {target.project}{tests}{slices}"


def _create(path: Path, text: str) -> None:
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}", "Check the folder's permissions.") from None
    show(f"Wrote {path.name}")
