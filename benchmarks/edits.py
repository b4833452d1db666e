"""Time mutaflow beside stock Stryker on a project and a list of edits, and compare their verdicts.

Prints Markdown. Exits 1 if a verdict differs from stock's, timeouts apart.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.comparison import Comparison, Setting, judged
from benchmarks.drawing import stacked
from benchmarks.errors import run_main
from benchmarks.history import replay
from benchmarks.projects import add_project_options, load_project
from benchmarks.references import References
from benchmarks.results import Results, Row, as_json, as_markdown

ALL = sys.maxsize


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.edits", description=__doc__)
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="a git repository with its packages installed; only read")
    add_project_options(parser)
    add("--replay", type=int, metavar="N", help="replay the last N commits that change code, and generate no edits")
    add("--pipeline", type=Path, metavar="FILE", help="a ready pipeline.yaml (default: the project's, else init's)")
    add("--references", type=Path, metavar="DIR", help="keep stock's true verdicts here, for later runs")
    add("--stacked", action="store_true", help="make each edit on top of the last, and time stock on the result")
    add("--check", type=int, default=ALL, metavar="K", help="run stock to check the first K edits only")
    add(
        "--stock-incremental",
        type=int,
        default=ALL,
        metavar="K",
        help="run that mode on the first K edits; 0 for never",
    )
    add("--json", type=Path, metavar="FILE", help="write the results here too")
    return parser.parse_args()


def measure(options: argparse.Namespace, scratch: Path) -> Results:
    project = load_project(options.project, options)
    references = References(project, options.references or scratch / "references", options.allowance)
    replayed = replay(project.root, options.replay) if options.replay else []
    start = replayed[0].before if replayed else {}
    comparison = Comparison(Setting(project, start, scratch, options.pipeline, options.concurrency))

    planned = replayed
    if options.stacked and not replayed:
        drawn = references.edits(references.true_verdicts("unedited", start), options.seed, options.edits)
        planned = list(stacked(drawn, project.files))
    timed_tree = planned[-1].after if options.stacked and planned else start
    stock = comparison.stock_full(timed_tree)
    recorded = references.recorded(timed_tree)
    unedited = (recorded or stock.report) if timed_tree == start else references.true_verdicts("unedited", start)
    cold = comparison.cold(unedited)
    nothing_changed = comparison.nothing_changed(unedited, incremental=options.stock_incremental > 0)
    comment_only = comparison.comment_only(unedited, incremental=options.stock_incremental > 0)
    edits = []
    for index, edit in enumerate(planned or references.edits(unedited, options.seed, options.edits)):
        truth = stock.report if edit.after == timed_tree else references.recorded(edit.after)
        if not truth and index < options.check:
            truth = references.true_verdicts(edit.name, edit.after)
        edits.append(comparison.edit(edit, truth, incremental=index < options.stock_incremental))

    return Results(
        project=" ".join([project.root.name, *project.mutate]),
        concurrency=options.concurrency,
        stock_full=judged(stock, recorded),
        stock_testing_seconds=stock.testing_seconds,
        our_testing_seconds=cold.testing_seconds,
        cold=Row("Cold", judged(cold, unedited), cold.tested, cold.reused),
        nothing_changed=nothing_changed,
        comment_only=comment_only,
        edits=edits,
    )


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
