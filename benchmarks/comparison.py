"""Runs stock Stryker, its incremental mode and mutaflow one after the other on the same trees."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.commands import BenchmarkError, say
from benchmarks.drawing import comment_edit, draw_edits, stacked
from benchmarks.product import BrokenTreeError, Mutaflow, OurRun
from benchmarks.projects import Changes, Edit, MeasuredProject, ProjectCopy
from benchmarks.results import Results, RunRow, Timing, WatchRow
from benchmarks.stock import StockRun
from benchmarks.verdicts import Report, differences
from benchmarks.watching import watching

STATE = (".mutaflow/ledger", "mutation-baseline.json")
"""What a run leaves that another copy of the same tree can use."""


@dataclass(frozen=True)
class Setting:
    project: MeasuredProject
    start: Changes
    """The unedited tree: the project as given, or where a replay begins."""
    scratch: Path
    pipeline: Path | None
    concurrency: int

    def copy(self, name: str) -> ProjectCopy:
        copy = ProjectCopy(self.project.root, self.scratch / name)
        copy.switch_to(self.start)
        return copy

    def mutaflow(self, copy: ProjectCopy, mutate: Sequence[str]) -> Mutaflow:
        mutaflow = Mutaflow(copy.root, {"MUTAFLOW_WORKERS": str(self.concurrency)})
        mutaflow.set_up(self.pipeline, mutate)
        return mutaflow

    def keep_unedited_state(self, copy: ProjectCopy) -> None:
        """Keeps what the first cold run has left, which saves the copy for `watch` a cold run."""
        if not (self.scratch / "unedited").exists():
            _copy_state(copy.root, self.scratch / "unedited")


def _copy_state(source: Path, to: Path) -> None:
    to.mkdir(exist_ok=True)
    for path in STATE:
        if (source / path).is_dir():
            shutil.copytree(source / path, to / path)
        elif (source / path).exists():
            shutil.copyfile(source / path, to / path)


class Comparison:
    """Both tools, each in a copy of its own. Call `stock_full`, then `cold`, then the rest."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._stock = setting.project.stock
        self._stock_copy = setting.copy("stock")
        self._stock_memories: dict[str, str] = {}
        self._our_copy = setting.copy("mutaflow")
        self._mutaflow = setting.mutaflow(self._our_copy, setting.project.mutate)
        self.runs: list[tuple[Edit, OurRun]] = []
        """Each edit so far, with its `verify`."""

    def stock_full(self) -> StockRun:
        say("checking that the tests pass")
        # In another copy: this fills the machine's package cache, and must not warm stock's build.
        if not self._stock.tests_pass(self._setting.copy("check").root):
            what = "stock Stryker cannot run the unedited tests"
            raise BenchmarkError(f"{what}; run it by hand, or narrow --mutate")
        say("stock: full run")
        run = self._stock.full(self._stock_copy.root)
        say(f"stock: {run.seconds:.1f} s")
        return run

    def install_our_tools(self, truth: Report) -> None:
        say("mutaflow: installing its tools, untimed")
        # In another copy, whose ledger and workspaces the cold run does not see.
        copy = self._setting.copy("tools")
        self._setting.mutaflow(copy, [_smallest_tested_file(truth)]).run("baseline")

    def timeouts_decided(self, stock: Report, ours: Sequence[Report], allowance: int) -> Report:
        """Stock's report, after a long limit has settled the timeouts that we do not share."""
        differing = (difference for report in ours for difference in differences(stock, report))
        found = {difference.mutant for difference in differing if difference.expected == "Timeout"}
        if not found:
            return stock
        say(f"stock: {len(found)} of its timeouts again, with {allowance} s of slack")
        narrowed = self._stock.only(sorted(found), stock.sources)
        patient = narrowed.full(self._stock_copy.root, allowance=allowance)
        return stock.with_timeouts_decided_by(patient.report)

    def cold(self) -> OurRun:
        say("mutaflow: cold run")
        run = self._mutaflow.run("baseline")
        self._setting.keep_unedited_state(self._our_copy)
        say(f"mutaflow: {run.seconds:.1f} s, tested {run.tested}")
        return run

    def results(self, stock: StockRun, cold: OurRun, truth: Report, *, incremental: bool) -> Results:
        """Adds the two runs that need no engine. The edits are left to the caller."""
        project = self._setting.project
        return Results(
            project=" ".join([project.root.name, *project.mutate]),
            concurrency=self._setting.concurrency,
            stock_full=judged(stock, truth),
            stock_testing_seconds=stock.testing_seconds,
            our_testing_seconds=cold.testing_seconds,
            cold=RunRow("Cold", judged(cold, truth), cold.tested, cold.reused),
            nothing_changed=self._nothing_changed(truth, incremental=incremental),
            comment_only=self._comment_only(truth, incremental=incremental),
            edits=[],
        )

    def _nothing_changed(self, truth: Report, *, incremental: bool) -> RunRow:
        start = self._setting.start
        no_edit = Edit("Nothing changed", after=start, before=start)
        return self.edit(no_edit, truth, incremental=incremental)

    def _comment_only(self, truth: Report, *, incremental: bool) -> RunRow:
        [(file, _)] = _kills_by_file(truth).most_common(1)
        self._our_copy.switch_to(self._setting.start)
        edit = comment_edit(file, (self._our_copy.root / file).read_bytes(), self._setting.start)
        return self.edit(edit, truth.one_line_down(file), incremental=incremental)

    def edit(self, edit: Edit, truth: Report | None, *, incremental: bool) -> RunRow:
        say(f"mutaflow: {edit.name}")
        self._our_copy.switch_to(edit.before)
        self._mutaflow.run("verify")
        self._our_copy.switch_to(edit.after)
        ours = self._mutaflow.run("verify")
        say(f"mutaflow: {ours.seconds:.2f} s, tested {ours.tested}, reused {ours.reused}")
        self.runs.append((edit, ours))
        theirs = judged(self._stock_incremental(edit), truth) if incremental else None
        return RunRow(edit.name, judged(ours, truth), ours.tested, ours.reused, theirs)

    def _stock_incremental(self, edit: Edit) -> StockRun:
        say(f"stock incremental: {edit.name}")
        before = self._setting.project.key(edit.before)
        if before not in self._stock_memories:
            self._stock_copy.switch_to(edit.before)
            self._stock_memories[before] = self._stock.remember(self._stock_copy.root)
        self._stock_copy.switch_to(edit.after)
        return self._stock.incremental(self._stock_copy.root, self._stock_memories[before])


