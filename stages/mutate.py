"""Gives each mutant of a slice its verdict, reused or tested, and writes the slice's report."""

from mutaflow.ci.parts import flags
from mutaflow.model.config import Slice
from mutaflow.model.mutants import REUSABLE
from mutaflow.model.scores import count
from mutaflow.reports import outputs
from mutaflow.reports.json_report import write_slice
from mutaflow.stage import TIME_BUDGET, Agenda, Context, NothingToDo, Option, Plan, UsageError, keep_to_the_time_budget
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE

EACH = ("slice", "target", None)
FLAGS = {
    "part": Option(str, None, flags.PART_HELP),
    "time_budget": TIME_BUDGET,
}
LAST_ONLY = ("part",)


def agenda(context: Context) -> Agenda:
    return Agenda(slices=context.own_slices, part=flags.part_among(context.flags))


def precheck(context: Context) -> None:
    keep_to_the_time_budget(context)
    if context.agenda.part:
        _require_all_slices_and_no_more(context)
        context.project.begin_part(context.agenda.part)


def plan(context: Context) -> Plan:
    if context.agenda.part:
        return Plan(always=True)
    reports = [outputs.slice_path(part.name) for part in context.own_slices]
    return Plan(
        inputs=context.project.own_files(context.targets),
        outputs=(*reports, *map(_count_file, context.own_slices)),
        stamp=context.project.cache_key(context.targets),
        always=context.project.have_variables_changed(reports),
    )


def run(context: Context) -> NothingToDo | None:
    if context.agenda.part:
        return _test_a_share(context, context.agenda.part)
    context.project.forget_an_outdated_merge()
    if not context.agenda.rewrites_reports:
        outputs.withdraw_outdated(context.run)
    for part in context.own_slices:
        result = context.project.test_slice(part, along_with=context.agenda.slices)
        write_slice(context.run, result)
        context.project.note_variables(outputs.slice_path(part.name), result)
        write_atomically(context.root / _count_file(part), str(count([result]).of(REUSABLE)))
    return None


def skipped(context: Context) -> None:
    for part in context.own_slices:
        outputs.mark_current(context.run, outputs.slice_path(part.name))
        context.run.count("reused", int((context.root / _count_file(part)).read_text()))


def _test_a_share(context: Context, number: flags.PartNumber) -> NothingToDo | None:
    targets = [target for target in context.targets if context.project.has_a_share(number, target)]
    for target in targets:
        context.project.test_part(number, target)
    return None if targets else NothingToDo("this part tests none of its mutants")


def _require_all_slices_and_no_more(context: Context) -> None:
    command = f"`mutaflow {context.name} --part K/N`"
    if context.needed_by:
        later = context.needed_by[-1]
        raise UsageError(
            f"--part tests only a share of the mutants, and `{later}` needs them all",
            f"Run {command} for each K, then `mutaflow merge`, then this without --part.",
        )
    if len(context.agenda.slices) < len(context.slices):
        raise UsageError("--part shares out all slices, not some", f"Run {command}.")


def _count_file(part: Slice) -> str:
    """The file that says how many verdicts the slice's report has, so that a skip need not read it.

    It lies with the ledger, so that deleting the ledger makes the slice stale.
    """
    return f"{STATE}/ledger/{part.target.name}/{part.name}.count"
