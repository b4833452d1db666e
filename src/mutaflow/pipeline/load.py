"""Finding pipeline.yaml, and checking all of it before any work."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mutaflow.core.reuse.slices import slices_of
from mutaflow.languages import engine_for
from mutaflow.model.config import Slice, Target
from mutaflow.model.errors import UsageError
from mutaflow.pipeline import document, templating
from mutaflow.pipeline.node import Node
from mutaflow.pipeline.stages import RESERVED, Stage, Step, check_graph, preparing, read_stages
from mutaflow.pipeline.targets import check_slice_names, check_with_engines, read_targets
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


def has_own_stage(start: Path, name: str) -> bool:
    """Whether the pipeline has a stage of this name that is not the built-in one. What is wrong with it is not told."""
    try:
        file = find(start)
        stage = document.parse(file.read_bytes(), file.name).mapping()["stages"].mapping()[name].mapping()
    except (UsageError, OSError, KeyError):
        return False
    return name not in RESERVED and ("uses" not in stage or stage["uses"].value != name)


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
