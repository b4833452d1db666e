"""The old runner of the slices in a mutation-slices.json."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mutaflow.compat import copies, old_slices, translation
from mutaflow.compat.old_slices import OldSlice
from mutaflow.languages.dotnet import stryker_config
from mutaflow.languages.paths import free_name
from mutaflow.model.config import Target
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.scores import count, headline
from mutaflow.model.validation import suggestion
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.running import execute
from mutaflow.pipeline.stage_code import StageCode
from mutaflow.reports import digests, outputs
from mutaflow.reports.decoding import decode
from mutaflow.stage import Context
from mutaflow.system import workers
from mutaflow.system.console import show, warn
from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class SliceRunnerFlags:
    slices_config: str | None
    slice: str
    sln: str | None
    base_config: str | None
    output_root: str
    hints: RequestedWorkers
    force: bool


def run(settings: SliceRunnerFlags) -> Exit:
    tree = translation.tree_here(settings.sln)
    copies.prepare(tree, {path: _place(path, settings) for path in outputs.WHOLE})
    slices = _slices(tree, settings.slices_config)
    asked = _asked(slices, settings.slice)
    shares = share_workers(settings.hints, len(asked), workers.cores(), settings.force, warn)
    os.environ["MUTAFLOW_WORKERS"] = str(shares.parallel * shares.per_slice)
    targets = _targets(tree, slices, settings)
    names = [each.name for each in asked]
    _require_one_holder_each(targets, names)
    pipeline = translation.building_first(_named_only(translation.pipeline_of(tree, targets)), settings.sln)
    reports = _copies(pipeline, names, settings)
    copies.prepare(tree, reports)
    if settings.slice != "all":  # the reports on the whole project would lack this slice's new verdicts
        copies.withdraw(tree, (*outputs.WHOLE, *outputs.REVIEW))
    code = _execute(pipeline, names, shares.parallel, settings)
    if code is not Exit.USAGE:  # which leaves older reports in place
        copies.make(tree, reports)
    others = (outputs.slice_path(each.name) for each in pipeline.slices if each.name not in names)
    copies.drop_outdated(tree, {path: _place(path, settings) for path in others})
    return code


def _execute(pipeline: Pipeline, names: list[str], parallel: int, settings: SliceRunnerFlags) -> Exit:
    states = SliceStates(names)
    tasks = ["report"] if settings.slice == "all" else [f"mutate:{name}" for name in names]
    argv = [*tasks, "-n", str(parallel), "--continue", *(["--always-execute"] if settings.force else [])]
    code = execute(translation.wrapped(pipeline, "mutate", states.watching), argv)
    states.close()
    if code is Exit.OK and settings.slice != "all":
        _aggregate(pipeline.tree, names)
    return code


def _copies(pipeline: Pipeline, names: list[str], settings: SliceRunnerFlags) -> dict[str, Path]:
    """Where this run's reports go. Takes all such places out of the tree, lest they count as data of the tests."""
    tree, every = pipeline.tree, (*outputs.WHOLE, *(outputs.slice_path(each.name) for each in pipeline.slices))
    places = {path: _place(path, settings) for path in every}
    tree.leave_out([stryker_config.relative(tree, str(place)) for place in places.values()])
    own = every if settings.slice == "all" else (outputs.AGGREGATE, *map(outputs.slice_path, names))
    return {path: places[path] for path in own}


def _place(report: str, settings: SliceRunnerFlags) -> Path:
    return Path(settings.output_root, report.removeprefix(f"{OUTPUT}/"))


def _slices(tree: Tree, path: str | None) -> list[OldSlice]:
    found = old_slices.read(tree, stryker_config.relative(tree, path), warn) if path else old_slices.find(tree, warn)
    if not found:
        raise UsageError(f"there is no {old_slices.FILE} here, and no shard config", "Name one with --slices-config.")
    return found


def _asked(slices: list[OldSlice], name: str) -> list[OldSlice]:
    if asked := [each for each in slices if free_name(name) in ("all", each.name)]:
        return asked
    raise UsageError(f'there is no slice "{name}"', suggestion(name, [each.name for each in slices]))


