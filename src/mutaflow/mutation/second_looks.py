"""Verdicts that are not believed at first sight: timeouts, and those that would change the baseline."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from mutaflow.gate import baseline
from mutaflow.gate.compare import new_survivors
from mutaflow.guards.record import passed
from mutaflow.guards.refusals import place, require_answers
from mutaflow.languages.protocol import Session
from mutaflow.model.mutants import LIVING, Status, Trial, Verdict
from mutaflow.model.text import counted
from mutaflow.mutation.results import slice_result
from mutaflow.reuse.snapshot import Key, Record, Snapshot
from mutaflow.reuse.survey import Survey
from mutaflow.system.console import say, warn
from mutaflow.system.run import Run


def second_looks(
    run: Run, survey: Survey, session: Session, today: Snapshot, fresh: Collection[Key], *, gated: bool
) -> Iterator[Record]:
    """Each such record again, with the verdict that a new process with a long limit gives it."""
    doubted = in_doubt(run, survey, today, fresh, gated=gated)
    if named := [counted(len(found), kind) for kind, found in doubted.items() if found]:
        say(f"{survey.target.name}: confirming {' and '.join(named)}")
    killers: dict[Key, tuple[str, ...]] = {}
    disputed = []
    for record, verdict in confirmed(survey, session, [each for found in doubted.values() for each in found]):
        if record.verdict and {record.status, verdict.status} == {Status.KILLED, Status.SURVIVED}:
            killers[record.key] = verdict.killed_by or record.verdict.killed_by
            disputed.append(record)
        else:
            yield record._replace(verdict=verdict)
    # It was either misjudged once, or killed by chance. A third look decides.
    for record, verdict in confirmed(survey, session, disputed):
        for key in killers[record.key] if verdict.status is Status.SURVIVED else ():
            name = today.tests[key].name if key in today.tests else key
            warn(f'the test "{name}" is flaky: it failed in one of three runs of {place(record.mutant)}')
        yield record._replace(verdict=verdict)
    if named:
        passed(run, survey.target.name, "Second looks", f"{' and '.join(named)} tested again in a new process")


def in_doubt(
    run: Run, survey: Survey, today: Snapshot, fresh: Collection[Key], *, gated: bool
) -> dict[str, list[Record]]:
    """The records that still need a second look, by kind."""
    survivors, kills = _against_the_baseline(run, survey, today)
    kinds = {
        "timeout": [each for each in today.records if each.status is Status.TIMEOUT],
        "new survivor": survivors if gated else [],
        "kill": [each for each in kills if each.key in fresh],
    }
    return {
        kind: [each for each in found if each.verdict and not each.verdict.confirmed] for kind, found in kinds.items()
    }


def confirmed(survey: Survey, session: Session, records: Sequence[Record]) -> Iterator[tuple[Record, Verdict]]:
    waiting = {each.mutant: each for each in records}
    if waiting:
        for mutant, verdict in session.confirm([Trial(each.mutant, each.coverage) for each in records]):
            yield waiting.pop(mutant), replace(verdict, confirmed=True)
    require_answers(survey.target, list(waiting.values()))


def _against_the_baseline(run: Run, survey: Survey, today: Snapshot) -> tuple[list[Record], list[Record]]:
    """The survivors that it lacks, and the kills of those that it holds."""
    accepted = baseline.load_both_sides(run.root)
    if accepted is None:
        return [], []
    keys = {(entry.file, entry.id) for entry in accepted.entries}
    ids = {entry.id for entry in accepted.entries}
    relevant = [each for each in today.records if each.status in LIVING or each.identity.id in ids]
    new = {each.mutant for each in new_survivors(accepted, [slice_result("", survey, relevant, today.tests)])}
    return (
        [each for each in relevant if each.status is Status.SURVIVED and each.mutant in new],
        [each for each in relevant if each.status is Status.KILLED and each.key in keys],
    )
