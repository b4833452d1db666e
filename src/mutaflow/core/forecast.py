"""The forecast: what the next run would test, why, and for how long. It runs no test."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mutaflow.core.command import ALL_TESTS
from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Pace, Record, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import Status
from mutaflow.model.results import Identity
from mutaflow.model.text import Span
from mutaflow.model.validation import suggestion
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
    """The edit reaches the test that killed the mutant."""
    COVERING_TEST = auto()
    """It reaches a test that was seen to run the mutant."""
    ANY_TEST = auto()
    """It reaches some test, and any test may depend on the mutant."""
    NEIGHBOUR = auto()
    """It reaches a test in the same class or file as one that runs the mutant."""
    SAME_CODE = auto()
    """The mutant lies in the edited declaration."""
    USED_CODE = auto()
    """The mutant's declaration uses the edited one."""
    NEW_PATH = auto()
    """Edited test code may now lead to the mutant."""
    NONE = auto()
    """No edit is needed, as the mutant has no verdict yet."""


@dataclass(frozen=True)
class RetestReason:
    connection: Relation
    edit: EditedCode | None = None
    """It is None if no declaration can be named, as when one was removed."""
    test: str = ""
    """The name of the test that the edit reaches. It is empty for the suite as a whole."""
    is_observed: bool = False
    """Whether that test was seen to run the edited code. Otherwise it only may."""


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


@dataclass(frozen=True)
class FullRun:
    """A forecast in which every mutant is tested."""

    target: str
    changed: Sequence[str] = ()
    """The files, options and tools that differ from those of the last run."""
    seconds: float | None = None
    """It is None if there is no ledger."""


@dataclass(frozen=True)
class Explanation:
    focus: Focus
    forecasts: Sequence[PartialRun | FullRun]
    unmutated: str = ""
    """The file that was asked about, if it is no source. The focus is then everything."""


def explain(
    tree: Tree,
    targets: Sequence[TargetVerdicts],
    name: str | None,
    line: int | None,
) -> Explanation:
    """A forecast for each target that mutates the named file, or for all."""
    file = None if name is None else _code_file(tree, targets, name)
    holders = [verdicts for verdicts in targets if file in verdicts.target_model.layout.sources]
    focus = Focus(file, line) if holders else Focus()
    forecasts = [_forecast(verdicts, focus) for verdicts in holders or targets]
    return Explanation(focus, forecasts, unmutated="" if holders else file or "")


def _code_file(tree: Tree, targets: Sequence[TargetVerdicts], name: str) -> str:
    """The file may be named from the current folder, or from pipeline.yaml's as in a report."""
    code = [file for verdicts in targets for file in verdicts.target_model.layout.code]
    for path in (Path(name), tree.root / name):
        if (file := tree.relative(path)) in code:
            return file
    remedy = suggestion(name, code) if code else ""
    raise UsageError(f'"{name}" is no code file of any target', remedy)


def _forecast(verdicts: TargetVerdicts, focus: Focus) -> PartialRun | FullRun:
    model = verdicts.target_model
    previous = verdicts.snapshot or next(iter(verdicts.ledger.closest(model.state)), None)
    if not previous:
        return _full_run(verdicts)
    prediction = Prediction(model, previous)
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
    )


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
    model, reasons = prediction.target_model, _Reasons(prediction)
    groups: dict[tuple[int, EditedCode | None, bool], list[Retest]] = defaultdict(list)
    for node, record in prediction.again:
        file, spans = prediction.where(node, record)
        if focus.meets(model, file, spans):
            line = model.text(file).position(spans[0].start).line
            reason = reasons.why(node, record)
            retest = Retest(file, line, record.identity, reason, count=1)
            groups[node, reason.edit, reason.connection is Relation.NONE].append(retest)

    retests = [replace(min(group, key=_obscurity), count=len(group)) for group in groups.values()]
    edited_files = {model.program.nodes[node].file for node in prediction.edited}
    return sorted(retests, key=lambda one: (one.file not in edited_files, one.file, one.line))


def _obscurity(retest: Retest) -> tuple[bool, bool, int]:
    """The best example has a test to name, known to run the edit, and a short text."""
    return not retest.reason.test, not retest.reason.is_observed, len(retest.example.original)


def _new_code(prediction: Prediction, focus: Focus) -> Iterator[NewCode]:
    model = prediction.target_model
    for file in prediction.unlisted:
        if focus.file in (None, file):
            yield NewCode(file)

    with_mutants = {node for node, _ in prediction.placed}
    for node in sorted(prediction.edited - prediction.edited_tests - with_mutants):
        file, spans = str(model.program.nodes[node].file), model.program.spans(node)
        if spans and file not in prediction.unlisted and focus.meets(model, file, spans):
            line = model.text(file).position(spans[0].start).line
            yield NewCode(file, line, model.program.nodes[node].name)


# Why a mutant will be tested again


class _Origin(NamedTuple):
    """The edited declaration that is nearest to some node."""

    node: int
    distance: int


