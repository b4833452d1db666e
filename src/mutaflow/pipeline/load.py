"""Finding pipeline.yaml, and checking all of it before any work."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.core.scope import slices_of
from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.config import Explained, Shim, Slice, Target
from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Node
from mutaflow.pipeline import document, templating, values
from mutaflow.pipeline.stages import RESERVED, Stage, Step, check_graph, preparing, read_stages
from mutaflow.stage import Option
from mutaflow.system.run import BASELINE
from mutaflow.system.tree import Tree, find_top

FILE = "pipeline.yaml"
VERSION = 1
KEYS = ("version", "targets", "stages")


@dataclass(frozen=True)
class Pipeline:
    tree: Tree
    targets: tuple[Target, ...]
    slices: tuple[Slice, ...]
    stages: Mapping[str, Stage]
    own_files: frozenset[str]
    """Ours in the user's tree: no build reads them, and `clean` never deletes them."""

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def steps(self) -> list[Step]:
        return [step for stage in self.stages.values() for step in stage.steps]

    @property
    def declared(self) -> dict[tuple[str, str], Mapping[str, object]]:
        """As `Context.declared`."""
        return {(step.uses, step.unit): step.options for step in self.steps}


def find(start: Path) -> Path:
    """`start` if it is a file, else the pipeline.yaml in that folder or the nearest one above."""
    if start.is_file():
        return start.parent.resolve() / start.name
    start = start.resolve()
    if not start.exists():
        raise UsageError(f"{start} does not exist", "Check the path after --file.")
    for folder in (start, *start.parents):
        if (folder / FILE).is_file():
            return folder / FILE
    near = (start / "pipeline.yml").exists()
    remedy = f"Rename pipeline.yml to {FILE}." if near else "Run `mutaflow init` to write one."
    raise UsageError(f"there is no {FILE} in {start} or above it", remedy)


def load(start: Path) -> Pipeline:
    """The pipeline that `find` leads to."""
    file = find(start)
    try:
        with file.open("rb") as stream:
            data = stream.read(document.MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}", "Check its permissions.") from None
    return _checked(file.parent, document.parse(data, file.name))


def own_stages(start: Path) -> dict[str, str]:
    """The names of the stages that are not the built-in stage of that name, each with what it uses or runs.

    No stage is loaded, and what is wrong with the file is left for `load` to say.
    """
    try:
        file = find(start)
        stages = document.parse(file.read_bytes(), file.name).mapping()["stages"].mapping()
    except (UsageError, OSError, KeyError):
        return {}
    found = {}
    for name, stage in stages.items():
        if name in RESERVED or not isinstance(stage.value, dict):
            continue
        if "uses" not in stage.value:
            found[name] = f"Runs {stage.nearest(['run', 0]).spelling or 'a program'}."
        elif stage.value["uses"].value != name:
            found[name] = f"Uses {stage.value['uses'].spelling}."
    return found


def from_text(root: Path, yaml_text: str) -> Pipeline:
    """A pipeline that no file holds."""
    return _checked(root.resolve(), document.parse(yaml_text.encode(), FILE))


def _checked(root: Path, top: Node) -> Pipeline:
    _check_version(top)
    keys = top.fields(KEYS, required=KEYS)
    declared = templating.render(keys["targets"], templating.variables(root))
    targets = read_targets(declared)
    check_graph(keys["stages"])

    baseline_behind_a_link = Path(os.path.relpath((root / BASELINE).resolve(), root)).as_posix()
    own_files = frozenset({BASELINE, baseline_behind_a_link, FILE, top.file, "dodo.py"})
    projects = [path for target in targets for path in (target.project, *target.tests) if os.path.exists(root / path)]
    tree = Tree(root, find_top(root, projects), own_files, [glob for target in targets for glob in target.inputs])
    check_with_engines(declared, tree, targets)
    slices = slices_of(tree, targets)
    check_slice_names(declared, slices)

    pipeline = Pipeline(tree, targets, slices, read_stages(keys["stages"], root, slices), own_files)
    makers_of_source = preparing(pipeline.stages)
    if written := [path for step in pipeline.steps if step.stage not in makers_of_source for path in step.outputs]:
        # A formatter's outputs are sources all the same.
        sources = {path for target in targets for path in engine_for(target.engine).likely_sources(tree, target)}
        tree.leave_out(written, but=sources)
    return pipeline


def _check_version(top: Node) -> None:
    """Comes first, because a newer file has keys that we would call mistakes."""
    node = top.mapping().get("version")
    if node is None or (type(node.value) is int and node.value == VERSION):
        return
    if type(node.value) is int and node.value > VERSION:
        what = f"the file has version {node.value}, and this mutaflow reads version {VERSION}"
        raise node.error(what, "Upgrade mutaflow.")
    raise node.mismatch(str(VERSION), f"Write `version: {VERSION}`.")


# The `targets:` of pipeline.yaml.


RUNNERS = ("auto", "stock")


def _slices(node: Node) -> dict[str, tuple[str, ...]]:
    for name, each in values.named(node, "slice").items():
        if not each.items():
            raise each.error(f'the slice "{name}" has no glob', "Give it one, or remove it.")
    return {name: values.paths(each) for name, each in node.mapping().items()}


def _explained(node: Node, read: Callable[[Node], str]) -> tuple[str, ...]:
    def entry(item: Node) -> str:
        if not item.comment:
            return read(item)
        explained = Explained(read(item))
        explained.reason = item.comment
        return explained

    return tuple(map(entry, node.items()))


TARGET_KEYS: dict[str, Callable[[Node], Any]] = {
    "engine": lambda node: node.choice(ENGINES),
    "project": values.path,
    "tests": values.paths,
    "mutate": values.paths,
    "exclude": lambda node: _explained(node, values.path),
    "ignore_calls": lambda node: _explained(node, Node.text),
    "inputs": values.paths,
    "slices": _slices,
    "stryker": lambda node: {key: each.plain() for key, each in node.mapping().items()},
    "runner": lambda node: node.choice(RUNNERS),
    "max_silence": lambda node: values.option(node, Option(float, help="Give it in seconds.", minimum=0.1)),
    "shim": lambda node: Shim(values.paths(node.fields(["exclude"]).get("exclude"))),
}


def read_targets(node: Node) -> tuple[Target, ...]:
    return tuple(
        Target(
            name,
            **{key: TARGET_KEYS[key](value) for key, value in each.fields(TARGET_KEYS, ["engine", "project"]).items()},
        )
        for name, each in values.named(node, "target").items()
    )


def check_with_engines(node: Node, tree: Tree, targets: Sequence[Target]) -> None:
    errors = [
        node.nearest([target.name, *problem.keys]).error(problem.what, problem.remedy)
        for target in targets
        for problem in engine_for(target.engine).check(tree, target)
    ]
    if errors:
        raise UsageError("\n".join(map(str, errors)))


def check_slice_names(node: Node, slices: Sequence[Slice]) -> None:
    seen: dict[str, Slice] = {}
    for each in slices:
        if (first := seen.setdefault(each.name.casefold(), each)) is not each:
            what = f'a slice of "{first.target.name}" and one of "{each.target.name}" are both called "{each.name}"'
            raise node.nearest([each.target.name, "slices", each.name]).error(what, "Rename a slice or a target.")