def _targets(tree: Tree, slices: list[OldSlice], settings: SliceRunnerFlags) -> list[Target]:
    """Those of all slices, so that each keeps its verdicts whichever is asked for. Files in no slice are left out."""
    base = translation.config_from(tree, settings.base_config)
    slices = [
        replace(each, config=replace(each.config, project=each.config.project or base.project)) for each in slices
    ]
    whole = translation.targets_for(tree, replace(base, project="", mutate=()), settings.sln)
    return [
        old_slices.sliced_only(tree, target)
        for target in old_slices.share_out(tree, whole, slices, lambda _: None)
        if target.slices
    ]


def _require_one_holder_each(targets: list[Target], names: list[str]) -> None:
    for name in names:
        holders = [target.project for target in targets if name in target.slices]
        if not holders:
            what = f'slice "{name}" selects no file of a project with tests'
            raise UsageError(
                what, 'Check its "mutate" and "project". A file belongs to the first slice that selects it.'
            )
        if holders[1:]:
            raise UsageError(f'slice "{name}" selects files of several projects', 'Give it a "project".', holders)


def _named_only(pipeline: Pipeline) -> Pipeline:
    """Without the automatic slices, which hold no file here."""
    mutate = pipeline.stages["mutate"]
    steps = tuple(step for step in mutate.steps if step.slice and step.slice.patterns)
    stages = {**pipeline.stages, "mutate": replace(mutate, steps=steps)}
    return replace(pipeline, slices=tuple(each for each in pipeline.slices if each.patterns), stages=stages)


def _aggregate(tree: Tree, names: list[str]) -> None:
    results = [decode((tree.root / outputs.slice_path(name)).read_bytes()) for name in names]
    write_atomically(tree.root / outputs.AGGREGATE, digests.aggregate(results))
    show(headline(count(results)))


# How the old slice runner shared workers out.


class RequestedWorkers(NamedTuple):
    """None is `auto`."""

    total: int | None = None
    parallel: int | None = None
    per_slice: int | None = None


class WorkerShares(NamedTuple):
    parallel: int
    per_slice: int


def share_workers(
    hints: RequestedWorkers, slices: int, cores: int, force: bool, warn: Callable[[str], None]
) -> WorkerShares:
    """Slices get workers first, and the rest is each one's concurrency."""
    total = hints.total or max(2, cores // 2)
    parallel = hints.parallel or max(1, min(slices, total // (hints.per_slice or 1)))
    per_slice = hints.per_slice or max(1, total // min(parallel, slices))
    excesses = []
    if hints.total and total > (most := max(1, cores - 1)):
        remedy = f"Ask for at most {most}, leave the flag out (`auto` is never refused), or add --force."
        excesses.append((f"--total-workers {total} leaves none of the {cores} cores free", remedy))
    if (asked := (hints.parallel or 1) * (hints.per_slice or 1)) > total:
        excess = f"--parallel-slices times --per-slice-concurrency is {asked}, above the total of {total} workers"
        excesses.append((excess, "Ask for fewer, or add --force."))
    for excess, remedy in excesses:
        if not force:
            raise UsageError(excess, remedy)
        warn(excess)
    return WorkerShares(min(parallel, slices), per_slice)


# The old slice runner's line on the state of every slice.


class SliceStates:
    def __init__(self, names: Sequence[str]) -> None:
        self._states = dict.fromkeys(names, "queued")
        self._lock = threading.Lock()

    def watching(self, mutate: StageCode) -> StageCode:
        """The `mutate` stage, telling us what it does."""

        def run(context: Context) -> None:
            self._follow(context, "running", mutate.run)

        def skipped(context: Context) -> None:
            show(f"SKIPPED {_name(context)} — its report is up to date; --force runs it again")
            self._follow(context, "queued", mutate.skipped)

        return replace(mutate, run=run, skipped=skipped)

    def close(self) -> None:
        """A slice that has not started by the end was stopped by its build, or by a guard."""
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
            if changes.items() <= self._states.items():
                return
            self._states |= changes
            states = self._states.values()
            show(", ".join(f"slice {number}/{len(states)} {state}" for number, state in enumerate(states, 1)))


def _name(context: Context) -> str:
    return context.own_slices[0].name
