"""Recording a survivor as equivalent: an entry of the baseline, with a reason."""

from dataclasses import replace

from mutaflow.core.gate.entries import EXTRA, REASON, Baseline, Entry
from mutaflow.model.results import Result


def accepted(baseline: Baseline, result: Result, reason: str, *, is_extra: bool) -> Baseline:
    """Its entry gets the reason and keeps its other notes, also where its file has moved. No other entry changes."""
    entries, file = list(baseline.entries), result.mutant.file
    twins = [number for number, entry in enumerate(entries) if entry.id == result.identity.id]
    here = [number for number in twins if entries[number].file == file]
    moved = [number for number in twins if entries[number].file not in baseline.existing]
    notes = {REASON: reason, **({EXTRA: True} if is_extra else {})}
    for number in here or moved[:1]:
        entries[number] = Entry.of(result, {**entries[number].notes, **notes})
    if not here and not moved:
        entries.append(Entry.of(result, notes))
    return replace(baseline, entries=tuple(entries), existing=baseline.existing | {file})
