"""Whether a task is up to date: its `file_dep` and `targets`, and the content check that doit applies to them.

doit's own check has holes, and each is closed through one of its extension points:

- It misses an edit that keeps the modification time. `ContentChecker` compares content.
- It hashes a file after the task, which hides an edit made meanwhile. `ContentChecker` saves the
  hashes that were taken before the task ran.
- It asks only whether a target exists, and ignores options, code and tools. `reasons_to_run` is
  the task's `uptodate` check, and compares all of those.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from doit.dependency import FileChangedChecker

from mutaflow.model.errors import RunFailed
from mutaflow.pipeline.stages import Step
from mutaflow.pipeline.state import DOIT_KEYS
from mutaflow.stage import Context, Plan
from mutaflow.system import console, globs, own_code
from mutaflow.system.files import digest_of, stat_key
from mutaflow.system.tree import Tree
from mutaflow.system.walk import walk

Hashes = Mapping[str, str]
"""Hashes, by what they are hashes of. A path among the keys is always relative."""

MISSING = "missing"
"""The hash of an input that does not exist. doit would refuse the task, and a stage can say more."""
_MOST_NAMED_OUTPUTS = 200
"""Beyond this many outputs, the state keeps one hash for all, and `info` cannot say which changed."""


@dataclass(frozen=True)
class Dependencies:
    """All that a task depends on, as it was just before the task would run."""

    root: Path
    plan: Plan
    file_dep: Hashes
    targets: tuple[str, ...]
    settings: Hashes | None
    """What is no file: code, options, flags and tools. None for a task that is never skipped."""
    file_stats: Mapping[str, str] | None
    """The size, times and inode of each input of a user's stage, which reads them from disk."""
    missing: tuple[str, ...]
    """The `inputs:` of pipeline.yaml that do not exist."""


class ContentChecker(FileChangedChecker):  # type: ignore[misc]
    """doit's `check_file_uptodate`. It answers from the hashes that were taken before a task ran.

    doit does not tell a checker which task it asks about, so a task calls `turn_to` first.
    doit checks and saves one task at a time, in its main thread.
    """

    def __init__(self) -> None:
        self._root = Path()
        self._hashes: Hashes = {}
        self._listed: dict[tuple[str, ...], tuple[Hashes, list[str]]] = {}

    def turn_to(self, dependencies: Dependencies) -> None:
        self._root = dependencies.root
        self._hashes = dependencies.file_dep

    def exists(self, file_path: str) -> bool:
        return os.path.exists(self._root / file_path)

    def info(self, file_path: str) -> str:
        return self._hashes[file_path]

    def check_modified(self, file_path: str, file_stat: str, state: str) -> bool:
        return file_stat != state

    def get_state(self, dep: str, current_state: str | None) -> str:
        return self._hashes[dep]

    def hashes_at_start(self, tree: Tree, inputs: tuple[str, ...]) -> dict[str, str]:
        """Hashes of the inputs as the run began, which is what workspaces hold.

        What the tree does not list, such as a report, is hashed from disk.
        """
        if inputs not in self._listed:  # all tasks of a target have the same thousands of files
            listed = {path: tree.hash(path) for path in inputs if path in tree.files}
            self._listed[inputs] = listed, [path for path in inputs if path not in listed]
        hashes, others = self._listed[inputs]
        on_disk = hashes_now(tree, files_on_disk(tree.root, others))
        return {**hashes, **on_disk, **_missing_files(tree.root, others)}


def plan_of(step: Step, context: Context) -> Plan:
    """The stage's own plan, with the `inputs:` and `outputs:` of pipeline.yaml."""
    plan = step.code.plan(context) if step.code.plan else Plan()
    if not isinstance(plan, Plan) or isinstance(plan.inputs, str) or isinstance(plan.outputs, str):
        raise TypeError("plan() must return a mutaflow.stage.Plan, whose inputs and outputs are tuples of paths")
    inputs = (*plan.inputs, *(step.inputs or ()))
    outputs = (*plan.outputs, *step.outputs)
    if not step.code.built_in:
        inputs = tuple(_relative(context, path) for path in inputs)
        outputs = tuple(_relative(context, path) for path in outputs)
    return replace(plan, inputs=inputs, outputs=outputs)


