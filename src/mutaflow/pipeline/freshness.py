"""Whether a task may be skipped: what it rests on now, against what it rested on when it last succeeded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mutaflow.model.errors import RunFailed
from mutaflow.pipeline import hashes
from mutaflow.pipeline.stages import Step
from mutaflow.stage import Context, Plan
from mutaflow.system import console, own_code
from mutaflow.system.files import digest_of

Record = Mapping[str, object]
"""Hashes, by what they are hashes of. It holds no path but relative ones."""

_INPUT, _OUTPUT = "input ", "output "


@dataclass(frozen=True)
class Before:
    """A task's world, just before it would run."""

    plan: Plan
    record: Record | None
    """None for a task that is never skipped."""
    stamps: Mapping[str, str] | None = None
    """Of the inputs of a user's stage, which reads them from disk while they can be edited."""
    missing: tuple[str, ...] = ()


def plan_of(step: Step, context: Context) -> Plan:
    """The stage's own plan, with the `inputs:` and `outputs:` of pipeline.yaml."""
    own = step.code.plan(context) if step.code.plan else Plan()
    if not isinstance(own, Plan) or any(isinstance(paths, str) for paths in (own.inputs, own.outputs)):
        raise TypeError("plan() must return a mutaflow.stage.Plan, whose inputs and outputs are tuples of paths")
    inputs = tuple(_relative(context, path) for path in (*own.inputs, *(step.inputs or ())))
    outputs = tuple(_relative(context, path) for path in (*own.outputs, *step.outputs))
    return replace(own, inputs=inputs, outputs=outputs)


def look(step: Step, context: Context) -> Before:
    plan, tree = plan_of(step, context), context.run.tree
    if plan.always or (step.code.plan is None and (step.inputs is None or step.code.built_in)):
        return Before(plan, None)
    stamps = None if step.code.built_in else _stamps(context, plan)
    inputs = hashes.as_they_were(tree, plan.inputs) if stamps is None else hashes.as_they_are(tree, list(stamps))
    facts = {
        "the stage's code or command": [step.uses, step.code.version(), own_code.digest()],
        "`with`": step.options,
        "a flag": context.flags,
        "the target or its slices": _scope(context),
        "the list of outputs": plan.outputs,
        "the sources, settings or tools that the stage watches": plan.stamp,
    }
    record = {what: digest_of(value) for what, value in facts.items()} | _labelled(_INPUT, inputs)
    missing = [path for path in step.inputs or () if not hashes.is_glob(path) and not (tree.root / path).exists()]
    return Before(plan, record, stamps, tuple(missing))


def reasons(before: Before, last: Record, context: Context) -> list[str]:
    """Why the task must run. There are none if it is up to date."""
    if before.record is None:
        return ["its plan says so" if before.plan.always else "it declares no inputs, so it always runs"]
    if before.missing:
        return [f"{_INPUT}{path} does not exist" for path in before.missing]
    if not last:
        return ["it has no successful run on record"]
    now = {**before.record, **_outputs(context, before.plan)}
    return [
        f"{what} {'is gone' if what not in now else 'is new' if what not in last else 'changed'}"
        for what in {**now, **last}
        if now.get(what) != last.get(what)
    ]


def after(step: Step, before: Before, context: Context) -> Record:
    """What to remember of a run that succeeded."""
    for output in before.plan.outputs:
        if not (output.startswith("!") or (context.root / output).exists() or hashes.on_disk(context.root, [output])):
            raise RunFailed(f'"{step.name}" did not write its output {output}', "Correct the stage or its outputs.")
    if before.record is None:
        return {}
    if before.stamps is not None and before.stamps != _stamps(context, before.plan):
        console.warn(f'an input of "{step.name}" changed while it ran, so it will run again next time')
        return {}
    return {**before.record, **_outputs(context, before.plan)}


def _relative(context: Context, path: str | Path) -> str:
    """A user's plan may well hold `context.output / "summary.json"`."""
    if isinstance(path, str) and not os.path.isabs(path):
        return path
    return context.run.tree.relative(context.root / path)


def _stamps(context: Context, plan: Plan) -> dict[str, str]:
    patterns = [*plan.inputs, *(f"!{output}" for output in plan.outputs)]
    return hashes.stamps(context.root, hashes.on_disk(context.root, patterns))


def _scope(context: Context) -> object:
    """Automatic slices shift as files grow, which is no concern of a task for a whole target."""
    if context.target and not context.slice:
        return repr(context.target)
    return [repr(each) for each in context.slices if context.target in (None, each.target)]


def _outputs(context: Context, plan: Plan) -> dict[str, str]:
    return _labelled(_OUTPUT, hashes.as_they_are(context.run.tree, hashes.on_disk(context.root, plan.outputs)))


def _labelled(label: str, found: dict[str, str]) -> dict[str, str]:
    return {label + path: value for path, value in hashes.brief(found).items()}
