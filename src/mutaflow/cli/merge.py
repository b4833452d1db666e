"""`mutaflow merge [PATH...]`: joins the parts' verdicts in the ledger. It tests nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mutaflow.model.errors import Exit
from mutaflow.model.text import counted
from mutaflow.pipeline.running import opened, prepared
from mutaflow.reports.outputs import PARTS
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    where = f"the parts' files, or folders that hold them at any depth; {PARTS} by default"
    parser.add_argument("places", nargs="*", type=Path, metavar="PATH", help=where)


def main(arguments: Namespace) -> Exit | None:
    pipeline = prepared(arguments.pipeline, "merge")
    if isinstance(pipeline, Exit):
        return pipeline
    with opened(pipeline, "merge") as project:
        merged = project.merge(arguments.places)
        parts, mutants = counted(merged.parts, "part"), counted(merged.tested, "mutant")
        show(f"Merged {parts}, which tested {mutants}.", parts=merged.parts, by_parts=merged.tested)
        next_step = "`mutaflow verify`, `baseline` or `report` takes them from there"
        show(f"The ledger has every verdict: {next_step}.")
    return None
