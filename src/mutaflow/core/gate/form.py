"""The text of mutation-baseline.json, version 1."""

import json
from collections import Counter
from functools import lru_cache
from typing import Any

from mutaflow.core.gate.entries import FIELDS, Baseline, Entry
from mutaflow.model.errors import UsageError
from mutaflow.system.run import BASELINE

VERSION = 1

REPAIR = (
    f"Correct it, or restore it with `git checkout -- {BASELINE}`. "
    "To start afresh and lose its reasons, delete it and run `mutaflow baseline`."
)

_dumps = json.JSONEncoder(ensure_ascii=False).encode


def render(baseline: Baseline) -> str:
    """One survivor a line and no line numbers, so that a diff shows decisions alone, and branches merge."""
    notes = "".join(f"  {_dumps(key)}: {_dumps(value)},\n" for key, value in baseline.notes.items())
    lines = ",".join(f"\n    {line}" for _, line in sorted((entry, _line(entry)) for entry in baseline.entries))
    return f'{{\n  "version": {VERSION},\n{notes}  "survivors": [{lines}\n  ]\n}}\n'


def _line(entry: Entry) -> str:
    return _dumps({name: getattr(entry, name) for name in FIELDS} | dict(sorted(entry.notes.items())))


@lru_cache(maxsize=1)  # several stages of one run read it
def parse(text: str) -> Baseline:
    try:
        document = json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        raise UsageError(f"{BASELINE}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}", REPAIR) from None
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{BASELINE} cannot be read: {error}", REPAIR) from None
    if not isinstance(document, dict):
        raise UsageError(f'{BASELINE} is not an object with "version" and "survivors"', REPAIR)
    _check_version(document.pop("version", None))
    survivors = document.pop("survivors", None)
    if not isinstance(survivors, list):
        raise UsageError(f'{BASELINE} has no "survivors" list', REPAIR)
    return Baseline(tuple(_entry(number, raw) for number, raw in enumerate(survivors, 1)), document)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON reader keeps the last of two equal keys, so rewriting the file would lose the first."""
    value = dict(pairs)
    if len(value) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {_dumps(key)} twice")
    return value


def _check_version(version: object) -> None:
    if type(version) is int and version > VERSION:
        raise UsageError(
            f"{BASELINE} has version {version}, from a newer mutaflow; this one reads version {VERSION}",
            "Upgrade mutaflow. The file was left as it is.",
        )
    if version != VERSION:
        found = 'no "version"' if version is None else f'"version": {_dumps(version)}'
        raise UsageError(f"{BASELINE} has {found}, where the number {VERSION} is expected", REPAIR)


def _entry(number: int, raw: object) -> Entry:
    if not isinstance(raw, dict):
        raise UsageError(f"{BASELINE}: survivor {number} is not an object", REPAIR)
    for name in FIELDS:
        if not isinstance(raw.get(name), str):
            raise UsageError(f'{BASELINE}: survivor {number} has no text for "{name}"', REPAIR)
    return Entry(**{name: raw.pop(name) for name in FIELDS}, notes=raw)
