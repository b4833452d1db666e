"""What a baseline holds."""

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

FIELDS = ("file", "declaration", "mutator", "original", "replacement", "id")
"""The keys of an entry that we write, in the order that they are written and sorted by."""
REASON = "reason"
EXTRA = "extra"
"""The note by which `accept` marks an extra."""


@dataclass(frozen=True, slots=True, order=True)
class BaselineEntry:
    """An accepted survivor. `id` and `file` are matched; the rest is for whoever reviews the file."""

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
    """The file and id of each entry with a reason whose code was still in that file."""

    def without(self, files: Collection[str]) -> "Baseline":
        """For results that leave these files out: their entries must not be taken for those of twins elsewhere."""
        return replace(self, entries=tuple(entry for entry in self.entries if entry.file not in files))


# Reading and writing mutation-baseline.json. It is the user's data: what cannot be read is never overwritten.


_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def load(root: Path) -> Baseline | None:
    """None if there is no file. An unresolved merge is refused."""
    text = _text_of_file(root)
    if text is None:
        return None
    if line := first_marker(text):
        raise UsageError(
            f"{BASELINE}:{line}: unresolved merge conflict",
            "Resolve the other files, then run `mutaflow baseline`: it records today's survivors, keeps the reasons "
            f"from both sides, and lists any survivor that neither side accepted. Then `git add {BASELINE}`.",
        )
    return _with_todays_files(root, parse(text))


def require(root: Path) -> Baseline:
    if baseline := load(root):
        return baseline
    raise UsageError(
        f"there is no {BASELINE} to verify against",
        "Run `mutaflow baseline` to accept today's survivors, and commit the file.",
    )


def load_both_sides(root: Path) -> Baseline | None:
    """Like `load`, but an unresolved merge gives what either side accepted."""
    text = _text_of_file(root)
    if text is None:
        return None
    if first_marker(text):
        return _with_todays_files(root, unite(*map(parse, sides(text))))
    return _with_todays_files(root, parse(text))


def reasons_stamp(root: Path) -> str:
    """Changes when the reasons may have, and parses nothing. The same for every baseline that has none."""
    path = root / BASELINE
    data = path.read_bytes() if path.is_file() else b""
    return digest(data) if f'"{REASON}"'.encode() in data else ""


def save(root: Path, baseline: Baseline) -> bool:
    """Whether the file had to change."""
    path, data = root / BASELINE, render(baseline).encode("utf-8", "backslashreplace")
    if path.exists() and path.read_bytes() == data:
        return False
    rewrite(path, data, make_ignored_folder(root / STATE))
    return True


def _with_todays_files(root: Path, baseline: Baseline) -> Baseline:
    files = {entry.file for entry in baseline.entries}
    existing = frozenset(file for file in files if os.path.exists(os.path.join(root, file)))

    @cache
    def code_in(file: str) -> str:
        with suppress(OSError):
            data = (root / file).read_bytes()
            text = data.decode(json.detect_encoding(data), "replace")
            return f"{_words(text)}\n{_words(_COMMENT.sub(' ', text))}"
        return ""

    standing = frozenset(
        (entry.file, entry.id)
        for entry in baseline.entries
        if entry.reason and _words(re.sub(r"\w*\.\.\.$", "", entry.original)) in code_in(entry.file)
    )
    return replace(baseline, existing=existing, standing=standing)


def _words(code: str) -> str:
    """With one space around each word and sign, and without what a formatter changes."""
    words = re.findall(r"\w+|[^\s;,()'\"]", code)
    return f" {' '.join(words)} "


def _text_of_file(root: Path) -> str | None:
    try:
        return (root / BASELINE).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(f"{BASELINE} is not UTF-8 text", "Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{BASELINE} cannot be read: {error.strerror}", "Make it a file that you can read.") from None


# The text of mutation-baseline.json, version 1.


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


def _line(entry: BaselineEntry) -> str:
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


def _entry(number: int, raw: object) -> BaselineEntry:
    if not isinstance(raw, dict):
        raise UsageError(f"{BASELINE}: survivor {number} is not an object", REPAIR)
    for name in FIELDS:
        if not isinstance(raw.get(name), str):
            raise UsageError(f'{BASELINE}: survivor {number} has no text for "{name}"', REPAIR)
    return BaselineEntry(**{name: raw.pop(name) for name in FIELDS}, notes=raw)


# A baseline that git left with conflict markers in it.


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
    unpaired: dict[BaselineEntry, list[BaselineEntry]] = defaultdict(list)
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
