"""Gives each mutant of a slice its verdict, from the ledger or from the engine, and writes the slice's report."""

from mutaflow.model.config import Slice
from mutaflow.mutation import stamps
from mutaflow.reports import outputs
from mutaflow.stage import Context, Plan
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE

EACH = ("slice", "target", None)


def plan(context: Context) -> Plan:
    return Plan(
        outputs=tuple(path for each in context.own_slices for path in (outputs.slice_path(each.name), _count(each))),
        stamp={
            "files": stamps.files(context.run),
            "tools": [stamps.tools_and_options(context.run, target) for target in context.targets],
        },
    )


def run(context: Context) -> None:
    from mutaflow.mutation.verdicts import has_a_reusable_verdict, verdicts_of
    from mutaflow.reports.standard import write_slice

    # Survivors that `baseline` is about to accept cannot fail a gate.
    gated = ("baseline", "") not in context.planned
    for each in context.own_slices:
        verdicts = verdicts_of(context.run, each.target)
        scopes = verdicts.scopes(context.slices)
        siblings = [scope for other, scope in scopes if other != each and _is_due(context, other)]
        [own] = [scope for other, scope in scopes if other == each]
        result = verdicts.result(each.name, own, siblings, gated=gated)
        write_slice(context.run, result)
        write_atomically(context.root / _count(each), str(sum(map(has_a_reusable_verdict, result.results))))


def skipped(context: Context) -> None:
    for each in context.own_slices:
        outputs.vouch(context.run, each.name)
        context.run.count("reused", int((context.root / _count(each)).read_text()))


def _is_due(context: Context, part: Slice) -> bool:
    return part in context.own_slices or context.plans("mutate", part)


def _count(of: Slice) -> str:
    """Holds how many verdicts the slice's report has, so that skipping it need not read the report.

    It lies with the ledger, so that deleting that makes the slice stale.
    """
    return f"{STATE}/ledger/{of.target.name}/{of.name}.count"