def dependencies_of(step: Step, context: Context, checker: ContentChecker) -> Dependencies:
    """Plans the task and hashes its inputs. The tasks that it needs must have finished."""
    plan, tree = plan_of(step, context), context.run.tree
    if step.code.built_in:
        file_stats = None
        file_dep = checker.hashes_at_start(tree, plan.inputs)
    else:
        patterns = _inputs_less_outputs(plan)
        file_stats = stats_of(tree.root, files_on_disk(tree.root, patterns))
        file_dep = hashes_now(tree, list(file_stats)) | _missing_files(tree.root, patterns)
    for path in DOIT_KEYS:  # doit keeps a task's files and its own notes under one set of keys
        if path in file_dep:
            file_dep[f"./{path}"] = file_dep.pop(path)

    declares_inputs = step.code.plan or (step.inputs is not None and not step.code.built_in)
    may_be_skipped = declares_inputs and not plan.always
    named_inputs = [path for path in step.inputs or () if not _is_glob(path)]
    return Dependencies(
        root=tree.root,
        plan=plan,
        file_dep=file_dep,
        targets=_targets(tree.root, plan.outputs),
        settings=_settings(step, context, plan) if may_be_skipped else None,
        file_stats=file_stats,
        missing=tuple(path for path in named_inputs if not (tree.root / path).exists()),
    )


def reasons_to_run(dependencies: Dependencies, saved: Hashes, tree: Tree) -> list[str]:
    """Why the task must run, apart from its `file_dep`, which doit compares.

    `saved` is what `values_to_save` gave when the task last succeeded.
    """
    if dependencies.plan.always:
        return ["its plan says so"]
    if dependencies.settings is None:
        return ["it declares no inputs, so it always runs"]
    if dependencies.missing:
        return [f"input {path} does not exist" for path in dependencies.missing]
    if not saved:
        return ["it has no successful run on record"]
    current = {**dependencies.settings, **_output_hashes(tree, dependencies.plan)}
    reasons = []
    for what in {**current, **saved}:
        if what not in current:
            reasons.append(f"{what} is gone")
        elif what not in saved:
            reasons.append(f"{what} is new")
        elif current[what] != saved[what]:
            reasons.append(f"{what} changed")
    return reasons


def values_to_save(step: Step, dependencies: Dependencies, tree: Tree) -> Hashes:
    """What to remember of a task that has just run. With nothing remembered, it runs again."""
    plan = dependencies.plan
    for output in plan.outputs:
        is_written = (tree.root / output).exists() or files_on_disk(tree.root, [output])
        if not is_written and not output.startswith("!"):
            what = f'"{step.name}" did not write its output {output}'
            raise RunFailed(what, "Correct the stage or its outputs.")
    if dependencies.settings is None:
        return {}
    if dependencies.file_stats is not None:
        inputs = files_on_disk(tree.root, _inputs_less_outputs(plan))
        if stats_of(tree.root, inputs) != dependencies.file_stats:
            console.warn(f'an input of "{step.name}" changed while it ran, so it will run again next time')
            return {}
    return {**dependencies.settings, **_output_hashes(tree, plan)}


def _settings(step: Step, context: Context, plan: Plan) -> Hashes:
    """Each key is a phrase that `info` prints."""
    settings = {
        "the stage's code or command": [step.uses, step.code.version(), own_code.digest()],
        "`with`": step.options,
        "a flag": context.flags,
        "the target or its slices": _scope(context),
        "the list of outputs": plan.outputs,
        "the sources, settings or tools that the stage watches": plan.stamp,
    }
    return {what: digest_of(value) for what, value in settings.items()}


