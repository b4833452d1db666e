"""The baseline: mutation-baseline.json, the survivors that the user has accepted.

This reads and writes the file, also when git has left conflict markers in it.
It is the user's data, so what cannot be read is never overwritten.
`gate.py` compares results with it.

Version 2 adds marks, look-alikes and derived entries to version 1. An entry may lack its mark, so
a file of version 1 is read as it is, and gains them when it is next brought up to date.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from mutaflow.core.marks import MARK
from mutaflow.model.errors import UsageError
from mutaflow.model.results import Result
from mutaflow.system.files import digest, make_ignored_folder, rewrite
from mutaflow.system.run import BASELINE, STATE

VERSION = 2
FIELDS = ("file", "declaration", "mutator", "original", "replacement", "id")
"""The keys that every entry has, in the order that they are written and sorted by."""
REASON = "reason"
EQUIVALENT = "equivalent"
"""The note that is false if a test could kill the survivor, but is not worth writing."""
EXTRA = "extra"
"""The note by which `accept` marks an extra."""

_MARK, _DERIVED, _LOOK_ALIKES = "mark", "derived", "look_alikes"
_COMMA_AFTER_THE_LAST = re.compile(r",(?=[ \t\r]*\n\s*\])")
"""What is left when a person deletes the last line of a list. No string can hold a line break."""
_REPAIR = (
    f"Correct it, or restore it with `git checkout -- {BASELINE}`. "
    "To start afresh and lose its reasons, delete it and run `mutaflow baseline`."
)
_OURS, _BASE, _THEIRS, _END = _MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
"""Git's conflict markers. No line of JSON can start with one."""
_dumps = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True, order=True)
class BaselineEntry:
    """An accepted survivor."""

    file: str
    declaration: str
    mutator: str
    original: str
    replacement: str
    id: str
    notes: Mapping[str, object] = field(default_factory=dict, compare=False)
    """The keys that a person added, `reason` among them."""
    mark: str = ""
    """What it is matched by. An entry from version 1 has none, and is matched by its id."""
    is_derived: bool = False
    """Whether nobody accepted it by itself: extracting or inlining accepted code made it."""

    @classmethod
    def of(cls, result: Result, notes: Mapping[str, object], mark: str = "") -> "BaselineEntry":
        mutant, identity = result.mutant, result.identity
        return cls(
            mutant.file,
            identity.declaration,
            mutant.mutator,
            identity.original,
            identity.replacement,
            identity.id,
            notes,
            mark,
        )

    @property
    def key(self) -> tuple[str, str]:
        return self.file, self.id

    @property
    def reason(self) -> str:
        return str(self.notes.get(REASON) or "").strip()

    @property
    def is_equivalent(self) -> bool:
        return bool(self.reason) and self.notes.get(EQUIVALENT) is not False

    @property
    def is_extra(self) -> bool:
        return self.notes.get(EXTRA) is True

    def joined_with(self, twin: "BaselineEntry") -> "BaselineEntry":
        """This entry, with what another branch wrote about the same survivor."""
        notes = _notes_of_both(self.notes, twin.notes)
        is_derived = self.is_derived and twin.is_derived
        return replace(self, notes=notes, mark=self.mark or twin.mark, is_derived=is_derived)


class LookAlike(NamedTuple):
    """A mutant that is not accepted, and that could be taken for an entry after a refactoring."""

    file: str
    declaration: str
    mark: str


def _no_source(file: str) -> None:
    return None


@dataclass(frozen=True)
class Baseline:
    entries: tuple[BaselineEntry, ...] = ()
    notes: Mapping[str, object] = field(default_factory=dict)
    """The top-level keys that a person added."""
    look_alikes: tuple[LookAlike, ...] = ()
    source_of: Callable[[str], str | None] = field(default=_no_source, compare=False)
    """Gives the current text of one of its files, or None if that has gone."""
    one_sided: tuple[tuple[BaselineEntry, ...], ...] = field(default=(), compare=False)
    """For each side of a merge conflict, those of the entries that the other side lacks."""

    def without(self, files: Collection[str]) -> "Baseline":
        """The baseline for results that leave these files out, whose entries must excuse no twin."""
        return replace(
            self,
            entries=tuple(entry for entry in self.entries if entry.file not in files),
            look_alikes=tuple(other for other in self.look_alikes if other.file not in files),
        )


# Loading and saving


def load(root: Path) -> Baseline | None:
    """The baseline, or None if there is no file. An unresolved merge is refused."""
    text = _read(root)
    if text is None:
        return None
    if line := _first_marker(text):
        raise UsageError(
            f"{BASELINE}:{line}: unresolved merge conflict",
            "Resolve the other files, then run `mutaflow baseline --prune`: it keeps what either side "
            f"accepted, with the reasons of both. Then `git add {BASELINE}`.",
        )
    return replace(parse(text), source_of=partial(_source, root))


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
    return replace(baseline, source_of=partial(_source, root))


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


def _source(root: Path, file: str) -> str | None:
    try:
        data = (root / file).read_bytes() if (root / file).is_file() else None
    except OSError:
        return None
    return None if data is None else data.decode(json.detect_encoding(data), "replace")


# The text


def render(baseline: Baseline) -> str:
    """One survivor a line and no line numbers, so that a diff shows decisions and branches merge.

    A baseline from version 1 stays in that version until it has a mark.
    """
    entries = baseline.entries
    lists = {
        _DERIVED: _lines(entry for entry in entries if entry.is_derived),
        _LOOK_ALIKES: _lines_of_look_alikes(baseline.look_alikes),
    }
    is_old = entries and not any(entry.mark for entry in entries) and not any(lists.values())
    members = [f'"version": {1 if is_old else VERSION}']
    members += [f"{_dumps(key)}: {_dumps(value)}" for key, value in baseline.notes.items()]
    members.append(_list("survivors", _lines(entry for entry in entries if not entry.is_derived)))
    members += [_list(key, lines) for key, lines in lists.items() if lines]
    return "{\n  " + ",\n  ".join(members) + "\n}\n"


