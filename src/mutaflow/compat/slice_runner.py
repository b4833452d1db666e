"""`mutaflow slices`: the front end for users of the old runner of a mutation-slices.json.

It runs the old slices as a pipeline, shares the workers out as that runner did, prints its line
on the state of every slice, and copies the reports to where it put them.
"""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.compat import copies, old_slices, translation
from mutaflow.compat.old_slices import OldSlice
from mutaflow.languages.dotnet.config import tree_path
from mutaflow.languages.paths import free_name
from mutaflow.model.config import Target
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count, headline
from mutaflow.model.validation import suggestion
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.running import execute
from mutaflow.pipeline.stage_code import StageCode
from mutaflow.reports import merged, outputs
from mutaflow.reports.json_report import decode, encode
from mutaflow.stage import Context
from mutaflow.system import workers
from mutaflow.system.console import show, warn
from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.tree import Tree

Parts = Mapping[str, Sequence[str]]
"""For each old slice, the names of the pipeline's slices that make it up."""


class RequestedWorkers(NamedTuple):
    """The numbers that the flags ask for. None is `auto`."""

    total: int | None = None
    parallel: int | None = None
    per_slice: int | None = None


class WorkerShares(NamedTuple):
    """How many slices run at once, and how many workers each has."""

    parallel: int
    per_slice: int


@dataclass(frozen=True)
class SliceRunnerFlags:
    """The old runner's command line."""

    slices_config: str | None
    slice: str
    sln: str | None
    base_config: str | None
    output_root: str
    hints: RequestedWorkers
    force: bool


def run(flags: SliceRunnerFlags) -> Exit:
    tree = translation.tree_here(flags.sln)
    copies.remove_old(tree, _copies_of(outputs.WHOLE, flags))
    slices = _old_slices(tree, flags.slices_config)
    names = _names_asked_for(slices, flags.slice)
    shares = share_workers(flags.hints, len(names), workers.cores(), flags.force, warn)
    os.environ["MUTAFLOW_WORKERS"] = str(shares.parallel * shares.per_slice)

    targets = _targets(tree, slices, flags)
    _require_files_for_each(names, targets)
    pipeline = _without_automatic_slices(translation.pipeline_of(tree, targets))
    pipeline = translation.building_first(pipeline, flags.sln)
    every_part = {slice.name: parts for slice in slices if (parts := parts_of(pipeline, slice.name))}
    asked = {name: every_part[name] for name in names}

    every_report = (*outputs.WHOLE, *map(outputs.slice_path, every_part))
    _leave_copies_out_of_the_tree(pipeline.tree, _copies_of(every_report, flags))
    own_reports = every_report if flags.slice == "all" else (outputs.AGGREGATE, *map(outputs.slice_path, names))
    copies.remove_old(tree, _copies_of(own_reports, flags))
    if flags.slice != "all":  # the reports on the whole project would lack this slice's new verdicts
        copies.withdraw(tree, (*outputs.WHOLE, *outputs.REVIEW))

    code = _execute(pipeline, asked, shares.parallel, flags)

    if code is not Exit.USAGE:  # which leaves older reports in place
        _join_reports(tree, every_part)
        copies.make(tree, _copies_of(own_reports, flags))
    other_reports = [outputs.slice_path(name) for name in every_part if name not in names]
    copies.drop_outdated(tree, _copies_of(other_reports, flags))
    return code


def parts_of(pipeline: Pipeline, name: str) -> list[str]:
    """The pipeline's slices that make up an old one: one for each project that it has files in."""
    of_its_targets = (part for part in pipeline.slices if name in part.target.slices)
    return [part.name for part in of_its_targets if part.name in (name, f"{part.target.name}-{name}")]


