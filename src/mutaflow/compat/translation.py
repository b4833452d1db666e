"""Translates a Stryker.NET config into a pipeline that no file holds. Both old front ends use it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mutaflow.languages.documents import read_xml
from mutaflow.languages.dotnet import discovery, options, stryker_config
from mutaflow.languages.dotnet import solution as solutions
from mutaflow.languages.dotnet.project_files import Projects
from mutaflow.languages.dotnet.stryker_config import Config
from mutaflow.languages.paths import folder_of, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.onboarding import first_files
from mutaflow.onboarding.draft import named_apart
from mutaflow.pipeline.load import Pipeline, from_text
from mutaflow.pipeline.stage_code import StageCode
from mutaflow.stage import Context
from mutaflow.system.console import warn
from mutaflow.system.tree import Tree, find_top


def tree_here(solution: str | None) -> Tree:
    """The tree around the current folder.

    People run Stryker.NET in a test project's folder too, with the code to mutate somewhere above.
    """
    root = Path.cwd().resolve()
    references = [
        joined(".", reference.get("Include", ""))
        for project in root.glob("*.csproj")
        for reference in read_xml(root, project.name).iter("ProjectReference")
    ]
    existing = [path for path in (solution, *references) if path and (root / path).exists()]
    return Tree(root, find_top(root, existing))


def config_from(tree: Tree, path: str | None) -> Config:
    """The config in the named file, else the one that Stryker.NET would find here."""
    path = stryker_config.relative(tree, path) if path else stryker_config.find(tree, ["."])
    return stryker_config.read(tree, path, warn) if path else Config()


def targets_for(tree: Tree, config: Config, solution: str | None) -> list[Target]:
    """The targets that the config and the solution select. In a project's folder, only those that it is part of."""
    notes: list[str] = []
    if config.tests:
        found = discovery.tested_by(tree, config.tests, notes.append)
    else:
        found = _of_this_folder(tree, discovery.find(tree, notes.append))
    listed = Projects(tree).in_solution(_existing(tree, solution)) if solution else None
    chosen = [target for target in found if config.is_for(target) and (listed is None or target.project in listed)]
    if not chosen:
        is_unmatched = found and config.project
        raise UsageError(
            f'no project with tests matches "{config.project}"' if is_unmatched else "found no project to mutate",
            "Name the project with `project`, and its tests with `test-projects`, in the Stryker config.",
            [f"found {target.project}" for target in found] or notes,
        )
    return [stryker_config.applied(tree, _unnarrowed(tree, target), config) for target in chosen]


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
        pipeline, "doctor", lambda context: solutions.build(context.run, context.project.targets[0], path)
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
    return replace(target, stryker={"mutate": []}) if options.from_file(tree, target).get("mutate") else target


def _existing(tree: Tree, solution: str) -> str:
    if not (tree.root / solution.replace("\\", "/")).is_file():
        raise UsageError(f"the solution {solution} does not exist", "Check --sln and SLN.")
    return stryker_config.relative(tree, solution)
