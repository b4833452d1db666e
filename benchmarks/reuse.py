"""Make seeded one-function edits, and give the share of mutants that each has tested again.

Each edit is made on top of the last, with one ledger, so a stale verdict could build up over several.
Afterwards the verdicts of each edit are compared with those of a run that has no ledger.
Exits 1 if one differs, timeouts apart. Stock Stryker's own runs play no part.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchmarks import drawing
from benchmarks.commands import BenchmarkError, run_main, say
from benchmarks.product import BrokenTreeError, Mutaflow, OurRun
from benchmarks.projects import Edit, ProjectCopy, read_files
from benchmarks.verdicts import differences


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reuse", description=__doc__)
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="a git repository with a pipeline.yaml; only read")
    add("--edits", type=int, default=10, metavar="N", help="edits to generate (default: 10)")
    add("--seed", type=int, default=1, help="decides which edits are generated (default: 1)")
    add("--check", type=int, metavar="K", help="run with no ledger for the last K edits only")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="benchmark-", ignore_cleanup_errors=True) as scratch:
        copy = ProjectCopy(options.project, Path(scratch) / "project")
        ours = Mutaflow(copy.root, {})
        ours.set_up(None, ())
        cold = ours.run("report")
        say(f"the cold run tested {cold.tested} mutants in {cold.seconds:.0f} s")
        runs = list(islice(_edited_runs(copy, ours, cold, options.seed), options.edits))
        if not runs:
            raise BenchmarkError("no edit could be drawn, as no mutated function has a block for a body")
        shares = sorted(run.tested / cold.tested for _, run in runs)
        median = statistics.median(shares)
        print(f"{len(runs)} edits, {cold.tested} mutants: the median share is {median:.2f}", end=", ")
        print(f"from {shares[0]:.2f} to {shares[-1]:.2f}", flush=True)
        checked = runs[::-1][: options.check]
        wrong = sum(_count_wrong_verdicts(copy, ours, edit, run) for edit, run in checked)
    print(f"{len(checked)} runs with no ledger: {wrong} verdicts differ")
    return 1 if wrong else 0


def _edited_runs(copy: ProjectCopy, ours: Mutaflow, cold: OurRun, seed: int) -> Iterator[tuple[Edit, OurRun]]:
    """Each function gets one edit before any gets another. An edit that breaks the build or a test is taken back."""
    last = Edit("", {}), cold
    while True:
        tree, report, made = last[0].after, last[1].report, list[Edit]()
        copy.switch_to(tree)
        files = read_files(copy.root)
        for edit in drawing.draw_edits(report, files, seed, lambda changes: True):
            *_, stacked = drawing.stacked([*made, edit], files)
            whole = Edit(edit.name, {**tree, **stacked.after})
            copy.switch_to(whole.after)
            with suppress(BrokenTreeError):
                last = whole, ours.run("report")
                made.append(edit)
                say(f"{edit.name}: {last[1].tested} tested in {last[1].seconds:.0f} s")
                yield last
        if not made:
            return


def _count_wrong_verdicts(copy: ProjectCopy, ours: Mutaflow, edit: Edit, run: OurRun) -> int:
    copy.switch_to(edit.after)
    shutil.rmtree(ours.root / ".mutaflow")
    found = differences(ours.run("report").report, run.report)
    say(f"{edit.name}: {len(found)} differences from a run with no ledger")
    for difference in found:
        say(f"differs: {difference}")
    return sum(not difference.involves_timeout for difference in found)


if __name__ == "__main__":
    run_main(main)