class _Reasons:
    """Finds, for a stale mutant, one edit and one test that account for it."""

    def __init__(self, prediction: Prediction) -> None:
        self._prediction = prediction
        self._model = prediction.target_model
        self._tests = prediction.previous.tests
        self._edit_by_test: dict[str, int | None] = {}

    def why(self, node: int, record: Record) -> RetestReason:
        if not record.verdict:
            return RetestReason(Relation.NONE)
        is_killed = record.status is Status.KILLED
        killers = self._tests.keys() & record.verdict.killed_by if is_killed else set()
        if self._model.reach[node] != record.reach:
            return self._through_its_code(node, killers, record.coverage.tests)

        for connection, tests in self._tests_that_matter(record, killers):
            if affected := (self._tests.keys() & tests) - self._prediction.rule.unaffected:
                test = min(affected, key=lambda key: (not self._runs(key, self._edit_for(key)), key))
                return self._through_a_test(connection, test, self._edit_for(test))
        origin = self._nearest_test_edit.get(node)
        return RetestReason(Relation.NEW_PATH, self._described(origin.node if origin else None))

    def _through_its_code(
        self,
        node: int,
        killers: Collection[str],
        covering: Collection[str],
    ) -> RetestReason:
        """The reason for a mutant whose own declaration is edited, or uses one that is."""
        origin = self._nearest_edit.get(node)
        edit = origin.node if origin else None
        if tests := killers or self._tests.keys() & covering:
            test = min(tests, key=lambda key: (not self._runs(key, edit), key))
            connection = Relation.KILLER if killers else Relation.COVERING_TEST
            return self._through_a_test(connection, test, edit)
        connection = Relation.SAME_CODE if edit == node else Relation.USED_CODE
        return RetestReason(connection, self._described(edit))

    def _tests_that_matter(
        self,
        record: Record,
        killers: set[str],
    ) -> Iterator[tuple[Relation, set[str]]]:
        """The tests on which a verdict rests, the closest to the mutant first."""
        own = killers or set(record.coverage.tests)
        yield Relation.KILLER if killers else Relation.COVERING_TEST, own
        if record.coverage.every_test and not killers:
            yield Relation.ANY_TEST, set(self._tests)
        groups = {self._tests[key].group for key in own if key in self._tests} - {""}
        yield Relation.NEIGHBOUR, {key for key, test in self._tests.items() if test.group in groups}

    def _through_a_test(self, connection: Relation, test: str, edit: int | None) -> RetestReason:
        name = "" if test == ALL_TESTS.key else self._tests[test].name
        return RetestReason(connection, self._described(edit), name, self._runs(test, edit))

    def _described(self, edit: int | None) -> EditedCode | None:
        if edit is None:
            return None
        declaration, spans = self._model.program.nodes[edit], self._model.program.spans(edit)
        file = str(declaration.file)
        line = self._model.text(file).position(spans[0].start).line if spans else 1
        is_new = self._prediction.previous_hash(file, declaration.name) is None
        return EditedCode(file, line, declaration.name, is_new)

    def _runs(self, test: str, edit: int | None) -> bool:
        return edit in self._run_by.get(test, ())

    def _edit_for(self, test: str) -> int | None:
        """The edit that reaches a test: one that it was seen to run, or else the nearest."""
        if test not in self._edit_by_test:
            roots = self._model.program.roots(self._tests[test])
            starts = [*roots, *sorted(self._run_by.get(test, ())), *self._ambient]
            origins = [self._nearest_edit[start] for start in starts if start in self._nearest_edit]
            origins.sort(key=lambda origin: (not self._runs(test, origin.node), origin.distance))
            self._edit_by_test[test] = origins[0].node if origins else None
        return self._edit_by_test[test]

    @cached_property
    def _ambient(self) -> Sequence[int]:
        return self._model.program.ambient(self._tests.values(), self._model.layout.sources)

    @cached_property
    def _run_by(self) -> Mapping[str, set[int]]:
        """For each test, the declarations in which it was seen to run a mutant."""
        nodes = defaultdict(set)
        for node, coverage in {(node, record.coverage) for node, record in self._prediction.placed}:
            for test in coverage.tests:
                nodes[test].add(node)
        return nodes

    @cached_property
    def _nearest_edit(self) -> Mapping[int, _Origin]:
        """For each node that uses edited code, directly or not, the nearest such code."""
        users: dict[int, list[int]] = defaultdict(list)
        for number, node in enumerate(self._model.program.nodes):
            for used in node.uses:
                users[used].append(number)
        return _nearest(self._prediction.edited, users.__getitem__)

    @cached_property
    def _nearest_test_edit(self) -> Mapping[int, _Origin]:
        """For each node that edited test code uses, directly or not, the nearest such code."""
        nodes = self._model.program.nodes
        return _nearest(self._prediction.edited_tests, lambda node: nodes[node].uses)


def _nearest(edits: Iterable[int], next_to: Callable[[int], Iterable[int]]) -> dict[int, _Origin]:
    """A breadth-first search from all the edits at once."""
    origins = {edit: _Origin(edit, 0) for edit in sorted(edits)}
    pending = deque(origins)
    while pending:
        node = pending.popleft()
        for other in next_to(node):
            if other not in origins:
                origins[other] = _Origin(origins[node].node, origins[node].distance + 1)
                pending.append(other)
    return origins
