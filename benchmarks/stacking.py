"""The cheap way to measure: each edit on top of the last, and one run of stock Stryker, on the result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from benchmarks.commands import say
from benchmarks.comparison import Comparison, Setting, judged
from benchmarks.drawing import draw_edits, stacked
from benchmarks.errors import BenchmarkError
from benchmarks.product import BrokenTreeError, OurRun
from benchmarks.results import Results, Row
from benchmarks.trees import Changes, Edit

Runs = Sequence[tuple[Edit, OurRun]]


class _Editor:
    """A copy in which mutaflow has seen the unedited tree."""

    def __init__(self, setting: Setting) -> None:
        self._copy = setting.copy("edited")
        self._mutaflow = setting.mutaflow(self._copy, setting.project.mutate)
        say("mutaflow: the unedited tree, untimed")
        self.unedited = self._mutaflow.run("baseline").report

    def verify(self, tree: Changes) -> OurRun | None:
        """None if the tree does not build, or fails a test."""
        self._copy.switch_to(tree)
        try:
            run = self._mutaflow.run("verify")
        except BrokenTreeError as error:
            say(f"passed over: {error}")
            return None
        say(f"mutaflow: {run.seconds:.2f} s, tested {run.tested}, reused {run.reused}")
        return run


def replayed(setting: Setting, commits: Sequence[Edit]) -> Runs:
    editor = _Editor(setting)
    return [(commit, run) for commit in commits if (run := editor.verify(commit.after))]


def drawn(setting: Setting, seed: int, count: int) -> Runs:
    editor, files = _Editor(setting), setting.project.files
    edits: list[Edit] = []
    runs: list[OurRun] = []

    def tests_pass(candidate: Changes) -> bool:
        *_, on_top = stacked([*edits, Edit("", candidate)], files)
        if run := editor.verify(on_top.after):
            runs.append(run)
        return run is not None

    for edit in islice(draw_edits(editor.unedited, files, seed, tests_pass), count):
        edits.append(edit)
    return list(zip(stacked(edits, files), runs, strict=True))


def beside_stock(setting: Setting, runs: Runs, allowance: int) -> Results:
    """Stock's run of the last tree checks the ledger that all the edits left, and a cold run of that tree."""
    if not runs:
        raise BenchmarkError("no edit keeps the tests passing; try another --seed or --mutate")
    edit, last = runs[-1]
    comparison = Comparison(replace(setting, start=edit.after))
    stock = comparison.stock_full()
    cold = comparison.cold()
    truth = comparison.timeouts_decided(stock.report, [cold.report, last.report], allowance)
    rows = [Row(edit.name, judged(run, truth if run is last else None), run.tested, run.reused) for edit, run in runs]
    return replace(comparison.results(stock, cold, truth, incremental=False), edits=rows)
