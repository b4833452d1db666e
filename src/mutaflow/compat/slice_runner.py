"""The old runner of the slices in a mutation-slices.json."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from mutaflow.compat import budget, copies, old_slices, translation
from mutaflow.compat.old_slices import OldSlice
from mutaflow.compat.states import States
from mutaflow.languages.dotnet import stryker_config
from mutaflow.languages.paths import free_name
from mutaflow.model.config import Target
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.scores import count, headline
from mutaflow.model.validation import suggestion
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.running import execute
from mutaflow.reports import digests, outputs
from mutaflow.reports.decoding import decode
from mutaflow.system import workers
from mutaflow.system.console import show, warn
from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class Settings:
    slices_config: str | None
    slice: str
    sln: str | None
    base_config: str | None
    output_root: str
    hints: budget.Hints
    force: bool


def run(settings: Settings) -> Exit:
    tree = translation.tree_here(settings.sln)
    copies.prepare(tree, {path: _place(path, settings) for path in outputs.WHOLE})
    slices = _slices(tree, settings.slices_config)
    asked = _asked(slices, settings.slice)
    shares = budget.share(settings.hints, len(asked), workers.cores(), settings.force, warn)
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


def _execute(pipeline: Pipeline, names: list[str], parallel: int, settings: Settings) -> Exit:
    states = States(names)
    tasks = ["report"] if settings.slice == "all" else [f"mutate:{name}" for name in names]
    argv = [*tasks, "-n", str(parallel), "--continue", *(["--always-execute"] if settings.force else [])]
    code = execute(translation.wrapped(pipeline, "mutate", states.watching), argv)
    states.close()
    if code is Exit.OK and settings.slice != "all":
        _aggregate(pipeline.tree, names)
    return code


def _copies(pipeline: Pipeline, names: list[str], settings: Settings) -> dict[str, Path]:
    """Where this run's reports go. Takes all such places out of the tree, lest they count as data of the tests."""
    tree, every = pipeline.tree, (*outputs.WHOLE, *(outputs.slice_path(each.name) for each in pipeline.slices))
    places = {path: _place(path, settings) for path in every}
    tree.leave_out([stryker_config.relative(tree, str(place)) for place in places.values()])
    own = every if settings.slice == "all" else (outputs.AGGREGATE, *map(outputs.slice_path, names))
    return {path: places[path] for path in own}


def _place(report: str, settings: Settings) -> Path:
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


def _targets(tree: Tree, slices: list[OldSlice], settings: Settings) -> list[Target]:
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
