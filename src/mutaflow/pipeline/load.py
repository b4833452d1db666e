"""Finds pipeline.yaml, checks all of it before any work, and gives it as a `Pipeline`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mutaflow.api import slices_of
from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.config import Explained, Shim, Slice, Target
from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Node, check, convert
from mutaflow.pipeline import document, schema, templating
from mutaflow.pipeline.schema import RESERVED, VERSION, PipelineKeys, TargetKeys
from mutaflow.pipeline.stages import Stage, Step, check_graph, preparing, read_stages
from mutaflow.system.files import relative_path
from mutaflow.system.run import BASELINE
from mutaflow.system.tree import Tree, find_top

FILE = "pipeline.yaml"


@dataclass(frozen=True)
class Pipeline:
    """A checked pipeline.yaml, with the tree that it is about."""

    tree: Tree
    targets: tuple[Target, ...]
    slices: tuple[Slice, ...]
    stages: Mapping[str, Stage]
    own_files: frozenset[str]
    """Our files in the user's tree. No build reads them, and `clean` never deletes them."""

    @property
    def root(self) -> Path:
        return self.tree.root

    @property
    def steps(self) -> list[Step]:
        return [step for stage in self.stages.values() for step in stage.steps]

    @property
    def declared(self) -> dict[tuple[str, str], Mapping[str, object]]:
        """The `with:` of every step, by its `uses` and the name of its target or slice."""
        return {(step.uses, step.unit): step.options for step in self.steps}


def find(start: Path) -> Path:
    """The pipeline's file: `start` itself, or the pipeline.yaml in that folder or the nearest one above."""
    if start.is_file():
        return start.parent.resolve() / start.name
    start = start.resolve()
    if not start.exists():
        raise UsageError(f"{start} does not exist", "Check the path after --file.")
    for folder in (start, *start.parents):
        if (folder / FILE).is_file():
            return folder / FILE
    is_misspelt = (start / "pipeline.yml").exists()
    remedy = f"Rename pipeline.yml to {FILE}." if is_misspelt else "Run `mutaflow init` to write one."
    raise UsageError(f"there is no {FILE} in {start} or above it", remedy)


def load(start: Path) -> Pipeline:
    """The pipeline that `find` leads to."""
    file = find(start)
    return _checked(file.parent, _read(file))


def from_text(root: Path, yaml_text: str) -> Pipeline:
    """A pipeline that no file holds."""
    return _checked(root.resolve(), document.parse(yaml_text.encode(), FILE))


def own_stages(start: Path) -> dict[str, str]:
    """The stages that are not the built-in stage of their name, each with what it uses or runs.

    No stage is loaded, and what is wrong with the file is left for `load` to say.
    """
    try:
        stages = _read(find(start)).mapping()["stages"].mapping()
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


def _read(file: Path) -> Node:
    try:
        with file.open("rb") as stream:
            data = stream.read(document.MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}", "Check its permissions.") from None
    return document.parse(data, file.name)


def _checked(root: Path, top: Node) -> Pipeline:
    # First comes what the file alone shows.
    _check_version(top)
    keys = check(_with_targets_rendered(top, root), PipelineKeys).mapping()
    targets = tuple(_target(name, node) for name, node in schema.named(keys["targets"], "target").items())
    check_graph(keys["stages"])

    # The rest takes a look at the tree.
    own_files = _own_files(root, top.source)
    tree = _tree(root, targets, own_files)
    _check_with_engines(keys["targets"], tree, targets)
    slices = slices_of(tree, targets)
    _check_slice_names(keys["targets"], slices)
    pipeline = Pipeline(tree, targets, slices, read_stages(keys["stages"], root, slices), own_files)
    _leave_outputs_out_of_the_tree(pipeline)
    return pipeline


