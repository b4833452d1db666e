"""Time mutaflow beside stock Stryker on a project and a list of edits, and compare their verdicts.

Prints Markdown. Exits 1 if a verdict differs from stock's, timeouts apart.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.commands import run_main
from benchmarks.comparison import (
    Comparison,
    Runs,
    Setting,
    beside_stock,
    drawn_runs,
    judged,
    replayed_runs,
    under_watch,
)
from benchmarks.projects import Edit, add_project_options, load_project, replay
from benchmarks.references import References
from benchmarks.results import Results, as_json, as_markdown

ALL = sys.maxsize


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.edits", description=__doc__)
    add = parser.add_argument
    add(
        "project",
        type=Path,
        metavar="PROJECT",
        help="a git repository with its packages installed; only read",
    )
    add_project_options(parser)
    add(
        "--replay",
        type=int,
        metavar="N",
        help="replay the last N commits that change code, and generate no edits",
    )
    add(
        "--pipeline",
        type=Path,
        metavar="FILE",
        help="a ready pipeline.yaml (default: the project's, else init's)",
    )
    add(
        "--references",
        type=Path,
        metavar="DIR",
        help="keep stock's true verdicts here, for later runs",
    )
    add(
        "--stacked",
        action="store_true",
        help="make each edit on top of the last, and run stock on the result only",
    )
    add(
        "--check",
        type=int,
        default=ALL,
        metavar="K",
        help="run stock to check the first K edits only",
    )
    add(
        "--stock-incremental",
        type=int,
        default=ALL,
        metavar="K",
        help="run that mode on the first K edits; 0 for never",
    )
    add("--watch", action="store_true", help="time each edit under `mutaflow watch` too")
    add("--json", type=Path, metavar="FILE", help="write the results here too")
    return parser.parse_args()


def measure(options: argparse.Namespace, scratch: Path) -> Results:
    project = load_project(options.project, options)
    replayed = replay(project.root, options.replay) if options.replay else []
    start = replayed[0].before if replayed else {}
    setting = Setting(project, start, scratch, options.pipeline, options.concurrency)
    if options.stacked:
        runs = replayed_runs(setting, replayed) if replayed else drawn_runs(setting, options.seed, options.edits)
        results = beside_stock(setting, runs, options.allowance)
    else:
        results, runs = one_by_one(setting, replayed, options)
    if options.watch:
        return replace(results, under_watch=under_watch(setting, runs, is_stacked=options.stacked))
    return results


def one_by_one(setting: Setting, replayed: list[Edit], options: argparse.Namespace) -> tuple[Results, Runs]:
    folder = options.references or setting.scratch / "references"
    references = References(setting.project, folder, options.allowance)
    comparison = Comparison(setting)
    stock = comparison.stock_full()
    recorded = references.recorded(setting.start)
    unedited = recorded or stock.report
    comparison.install_our_tools(unedited)
    cold = comparison.cold()
    results = comparison.results(stock, cold, unedited, incremental=options.stock_incremental > 0)
    edits, first = [], len(comparison.runs)
    wanted = replayed or references.edits(unedited, options.seed, options.edits)
    for index, edit in enumerate(wanted):
        truth = references.recorded(edit.after)
        if not truth and index < options.check:
            truth = references.true_verdicts(edit.name, edit.after)
        edits.append(comparison.edit(edit, truth, incremental=index < options.stock_incremental))
    return replace(results, stock_full=judged(stock, recorded), edits=edits), comparison.runs[first:]


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="benchmark-", ignore_cleanup_errors=True) as scratch:
        results = measure(options, Path(scratch).resolve())
    print(as_markdown(results))
    if options.json:
        options.json.write_text(as_json(results))
    return 1 if results.wrong_verdicts else 0


if __name__ == "__main__":
    run_main(main)
