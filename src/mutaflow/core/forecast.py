"""The forecast: what the next run would test, why, and for how long. It runs no test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from mutaflow.core.prediction import Prediction
from mutaflow.core.reads import described, files_among
from mutaflow.core.snapshot import Pace, Record, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.footprints import Footprint, numbers_in
from mutaflow.model.results import Identity
from mutaflow.model.text import Span
from mutaflow.model.validation import suggestion
from mutaflow.system.installs import NotInstalled
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class Focus:
    """The source, or the line in it, that a person asked about. With neither, it is everything."""

    file: str | None = None
    line: int | None = None

    def meets(self, model: TargetModel, file: str, spans: Sequence[Span]) -> bool:
        if self.file != file:
            return self.file is None
        if self.line is None:
            return True
        locations = map(model.text(file).location, spans)
        return any(start.line <= self.line <= end.line for start, end in locations)


@dataclass(frozen=True)
class EditedCode:
    """A declaration that is new or has changed, with the line on which it begins."""

    file: str
    line: int
    declaration: str
    is_new: bool


class Relation(Enum):
    """What connects an edit with a mutant."""

    KILLER = auto()
    """The test that killed the mutant runs the edited code."""
    COVERING_TEST = auto()
    """A test that runs the mutant does."""
    OTHER_RUN = auto()
    """Only a run with the mutant on did, or a test that shares state with the mutant's."""
    SAME_CODE = auto()
    """The mutant lies in the edited declaration."""
    NEW_PATH = auto()
    """Edited test code may now lead to the mutant."""
    NONE = auto()
    """No edit is needed, as the mutant has no verdict that can be kept."""


@dataclass(frozen=True)
class RetestReason:
    connection: Relation
    edit: EditedCode | None = None
    """It is None if no declaration can be named, as when one was removed."""
    test: str = ""
    """The name of the test that the edit reaches, if one can be named."""
    read: str = ""
    """The file or variable that has changed, if the edit is not to code."""


@dataclass(frozen=True)
class Retest:
    """The mutants of one declaration that the same edit makes stale, shown by one of them."""

    file: str
    line: int
    example: Identity
    reason: RetestReason
    """The example's reason. The edit may reach the others through other tests."""
    count: int


@dataclass(frozen=True)
class NewCode:
    """Code in which any mutant will be tested. With no declaration, it is a whole new source."""

    file: str
    line: int = 1
    declaration: str = ""


@dataclass(frozen=True)
class PartialRun:
    """A forecast in which the ledger has verdicts to keep."""

    target: str
    retested: int
    kept: int
    seconds: float
    is_same_state: bool
    """Whether the ledger has a snapshot of this very code, apart from comments and layout."""
    retests: Sequence[Retest]
    """The retests that meet the focus, those in edited files first."""
    new_code: Sequence[NewCode]
    for_a_build: Sequence[str] = ()
    """What has changed with an effect that only a build can show, such as a project file."""


@dataclass(frozen=True)
class FullRun:
    """A forecast in which every mutant is tested."""

    target: str
    changed: Sequence[str] = ()
    """The files, options and tools that differ from those of the last run."""
    seconds: float | None = None
    """It is None if there is no ledger."""
    missing: str = ""
    """What would have to be installed before more could be said."""


@dataclass(frozen=True)
class Explanation:
    focus: Focus
    forecasts: Sequence[PartialRun | FullRun]
    unmutated: str = ""
    """The file that was asked about, if it is no source. The focus is then everything."""


def explain(run: Run, targets: Sequence[Target], name: str | None, line: int | None) -> Explanation:
    """A forecast for each target that mutates the named file, or for all."""
    known, unready = {}, {}
    for target in targets:
        try:
            known[target] = verdicts_of(run, target)
        except NotInstalled as missing:
            unready[target] = FullRun(target.name, missing=missing.what)
    sources = {target: engine_for(target.engine).likely_sources(run.tree, target) for target in unready}
    code = [file for files in sources.values() for file in files]
    for target, verdicts in known.items():
        sources[target] = verdicts.target_model.layout.sources
        code += verdicts.target_model.layout.code
    file = None if name is None else _code_file(run.tree, code, name)
    holders = [target for target in targets if file in sources[target]]
    focus = Focus(file, line) if holders else Focus()
    forecasts = [unready.get(target) or _forecast(known[target], focus) for target in holders or targets]
    return Explanation(focus, forecasts, unmutated="" if holders else file or "")


def _code_file(tree: Tree, code: Sequence[str], name: str) -> str:
    """The file may be named from the current folder, or from pipeline.yaml's as in a report."""
    for path in (Path(name), tree.root / name):
        if (file := tree.relative(path)) in code:
            return file
    remedy = suggestion(name, code) if code else ""
    raise UsageError(f'"{name}" is no code file of any target', remedy)


def _forecast(verdicts: TargetVerdicts, focus: Focus) -> PartialRun | FullRun:
    model = verdicts.target_model
    previous = verdicts.snapshot or next(iter(verdicts.ledger.closest(model)), None)
    if not previous:
        return _full_run(verdicts)
    prediction = Prediction(model, previous)
    if not verdicts.snapshot and not prediction.rule.shared:
        mutants = sum(map(has_a_reusable_verdict, previous.records))
        return FullRun(model.target.name, _for_all(prediction), _seconds(previous.pace, mutants))
    reusable = sum(has_a_reusable_verdict(record) for _, record in prediction.placed)
    lost = sum(has_a_reusable_verdict(record) for _, record in prediction.again)
    return PartialRun(
        target=model.target.name,
        retested=len(prediction.again),
        kept=reusable - lost,
        seconds=_seconds(previous.pace, len(prediction.again)),
        is_same_state=verdicts.snapshot is not None,
        retests=_retests(prediction, focus),
        new_code=list(_new_code(prediction, focus)),
        for_a_build=_for_a_build(prediction),
    )


