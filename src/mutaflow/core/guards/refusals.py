"""Results that are false on their face."""

from collections.abc import Collection, Sequence

from mutaflow.core.reuse.snapshot import Record
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Mutant, Status
from mutaflow.system import globs

_FLOOD = 0.9
_FEWEST_FOR_A_FLOOD = 10


def require_sources(target: Target, sources: Sequence[str], files: Collection[str]) -> None:
    """`files` is the whole tree: a glob may name files that `exclude` then takes away, but it must name some."""
    for pattern in target.mutate:
        if not pattern.startswith("!") and not globs.matching(files, [pattern]):
            raise Untrusted(
                f'the glob "{pattern}" of target "{target.name}" selects no file, so the score would leave code out',
                "Correct it or remove it. Globs start at the folder of pipeline.yaml, and are case-sensitive.",
            )
    if not sources:
        raise Untrusted(
            f'target "{target.name}" has no file to mutate, so it has no score',
            "Check its `mutate` and `exclude`, and `mutate` in its Stryker config. Git-ignored files are not mutated.",
        )


def require_live_mutants(target: Target, records: Sequence[Record]) -> None:
    """Of any mutants that there are, some must be neither switched off nor lost to the compiler.

    A project of interfaces has none. That is refused by the report, if no other target has a score.
    """
    wanted = [each for each in records if each.status is not Status.IGNORED]
    if records and not wanted:
        reasons = dict.fromkeys(each.verdict.reason for each in records if each.verdict)
        raise Untrusted(
            f'target "{target.name}" has only ignored mutants, so it has no score',
            "Check its `mutate` and `exclude`, what its Stryker config ignores, and `Stryker disable` comments.",
            list(reasons)[:3],
        )
    lost = [each for each in wanted if each.status is Status.COMPILE_ERROR]
    if len(lost) >= max(_FEWEST_FOR_A_FLOOD, _FLOOD * len(wanted)):
        raise Untrusted(
            f'{len(lost)} of the {len(wanted)} mutants of "{target.name}" do not compile, so a score would say little',
            "The engine probably cannot compile this code at all. Read its log in StrykerOutput/logs, and update the "
            "engine or `exclude` the files.",
            describe(lost),
        )


def require_tested_survivors(target: Target, records: Sequence[Record]) -> None:
    if untested := [
        each
        for each in records
        if each.verdict and each.verdict.status is Status.SURVIVED and each.verdict.tests_run == 0
    ]:
        raise Untrusted(
            f'{len(untested)} mutants of "{target.name}" were reported as survivors, though no test ran against them',
            "The runner lost its tests, as when a mutant breaks the loading of a test file. Update the engine.",
            describe(untested),
        )


def require_answers(target: Target, unanswered: Sequence[Record]) -> None:
    if unanswered:
        raise Untrusted(
            f'the engine left {len(unanswered)} mutants of "{target.name}" without a verdict',
            "It probably stopped early. Read its log in StrykerOutput/logs, and run the command again.",
            describe(unanswered),
        )


def describe(records: Sequence[Record]) -> list[str]:
    """A few of them, as evidence."""
    lines = []
    for each in records[:3]:
        why = each.verdict.reason.strip().partition("\n")[0][:160] if each.verdict else ""
        lines.append(f"{place(each.mutant)} {each.mutant.mutator} {why}".rstrip())
    return lines


def place(mutant: Mutant) -> str:
    return f"{mutant.file}:{mutant.location.start.line}:{mutant.location.start.column}"
