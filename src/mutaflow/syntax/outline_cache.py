"""Outlines by content, one file for a language. A cache: whatever is wrong with it, it is rebuilt."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mutaflow.model.text import Text
from mutaflow.syntax.outline import Body, Declaration, Outline
from mutaflow.syntax.tree import Source
from mutaflow.system import lock, own_code
from mutaflow.system.files import digest, make_ignored_folder, write_atomically
from mutaflow.system.run import Run

_VERSIONS_A_FILE = 3
"""Enough to switch branches and back, and for two targets that compile one file with different symbols."""
_FILES_A_BATCH = 1000


class Language(NamedTuple):
    name: str
    read: Callable[[bytes], Text]
    outline: Callable[[Sequence[Source]], Iterable[Outline]]


class _Entry(NamedTuple):
    path: str
    outline: str


def outlines(run: Run, language: Language, dialects: Mapping[str, str]) -> dict[str, Outline]:
    """The outline of each file, in the order of their paths. Only those that are not cached are parsed."""
    name, ignored = f"outlines-{language.name}.z", run.tree.git_ignored.intersection(dialects)
    others = {path: dialect for path, dialect in dialects.items() if path not in ignored}
    found = _kept_in(run.state / name, run, language, others)
    if ignored:  # an outline holds the file's strings, and CI uploads the state folder
        found |= _kept_in(run.tree.home / name, run, language, {path: dialects[path] for path in ignored})
    return dict(sorted(found.items()))


def _kept_in(file: Path, run: Run, language: Language, dialects: Mapping[str, str]) -> dict[str, Outline]:
    keys = {path: digest(f"{run.tree.hash(path)} {dialects[path]}") for path in sorted(dialects)}
    with lock.for_threads(file):
        entries = _load(file)
        missing = list({key: path for path, key in keys.items() if key not in entries}.values())
        for start in range(0, len(missing), _FILES_A_BATCH):
            batch = missing[start : start + _FILES_A_BATCH]
            sources = [Source(language.read(run.tree.read(path)), dialects[path]) for path in batch]
            run.tree.require_unchanged(batch)
            for path, source, outline in zip(batch, sources, language.outline(sources), strict=True):
                entries[keys[path]] = _Entry(path, _encode(_by_bytes(outline, source.text, keys[path])))
        if missing:
            current = {key: _Entry(path, entries[key].outline) for path, key in keys.items()}
            make_ignored_folder(run.state)
            _save(run, file, current | {key: entry for key, entry in entries.items() if key not in current})
    return {path: _decode(entries[key].outline) for path, key in keys.items()}


def _by_bytes(outline: Outline, text: Text, key: str) -> Outline:
    """Bytes that are not UTF-8 all read as U+FFFD, but a compiler may tell them apart: then every edit counts."""
    if "\ufffd" not in text.value:
        return outline
    declarations = [each._replace(hash=digest(each.hash + key)) for each in outline.declarations]
    return outline._replace(hash=key, declarations=declarations)


def _encode(outline: Outline) -> str:
    return json.dumps(outline, separators=(",", ":"))


def _decode(line: str) -> Outline:
    hashed, starts, ends, strings, error, declarations, bodies, opaque = json.loads(line)
    declared = [Declaration(*each) for each in declarations]
    return Outline(hashed, starts, ends, strings, error, declared, [Body(*each) for each in bodies], opaque)


def _load(file: Path) -> dict[str, _Entry]:
    try:
        version, *lines = zlib.decompress(file.read_bytes()).decode().split("\n")
    except (OSError, ValueError, zlib.error):
        return {}
    rows = (line.split("\t") for line in lines if version == own_code.digest())
    return {key: _Entry(json.loads(path), outline) for key, path, outline in rows}


def _save(run: Run, file: Path, newest_first: Mapping[str, _Entry]) -> None:
    versions: Counter[str] = Counter()
    lines = [own_code.digest()]
    for key, (path, outline) in newest_first.items():
        versions[path] += 1
        if versions[path] <= _VERSIONS_A_FILE and path in run.tree.files:
            lines.append(f"{key}\t{json.dumps(path)}\t{outline}")
    write_atomically(file, zlib.compress("\n".join(lines).encode(), 1))
