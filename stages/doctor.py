"""Checks the toolchain and the engine's settings, and gives a fix for each thing that is wrong."""

from mutaflow.stage import Context, Plan, UsageError, say, warn

EACH = (None, "target")


def plan(context: Context) -> Plan:
    """An edit to code alone cannot break the toolchain. Asked for by itself, it always looks.

    It then installs nothing and may see less, so that look does not stand for the one before a run.
    """
    return Plan(
        inputs=context.project.files_besides_code(context.targets_in_play),
        stamp=[context.project.tools_key(context.targets_in_play), context.is_alone],
        always=context.is_alone,
    )


def run(context: Context) -> None:
    fatal = []
    for target in context.targets_in_play:
        for diagnosis in context.project.doctor(target, may_install=not context.is_alone):
            what, fix = f"{target.name}: {diagnosis.what}", f"  fix: {diagnosis.fix}"
            if diagnosis.fatal:
                fatal += [what, fix]
            elif diagnosis.fix:
                warn(f"{what}\n{fix}")
            else:
                say(what)
    if fatal:
        remedy = "Apply each fix, and run the command again."
        raise UsageError("the toolchain is not ready", remedy, fatal)
