"""The cache of outlines. It has one file for each language, and finds an outline by its content."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from mutaflow.model.program import Function
from mutaflow.model.text import Text, recoded
from mutaflow.syntax.outline import Body, Declaration, Outline
from mutaflow.syntax.tree import Source
from mutaflow.system import lock, store
from mutaflow.system.files import digest, make_ignored_folder
from mutaflow.system.run import Run

_VERSIONS_A_FILE = 3
"""The outlines kept of one file: enough to switch branches and back, or for two targets."""
_FILES_A_BATCH = 1000


class Language(NamedTuple):
    name: str
    read: Callable[[bytes], Text]
    outline: Callable[[Sequence[Source]], Iterable[Outline]]
    encodings: Mapping[str, str] = {}
    """The codec of each file that is not in UTF-8."""

    def text(self, run: Run, path: str) -> Text:
        return self.read(recoded(run.tree.read(path), self.encodings.get(path)))


class _Entry(NamedTuple):
    path: str
    outline: str


_Record = store.LargeRecord[dict[str, str]]
"""The head has each entry's key and path. The body has one line for each, with its outline."""


def outlines(run: Run, language: Language, dialects: Mapping[str, str]) -> dict[str, Outline]:
    """The outline of each file, in the order of their paths. Only uncached files are parsed."""
    name, ignored = f"outlines-{language.name}.z", run.tree.git_ignored.intersection(dialects)
    others = {path: dialect for path, dialect in dialects.items() if path not in ignored}
    found = _kept_in(run.state / name, run, language, others)
    if ignored:  # an outline holds the file's names and titles, and CI uploads the state folder
        private = {path: dialects[path] for path in ignored}
        found |= _kept_in(run.tree.home / name, run, language, private)
    return dict(sorted(found.items()))


def _kept_in(
    file: Path,
    run: Run,
    language: Language,
    dialects: Mapping[str, str],
) -> dict[str, Outline]:
    keys = {
        path: digest(f"{run.tree.hash(path)} {dialects[path]}{language.encodings.get(path, '')}")
        for path in sorted(dialects)
    }
    record = store.LargeRecord(file, dict[str, str])
    with lock.for_threads(file):
        entries = record.load(_entries_of) or {}
        missing = list({key: path for path, key in keys.items() if key not in entries}.values())
        for start in range(0, len(missing), _FILES_A_BATCH):
            batch = {path: dialects[path] for path in missing[start : start + _FILES_A_BATCH]}
            for path, outline in _new_outlines(run, language, batch, keys):
                entries[keys[path]] = _Entry(path, _encode(outline))
        if missing:
            current = {key: _Entry(path, entries[key].outline) for path, key in keys.items()}
            make_ignored_folder(run.state)
            older = {key: entry for key, entry in entries.items() if key not in current}
            _save(run, record, current | older)
    return {path: _decode(entries[key].outline) for path, key in keys.items()}


def _new_outlines(
    run: Run,
    language: Language,
    dialects: Mapping[str, str],
    keys: Mapping[str, str],
) -> Iterator[tuple[str, Outline]]:
    paths = list(dialects)
    sources = [Source(language.text(run, path), dialects[path]) for path in paths]
    run.tree.require_unchanged(paths)
    for path, source, outline in zip(paths, sources, language.outline(sources), strict=True):
        yield path, _by_bytes(outline, source.text, keys[path])


def _by_bytes(outline: Outline, text: Text, key: str) -> Outline:
    """The outline, in which every edit counts if the file is not UTF-8.

    All invalid bytes read as U+FFFD, but a compiler may tell them apart.
    """
    if "\ufffd" not in text.value:
        return outline
    declarations = [old._replace(hash=digest(old.hash + key)) for old in outline.declarations]
    return outline._replace(hash=key, signatures=key, declarations=declarations)


def _encode(outline: Outline) -> str:
    return json.dumps(outline, separators=(",", ":"))


def _decode(line: str) -> Outline:
    outline = Outline(*json.loads(line))
    return outline._replace(
        declarations=list(starmap(Declaration, outline.declarations)),
        bodies=list(starmap(Body, outline.bodies)),
        functions=list(starmap(Function, outline.functions)),
    )


def _entries_of(paths: Mapping[str, str], body: bytes) -> dict[str, _Entry]:
    rows = zip(paths.items(), body.decode().split("\n")[:-1], strict=True)
    return {key: _Entry(path, outline) for (key, path), outline in rows}


def _save(run: Run, record: _Record, newest_first: Mapping[str, _Entry]) -> None:
    versions: Counter[str] = Counter()
    paths, lines = {}, []
    for key, (path, outline) in newest_first.items():
        versions[path] += 1
        if versions[path] <= _VERSIONS_A_FILE and path in run.tree.files:
            paths[key] = path
            lines.append(f"{outline}\n")
    record.save(paths, "".join(lines).encode())
