"""Make seeded one-function edits, and give the share of mutants that each has tested again.

Each edit is made on top of the last. Its verdicts are compared with those of a run that has no
ledger. Exits 1 if one differs, timeouts apart. Stock Stryker's own runs play no part.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Iterator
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
    add("--check-every", type=int, default=1, metavar="N", help="run with no ledger after every Nth edit only")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="benchmark-", ignore_cleanup_errors=True) as scratch:
        copy = ProjectCopy(options.project, Path(scratch) / "project")
        ours = Mutaflow(copy.root, {})
        ours.set_up(None, ())
        cold = ours.run("report")
        say(f"the cold run tested {cold.tested} mutants in {cold.seconds:.0f} s")
        shares, wrong = [], 0
        for number, (edit, run) in enumerate(_edited_runs(copy, ours, cold, options.seed), 1):
            shares.append(run.tested / cold.tested)
            say(f"{edit.name}: {run.tested} tested in {run.seconds:.0f} s")
            if number % options.check_every == 0:
                wrong += _count_wrong_verdicts(ours, run)
            if number == options.edits:
                break
    if not shares:
        raise BenchmarkError("no edit could be drawn, as no mutated function has a block for a body")
    print(f"{len(shares)} edits, {cold.tested} mutants: the median share is {statistics.median(shares):.2f}", end=", ")
    print(f"from {min(shares):.2f} to {max(shares):.2f}, and {wrong} verdicts differ")
    return 1 if wrong else 0


def _edited_runs(copy: ProjectCopy, ours: Mutaflow, cold: OurRun, seed: int) -> Iterator[tuple[Edit, OurRun]]:
    """An edit that breaks the build or a test is taken back."""
    files, made = read_files(copy.root), list[Edit]()
    for edit in drawing.draw_edits(cold.report, files, seed, lambda changes: True):
        *_, last = drawing.stacked([*made, edit], files)
        copy.switch_to(last.after)
        try:
            run = ours.run("report")
        except BrokenTreeError:
            continue
        made.append(edit)
        yield edit, run


def _count_wrong_verdicts(ours: Mutaflow, run: OurRun) -> int:
    """The edits go on with their own ledger, so a stale verdict could build up over several."""
    state, aside = ours.root / ".mutaflow", ours.root.with_name("ledger")
    state.rename(aside)
    found = differences(ours.run("report").report, run.report)
    shutil.rmtree(state)
    aside.rename(state)
    for difference in found:
        say(f"differs: {difference}")
    return sum(not difference.involves_timeout for difference in found)


if __name__ == "__main__":
    run_main(main)
