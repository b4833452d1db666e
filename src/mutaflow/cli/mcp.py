"""`mutaflow mcp`: serves a coding agent in the Model Context Protocol."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from mutaflow.model.errors import UsageError


def configure(parser: ArgumentParser) -> None:
    """It has no flags of its own."""


def main(arguments: Namespace) -> None:
    if not find_spec("mcp"):
        remedy = 'Install mutaflow again as "mutaflow[mcp] @ ADDRESS", with uv, pipx or pip.'
        raise UsageError("`mutaflow mcp` needs the package `mcp`", remedy)
    from mutaflow.servers import mcp_server

    mcp_server.serve(arguments.pipeline)
