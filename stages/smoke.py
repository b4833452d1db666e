"""Proves with canaries, before a long run, that mutants get switched on and that tests do not fail by themselves."""

from mutaflow.ci.parts import flags
from mutaflow.core import target_model
from mutaflow.model.config import Target
from mutaflow.stage import Context, Option, Plan

EACH = ("target", None)
FLAGS = {"part": Option(str, None, flags.PART_HELP)}
LAST_ONLY = ("part",)


def plan(context: Context) -> Plan:
    tools = [target_model.tools_key(context.run, target) for target in context.targets]
    stamp = {"files": target_model.tree_key(context.run), "tools": tools, "before mutate": context.leads_to("mutate")}
    return Plan(
        inputs=target_model.own_files(context.run, context.targets),
        stamp=stamp,
        always=not context.leads_to("mutate") and not context.leads_to("extras"),
    )


def run(context: Context) -> None:
    from mutaflow.core import canaries

    for target in context.targets:
        if context.leads_to("mutate"):
            if _is_tested_here(context, target):
                canaries.before_a_run(context.run, target)
        elif not context.leads_to("extras"):  # that stage sends for canaries itself, once it knows its size
            canaries.on_request(context.run, target)


def _is_tested_here(context: Context, target: Target) -> bool:
    """A part need not build the targets that it has no share of."""
    if number := flags.part_among(context.flags):
        from mutaflow.ci.parts.running import running_part

        return target.name in running_part(context.run, context.all_targets, number).splits
    return True
