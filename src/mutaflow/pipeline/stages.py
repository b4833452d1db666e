"""The `stages:` of pipeline.yaml: the graph that their `needs` make, and the steps that they stand for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from mutaflow.model.config import Slice, Target
from mutaflow.model.program import closure
from mutaflow.model.validation import Node, check, suggestion
from mutaflow.pipeline import schema, templating
from mutaflow.pipeline.stage_code import StageCode, code_of_module, code_of_program

_READ_VERDICTS = ("report", "baseline", "verify")

Unit = tuple[Target | None, Slice | None]
"""What one step stands for: a slice, a whole target, or with neither, the whole pipeline."""


@dataclass(frozen=True)
class Step:
    """A stage for one target or slice, or for the whole pipeline. It becomes one doit task."""

    stage: str
    uses: str
    """The stage's `uses`. It is empty for a `run:` stage."""
    code: StageCode
    target: Target | None
    slice: Slice | None
    options: Mapping[str, object]
    inputs: tuple[str, ...] | None
    """The stage's `inputs:`, or None if it has no such key."""
    outputs: tuple[str, ...]

    @property
    def unit(self) -> str:
        """The name of the step's slice or target. It is empty if the step has neither."""
        unit = self.slice or self.target
        return unit.name if unit else ""

    @property
    def name(self) -> str:
        return f"{self.stage}:{self.unit}" if self.unit else self.stage

    def overlaps(self, other: "Step") -> bool:
        """Whether the two steps stand for some of the same files.

        A step waits only for those steps of a needed stage that it overlaps.
        """
        if self.slice and other.slice:
            return self.slice.name == other.slice.name
        return not self.target or not other.target or self.target.name == other.target.name


@dataclass(frozen=True)
class Stage:
    """One entry of `stages:`."""

    name: str
    uses: str
    needs: tuple[str, ...]
    code: StageCode | None
    """The module that `uses` names. A `run:` stage has none, as its command may differ by step."""
    steps: tuple[Step, ...]

    @property
    def summary(self) -> str:
        code = self.code or (self.steps[0].code if self.steps else None)
        return code.summary if code else ""


# Reading and checking the stages. Their keys have been checked against `schema.StageKeys`.


