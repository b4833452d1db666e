"""`mutaflow stryker-net`: the old wrapper's command line."""

from argparse import ArgumentParser, Namespace

from mutaflow.compat import wrapper

FORWARDS = True

_OPTIONS = (
    ("--sln", "PATH", "build this solution first, and mutate only its projects (or SLN)"),
    ("--shim-project", "PATH", "an xunit 2 project to test with (or SHIM_PROJECT)"),
    ("--stryker-bin", "CMD", "the Stryker.NET tool (or STRYKER_BIN)"),
    ("--logfile", "PATH", "by default StrykerOutput/wrapper.log (or LOGFILE)"),
    ("--stryker-concurrency", "N", "the number of workers (or STRYKER_MUTANT_CONCURRENCY)"),
)


def configure(parser: ArgumentParser) -> None:
    examples = "--config-file, --mutate, -O, -c, --since ..."
    parser.epilog = f"Every other argument is read as Stryker.NET reads it: {examples}"
    for flag, metavar, help in _OPTIONS:
        parser.add_argument(flag, metavar=metavar, help=help)


def main(arguments: Namespace) -> int:
    flags = wrapper.WrapperFlags(**{name: getattr(arguments, name) for name in wrapper.VARIABLES})
    return wrapper.run(flags, arguments.forwarded)
