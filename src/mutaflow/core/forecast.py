"""The forecast: what the next run would test, why, and for how long. It runs no test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.core.prediction import Chains, Prediction
from mutaflow.core.snapshot import Pace, Record, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts
from mutaflow.model.errors import UsageError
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
class Retest:
    """The mutants of one file that will be tested again for the same reason."""

    file: str
    line: int
    first: Identity
    count: int
    chain: tuple[str, ...]
    """The steps from the edit to the mutants."""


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
    """No token has changed since the ledger's snapshot."""
    retests: Sequence[Retest]
    """Those that meet the focus, the shortest chain first."""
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
    model, chains = prediction.target_model, Chains(prediction)
    groups: dict[tuple[str, tuple[str, ...]], list[tuple[int, Record]]] = defaultdict(list)
    for node, record in prediction.again:
        file, spans = prediction.where(node, record)
        if focus.meets(model, file, spans):
            line = model.text(file).position(spans[0].start).line
            groups[file, chains.why(node, record)].append((line, record))

    retests = []
    for (file, chain), mutants in groups.items():
        line, first = min(mutants, key=lambda placed: placed[0])
        retests.append(Retest(file, line, first.identity, len(mutants), chain))
    return sorted(retests, key=lambda retest: len(retest.chain))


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
            yield NewCode(file, line, Chains(prediction).name(node))
