"""`mutaflow publish`: shows the last run in the CI service. However that run ended, this ends with 0."""

from argparse import ArgumentParser, Namespace

from mutaflow.ci.publishing import publish
from mutaflow.pipeline.load import find


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--base", default="", metavar="REF", help="compare the baseline with this branch or commit")


def main(arguments: Namespace) -> None:
    publish(find(arguments.pipeline).parent, arguments.base)
