"""The baseline: mutation-baseline.json, the survivors that the user has accepted.

This reads and writes the file, also when git has left conflict markers in it.
It is the user's data, so what cannot be read is never overwritten.
`gate.py` compares results with it.
"""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from mutaflow.model.errors import UsageError
from mutaflow.model.results import Result
from mutaflow.system.files import digest, make_ignored_folder, rewrite
from mutaflow.system.run import BASELINE, STATE

VERSION = 1
FIELDS = ("file", "declaration", "mutator", "original", "replacement", "id")
"""The keys that we write in an entry, in the order that they are written and sorted by."""
REASON = "reason"
EXTRA = "extra"
"""The note by which `accept` marks an extra."""

_REPAIR = (
    f"Correct it, or restore it with `git checkout -- {BASELINE}`. "
    "To start afresh and lose its reasons, delete it and run `mutaflow baseline`."
)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OURS, _BASE, _THEIRS, _END = _MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
"""Git's conflict markers. No line of JSON can start with one."""
_dumps = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True, order=True)
class BaselineEntry:
    """An accepted survivor. `id` and `file` are matched, and the rest is for a reviewer."""

    file: str
    declaration: str
    mutator: str
    original: str
    replacement: str
    id: str
    notes: Mapping[str, object] = field(default_factory=dict, compare=False)
    """The keys that a person added, `reason` among them."""

    @classmethod
    def of(cls, result: Result, notes: Mapping[str, object]) -> "BaselineEntry":
        mutant, identity = result.mutant, result.identity
        return cls(
            mutant.file,
            identity.declaration,
            mutant.mutator,
            identity.original,
            identity.replacement,
            identity.id,
            notes,
        )

    @property
    def key(self) -> tuple[str, str]:
        return self.file, self.id

    @property
    def reason(self) -> str:
        return str(self.notes.get(REASON) or "").strip()

    @property
    def is_extra(self) -> bool:
        return self.notes.get(EXTRA) is True


@dataclass(frozen=True)
class Baseline:
    entries: tuple[BaselineEntry, ...] = ()
    notes: Mapping[str, object] = field(default_factory=dict)
    """The top-level keys that a person added."""
    existing: frozenset[str] = frozenset()
    """The entries' files that were still there when it was loaded."""
    standing: frozenset[tuple[str, str]] = frozenset()
    """The key of each entry with a reason whose code was still in its file."""

    def without(self, files: Collection[str]) -> "Baseline":
        """The baseline for results that leave these files out, whose entries must excuse no twin."""
        others = tuple(entry for entry in self.entries if entry.file not in files)
        return replace(self, entries=others)


# Loading and saving


def load(root: Path) -> Baseline | None:
    """The baseline, or None if there is no file. An unresolved merge is refused."""
    text = _read(root)
    if text is None:
        return None
    if line := _first_marker(text):
        raise UsageError(
            f"{BASELINE}:{line}: unresolved merge conflict",
            "Resolve the other files, then run `mutaflow baseline`: it records the current survivors, "
            "keeps the reasons from both sides, and lists any survivor that neither side accepted. "
            f"Then `git add {BASELINE}`.",
        )
    return _with_current_files(root, parse(text))


def require(root: Path) -> Baseline:
    if baseline := load(root):
        return baseline
    raise UsageError(
        f"there is no {BASELINE} to verify against",
        "Run `mutaflow baseline` to accept the current survivors, and commit the file.",
    )


def load_both_sides(root: Path) -> Baseline | None:
    """Like `load`, but an unresolved merge gives what either side accepted."""
    text = _read(root)
    if text is None:
        return None
    baseline = _united(*map(parse, _sides(text))) if _first_marker(text) else parse(text)
    return _with_current_files(root, baseline)


def reasons_key(root: Path) -> str:
    """A cache key for the reasons, which parses nothing. It is empty if there are none."""
    path = root / BASELINE
    data = path.read_bytes() if path.is_file() else b""
    return digest(data) if f'"{REASON}"'.encode() in data else ""


def save(root: Path, baseline: Baseline) -> bool:
    """Writes the file, and says whether it had to change."""
    path = root / BASELINE
    data = render(baseline).encode("utf-8", "backslashreplace")
    if path.exists() and path.read_bytes() == data:
        return False
    rewrite(path, data, make_ignored_folder(root / STATE))
    return True


def _read(root: Path) -> str | None:
    try:
        return (root / BASELINE).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(f"{BASELINE} is not UTF-8 text", "Save it as UTF-8.") from None
    except OSError as error:
        what = f"{BASELINE} cannot be read: {error.strerror}"
        raise UsageError(what, "Make it a file that you can read.") from None


