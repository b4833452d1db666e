"""`mutaflow publish`: shows the last run in the CI service.

It ends with 0, however that run ended.
"""

from argparse import ArgumentParser, Namespace

from mutaflow.ci.publishing import publish
from mutaflow.pipeline.load import find


def configure(parser: ArgumentParser) -> None:
    base = "compare the baseline with that of this branch or commit"
    parser.add_argument("--base", default="", metavar="REF", help=base)


def main(arguments: Namespace) -> None:
    publish(find(arguments.pipeline).parent, arguments.base)