def _for_all(prediction: Prediction) -> list[str]:
    """The changes that every verdict rests on. Where nothing was recorded, that is any."""
    previous, changed = prediction.previous, prediction.rule.changes.changed
    if not previous.recording:
        code = previous.state.code.items() ^ prediction.target_model.state.code.items()
        return sorted({*dict(code), *map(described, changed.reads), *_for_a_build(prediction)})
    shared, units = previous.recording.shared, list(previous.recording.units.items())
    edited = (units[number] for number in numbers_in(shared.code & changed.code))
    files = {unit.file or name for name, unit in edited}
    return sorted(files.union(map(described, shared.reads & changed.reads)))


def _for_a_build(prediction: Prediction) -> list[str]:
    previous, state = prediction.previous, prediction.target_model.state
    inputs = dict(previous.state.build_inputs.items() ^ state.build_inputs.items())
    unread = prediction.rule.changes.changed.reads - previous.all_that_was_read()
    return sorted({*inputs, *files_among(unread)})


def _full_run(verdicts: TargetVerdicts) -> FullRun:
    model, newest = verdicts.target_model, verdicts.ledger.newest()
    if not newest:
        return FullRun(model.target.name)
    changed = {name for name, _ in newest.state.context.items() ^ model.state.context.items()}
    mutants = sum(map(has_a_reusable_verdict, newest.records))
    return FullRun(model.target.name, sorted(changed), _seconds(newest.pace, mutants))


def _seconds(pace: Pace, mutants: int) -> float:
    return pace.start_up + mutants * pace.mutant


def _retests(prediction: Prediction, focus: Focus) -> list[Retest]:
    model = prediction.target_model
    groups: dict[tuple[int, EditedCode | None, str, bool], list[Retest]] = defaultdict(list)
    for node, record in prediction.again:
        file, spans = prediction.where(node, record)
        if focus.meets(model, file, spans):
            line = model.text(file).position(spans[0].start).line
            reason = _reason(prediction, node, record)
            retest = Retest(file, line, record.identity, reason, count=1)
            groups[node, reason.edit, reason.read, reason.connection is Relation.NONE].append(retest)

    retests = [replace(min(group, key=_obscurity), count=len(group)) for group in groups.values()]
    edited_files = {model.program.nodes[node].file for node in prediction.edited}
    return sorted(retests, key=lambda one: (one.file not in edited_files, one.file, one.line))


def _obscurity(retest: Retest) -> tuple[bool, int]:
    """The best example has a test to name, and a short text."""
    return not retest.reason.test, len(retest.example.original)


def _new_code(prediction: Prediction, focus: Focus) -> Iterator[NewCode]:
    model = prediction.target_model
    for file in prediction.unlisted:
        if focus.file in (None, file):
            yield NewCode(file)

    with_mutants = {node for node, _ in prediction.placed}
    for node in sorted(prediction.edited - prediction.edited_tests - with_mutants):
        file, spans = model.program.nodes[node].file, model.program.spans(node)
        if spans and file not in prediction.unlisted and focus.meets(model, file, spans):
            line = model.text(file).position(spans[0].start).line
            yield NewCode(file, line, model.program.nodes[node].name)


# Why a mutant will be tested again


def _reason(prediction: Prediction, node: int, record: Record) -> RetestReason:
    """One edit that makes a verdict stale, and a test that connects the two."""
    verdict, previous = record.verdict, prediction.previous
    if not verdict or not previous.recording:
        return RetestReason(Relation.NONE)
    changed, clean = prediction.rule.changes.changed, previous.recording.clean
    connection = Relation.KILLER if verdict.killed_by else Relation.COVERING_TEST
    tests = previous.tests.keys() & (verdict.killed_by or record.coverage.tests)
    for key in sorted(tests):
        test = previous.tests[key]
        ran = clean.get(key, Footprint()) | clean.get(test.group, Footprint())
        if node in prediction.edited:
            return RetestReason(connection, _described(prediction, node), test.name)
        if ran.meets(changed):
            return replace(_first_change(prediction, ran), connection=connection, test=test.name)

    if node in prediction.edited:
        return RetestReason(Relation.SAME_CODE, _described(prediction, node))
    if verdict.footprint and verdict.footprint.meets(changed):
        return _first_change(prediction, verdict.footprint)
    if node in prediction.named:
        return RetestReason(Relation.NEW_PATH, _described(prediction, prediction.named[node]))
    return _first_change(prediction, changed) if verdict.footprint else RetestReason(Relation.NONE)


def _first_change(prediction: Prediction, footprint: Footprint) -> RetestReason:
    """The first edit to something in a footprint, or else to something that it needs."""
    edits, changed = prediction.edited_units, prediction.rule.changes.changed
    reads, units = footprint.reads & changed.reads, list(numbers_in(footprint.code & changed.code))
    if reads and not units:
        return RetestReason(Relation.OTHER_RUN, read=described(min(reads)))
    own = [edits[number] for number in units if number in edits] or edits.values()
    nodes = (node for edit in own if (node := prediction.node_now(edit)) is not None)
    node = next(nodes, None)
    return RetestReason(Relation.OTHER_RUN, None if node is None else _described(prediction, node))


def _described(prediction: Prediction, node: int) -> EditedCode:
    model = prediction.target_model
    declaration, spans = model.program.nodes[node], model.program.spans(node)
    file = declaration.file
    line = model.text(file).position(spans[0].start).line if spans else 1
    is_new = prediction.previous_hash(file, declaration.name) is None
    return EditedCode(file, line, declaration.name, is_new)
