"""`mutaflow slices`: the old slice runner's command line."""

from argparse import ArgumentParser, Namespace

from mutaflow.compat import slice_runner
from mutaflow.compat.slice_runner import RequestedWorkers
from mutaflow.compat.wrapper import worker_count
from mutaflow.system.run import OUTPUT


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--slices-config", metavar="PATH", help="by default mutation-slices.json, else the shard configs"
    )
    parser.add_argument("--slice", metavar="NAME|all", default="all", help="which to run")
    parser.add_argument("--sln", metavar="PATH", help="mutate only projects of this solution")
    parser.add_argument("--base-config", metavar="PATH", help="the Stryker config that each slice's keys are laid over")
    parser.add_argument("--output-root", metavar="PATH", default=OUTPUT, help="where the reports go")
    parser.add_argument(
        "--total-workers", metavar="N|auto", default="auto", help="auto is half the cores, and 2 or more"
    )
    parser.add_argument("--parallel-slices", metavar="N", help="slices at once")
    parser.add_argument("--per-slice-concurrency", metavar="N", help="workers for each")
    parser.add_argument("--force", action="store_true", help="skip no slice, and allow more workers than is wise")


def main(arguments: Namespace) -> int:
    hints = RequestedWorkers(
        None if arguments.total_workers == "auto" else worker_count(arguments.total_workers, "--total-workers"),
        worker_count(arguments.parallel_slices, "--parallel-slices"),
        worker_count(arguments.per_slice_concurrency, "--per-slice-concurrency"),
    )
    settings = slice_runner.SliceRunnerFlags(
        slices_config=arguments.slices_config,
        slice=arguments.slice,
        sln=arguments.sln,
        base_config=arguments.base_config,
        output_root=arguments.output_root,
        hints=hints,
        force=arguments.force,
    )
    return slice_runner.run(settings)
