"""`mutaflow explain [FILE[:LINE]]`: says what the next run would test, and why."""

from argparse import ArgumentParser, Namespace

from mutaflow.pipeline.load import load
from mutaflow.pipeline.running import opened
from mutaflow.reports.explanation import paragraphs
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    place = "speak only of the mutants here"
    parser.add_argument("place", nargs="?", metavar="FILE[:LINE]", help=place)


def main(arguments: Namespace) -> None:
    file, line = _file_and_line(arguments.place) if arguments.place else (None, None)
    with opened(load(arguments.pipeline), "explain", recorded=False) as project:
        explanation = project.explain(file, line)
    for paragraph in paragraphs(explanation):
        show(paragraph)


def _file_and_line(place: str) -> tuple[str, int | None]:
    """The parts of FILE[:LINE]. A place that is pasted from a report has a column too."""
    file, line = place, None
    for _ in ("column", "line"):
        head, colon, number = file.rpartition(":")
        if colon and number.isdecimal():
            file, line = head, int(number)
    return file, line
