"""Installs and compiles a target in its workspace."""

from mutaflow.core import target_model
from mutaflow.languages import engine_for
from mutaflow.stage import Context, Plan

EACH = ("target", None)


def plan(context: Context) -> Plan:
    tools = [target_model.tools_key(context.run, target) for target in context.targets]
    return Plan(
        inputs=target_model.own_files(context.run, context.targets),
        stamp={"files": target_model.tree_key(context.run), "tools": tools, "left to an engine": _is_left(context)},
    )


def run(context: Context) -> None:
    if not _is_left(context):
        for target in context.targets:
            engine_for(target.engine).build(context.run, target)


def _is_left(context: Context) -> bool:
    """An engine builds for itself, and starts only if a mutant needs testing. A build here would be wasted."""
    return context.leads_to("mutate") or context.leads_to("extras")