def _list(key: str, lines: Iterable[str]) -> str:
    return f'"{key}": [' + ",".join(f"\n    {line}" for line in lines) + "\n  ]"


def _lines(entries: Iterable[BaselineEntry]) -> list[str]:
    return [line for _, line in sorted((entry, _line(entry)) for entry in entries)]


def _line(entry: BaselineEntry) -> str:
    fields = {name: getattr(entry, name) for name in FIELDS}
    mark = {_MARK: entry.mark} if entry.mark else {}
    return _dumps(fields | dict(sorted(entry.notes.items())) | mark)


def _lines_of_look_alikes(look_alikes: Iterable[LookAlike]) -> list[str]:
    """A line for each declaration, so that edits to two functions change different lines."""
    groups = groupby(sorted(look_alikes), lambda other: (other.file, other.declaration))
    return [_dumps([*place, " ".join(other.mark for other in group)]) for place, group in groups]


@lru_cache(maxsize=1)  # several stages of one run read the same text
def parse(text: str) -> Baseline:
    try:
        document = json.loads(_COMMA_AFTER_THE_LAST.sub("", text), object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        place = f"{BASELINE}:{error.lineno}:{error.colno}"
        raise UsageError(f"{place}: not valid JSON: {error.msg}", _REPAIR) from None
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{BASELINE} cannot be read: {error}", _REPAIR) from None
    if not isinstance(document, dict):
        raise UsageError(f'{BASELINE} is not an object with "version" and "survivors"', _REPAIR)

    version = document.pop("version", None)
    _check_version(version)
    survivors = document.pop("survivors", None)
    if not isinstance(survivors, list):
        raise UsageError(f'{BASELINE} has no "survivors" list', _REPAIR)
    if version == 1:
        _set_aside(document, _DERIVED, _LOOK_ALIKES)
        for raw in survivors:
            _set_aside(raw, _MARK)

    raws = [*survivors, *_optional_list(document, _DERIVED)]
    entries = tuple(_entry(number, raw, is_derived=number > len(survivors)) for number, raw in enumerate(raws, 1))
    rows = enumerate(_optional_list(document, _LOOK_ALIKES), 1)
    look_alikes = tuple(other for number, row in rows for other in _look_alikes(number, row))
    return Baseline(entries, document, look_alikes)


def _set_aside(raw: object, *keys: str) -> None:
    """Renames a person's own keys that version 2 has taken."""
    for key in keys:
        if isinstance(raw, dict) and key in raw:
            own = key
            while own in raw:
                own = f"my_{own}"
            raw[own] = raw.pop(key)


def _optional_list(document: dict[str, Any], key: str) -> list[object]:
    value = document.pop(key, [])
    if not isinstance(value, list):
        raise UsageError(f'{BASELINE}: "{key}" is not a list', _REPAIR)
    return value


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
    if version not in (1, VERSION):
        found = 'no "version"' if version is None else f'"version": {_dumps(version)}'
        raise UsageError(f"{BASELINE} has {found}, where the number {VERSION} is expected", _REPAIR)


def _entry(number: int, raw: object, *, is_derived: bool) -> BaselineEntry:
    if not isinstance(raw, dict):
        raise UsageError(f"{BASELINE}: survivor {number} is not an object", _REPAIR)
    for name in FIELDS:
        if not isinstance(raw.get(name), str):
            raise UsageError(f'{BASELINE}: survivor {number} has no text for "{name}"', _REPAIR)
    mark = raw.pop(_MARK, "")
    if mark != "" and not (isinstance(mark, str) and MARK.fullmatch(mark)):
        raise UsageError(f'{BASELINE}: survivor {number} has a damaged "mark"', _REPAIR)
    fields = {name: raw.pop(name) for name in FIELDS}
    return BaselineEntry(**fields, notes=raw, mark=mark, is_derived=is_derived)


def _look_alikes(number: int, row: object) -> list[LookAlike]:
    match row:
        case [str(file), str(declaration), str(marks)] if all(map(MARK.fullmatch, marks.split())):
            return [LookAlike(file, declaration, mark) for mark in marks.split()]
    raise UsageError(f'{BASELINE}: row {number} of "look_alikes" is damaged', _REPAIR)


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
    unpaired: dict[tuple[str, str], list[BaselineEntry]] = defaultdict(list)
    for entry in theirs.entries:
        unpaired[entry.key].append(entry)
    shared, only_ours = [], []
    for entry in ours.entries:
        if twins := unpaired[entry.key]:
            shared.append(entry.joined_with(twins.pop(0)))
        else:
            only_ours.append(entry)
    only_theirs = [entry for rest in unpaired.values() for entry in rest]
    return Baseline(
        entries=(*shared, *only_ours, *only_theirs),
        notes=_notes_of_both(ours.notes, theirs.notes),
        look_alikes=tuple(dict.fromkeys([*ours.look_alikes, *theirs.look_alikes])),
        one_sided=(tuple(only_ours), tuple(only_theirs)),
    )


def _notes_of_both(ours: Mapping[str, object], theirs: Mapping[str, object]) -> dict[str, object]:
    notes = {**ours, **theirs}
    for key in ours.keys() & theirs.keys():
        if ours[key] != theirs[key]:
            notes[key] = f"{ours[key]} / {theirs[key]}"
    return notes
