"""What `improve` achieved: which test kills what, the scores before and after, and the cost."""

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
from mutaflow.model.text import Line, counted
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT, Run

FILE = f"{OUTPUT}/improve/report.json"
VERSION = 1
_MOST_LINES, _MOST_FILES = 50, 10


@dataclass(frozen=True)
class Kill:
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
class Score:
    of: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class ImproveReport:
    version: int
    tests: list[ProvenTest]
    scores: list[Score]
    cost_usd: float
    calls: int
    stopped: str
    resisted: list[str]
    """Files with survivors that are asked about no more."""
    maybe_equivalent: dict[str, str]
    rejected: list[Rejection]


def outcome_of(loops: Sequence[Rounds], harvest: AcceptedTests, spending: Spending) -> ImproveReport:
    """Claims only the kills that hold with all the new tests in place."""
    items = {id_: item for loop in loops for id_, item in loop.now.items.items()}
    killed = {id_: _kill(item) for id_, item in items.items() if item.result.verdict.status is Status.KILLED}
    tests = [
        ProvenTest(each.file.path, each.name, [killed[id_] for id_ in ids if id_ in killed])
        for each, ids in harvest.kills.items()
    ]
    return ImproveReport(
        VERSION,
        sorted(tests, key=lambda each: each.file),
        [score for loop in loops for score in _scores(loop)],
        round(spending.cost_usd, 6),
        spending.calls,
        spending.stopped,
        sorted({file for loop in loops for file in loop.exhausted()}),
        dict(each for loop in loops for each in _maybe_equivalent(loop)),
        harvest.rejections,
    )


def write(run: Run, outcome: ImproveReport) -> None:
    write_atomically(run.root / FILE, msgspec.json.format(msgspec.json.encode(outcome)) + b"\n")


def lines(run: Run, outcome: ImproveReport, *, applied: bool) -> Iterator[Line]:
    table = [*_first(_table(outcome.tests)), ""] if outcome.tests else []
    yield Line("\n".join(["", *table, *_summary(outcome)]), {"report": str(run.root / FILE)})
    if not outcome.tests:
        yield Line("No new test was proven, so there is no patch.")
    elif applied:
        yield Line(f"Wrote {counted(len(outcome.tests), 'test')} into {_named({it.file for it in outcome.tests})}.")
    else:
        command = shlex.join(["git", "-C", str(run.tree.top), "apply", str(run.root / patch.FILE)])
        yield Line(f"Read {run.root / patch.FILE}. To take it:\n    mutaflow improve --apply\nor  {command}")


def _kill(item: WorkItem) -> Kill:
    mutant, identity = item.result.mutant, item.result.identity
    change = mutant.mutator, identity.original, identity.replacement
    return Kill(item.id, item.owner.target, mutant.file, *mutant.location.start, *change, item.is_extra)


def _maybe_equivalent(loop: Rounds) -> Iterator[tuple[str, str]]:
    for file, survivors in loop.survivors.items():
        reasons = loop.progress[file].equivalent if file in loop.progress else {}
        yield from ((each.id, reasons[each.id]) for each in survivors if each.id in reasons)


def _scores(loop: Rounds) -> Iterator[Score]:
    def honest(result: SliceResult) -> float | None:
        return count([result]).scores["honest_score"]

    before, after, files = loop.first.standing, loop.now.standing, loop.tier.files
    whole = files >= set(loop.first.target_model.layout.sources)
    name = loop.tier.name if whole else f"{counted(len(files), 'file')} of {loop.tier.name}"
    yield Score(name, honest(before.built_ins), honest(after.built_ins))
    if before.extras and after.extras:
        yield Score(f"the extras of {name}", honest(before.extras), honest(after.extras))


def _table(tests: Sequence[ProvenTest]) -> Iterator[str]:
    width = max((len(f"{kill.file}:{kill.line}") for each in tests for kill in each.kills), default=0)
    for each in tests:
        yield f"{each.file}: {each.name}"
        for kill in each.kills:
            place = f"{kill.file}:{kill.line}".ljust(width)
            yield f"    kills  {kill.id}  {place}  {kill.original}  ->  {kill.replacement}{'  (extra)' * kill.extra}"


def _summary(outcome: ImproveReport) -> Iterator[str]:
    for each in outcome.scores:
        yield f"Honest score of {each.of}: {percent(each.before)} -> {percent(each.after)}"
    yield f"Cost of this run: ${outcome.cost_usd:.4f}, in {counted(outcome.calls, 'call')}."
    if reasons := Counter(each.reason for each in outcome.rejected):
        yield f"Rejected: {', '.join(f'{reason} ({number})' for reason, number in reasons.most_common())}."
    if outcome.stopped:
        yield f"Stopped early: {outcome.stopped}. The next run goes on from here."
    if outcome.resisted:
        yield f"Survivors remain in {_named(outcome.resisted)}."
        yield "These cost no further call until something that they depend on changes, or you pass --retry."
    if outcome.maybe_equivalent:
        yield "The model thinks that no test can kill these. If you agree:"
        yield from _first(
            f"    {shlex.join(['mutaflow', 'accept', id_, f'--reason={reason}'])}"
            for id_, reason in outcome.maybe_equivalent.items()
        )


def _first(lines: Iterable[str]) -> list[str]:
    listed = list(lines)
    more = len(listed) - _MOST_LINES
    return [*listed[:_MOST_LINES], f"... and {counted(more, 'more line')}. {FILE} has all."] if more > 0 else listed


def _named(files: Collection[str]) -> str:
    more = len(files) - _MOST_FILES
    return ", ".join(sorted(files)[:_MOST_FILES]) + (f" and {more} more" if more > 0 else "")