def share_workers(
    requested: RequestedWorkers, slices: int, cores: int, force: bool, warn: Callable[[str], None]
) -> WorkerShares:
    """Shares the workers out as the old runner did: first among the slices, and then within each."""
    total = requested.total or max(2, cores // 2)
    parallel = requested.parallel or max(1, min(slices, total // (requested.per_slice or 1)))
    per_slice = requested.per_slice or max(1, total // min(parallel, slices))

    def refuse_unless_forced(excess: str, remedy: str) -> None:
        if not force:
            raise UsageError(excess, remedy)
        warn(excess)

    most = max(1, cores - 1)
    if requested.total and total > most:
        refuse_unless_forced(
            f"--total-workers {total} leaves none of the {cores} cores free",
            f"Ask for at most {most}, leave the flag out (`auto` is never refused), or add --force.",
        )
    product = (requested.parallel or 1) * (requested.per_slice or 1)
    if product > total:
        refuse_unless_forced(
            f"--parallel-slices times --per-slice-concurrency is {product}, above the total of {total} workers",
            "Ask for fewer, or add --force.",
        )
    return WorkerShares(min(parallel, slices), per_slice)


def _execute(pipeline: Pipeline, asked: Parts, parallel: int, flags: SliceRunnerFlags) -> Exit:
    states = SliceStates(asked)
    tasks = ["report"] if flags.slice == "all" else [f"mutate:{part}" for parts in asked.values() for part in parts]
    argv = [*tasks, "-n", str(parallel), "--continue"]
    if flags.force:
        argv.append("--always-execute")
    code = execute(translation.wrapped(pipeline, "mutate", states.watching), argv)
    states.close()
    if code is Exit.OK and (flags.slice != "all" or any(parts[1:] for parts in asked.values())):
        results = [result for name, parts in asked.items() for result in _results(pipeline.tree, name, parts)]
        write_atomically(pipeline.root / outputs.AGGREGATE, merged.aggregate(results))
        if flags.slice != "all":
            show(headline(count(results)))
    return code


def _copies_of(reports: Sequence[str], flags: SliceRunnerFlags) -> dict[str, Path]:
    """Where the old runner put each of these reports."""
    return {report: Path(flags.output_root, report.removeprefix(f"{OUTPUT}/")) for report in reports}


def _leave_copies_out_of_the_tree(tree: Tree, places: dict[str, Path]) -> None:
    """Keeps the copies from counting as data that the tests read."""
    tree.leave_out([tree_path(tree, str(place)) for place in places.values()])


def _old_slices(tree: Tree, path: str | None) -> list[OldSlice]:
    if path:
        return old_slices.read(tree, tree_path(tree, path), warn)
    if found := old_slices.find(tree, warn):
        return found
    what = f"there is no {old_slices.FILE} here, and no shard config"
    raise UsageError(what, "Name one with --slices-config.")


def _names_asked_for(slices: list[OldSlice], flag: str) -> list[str]:
    names = [slice.name for slice in slices]
    if asked := [name for name in names if free_name(flag) in ("all", name)]:
        return asked
    raise UsageError(f'there is no slice "{flag}"', suggestion(flag, names))


def _targets(tree: Tree, slices: list[OldSlice], flags: SliceRunnerFlags) -> list[Target]:
    """The targets of all slices, less the files that are in no slice.

    All are made whichever slice is asked for, so that each keeps its verdicts.
    """
    base = translation.config_from(tree, flags.base_config)

    def with_a_project(slice: OldSlice) -> OldSlice:
        return replace(slice, config=replace(slice.config, project=slice.config.project or base.project))

    unsliced = translation.targets_for(tree, replace(base, project="", mutate=()), flags.sln)
    targets = old_slices.share_out(tree, unsliced, list(map(with_a_project, slices)), lambda _: None)
    return [old_slices.sliced_only(tree, target) for target in targets if target.slices]


def _require_files_for_each(names: list[str], targets: list[Target]) -> None:
    for name in names:
        if not any(name in target.slices for target in targets):
            raise UsageError(
                f'slice "{name}" selects no file of a project with tests',
                'Check its "mutate" and "project". A file belongs to the first slice that selects it.',
            )


def _without_automatic_slices(pipeline: Pipeline) -> Pipeline:
    """The pipeline with its named slices only. The automatic ones hold no file here."""
    mutate = pipeline.stages["mutate"]
    steps = tuple(step for step in mutate.steps if step.slice and step.slice.patterns)
    stages = {**pipeline.stages, "mutate": replace(mutate, steps=steps)}
    named = tuple(slice for slice in pipeline.slices if slice.patterns)
    return replace(pipeline, slices=named, stages=stages)


def _results(tree: Tree, name: str, parts: Sequence[str]) -> list[SliceResult]:
    """The results of an old slice's parts, under its own name."""
    reports = (tree.root / outputs.slice_path(part) for part in parts)
    return [replace(decode(report.read_bytes()), name=name) for report in reports]


def _join_reports(tree: Tree, slices: Parts) -> None:
    """Writes one report for each slice that spans projects, if all its parts have theirs."""
    for name, parts in slices.items():
        if list(parts) == [name]:
            continue
        joined = tree.root / outputs.slice_path(name)
        if all((tree.root / outputs.slice_path(part)).exists() for part in parts):
            write_atomically(joined, "".join(encode(_results(tree, name, parts), {"slice": name})))
        else:
            joined.unlink(missing_ok=True)


class SliceStates:
    """Prints the old runner's line on the state of every slice, whenever one changes."""

    def __init__(self, slices: Parts) -> None:
        self._slices = slices
        self._states = {part: "queued" for parts in slices.values() for part in parts}
        self._shown = self._line()
        self._skipped: set[str] = set()
        self._lock = threading.Lock()

    def watching(self, mutate: StageCode) -> StageCode:
        """The code of the `mutate` stage, changed so that it reports each slice's state."""

        def run(context: Context) -> None:
            self._follow(context, "running", mutate.run)

        def skipped(context: Context) -> None:
            self._skipped.add(_name(context))
            for name, parts in self._slices.items():
                if _name(context) in parts and self._skipped.issuperset(parts):
                    show(f"SKIPPED {name} — its report is up to date; --force runs it again")
            self._follow(context, "queued", mutate.skipped)

        return replace(mutate, run=run, skipped=skipped)

    def close(self) -> None:
        """Marks every unfinished slice as failed. One that never started was stopped by its build or a guard."""
        self._set({name: "failed" for name, state in self._states.items() if state != "done"})

    def _follow(self, context: Context, state: str, hook: Callable[[Context], object] | None) -> None:
        self._set({_name(context): state})
        try:
            if hook:
                hook(context)
        except BaseException:
            self._set({_name(context): "failed"})
            raise
        self._set({_name(context): "done"})

    def _set(self, changes: dict[str, str]) -> None:
        with self._lock:
            self._states |= changes
            if (line := self._line()) != self._shown:
                self._shown = line
                show(line)

    def _line(self) -> str:
        states = [_joint_state({self._states[part] for part in parts}) for parts in self._slices.values()]
        return ", ".join(f"slice {number}/{len(states)} {state}" for number, state in enumerate(states, 1))


def _joint_state(of_parts: set[str]) -> str:
    if "failed" in of_parts:
        return "failed"
    return "running" if len(of_parts) > 1 else min(of_parts)


def _name(context: Context) -> str:
    return context.own_slices[0].name
