"""A baseline that git left with conflict markers in it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from mutaflow.core.gate.entries import Baseline, Entry

_BEGIN, _BASE, _THEIRS, _END = _MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
"""No line of JSON can start with one of these."""


def first_marker(text: str) -> int | None:
    """Its line number."""
    return next((number for number, line in enumerate(text.split("\n"), 1) if line.startswith(_MARKERS)), None)


def sides(text: str) -> tuple[str, str]:
    """The file as each branch would have it. What is left out becomes empty lines, so that errors name true lines."""
    ours, theirs, part = [], [], _END
    for line in text.split("\n"):
        if line.startswith(_MARKERS):
            part, line = line[: len(_END)], ""
        ours.append(line if part in (_BEGIN, _END) else "")
        theirs.append(line if part in (_THEIRS, _END) else "")
    return "\n".join(ours), "\n".join(theirs)


def unite(ours: Baseline, theirs: Baseline) -> Baseline:
    """What either side accepted, with the notes of both."""
    unpaired: dict[Entry, list[Entry]] = defaultdict(list)
    for entry in theirs.entries:
        unpaired[entry].append(entry)
    entries = [
        replace(entry, notes=_both(entry.notes, unpaired[entry].pop(0).notes)) if unpaired[entry] else entry
        for entry in ours.entries
    ]
    entries += [entry for rest in unpaired.values() for entry in rest]
    return Baseline(tuple(entries), _both(ours.notes, theirs.notes))


def _both(ours: Mapping[str, object], theirs: Mapping[str, object]) -> dict[str, object]:
    differing = {key: f"{ours[key]} / {theirs[key]}" for key in ours if ours[key] != theirs.get(key, ours[key])}
    return {**ours, **theirs, **differing}