def judged(run: OurRun | StockRun, truth: Report | None) -> Timing:
    return Timing(run.seconds, differences(truth, run.report) if truth else None)


def _smallest_tested_file(report: Report) -> str:
    return _kills_by_file(report).most_common()[-1][0]


def _kills_by_file(report: Report) -> Counter[str]:
    kills = Counter(mutant.file for mutant, verdict in report.verdicts if verdict == "Killed")
    if not kills:
        remedy = "check that --mutate matches files that the tests reach"
        raise BenchmarkError(f"stock Stryker killed no mutant; {remedy}")
    return kills


# Stacked edits are the cheap way to measure.
# Each edit is made on top of the last, and stock Stryker runs once, on the result.


Runs = Sequence[tuple[Edit, OurRun]]


class _Editor:
    """A copy in which mutaflow has seen the unedited tree."""

    def __init__(self, setting: Setting) -> None:
        self._copy = setting.copy("edited")
        self._mutaflow = setting.mutaflow(self._copy, setting.project.mutate)
        say("mutaflow: the unedited tree, untimed")
        self.unedited = self._mutaflow.run("baseline").report
        setting.keep_unedited_state(self._copy)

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


def replayed_runs(setting: Setting, commits: Sequence[Edit]) -> Runs:
    editor = _Editor(setting)
    return [(commit, run) for commit in commits if (run := editor.verify(commit.after))]


def drawn_runs(setting: Setting, seed: int, count: int) -> Runs:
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
    """Checks the last stacked run, and a cold run of that tree, against one run of stock's."""
    if not runs:
        raise BenchmarkError("no edit keeps the tests passing; try another --seed or --mutate")
    edit, last = runs[-1]
    comparison = Comparison(replace(setting, start=edit.after))
    stock = comparison.stock_full()
    cold = comparison.cold()
    truth = comparison.timeouts_decided(stock.report, [cold.report, last.report], allowance)
    rows = []
    for edit, run in runs:
        timing = judged(run, truth if run is last else None)
        rows.append(RunRow(edit.name, timing, run.tested, run.reused))
    return replace(comparison.results(stock, cold, truth, incremental=False), edits=rows)


def under_watch(setting: Setting, runs: Runs, *, is_stacked: bool) -> list[WatchRow]:
    """Saves the same edits under `watch`, in a copy whose ledger knows only the unedited tree.

    Its verdicts must be those that `verify` gave.
    """
    copy = setting.copy("watched")
    mutaflow = setting.mutaflow(copy, setting.project.mutate)
    _copy_state(setting.scratch / "unedited", copy.root)
    say("mutaflow: starting `watch`, untimed")
    rows, tree = [], setting.start
    with watching(mutaflow) as watch:
        for edit, verified in runs:
            if edit.before != tree and not is_stacked:
                watch.round_after(partial(copy.switch_to, edit.before))
            timed, tree = watch.round_after(partial(copy.switch_to, edit.after)), edit.after
            say(f"mutaflow watch: {edit.name}: {timed.run.seconds:.2f} s, tested {timed.run.tested}")
            rows.append(WatchRow(edit.name, judged(timed.run, verified.report), timed.first_verdict, timed.run.tested))
    return rows
