"""What `improve` achieved: which test kills what, the scores before and after, and the cost.

The dataclasses are the format of report.json, on whose keys users' programs rely.
"""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from mutaflow.improve import patch
from mutaflow.improve.protocol import Rejection
from mutaflow.improve.rounds import Rounds
from mutaflow.improve.saved_state import AcceptedTests
from mutaflow.llm.budget import Spending
from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count, percent
from mutaflow.model.text import Line, counted, first_few
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT, Run

FILE = f"{OUTPUT}/improve/report.json"
VERSION = 1
_MOST_LINES = 50
_MOST_FILES = 10


@dataclass(frozen=True)
class Kill:
    """A survivor that a new test kills."""

    id: str
    target: str
    file: str
    line: int
    column: int
    mutator: str
    original: str
    replacement: str
    extra: bool


@dataclass(frozen=True)
class ProvenTest:
    file: str
    name: str
    kills: list[Kill]


@dataclass(frozen=True)
class ScoreChange:
    """An honest score, without the new tests and with them."""

    of: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class ImproveReport:
    version: int
    tests: list[ProvenTest]
    scores: list[ScoreChange]
    cost_usd: float
    calls: int
    stopped: str
    """Why the model was asked no more, if a limit was reached."""
    resisted: list[str]
    """The files that have survivors, and are asked about no more."""
    maybe_equivalent: dict[str, str]
    """The model's reasons for thinking that no test can kill a survivor, by its id."""
    rejected: list[Rejection]


def report_of(
    all_rounds: Sequence[Rounds],
    accepted: AcceptedTests,
    spending: Spending,
) -> ImproveReport:
    """The report of a finished run. It claims only the kills that hold with all the new tests."""
    items = {item.id: item for rounds in all_rounds for item in rounds.current.items.values()}
    killed = {item.id: _kill(item) for item in items.values() if item.status is Status.KILLED}
    tests = []
    for test, ids in accepted.kills.items():
        kills = [killed[mutant_id] for mutant_id in ids if mutant_id in killed]
        tests.append(ProvenTest(test.file.path, test.name, kills))

    return ImproveReport(
        version=VERSION,
        tests=sorted(tests, key=lambda test: test.file),
        scores=[score for rounds in all_rounds for score in _scores(rounds)],
        cost_usd=round(spending.cost_usd, 6),
        calls=spending.calls,
        stopped=spending.stopped,
        resisted=sorted({file for rounds in all_rounds for file in rounds.exhausted()}),
        maybe_equivalent=dict(pair for rounds in all_rounds for pair in _maybe_equivalent(rounds)),
        rejected=accepted.rejections,
    )


def write(run: Run, report: ImproveReport) -> None:
    write_atomically(run.root / FILE, msgspec.json.format(msgspec.json.encode(report)) + b"\n")


def _kill(item: WorkItem) -> Kill:
    mutant, identity = item.result.mutant, item.result.identity
    return Kill(
        id=item.id,
        target=item.owner.target,
        file=mutant.file,
        line=mutant.location.start.line,
        column=mutant.location.start.column,
        mutator=mutant.mutator,
        original=identity.original,
        replacement=identity.replacement,
        extra=item.is_extra,
    )


def _maybe_equivalent(rounds: Rounds) -> Iterator[tuple[str, str]]:
    for file, survivors in rounds.survivors.items():
        reasons = rounds.progress[file].equivalent if file in rounds.progress else {}
        yield from ((item.id, reasons[item.id]) for item in survivors if item.id in reasons)


def _scores(rounds: Rounds) -> Iterator[ScoreChange]:
    before, after = rounds.initial, rounds.current
    name, files = rounds.at_level.name, rounds.at_level.files
    if not files.issuperset(before.target_model.layout.sources):
        name = f"{counted(len(files), 'file')} of {name}"
    yield ScoreChange(name, _honest(before.built_ins), _honest(after.built_ins))
    if before.extras and after.extras:
        yield ScoreChange(f"the extras of {name}", _honest(before.extras), _honest(after.extras))


def _honest(result: SliceResult) -> float | None:
    return count([result]).scores["honest_score"]


# The report for a person


def lines(run: Run, report: ImproveReport, *, applied: bool) -> Iterator[Line]:
    table = [*_shortened(_table(report.tests)), ""] if report.tests else []
    yield Line("\n".join(["", *table, *_summary(report)]), {"report": str(run.root / FILE)})

    if not report.tests:
        yield Line("No new test was proven, so there is no patch.")
    elif applied:
        files = {test.file for test in report.tests}
        yield Line(f"Wrote {counted(len(report.tests), 'test')} into {_file_list(files)}.")
    else:
        path = run.root / patch.FILE
        command = shlex.join(["git", "-C", str(run.tree.top), "apply", str(path)])
        yield Line(f"Read {path}. To take it:\n    mutaflow improve --apply\nor  {command}")


def _table(tests: Sequence[ProvenTest]) -> Iterator[str]:
    width = max((len(_place(kill)) for test in tests for kill in test.kills), default=0)
    for test in tests:
        yield f"{test.file}: {test.name}"
        for kill in test.kills:
            change = f"{kill.original}  ->  {kill.replacement}"
            kind = "  (extra)" if kill.extra else ""
            yield f"    kills  {kill.id}  {_place(kill).ljust(width)}  {change}{kind}"


def _place(kill: Kill) -> str:
    return f"{kill.file}:{kill.line}"


def _summary(report: ImproveReport) -> Iterator[str]:
    for score in report.scores:
        yield f"Honest score of {score.of}: {percent(score.before)} -> {percent(score.after)}"
    yield f"Cost of this run: ${report.cost_usd:.4f}, in {counted(report.calls, 'call')}."
    if reasons := Counter(rejection.reason for rejection in report.rejected):
        counts = (f"{reason} ({number})" for reason, number in reasons.most_common())
        yield f"Rejected: {', '.join(counts)}."
    if report.stopped:
        yield f"Stopped early: {report.stopped}. The next run goes on from here."
    if report.resisted:
        yield f"Survivors remain in {_file_list(report.resisted)}."
        until = "until something that they depend on changes, or you pass --retry"
        yield f"These cost no further call {until}."
    if report.maybe_equivalent:
        yield "The model thinks that no test can kill these. If you agree:"
        yield from _shortened(
            f"    {shlex.join(['mutaflow', 'accept', mutant_id, f'--reason={reason}'])}"
            for mutant_id, reason in report.maybe_equivalent.items()
        )


def _shortened(all_lines: Iterable[str]) -> list[str]:
    listed = list(all_lines)
    more = len(listed) - _MOST_LINES
    if more <= 0:
        return listed
    return [*listed[:_MOST_LINES], f"... and {counted(more, 'more line')}. {FILE} has all."]


def _file_list(files: Collection[str]) -> str:
    return first_few(sorted(files), _MOST_FILES)
