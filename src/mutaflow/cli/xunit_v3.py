"""`mutaflow xunit-v3`: the old detector's command line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mutaflow.compat import detector
from mutaflow.system.console import show, show_json


def configure(parser: ArgumentParser) -> None:
    paths = "a test project, a folder or a C# file"
    parser.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def main(arguments: Namespace) -> None:
    detection = detector.look_at(Path.cwd(), arguments.paths)
    if arguments.json:
        show_json(detector.as_json(detection))
    else:
        show(detector.as_text(detection))
