"""The `stages:` of pipeline.yaml, and the steps that they stand for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from mutaflow.model.closure import closure
from mutaflow.model.config import Slice, Target
from mutaflow.model.validation import Node, suggestion
from mutaflow.pipeline import stage_code, templating, values

_JUDGING = ("report", "baseline", "verify")
KEYS = ("uses", "run", "each", "needs", "with", "inputs", "outputs")
RESERVED = (
    *("run", "list", "info", "forget", "clean", "help", "ignore", "dumpdb", "strace", "tabcompletion", "reset-dep"),
    *("init", "explain", "audit", "stryker-net", "slices", "xunit-v3"),
)
"""The commands of doit, and then of mutaflow."""

Unit = tuple[Target | None, Slice | None]


@dataclass(frozen=True)
class Step:
    """A stage for one target or slice, or for the whole pipeline: one doit task."""

    stage: str
    uses: str
    """Empty for a `run:` stage."""
    code: stage_code.Code
    target: Target | None
    slice: Slice | None
    options: Mapping[str, object]
    inputs: tuple[str, ...] | None
    outputs: tuple[str, ...]

    @property
    def unit(self) -> str:
        unit = self.slice or self.target
        return unit.name if unit else ""

    @property
    def name(self) -> str:
        return f"{self.stage}:{self.unit}" if self.unit else self.stage

    def overlaps(self, other: "Step") -> bool:
        """Whether the two stand for some of the same files, so that one which needs the other's stage waits for it."""
        if self.slice and other.slice:
            return self.slice.name == other.slice.name
        return not self.target or not other.target or self.target.name == other.target.name


@dataclass(frozen=True)
class Stage:
    name: str
    uses: str
    needs: tuple[str, ...]
    code: stage_code.Code | None
    """What `uses` names."""
    steps: tuple[Step, ...]

    @property
    def summary(self) -> str:
        described = self.code or (self.steps[0].code if self.steps else None)
        return described.summary if described else ""


