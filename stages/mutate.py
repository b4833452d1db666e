"""Gives each mutant of a slice its verdict, from the ledger or from the engine, and writes the slice's report."""

from mutaflow.ci.parts import flags, receipt
from mutaflow.core import target_model
from mutaflow.model.config import Slice
from mutaflow.reports import outputs
from mutaflow.stage import Context, Option, Plan, UsageError
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE

EACH = ("slice", "target", None)
FLAGS = {
    "part": Option(str, None, flags.PART_HELP),
    "time_budget": Option(str, None, "Stop testing after this long, such as 50m, and keep the verdicts so far."),
}
LAST_ONLY = ("part",)


def precheck(context: Context) -> None:
    if (budget := context.flags["time_budget"]) is not None:
        context.run.time_budget = flags.seconds_in(str(budget))
    if number := flags.part_among(context.flags):
        from mutaflow.ci.parts.running import clear_the_way

        _require_mutate_alone(context)
        context.run.once("the way of a part", lambda: clear_the_way(context.run, number))


def plan(context: Context) -> Plan:
    if flags.part_among(context.flags):
        return Plan(always=True)
    return Plan(
        inputs=target_model.own_files(context.run, context.targets),
        outputs=tuple(path for each in context.own_slices for path in (outputs.slice_path(each.name), _count(each))),
        stamp={
            "files": target_model.tree_key(context.run),
            "tools": [target_model.tools_key(context.run, target) for target in context.targets],
        },
    )


def run(context: Context) -> None:
    if number := flags.part_among(context.flags):
        from mutaflow.ci.parts.running import running_part

        for target in context.targets:
            running_part(context.run, context.all_targets, number).mutate(target)
    else:
        receipt.drop_if_outdated(context.run)
        _run_whole(context)


def _run_whole(context: Context) -> None:
    from mutaflow.core.verdicts import has_a_reusable_verdict, verdicts_of
    from mutaflow.reports.standard import write_slice

    if ("report", "") not in context.planned:
        outputs.withdraw_outdated(context.run)
    for each in context.own_slices:
        verdicts = verdicts_of(context.run, each.target)
        scopes = verdicts.scopes(context.slices)
        siblings = [scope for other, scope in scopes if other != each and context.plans("mutate", other)]
        [own] = [scope for other, scope in scopes if other == each]
        result = verdicts.result(each.name, own, siblings)
        write_slice(context.run, result)
        write_atomically(context.root / _count(each), str(sum(map(has_a_reusable_verdict, result.results))))


def skipped(context: Context) -> None:
    for each in context.own_slices:
        outputs.mark_current(context.run, outputs.slice_path(each.name))
        context.run.count("reused", int((context.root / _count(each)).read_text()))


def _require_mutate_alone(context: Context) -> None:
    if later := sorted(context.downstream & {uses for uses, _ in context.planned} - {""}):
        raise UsageError(
            f"--part tests only a share of the mutants, and `{later[-1]}` needs them all",
            f"Run `mutaflow {context.name} --part K/N` for each K, then `mutaflow merge`, then this without --part.",
        )
    if not all(context.plans("mutate", each) for each in context.slices):
        raise UsageError("--part shares out all slices, not some", f"Run `mutaflow {context.name} --part K/N`.")


def _count(of: Slice) -> str:
    """Holds how many verdicts the slice's report has, so that skipping it need not read the report.

    It lies with the ledger, so that deleting that makes the slice stale.
    """
    return f"{STATE}/ledger/{of.target.name}/{of.name}.count"