def _check_version(top: Node) -> None:
    """Checks the version before all else, as a newer file has keys that we would call mistakes."""
    node = top.mapping().get("version")
    if node is None:
        return
    if type(node.value) is not int or node.value < VERSION:
        raise node.mismatch(str(VERSION), f"Write `version: {VERSION}`.")
    if node.value > VERSION:
        what = f"the file has version {node.value}, and this mutaflow reads version {VERSION}"
        raise node.error(what, "Upgrade mutaflow.")


def _with_targets_rendered(top: Node, root: Path) -> Node:
    """The file with the templates of its targets filled in. Those of a stage are filled in for each step."""
    keys = top.mapping()
    if "targets" not in keys:
        return top
    targets = templating.render(keys["targets"], templating.variables(root))
    return replace(top, value={**keys, "targets": targets})


def _target(name: str, node: Node) -> Target:
    keys, nodes = convert(node, TargetKeys), node.mapping()
    slices = schema.named(nodes["slices"], "slice") if keys.slices else {}
    shim = Shim(schema.paths(nodes["shim"].mapping().get("exclude"))) if "shim" in nodes else None
    return Target(
        name=name,
        engine=nodes["engine"].choice(ENGINES),
        project=schema.path(nodes["project"]),
        tests=schema.paths(nodes.get("tests")),
        mutate=schema.paths(nodes.get("mutate")),
        exclude=_with_reasons(nodes.get("exclude"), schema.path),
        ignore_calls=_with_reasons(nodes.get("ignore_calls"), Node.text),
        inputs=schema.paths(nodes.get("inputs")),
        slices={slice_name: schema.paths(globs) for slice_name, globs in slices.items()},
        stryker=keys.stryker,
        runner=keys.runner,
        max_silence=keys.max_silence,
        shim=shim,
    )


def _with_reasons(node: Node | None, read: Callable[[Node], str]) -> tuple[str, ...]:
    """The entries of a list. The comment that ends an entry's line is its reason, which reports show."""
    items = node.items() if node else []
    reasons = {item.line: item.comment for item in items if item.comment}
    return tuple(Explained.by(read(item), reasons[item.line]) if item.line in reasons else read(item) for item in items)


def _own_files(root: Path, pipeline_file: str) -> frozenset[str]:
    baseline_behind_a_link = relative_path((root / BASELINE).resolve(), root)
    return frozenset({BASELINE, baseline_behind_a_link, FILE, pipeline_file, "dodo.py"})


def _tree(root: Path, targets: Sequence[Target], own_files: frozenset[str]) -> Tree:
    projects = [path for target in targets for path in (target.project, *target.tests)]
    top = find_top(root, [path for path in projects if os.path.exists(root / path)])
    return Tree(root, top, own_files, [glob for target in targets for glob in target.inputs])


def _check_with_engines(node: Node, tree: Tree, targets: Sequence[Target]) -> None:
    errors = [
        node.nearest([target.name, *problem.keys]).error(problem.what, problem.remedy)
        for target in targets
        for problem in engine_for(target.engine).check(tree, target)
    ]
    if errors:
        raise UsageError("\n".join(map(str, errors)))


def _check_slice_names(node: Node, slices: Sequence[Slice]) -> None:
    seen: dict[str, Slice] = {}
    for slice in slices:
        first = seen.setdefault(slice.name.casefold(), slice)
        if first is not slice:
            both = f'a slice of "{first.target.name}" and one of "{slice.target.name}"'
            place = node.nearest([slice.target.name, "slices", slice.name])
            raise place.error(f'{both} are both called "{slice.name}"', "Rename a slice or a target.")


def _leave_outputs_out_of_the_tree(pipeline: Pipeline) -> None:
    """Keeps what stages write, such as a badge, from invalidating verdicts. Source code stays in."""
    writes_source = preparing(pipeline.stages)
    outputs = [path for step in pipeline.steps if step.stage not in writes_source for path in step.outputs]
    if not outputs:
        return
    sources: set[str] = set()  # a formatter names these as its outputs
    for target in pipeline.targets:
        sources.update(engine_for(target.engine).likely_sources(pipeline.tree, target))
    pipeline.tree.leave_out(outputs, but=sources)
