"""Checks the toolchain and the engine's settings, and gives a fix for each thing that is wrong."""

from mutaflow.core import target_model
from mutaflow.languages import engine_for
from mutaflow.stage import Context, Plan, UsageError, say, warn

EACH = (None, "target")


def plan(context: Context) -> Plan:
    """An edit to code alone cannot break the toolchain. Asked for by itself, it always looks."""
    tree = context.run.tree
    code = tuple(suffix for target in context.targets for suffix in engine_for(target.engine).SUFFIXES)
    return Plan(
        inputs=tuple(path for path in tree.files if not path.endswith(code)),
        stamp=[target_model.tools_key(context.run, target) for target in context.targets],
        always=_is_alone(context),
    )


def run(context: Context) -> None:
    fatal = []
    for target in context.targets:
        for finding in engine_for(target.engine).doctor(context.run, target):
            line = f"{target.name}: {finding.what}"
            if finding.fatal:
                fatal += [line, f"  fix: {finding.fix}"]
            elif finding.fix:
                warn(f"{line}\n  fix: {finding.fix}")
            else:
                say(line)
    if fatal:
        raise UsageError("the toolchain is not ready", "Apply each fix, and run the command again.", fatal)


def _is_alone(context: Context) -> bool:
    return all(uses == "doctor" for uses, _ in context.planned)
