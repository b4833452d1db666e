"""What the next run would test, why, and for how long. It runs no test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from mutaflow.core.prediction import Chains, Prediction
from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts, has_a_reusable_verdict
from mutaflow.model.text import Span, counted

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Focus:
    """The file, or the line in it, that a person asked about."""

    file: str | None = None
    line: int | None = None

    def meets(self, target_model: TargetModel, file: str, spans: Sequence[Span]) -> bool:
        if self.file != file:
            return self.file is None
        places = map(target_model.text(file).location, spans)
        return self.line is None or any(start.line <= self.line <= end.line for start, end in places)


def forecast(verdicts: TargetVerdicts, focus: Focus) -> Iterator[str]:
    target_model = verdicts.target_model
    pasts = [verdicts.snapshot] if verdicts.snapshot else verdicts.ledger.closest(target_model.state)
    if not pasts:
        why = _why_all(target_model, verdicts.ledger.newest())
        yield f"{target_model.target.name}: all mutants would be tested, as {why}"
        return
    prediction = Prediction(target_model, pasts[0])
    again, kept = prediction.again, sum(map(has_a_reusable_verdict, (record for _, record in prediction.placed)))
    kept -= sum(has_a_reusable_verdict(record) for _, record in again)
    if verdicts.snapshot and not again:
        yield f"{target_model.target.name}: nothing would be tested: no token changed, and all {kept} verdicts hold"
        return
    yield (
        f"{target_model.target.name}: about {counted(len(again), 'mutant')} would be tested again, "
        f"and {counted(kept, 'verdict')} kept; that takes {_time(pasts[0], len(again))}"
    )
    paragraphs = [*_reasons(prediction, focus), *_new_code(prediction, focus)]
    yield from paragraphs if focus.file else paragraphs[:_MOST_SHOWN]
    if not focus.file and paragraphs[_MOST_SHOWN:]:
        yield f"\n... and {len(paragraphs) - _MOST_SHOWN} more. Name a FILE or FILE:LINE to see all of its own."
    if focus.file and not paragraphs:
        yield f"\n{focus.file}{f':{focus.line}' if focus.line else ''}: no edit reaches a mutant here"


def _reasons(prediction: Prediction, focus: Focus) -> Iterator[str]:
    """One paragraph for the mutants of a declaration that share a reason."""
    target_model, chains = prediction.target_model, Chains(prediction)
    groups: dict[tuple[str, tuple[str, ...]], list[tuple[int, Record]]] = defaultdict(list)
    for node, record in prediction.again:
        file, spans = prediction.where(node, record)
        if focus.meets(target_model, file, spans):
            groups[file, chains.why(node, record)].append(
                (target_model.text(file).position(spans[0].start).line, record)
            )
    for (file, chain), mutants in sorted(groups.items(), key=lambda group: len(group[0][1])):
        (line, first), more = min(mutants, key=lambda each: each[0]), len(mutants) - 1
        change = f"{first.identity.original} -> {first.identity.replacement}"
        yield "\n".join(
            [f"\n{file}:{line}  {change}{f', and {more} more' if more else ''}", *(f"    {x}" for x in chain)]
        )


def _new_code(prediction: Prediction, focus: Focus) -> Iterator[str]:
    target_model, known = prediction.target_model, {node for node, _ in prediction.placed}
    for file in prediction.unlisted:
        if focus.file in (None, file):
            yield f"\n{file}\n    is new among the sources, so all its mutants would be tested"
    for node in sorted(prediction.edited - prediction.edited_tests - known):
        file, spans = str(target_model.program.nodes[node].file), target_model.program.spans(node)
        if spans and file not in prediction.unlisted and focus.meets(target_model, file, spans):
            line = target_model.text(file).position(spans[0].start).line
            name = Chains(prediction).name(node)
            yield f"\n{file}:{line}\n    {name} is new or edited, so any mutant in it would be tested"


def _why_all(target_model: TargetModel, newest: Snapshot | None) -> str:
    if not newest:
        return "there is no ledger yet"
    changed = sorted({name for name, _ in newest.state.context.items() ^ target_model.state.context.items()})
    named = ", ".join(changed[:5]) + (f" and {len(changed) - 5} more" if changed[5:] else "")
    count = sum(map(has_a_reusable_verdict, newest.records))
    return f"{named} changed, which any verdict may depend on; that takes {_time(newest, count)}"


def _time(past: Snapshot, mutants: int) -> str:
    seconds = max(1, round(past.pace.start_up + mutants * past.pace.mutant))
    return f"about {seconds} s" if seconds < 120 else f"about {timedelta(seconds=seconds)}"