def check_graph(node: Node) -> None:
    """Checks the stages' names and `needs`, which takes no look at the targets."""
    stages = schema.named(node, "stage")
    for name, stage in stages.items():
        if name in schema.RESERVED:
            raise stage.error(f'a stage cannot be called "{name}", which is a command', "Rename it.")
        if ("uses" in stage.mapping()) == ("run" in stage.mapping()):
            what = f'stage "{name}" must have either `uses` or `run`'
            raise stage.error(what, "Give it exactly one of the two.")
        for index, need in enumerate(_needs(stage)):
            if need not in stages:
                what = f'stage "{name}" needs "{need}", which does not exist'
                others = [other for other in stages if other != name]
                raise stage.nearest(["needs", index]).error(what, suggestion(need, others))
    try:
        TopologicalSorter({name: _needs(stage) for name, stage in stages.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        what = f"these stages need each other in a cycle: {' -> '.join(cycle)}"
        raise node.nearest([cycle[0], "needs"]).error(what, "Remove one of those `needs`.") from None


def read_stages(node: Node, root: Path, slices: Sequence[Slice]) -> dict[str, Stage]:
    """Loads each stage's code, and makes its steps."""
    stages = {name: _stage(name, stage, root, slices) for name, stage in node.mapping().items()}
    _require_one_writer_for_each_output(node, stages)
    _require_at_most_one_extras(node, stages)
    if slices:
        _require_fresh_verdicts(node, stages)
    return stages


def _needs(stage: Node) -> tuple[str, ...]:
    needs = stage.mapping().get("needs")
    return tuple(need.text() for need in needs.items()) if needs else ()


def _stage(name: str, node: Node, root: Path, slices: Sequence[Slice]) -> Stage:
    keys = node.mapping()
    uses = templating.render(keys["uses"], templating.variables(root)) if "uses" in keys else None
    code = code_of_module(uses, root) if uses else None
    one_for_each = keys["each"].text() if "each" in keys else None
    if code and one_for_each not in code.each:
        fault = f"cannot have `each: {one_for_each}`" if one_for_each else "lacks `each`"
        choices = " or ".join(f"`each: {choice}`" if choice else "no `each`" for choice in code.each)
        raise node.nearest(["each"]).error(f'stage "{name}" {fault}', f"Give it {choices}.")

    stage = Stage(name, uses.text() if uses else "", _needs(node), code, steps=())
    steps = tuple(_step(stage, node, root, unit) for unit in _units(one_for_each, slices))
    if not steps:  # a mistake should show now, and not when the first target is added
        target = Target("target", "engine", "project")
        _step(stage, node, root, (target, Slice("slice", target) if one_for_each == "slice" else None))
    return replace(stage, steps=steps)


def _units(one_for_each: str | None, slices: Sequence[Slice]) -> list[Unit]:
    if one_for_each == "slice":
        return [(slice.target, slice) for slice in slices]
    if one_for_each == "target":
        targets = {slice.target.name: slice.target for slice in slices}
        return [(target, None) for target in targets.values()]
    return [(None, None)]


def _step(stage: Stage, node: Node, root: Path, unit: Unit) -> Step:
    keys = templating.render(node, templating.variables(root, *unit)).mapping()
    code = stage.code or code_of_program(keys["run"], root)
    options = _options(code, keys.get("with", replace(node, value={})))
    inputs = schema.paths(keys["inputs"]) if "inputs" in keys else None
    outputs = tuple(map(_output, keys["outputs"].items())) if "outputs" in keys else ()
    return Step(stage.name, stage.uses, code, *unit, options, inputs, outputs)


def _options(code: StageCode, given: Node) -> dict[str, object]:
    """A stage's `with:`, checked and filled in. A user's stage with no `OPTIONS` gets it as written."""
    if code.options is None:
        return {key: node.plain() for key, node in given.mapping().items()}
    nodes = check(given, code.options_type).mapping()
    read = Node.located if code.built_in else Node.plain
    return {name: read(nodes[name]) if name in nodes else option.default for name, option in code.options.items()}


def _output(node: Node) -> str:
    path = schema.path(node)
    if path.split("/")[0] in (".", "..", ".git") or not path.strip("*/"):
        what = f'the output "{node.text()}" is not a file or folder of its own inside this file\'s folder'
        raise node.error(what, "`clean` deletes outputs: name only what the stage writes.")
    return path


def _require_one_writer_for_each_output(node: Node, stages: Mapping[str, Stage]) -> None:
    writers: dict[str, Step] = {}
    steps = [step for stage in stages.values() for step in stage.steps]
    for step in steps:
        for output in step.outputs:
            first = writers.setdefault(output, step)
            if first is not step:
                what = f'"{first.name}" and "{step.name}" both write "{output}"'
                remedy = "Give each its own, with {{ target }} or {{ slice }} in the name under `each`."
                raise node.nearest([step.stage, "outputs"]).error(what, remedy)


def _require_at_most_one_extras(node: Node, stages: Mapping[str, Stage]) -> None:
    names = [name for name, stage in stages.items() if stage.uses == "extras"]
    if len(names) > 1:
        what = f'stage "{names[1]}" is the second that uses `extras`, and both would write one report'
        remedy = "Keep one, with both `heuristics` and `llm` under `with`."
        raise node.nearest([names[1], "uses"]).error(what, remedy)


def _require_fresh_verdicts(node: Node, stages: Mapping[str, Stage]) -> None:
    """Refuses a gate that would judge whatever reports an earlier run left."""
    for name, stage in stages.items():
        if stage.uses in _READ_VERDICTS and "mutate" not in upstream(stages, name):
            what = f'stage "{name}" does not wait for a stage that uses `mutate`, so it would judge old verdicts'
            remedy = "Add that stage, or one that needs it, to its `needs`."
            raise node.nearest([name, "needs"]).error(what, remedy)


# Questions about the graph.


def reach(names: Iterable[str], needs: Mapping[str, Sequence[str]]) -> set[str]:
    """These names, and all that they need."""
    return closure(names, needs.__getitem__)


def upstream(stages: Mapping[str, Stage], name: str) -> frozenset[str]:
    """The `uses` of the stages that this one needs, directly or not."""
    return frozenset(stages[needed].uses for needed in _needed_by(stages, name))


def preparing(stages: Mapping[str, Stage]) -> set[str]:
    """The names of the user's stages that write source, such as a code generator.

    These are the stages that a built-in one needs, and that do not themselves wait for mutation.
    """
    built_in = {name for name, stage in stages.items() if stage.code and stage.code.built_in}
    needed = {needed for name in built_in for needed in _needed_by(stages, name)}
    return {name for name in needed - built_in if upstream(stages, name).isdisjoint(("mutate", "report"))}


def _needed_by(stages: Mapping[str, Stage], name: str) -> set[str]:
    return closure(stages[name].needs, lambda needed: stages[needed].needs)
