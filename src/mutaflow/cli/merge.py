"""`mutaflow merge [PATH...]`: joins the parts' verdicts in the ledger. It tests nothing, and judges nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mutaflow.ci.parts import part
from mutaflow.ci.parts.merging import merge
from mutaflow.model.errors import Exit
from mutaflow.pipeline.prepared import prepared
from mutaflow.pipeline.running import opened


def configure(parser: ArgumentParser) -> None:
    where = f"the parts' files, or folders that hold them at any depth; {part.FOLDER} by default"
    parser.add_argument("places", nargs="*", type=Path, metavar="PATH", help=where)


def main(arguments: Namespace) -> Exit | None:
    pipeline = prepared(arguments.pipeline, "merge")
    if isinstance(pipeline, Exit):
        return pipeline
    with opened(pipeline, "merge") as run:
        merge(run, pipeline.targets, arguments.places or [run.root / part.FOLDER])
    return None
