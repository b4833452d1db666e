"""Translates a Stryker.NET config into a pipeline that no file holds. Both old front ends use it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mutaflow.languages.dotnet import discovery, workspaces
from mutaflow.languages.dotnet.config import (
    StrykerConfig,
    config_beside_tests,
    find_config,
    read_config,
    tree_path,
    with_config,
    with_coverage,
)
from mutaflow.languages.dotnet.projects import (
    ProjectFiles,
    msbuild_properties,
    read_as_written,
    restore_key,
    shim_files,
)
from mutaflow.languages.paths import folder_of, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.onboarding import first_files
from mutaflow.onboarding.first_files import named_apart
from mutaflow.pipeline.load import Pipeline, from_text
from mutaflow.pipeline.stage_code import StageCode
from mutaflow.stage import Context
from mutaflow.system import store
from mutaflow.system.console import warn
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree, find_top
from mutaflow.system.workspace import sync, workspace


def tree_here(solution: str | None) -> Tree:
    """The tree around the current folder.

    People run Stryker.NET in a test project's folder too, with the code to mutate somewhere above.
    """
    root = Path.cwd().resolve()
    references = [
        joined(".", reference)
        for project in root.glob("*.csproj")
        for reference in read_as_written(root, project.name).references
    ]
    existing = [path for path in (solution, *references) if path and (root / path).exists()]
    return Tree(root, find_top(root, existing))


def config_from(tree: Tree, path: str | None) -> StrykerConfig:
    """The config in the named file, else the one that Stryker.NET would find here."""
    path = tree_path(tree, path) if path else find_config(tree, ["."])
    return read_config(tree, path, warn) if path else StrykerConfig()


def targets_for(tree: Tree, config: StrykerConfig, solution: str | None) -> list[Target]:
    """The targets that the config and the solution select. In a project's folder, only those that it is part of."""
    notes: list[str] = []
    if config.tests:
        found = discovery.tested_by(tree, config.tests, notes.append)
    else:
        found = _of_this_folder(tree, discovery.tested_projects(tree, notes.append))
    listed = ProjectFiles(tree).in_solution(_existing(tree, solution)) if solution else None
    in_solution = [target for target in found if listed is None or target.project in listed]
    chosen = [target for target in in_solution if config.is_for(tree, target)]
    if not chosen:
        is_unmatched = found and config.project
        raise UsageError(
            f'no project with tests matches "{config.project}"' if is_unmatched else "found no project to mutate",
            "Name the project with `project`, and its tests with `test-projects`, in the Stryker config.",
            [f"found {target.project}" for target in found] or notes,
        )
    configured = (with_config(tree, _unnarrowed(tree, target), config) for target in chosen)
    return [with_coverage(tree, target, notes.append) for target in configured]


def pipeline_of(tree: Tree, targets: Sequence[Target]) -> Pipeline:
    return from_text(tree.root, first_files.pipeline_yaml(named_apart(targets)))


def wrapped(pipeline: Pipeline, name: str, wrap: Callable[[StageCode], StageCode]) -> Pipeline:
    """The pipeline with other hooks for one stage."""
    stage = pipeline.stages[name]
    steps = tuple(replace(step, code=wrap(step.code)) for step in stage.steps)
    return replace(pipeline, stages={**pipeline.stages, name: replace(stage, steps=steps)})


def followed_by(pipeline: Pipeline, name: str, then: Callable[[Context], None]) -> Pipeline:
    """The pipeline with more to do after one stage, whether that ran or was up to date."""

    def extended(hook: Callable[[Context], object] | None) -> Callable[[Context], None]:
        def both(context: Context) -> None:
            if hook:
                hook(context)
            then(context)

        return both

    return wrapped(pipeline, name, lambda code: replace(code, run=extended(code.run), skipped=extended(code.skipped)))


def building_first(pipeline: Pipeline, solution: str | None) -> Pipeline:
    """The pipeline with a build of the solution after `doctor`, as the old scripts began with one."""
    if not solution:
        return pipeline
    path = _existing(pipeline.tree, solution)
    return followed_by(
        pipeline, "doctor", lambda context: _build_solution(context.run, context.project.targets[0], path)
    )


def _of_this_folder(tree: Tree, targets: list[Target]) -> list[Target]:
    here = [path for path in tree.files if folder_of(path) == "." and path.endswith(".csproj")]
    if mutated := [target for target in targets if target.project in here]:
        return mutated
    if tests := [path for path in here if any(path in target.tests for target in targets)]:
        return [replace(target, tests=tuple(tests)) for target in targets if set(tests) & set(target.tests)]
    return targets


def _unnarrowed(tree: Tree, target: Target) -> Target:
    """The target without the `mutate` of a config beside its tests: the flags and files given say what to mutate."""
    is_narrowed = config_beside_tests(tree, target).mutate
    return replace(target, stryker={"mutate": []}) if is_narrowed else target


def _existing(tree: Tree, solution: str) -> str:
    if not (tree.root / solution.replace("\\", "/")).is_file():
        raise UsageError(f"the solution {solution} does not exist", "Check --sln and SLN.")
    return tree_path(tree, solution)


def _build_solution(run: Run, target: Target, solution: str) -> None:
    """Builds a whole solution for `--sln`, unless no file has changed since the last time.

    It does so in the target's workspace, whose own build then finds most of its work done.
    """
    key = digest_of([solution, run.tree.digest(run.tree.files), restore_key(run, target)])
    with workspaces.leased(run, target.name) as name:
        marker = store.CachedRecord(workspace(run.tree, name).private / "solution", str)
        if marker.load() == key:
            return
        run.emit(PhaseBegan(Phase.BUILDING_SOLUTION, subject=solution))
        space = sync(run.tree, name, shim_files(run, target))
        marker.remove()
        arguments = ["-restore", *msbuild_properties(run.tree, target)]
        workspaces.msbuild(run, target, space, solution, arguments, {})
        marker.save(key)