def _scope(context: Context) -> object:
    """The target or slices that a task stands for.

    Automatic slices shift as files grow, which is no concern of a task for a whole target.
    """
    if context.target and not context.slice:
        return repr(context.target)
    return [repr(slice) for slice in context.slices if context.target in (None, slice.target)]


def _output_hashes(tree: Tree, plan: Plan) -> Hashes:
    hashes = hashes_now(tree, files_on_disk(tree.root, plan.outputs))
    if len(hashes) > _MOST_NAMED_OUTPUTS:
        return {"one of its many outputs": digest_of(hashes)}
    return {f"output {path}": hashed for path, hashed in hashes.items()}


def _relative(context: Context, path: str | Path) -> str:
    """A path from pipeline.yaml's folder. A user's plan may hold `context.output / "summary.json"`."""
    if isinstance(path, str) and not os.path.isabs(path):
        return path
    return context.run.tree.relative(context.root / path)


def _inputs_less_outputs(plan: Plan) -> list[str]:
    return [*plan.inputs, *(f"!{output}" for output in plan.outputs)]


# Paths, folders and globs, as files on disk.


def files_on_disk(root: Path, patterns: Sequence[str]) -> list[str]:
    """The files that these paths, folders and globs name now, less those of any `!pattern`."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    found = {path for pattern in wanted for path in _expand(root, pattern)}
    return _less_negated(sorted(found), patterns)


def stats_of(root: Path, paths: Sequence[str]) -> dict[str, str]:
    """The size, times and inode of each of the files that exists. Any write changes them."""
    stats = {}
    for path in paths:
        with suppress(FileNotFoundError):
            file = os.path.join(root, path)
            stats[path] = stat_key(os.stat(file), file)
    return stats


def hashes_now(tree: Tree, paths: Sequence[str]) -> dict[str, str]:
    """The hash of each of the files that exists, as it is on disk."""
    return {path: tree.hash_now(path, stat) for path, stat in stats_of(tree.root, paths).items()}


def _targets(root: Path, outputs: Sequence[str]) -> tuple[str, ...]:
    """The paths among the outputs, and the files that their globs match now."""
    paths = [output for output in outputs if not _is_glob(output)]
    matched = files_on_disk(root, [output for output in outputs if _is_glob(output)])
    return (*_less_negated(paths, outputs), *matched)


def _missing_files(root: Path, patterns: Sequence[str]) -> dict[str, str]:
    paths = [pattern for pattern in patterns if not _is_glob(pattern)]
    missing = [path for path in paths if not os.path.exists(root / path)]
    return dict.fromkeys(_less_negated(missing, patterns), MISSING)


def _less_negated(paths: list[str], patterns: Sequence[str]) -> list[str]:
    negated = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return globs.chosen(paths, (), negated) if paths else []


def _is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[{!")


def _expand(root: Path, pattern: str) -> list[str]:
    if os.path.isfile(os.path.join(root, pattern)):
        return [pattern]
    if os.path.isdir(os.path.join(root, pattern)):
        return _files_under(root, pattern)
    if not _is_glob(pattern):
        return []
    folders = pattern.split("/")[:-1]
    fixed_folders = takewhile(lambda name: not any(sign in name for sign in "*?{"), folders)
    base = "/".join(fixed_folders) or "."
    if (root / base).is_dir():  # so its brackets, if any, are part of its name
        start = 0 if base == "." else len(base) + 1
        inside = (path[start:] for path in _files_under(root, base))
        return [pattern[:start] + path for path in globs.matching(inside, [pattern[start:]])]
    return globs.matching(_files_under(root, "."), [pattern]) if _is_glob(base) else []


def _files_under(root: Path, folder: str) -> list[str]:
    prefix = "" if folder == "." else f"{folder.rstrip('/')}/"
    return [prefix + path for path, _ in walk(root / folder, follow_links=True)]
