"""Verdicts that are not believed at first sight: timeouts, and survivors that would fail the gate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mutaflow.engines.protocol import Session
from mutaflow.gate import baseline
from mutaflow.gate.compare import new_survivors
from mutaflow.guards.refusals import place, require_answers
from mutaflow.model.mutants import Status, Trial, Verdict
from mutaflow.model.text import counted
from mutaflow.mutation.results import slice_result
from mutaflow.reuse.snapshot import Record, Snapshot
from mutaflow.reuse.survey import Survey
from mutaflow.system.console import say, warn
from mutaflow.system.run import Run


def second_looks(run: Run, survey: Survey, session: Session, today: Snapshot, gated: bool) -> Iterator[Record]:
    """Each such record again, with the verdict that a new process with a long limit gives it."""
    timeouts = _unconfirmed(today.records, Status.TIMEOUT)
    survivors = _new_survivors(run, survey, today) if gated else []
    if not timeouts and not survivors:
        return
    kinds = [counted(len(each), noun) for each, noun in ((timeouts, "timeout"), (survivors, "new survivor")) if each]
    say(f"{survey.target.name}: confirming {' and '.join(kinds)}")
    disputed = []
    for record, verdict in confirmed(survey, session, [*timeouts, *survivors]):
        if record.verdict and record.verdict.status is Status.SURVIVED and verdict.status is not Status.SURVIVED:
            disputed.append(record._replace(verdict=verdict))
        else:
            yield record._replace(verdict=verdict)
    # A survivor that dies at a second look was either misjudged, or killed by chance. A third look decides.
    for record, verdict in confirmed(survey, session, disputed):
        if verdict.status is Status.SURVIVED and record.verdict:
            for key in record.verdict.killed_by:
                name = today.tests[key].name if key in today.tests else key
                warn(f'the test "{name}" is flaky: it failed in one of three runs of {place(record.mutant)}')
        yield record._replace(verdict=verdict)


def confirmed(survey: Survey, session: Session, records: Sequence[Record]) -> Iterator[tuple[Record, Verdict]]:
    waiting = {each.mutant: each for each in records}
    if waiting:
        for mutant, verdict in session.confirm([Trial(each.mutant, each.coverage) for each in records]):
            yield waiting.pop(mutant), replace(verdict, confirmed=True)
    require_answers(survey.target, list(waiting.values()))


def _new_survivors(run: Run, survey: Survey, today: Snapshot) -> list[Record]:
    accepted = baseline.load_both_sides(run.root)
    if accepted is None:
        return []
    new = {each.mutant for each in new_survivors(accepted, [slice_result("", survey, today.records, today.tests)])}
    return [each for each in _unconfirmed(today.records, Status.SURVIVED) if each.mutant in new]


def _unconfirmed(records: Sequence[Record], status: Status) -> list[Record]:
    return [each for each in records if each.verdict and each.verdict.status is status and not each.verdict.confirmed]