def _with_current_files(root: Path, baseline: Baseline) -> Baseline:
    """Notes which of the entries' files and code are still there."""

    @cache
    def code_in(file: str) -> str:
        with suppress(OSError):
            data = (root / file).read_bytes()
            text = data.decode(json.detect_encoding(data), "replace")
            return f"{_words(text)}\n{_words(_COMMENT.sub(' ', text))}"
        return ""

    def still_stands(entry: BaselineEntry) -> bool:
        whole_words = re.sub(r"\w*\.\.\.$", "", entry.original)  # a long original is cut short
        return _words(whole_words) in code_in(entry.file)

    files = {entry.file for entry in baseline.entries}
    with_a_reason = (entry for entry in baseline.entries if entry.reason)
    return replace(
        baseline,
        existing=frozenset(file for file in files if os.path.exists(os.path.join(root, file))),
        standing=frozenset(entry.key for entry in with_a_reason if still_stands(entry)),
    )


def _words(code: str) -> str:
    """The code with one space around each word and sign, and without what a formatter changes."""
    words = re.findall(r"\w+|[^\s;,()'\"]", code)
    return f" {' '.join(words)} "


# The text, in version 1


def render(baseline: Baseline) -> str:
    """One survivor a line and no line numbers, so that a diff shows decisions and branches merge."""
    notes = "".join(f"  {_dumps(key)}: {_dumps(value)},\n" for key, value in baseline.notes.items())
    rows = sorted((entry, _line(entry)) for entry in baseline.entries)
    lines = ",".join(f"\n    {line}" for _, line in rows)
    return f'{{\n  "version": {VERSION},\n{notes}  "survivors": [{lines}\n  ]\n}}\n'


def _line(entry: BaselineEntry) -> str:
    fields = {name: getattr(entry, name) for name in FIELDS}
    return _dumps(fields | dict(sorted(entry.notes.items())))


@lru_cache(maxsize=1)  # several stages of one run read the same text
def parse(text: str) -> Baseline:
    try:
        document = json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        place = f"{BASELINE}:{error.lineno}:{error.colno}"
        raise UsageError(f"{place}: not valid JSON: {error.msg}", _REPAIR) from None
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{BASELINE} cannot be read: {error}", _REPAIR) from None
    if not isinstance(document, dict):
        raise UsageError(f'{BASELINE} is not an object with "version" and "survivors"', _REPAIR)

    _check_version(document.pop("version", None))
    survivors = document.pop("survivors", None)
    if not isinstance(survivors, list):
        raise UsageError(f'{BASELINE} has no "survivors" list', _REPAIR)
    entries = tuple(_entry(number, raw) for number, raw in enumerate(survivors, 1))
    return Baseline(entries, document)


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
        raise UsageError(f"{BASELINE} has {found}, where the number {VERSION} is expected", _REPAIR)


def _entry(number: int, raw: object) -> BaselineEntry:
    if not isinstance(raw, dict):
        raise UsageError(f"{BASELINE}: survivor {number} is not an object", _REPAIR)
    for name in FIELDS:
        if not isinstance(raw.get(name), str):
            raise UsageError(f'{BASELINE}: survivor {number} has no text for "{name}"', _REPAIR)
    return BaselineEntry(**{name: raw.pop(name) for name in FIELDS}, notes=raw)


# Merge conflicts


def _first_marker(text: str) -> int | None:
    """The number of the first line that holds a conflict marker."""
    lines = enumerate(text.split("\n"), 1)
    return next((number for number, line in lines if line.startswith(_MARKERS)), None)


def _sides(text: str) -> tuple[str, str]:
    """The file as each branch has it.

    Other lines are left empty, so that errors name true lines.
    """
    ours, theirs, section = [], [], _END
    for line in text.split("\n"):
        if line.startswith(_MARKERS):
            section, line = line[: len(_END)], ""
        ours.append(line if section in (_OURS, _END) else "")
        theirs.append(line if section in (_THEIRS, _END) else "")
    return "\n".join(ours), "\n".join(theirs)


def _united(ours: Baseline, theirs: Baseline) -> Baseline:
    """What either side accepted, with the notes of both."""
    unpaired: dict[BaselineEntry, list[BaselineEntry]] = defaultdict(list)
    for entry in theirs.entries:
        unpaired[entry].append(entry)
    entries = []
    for entry in ours.entries:
        if twins := unpaired[entry]:
            entry = replace(entry, notes=_notes_of_both(entry.notes, twins.pop(0).notes))
        entries.append(entry)
    entries += [entry for rest in unpaired.values() for entry in rest]
    return Baseline(tuple(entries), _notes_of_both(ours.notes, theirs.notes))


def _notes_of_both(ours: Mapping[str, object], theirs: Mapping[str, object]) -> dict[str, object]:
    notes = {**ours, **theirs}
    for key in ours.keys() & theirs.keys():
        if ours[key] != theirs[key]:
            notes[key] = f"{ours[key]} / {theirs[key]}"
    return notes
