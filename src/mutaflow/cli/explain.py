"""`mutaflow explain [FILE[:LINE]]`: what the next run would test, and why."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from mutaflow.core.forecast import Focus, forecast
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.errors import UsageError
from mutaflow.model.validation import suggestion
from mutaflow.pipeline.load import load
from mutaflow.pipeline.running import opened
from mutaflow.system.console import show
from mutaflow.system.tree import Tree


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("place", nargs="?", metavar="FILE[:LINE]", help="speak only of the mutants here")


def main(arguments: Namespace) -> None:
    pipeline = load(arguments.pipeline)
    with opened(pipeline, "explain", recorded=False) as run:
        targets = [verdicts_of(run, target) for target in pipeline.targets]
        focus = _focus(run.tree, arguments.place, targets) if arguments.place else Focus()
        for verdicts in targets:
            if focus.file is None or focus.file in verdicts.target_model.layout.sources:
                for paragraph in forecast(verdicts, focus):
                    show(paragraph)


def _focus(tree: Tree, place: str, targets: Sequence[TargetVerdicts]) -> Focus:
    """The file may be named from the current folder, or from pipeline.yaml's as in a report."""
    name, line = place, None
    for _ in ("column", "line"):
        head, colon, number = name.rpartition(":")
        if colon and number.isdecimal():
            name, line = head, int(number)
    code = [file for verdicts in targets for file in verdicts.target_model.layout.code]
    file = next((path for path in (tree.relative(Path(name)), tree.relative(tree.root / name)) if path in code), None)
    if file is None:
        raise UsageError(f'"{name}" is no code file of any target', suggestion(name, code) if code else "")
    if any(file in verdicts.target_model.layout.sources for verdicts in targets):
        return Focus(file, line)
    show(f"{file} is not mutated, so this is about all files.")
    return Focus()
