"""`mutaflow stryker-net`: the old wrapper's command line."""

from argparse import ArgumentParser, Namespace

from mutaflow.compat import wrapper

FORWARDS = True


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Every other argument is read as Stryker.NET reads it: --config-file, --mutate, -O, -c, --since ..."
    parser.add_argument("--sln", metavar="PATH", help="build it first, and mutate only its projects (or SLN)")
    parser.add_argument("--shim-project", metavar="PATH", help="an xunit 2 project to test with (or SHIM_PROJECT)")
    parser.add_argument("--stryker-bin", metavar="CMD", help="the Stryker.NET tool (or STRYKER_BIN)")
    parser.add_argument("--logfile", metavar="PATH", help="by default StrykerOutput/wrapper.log (or LOGFILE)")
    parser.add_argument("--stryker-concurrency", metavar="N", help="workers (or STRYKER_MUTANT_CONCURRENCY)")


def main(arguments: Namespace) -> int:
    flags = wrapper.WrapperFlags(**{name: getattr(arguments, name) for name in wrapper.VARIABLES})
    return wrapper.run(flags, arguments.forwarded)