def check_graph(node: Node) -> None:
    """Keys, names and `needs`: all that can be checked before the targets are looked at."""
    stages = values.named(node, "stage")
    for name, each in stages.items():
        if name in RESERVED:
            raise each.error(f'a stage cannot be called "{name}", which is a command', "Rename it.")
        keys = each.fields(KEYS)
        if ("uses" in keys) == ("run" in keys):
            raise each.error(f'stage "{name}" must have either `uses` or `run`', "Give it exactly one of the two.")
        for need in _needs(each):
            if need.text() not in stages:
                what = f'stage "{name}" needs "{need.text()}", which does not exist'
                raise need.error(what, suggestion(need.text(), (other for other in stages if other != name)))
    try:
        TopologicalSorter({name: [need.text() for need in _needs(each)] for name, each in stages.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        what = f"these stages need each other in a cycle: {' -> '.join(cycle)}"
        raise node.nearest([cycle[0], "needs"]).error(what, "Remove one of those `needs`.") from None


def read_stages(node: Node, root: Path, slices: Sequence[Slice]) -> dict[str, Stage]:
    stages = {name: _stage(name, each, root, slices) for name, each in node.mapping().items()}
    writers: dict[str, Step] = {}
    for step in (step for stage in stages.values() for step in stage.steps):
        for output in step.outputs:
            if (first := writers.setdefault(output, step)) is not step:
                what = f'"{first.name}" and "{step.name}" both write "{output}"'
                remedy = "Give each its own, with {{ target }} or {{ slice }} in the name under `each`."
                raise node.nearest([step.stage, "outputs"]).error(what, remedy)
    for second in [name for name, stage in stages.items() if stage.uses == "extras"][1:]:
        what = f'stage "{second}" is the second that uses `extras`, and both would write one report'
        raise node.nearest([second, "uses"]).error(what, "Keep one, with both `heuristics` and `llm` under `with`.")
    if slices:
        _require_fresh_verdicts(node, stages)
    return stages


def _require_fresh_verdicts(node: Node, stages: Mapping[str, Stage]) -> None:
    """Else a gate would judge whatever reports an earlier run left."""
    for name, stage in stages.items():
        if stage.uses in _JUDGING and "mutate" not in upstream(stages, name):
            what = f'stage "{name}" does not wait for a stage that uses `mutate`, so it would judge old verdicts'
            raise node.nearest([name, "needs"]).error(what, "Add that stage, or one that needs it, to its `needs`.")


def reach(names: Iterable[str], needs: Mapping[str, Sequence[str]]) -> set[str]:
    """These names and all that they need."""
    return closure(names, needs.__getitem__)


def upstream(stages: Mapping[str, Stage], name: str) -> frozenset[str]:
    """The `uses` of the stages that this one needs, directly or not."""
    return frozenset(stages[each].uses for each in _needed_by(stages, name))


def downstream(stages: Mapping[str, Stage], name: str) -> frozenset[str]:
    """The `uses` of the stages that need this one, directly or not."""
    return frozenset(stage.uses for stage in stages.values() if name in _needed_by(stages, stage.name))


def preparing(stages: Mapping[str, Stage]) -> set[str]:
    """The user's stages that come before mutation and that a built-in one needs: what they write is source."""
    built_in = {name for name, stage in stages.items() if stage.code and stage.code.built_in}
    needed = {each for name in built_in for each in _needed_by(stages, name)}
    return {name for name in needed - built_in if upstream(stages, name).isdisjoint(("mutate", "report"))}


def _needed_by(stages: Mapping[str, Stage], name: str) -> set[str]:
    return closure(stages[name].needs, lambda each: stages[each].needs)


def _needs(stage: Node) -> list[Node]:
    return stage.mapping()["needs"].items() if "needs" in stage.mapping() else []


def _stage(name: str, node: Node, root: Path, slices: Sequence[Slice]) -> Stage:
    keys = node.mapping()
    uses = templating.render(keys["uses"], templating.variables(root)) if "uses" in keys else None
    used = stage_code.find_code(uses, root) if uses else None
    each = keys["each"].choice(stage_code.EACH) if "each" in keys else None
    if used and each not in used.each:
        remedy = " or ".join(f"`each: {choice}`" if choice else "no `each`" for choice in used.each)
        what = f'stage "{name}" cannot have `each: {each}`' if each else f'stage "{name}" lacks `each`'
        raise node.nearest(["each"]).error(what, f"Give it {remedy}.")
    stage = Stage(name, uses.text() if uses else "", tuple(need.text() for need in _needs(node)), used, ())
    steps = tuple(_step(stage, node, root, unit) for unit in _units(each, slices))
    if not steps:  # a mistake should show now, and not when the first target is added
        nobody = Target("target", "engine", "project")
        _step(stage, node, root, (nobody, Slice("slice", nobody) if each == "slice" else None))
    return replace(stage, steps=steps)


def _units(each: str | None, slices: Sequence[Slice]) -> Iterator[Unit]:
    if each == "slice":
        yield from ((one.target, one) for one in slices)
    elif each == "target":
        yield from {one.target.name: (one.target, None) for one in slices}.values()
    else:
        yield None, None


def _step(stage: Stage, node: Node, root: Path, unit: Unit) -> Step:
    keys = templating.render(node, templating.variables(root, *unit)).mapping()
    used = stage.code or stage_code.code_of(keys["run"], root)
    given = keys.get("with", replace(node, value={}))
    options: Mapping[str, object]
    if used.options is None and not used.built_in:
        options = {key: each.plain() for key, each in given.mapping().items()}
    else:
        options = values.options(given, used.options or {})
    inputs = values.paths(keys["inputs"]) if "inputs" in keys else None
    outputs = tuple(map(_output, keys["outputs"].items())) if "outputs" in keys else ()
    return Step(stage.name, stage.uses, used, *unit, options, inputs, outputs)


def _output(node: Node) -> str:
    path = values.path(node)
    if path.split("/")[0] in (".", "..", ".git") or not path.strip("*/"):
        what = f'the output "{node.text()}" is not a file or folder of its own inside this file\'s folder'
        raise node.error(what, "`clean` deletes outputs: name only what the stage writes.")
    return path
