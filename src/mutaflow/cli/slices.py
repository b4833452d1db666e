"""`mutaflow slices`: the old slice runner's command line."""

from argparse import ArgumentParser, Namespace

from mutaflow.compat import slice_runner
from mutaflow.compat.slice_runner import RequestedWorkers
from mutaflow.compat.wrapper import worker_count
from mutaflow.system.run import OUTPUT

_OPTIONS = (
    ("--slices-config", "PATH", None, "by default mutation-slices.json, else the shard configs"),
    ("--slice", "NAME|all", "all", "the slice to run"),
    ("--sln", "PATH", None, "mutate only projects of this solution"),
    ("--base-config", "PATH", None, "the Stryker config that each slice's keys are laid over"),
    ("--output-root", "PATH", OUTPUT, "where the reports go"),
    ("--total-workers", "N|auto", "auto", "auto is half the cores, and 2 or more"),
    ("--parallel-slices", "N", None, "how many slices run at once"),
    ("--per-slice-concurrency", "N", None, "the workers for each slice"),
)


def configure(parser: ArgumentParser) -> None:
    for flag, metavar, default, help in _OPTIONS:
        parser.add_argument(flag, metavar=metavar, default=default, help=help)
    force = "skip no slice, and allow more workers than there are spare cores"
    parser.add_argument("--force", action="store_true", help=force)


def main(arguments: Namespace) -> int:
    total = arguments.total_workers
    hints = RequestedWorkers(
        None if total == "auto" else worker_count(total, "--total-workers"),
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
