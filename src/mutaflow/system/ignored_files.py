"""Which git-ignored files a workspace holds.

Most of them are output, logs and dumps, which no test needs. A few are settings or generated source, which tests do.
This is the first guess, from names. If the tests fail without the others, `mutation/needed_files.py` finds out which
of those they read.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mutaflow.system.files import read_record, write_atomically
from mutaflow.system.walk import PROJECT_SUFFIXES

MOST_GUESSED = 4_000_000
"""The bytes of a file or folder that is copied only because code names it."""
_MOST_UNNAMED = 500_000

_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")
_COMPILED = (".cs", ".fs", ".vb", ".razor", ".cshtml", ".xaml", ".resx", ".proto")
_MSBUILD = (*PROJECT_SUFFIXES, ".props", ".targets", ".projitems", ".user", ".runsettings")
_MANIFEST = re.compile(r"package\.json|[tj]sconfig.*\.json|\.mocharc.*|jest\.config\.json|appsettings.*|\.env.*")
_SETTINGS = re.compile(
    r"\.env(\..*)?|.*\.env|\.\w+rc(\..*)?|\.(dev\.vars|nvmrc|node-version|tool-versions|editorconfig)|.*\.(snap|snk)"
    r"|.*(conf|settings|secret|local|lock|package|global|development|test).*\.(json5?|ya?ml|toml|ini|xml)"
    r"|.*\.(config|lock)",
    re.IGNORECASE,
)
_SOURCE_FOLDER = re.compile(r"(^|/)(src|lib|app|config|tests?|specs?|__tests__)/")
_LOG = re.compile(r"(^|/)logs?/|\.(log|out|pid)(\.[\d.-]+)?$", re.IGNORECASE)
_PLACEHOLDERS = (".gitignore", ".gitkeep", ".keep", "README.md")

Sizes = Mapping[str, int]


class IgnoredFiles:
    """The ignored files of a tree, in groups. A group is a folder that holds nothing else, or a single file."""

    def __init__(self, sizes: Sizes, others: Collection[str]) -> None:
        self.sizes = sizes
        self.groups: dict[str, list[str]] = defaultdict(list)
        self.named: set[str] = set()
        """The groups that code names. `guess` finds them."""
        self._others = others
        own = (path for path in others if sizes and posixpath.basename(path) not in _PLACEHOLDERS)
        shared = {folder for parent in {posixpath.dirname(path) for path in own} for folder in _places(parent)}
        for path in sizes:
            group = next(place for place in _places(path) if place not in shared and place.strip("./"))
            self.groups[group].append(path)

    def size_of(self, paths: Iterable[str]) -> int:
        return sum(self.sizes[path] for path in paths)

    def guess(self, mentions_in: Callable[[str], Iterable[str]], mentions: Iterable[str]) -> set[str]:
        """Those that tools load by convention, and those that code names. Code that is taken may name more."""
        projects = tuple({path.rpartition("/")[0] for path in self._others if path.endswith(PROJECT_SUFFIXES)})
        taken = {path for group in self.groups for path in self._by_convention(group, projects)}
        by_name = defaultdict(list)
        for group in self.groups:
            for name in names_of(group):
                by_name[name].append(group)
        unread, new, seen = [*self._others, *taken], set(mentions), set[str]()
        while unread or new:
            new.update(mention for path in unread if _can_name_files(path) for mention in mentions_in(path))
            found = {
                path
                for name, _, below in (mention.partition("/") for mention in new - seen)
                for group in by_name.get(name, ())
                for path in self._named(group, below)
            }
            unread, seen, new = list(found - taken), seen | new, set()
            taken |= found
        return taken

    def _by_convention(self, group: str, projects: Collection[str]) -> Iterator[str]:
        files = self.groups[group]
        is_loose, is_in_a_project = files == [group], any(place in projects for place in ("", *_places(group)))
        is_near_code = (is_loose or _SOURCE_FOLDER.search(group)) and self.size_of(files) <= _MOST_UNNAMED
        for path in files:
            is_built = (is_loose or is_in_a_project) and path.endswith(_COMPILED + _MSBUILD)
            is_loaded = is_near_code and (path.endswith(_SCRIPTS) or _SETTINGS.fullmatch(posixpath.basename(path)))
            if is_built or is_loaded:
                yield path

    def _named(self, group: str, below: str) -> list[str]:
        """Of a large folder, only data that is named itself: a part of its scripts might pass for the whole."""
        self.named.add(group)
        files = [path for path in self.groups[group] if not is_log(path)]
        if self.size_of(files) > MOST_GUESSED:
            place = f"{group}/{below}/"
            files = [path for path in files if f"{path}/".startswith(place) and not path.endswith(_SCRIPTS)]
        return files if self.size_of(files) <= MOST_GUESSED else []


def is_log(path: str) -> bool:
    """Code names a log in order to write it, and it changes all the time."""
    return bool(_LOG.search(path))


def names_of(group: str) -> set[str]:
    """An import may leave a suffix out, or name the one that the file is compiled to."""
    name = posixpath.basename(group)
    stem, suffix = posixpath.splitext(name)
    return {name, stem, f"{stem}.js"} if suffix in (*_SCRIPTS, ".json") else {name}


def _places(path: str) -> Iterator[str]:
    """Each folder on the way to the path, and then the path."""
    parts = path.split("/")
    return ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _can_name_files(path: str) -> bool:
    return path.endswith(_SCRIPTS + _COMPILED + _MSBUILD) or bool(_MANIFEST.fullmatch(posixpath.basename(path)))


class Mentions:
    """Finds the paths in a file that start with a group's name. A file is searched again only when it has changed."""

    def __init__(self, root: Path, stamps: Mapping[str, str], groups: Iterable[str], record: Path) -> None:
        self._root, self._stamps, self._record = root, stamps, record
        self._names = {name for group in groups for name in names_of(group)}
        names, known = read_record(record, tuple[set[str], dict[str, tuple[str, list[str]]]]) or (set(), {})
        self._before = known if self._names <= names else {}
        self._now: dict[str, tuple[str, list[str]]] = {}

    def in_file(self, path: str) -> list[str]:
        stamp, found = self._before.get(path, ("", []))
        if stamp != self._stamps[path]:
            found = []
            with suppress(OSError), (self._root / path).open(encoding="utf-8", errors="replace") as file:
                found = mentions_in(file.read(MOST_GUESSED), self._names, is_manifest=path.endswith(".json"))
        self._now[path] = self._stamps[path], found
        return found

    def in_paths(self, paths: Iterable[str]) -> list[str]:
        return mentions_in(" ".join(f'"{path}"' for path in paths), self._names, is_manifest=False)

    def save(self) -> None:
        if self._now != self._before:
            with suppress(OSError):  # it only saves time
                write_atomically(self._record, json.dumps([sorted(self._names), self._now]))


