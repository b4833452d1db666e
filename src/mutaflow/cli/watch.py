"""`mutaflow watch`: tests what each save reaches, until it is stopped."""

from argparse import ArgumentParser, Namespace

from mutaflow.cli import COMMANDS
from mutaflow.cli.main import perform
from mutaflow.pipeline.load import find
from mutaflow.servers.watching import watch


def configure(parser: ArgumentParser) -> None:
    """It has no flags."""


def main(arguments: Namespace) -> int:
    return watch(find(arguments.pipeline), lambda argv: perform(argv, COMMANDS, is_resident=True))
