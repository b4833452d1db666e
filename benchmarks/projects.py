"""The project under measurement, as the command line describes it."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from benchmarks.stock import Stock, StrykerJs, StrykerNet, find_test_project
from benchmarks.trees import Changes, content_key, read_files


@dataclass(frozen=True)
class Project:
    root: Path
    files: dict[str, bytes]
    mutate: tuple[str, ...]
    stock: Stock

    def key(self, changes: Changes) -> str:
        return content_key(self.files, changes, *self.mutate)


def add_project_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--mutate", nargs="+", default=[], metavar="GLOB", help="only these files, from the project's root")
    add("--tests", metavar="CSPROJ", help="the test project, from the project's root, if there are several")
    add("--dotnet-stryker", default="dotnet-stryker", metavar="PATH", help="stock Stryker.NET (default: from PATH)")
    add("--concurrency", type=int, default=2, metavar="N", help="workers, for every tool alike (default: 2)")
    add("--allowance", type=int, default=30, metavar="S", help="seconds of slack in a reference run (default: 30)")
    add("--edits", type=int, default=10, metavar="N", help="how many edits to generate (default: 10)")
    add("--seed", type=int, default=1, help="decides which edits are generated (default: 1)")


def load_project(root: Path, options: argparse.Namespace) -> Project:
    files = read_files(root)
    stock: Stock
    if "package.json" in files and not options.tests:
        stock = StrykerJs(options.concurrency, options.mutate)
    else:
        tests = options.tests or find_test_project(root)
        stock = StrykerNet(options.concurrency, options.mutate, options.dotnet_stryker, tests)
    return Project(root.resolve(), files, tuple(options.mutate), stock)