_BELOW = re.compile(r"""(?:[/\\]+[^\s"'`/\\*$<;{?]+)*""")
_WORD = re.compile(r"[\w.@+-]+")
_MOST_SEARCHED = 50


def mentions_in(text: str, names: Collection[str], *, is_manifest: bool) -> list[str]:
    """Each path in the text that holds one of the names, from that name on.

    A manifest names a folder in order to build into it or to leave it out, so there only a path below it counts.
    """
    if len(names) > _MOST_SEARCHED:  # then it is quicker to go through the text once
        names = [*{*_WORD.findall(text)}.intersection(names), *(name for name in names if " " in name)]
    found = set()
    for name in (name for name in names if name in text):
        for match in re.finditer(rf"{re.escape(name)}(?P<below>{_BELOW.pattern})(?![\w.-])", text):
            before, after = text[max(0, match.start() - 12) : match.start()], text[match.end() : match.end() + 1]
            is_quoted = before.endswith((*"\"'`/\\>)",)) and after in "\"'`/\\<;"
            is_a_path = (match["below"] or "." in name) and not _WORD.match(before[-1:])
            is_a_dependency = re.search(r"(file|link|portal):[./]*$", before)
            if is_a_path or is_a_dependency or (is_quoted and not is_manifest):
                found.add(name + re.sub(r"[/\\]+", "/", match["below"]))
    return sorted(found)
