"""Decides which git-ignored files a workspace holds.

Most of them are output, logs and dumps, which no test needs.
A few are settings or generated source, which tests do need.
This is the first guess, from names.
If the tests fail without the others, `core/needed_files.py` finds out which of those they read.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mutaflow.system import store
from mutaflow.system.walk import PROJECT_SUFFIXES, SCRIPT_SUFFIXES

MOST_GUESSED = 4_000_000
"""The most bytes of a file or folder that is copied only because code names it."""
_MOST_UNNAMED = 500_000

_COMPILED = (".cs", ".fs", ".vb", ".razor", ".cshtml", ".xaml", ".resx", ".proto")
_MSBUILD = (*PROJECT_SUFFIXES, ".props", ".targets", ".projitems", ".user", ".runsettings")
_MANIFEST = re.compile(
    r"package\.json|[tj]sconfig.*\.json|\.mocharc.*|jest\.config\.json"  # of JavaScript tools
    r"|appsettings.*|\.env.*"
)
_SETTINGS = re.compile(
    r"\.env(\..*)?|.*\.env|\.\w+rc(\..*)?|.*\.(snap|snk)"
    r"|\.(dev\.vars|nvmrc|node-version|tool-versions|editorconfig)"
    r"|.*(conf|settings|secret|local|lock|package|global|development|test)"
    r".*\.(json5?|ya?ml|toml|ini|xml)"
    r"|.*\.(config|lock)",
    re.IGNORECASE,
)
_SOURCE_FOLDER = re.compile(r"(^|/)(src|lib|app|config|tests?|specs?|__tests__)/")
_LOG = re.compile(r"(^|/)logs?/|\.(log|out|pid)(\.[\d.-]+)?$", re.IGNORECASE)
_PLACEHOLDERS = (".gitignore", ".gitkeep", ".keep", "README.md")

Sizes = Mapping[str, int]


class IgnoredFiles:
    """The ignored files of a tree, in groups.

    A group is a folder that holds nothing but ignored files, or a single file.
    """

    def __init__(self, sizes: Sizes, others: Collection[str]) -> None:
        self.sizes = sizes
        self.groups: dict[str, list[str]] = defaultdict(list)
        self.named: set[str] = set()
        """The groups that code names. `guess` finds them."""
        self._others = others
        own = (path for path in others if sizes and posixpath.basename(path) not in _PLACEHOLDERS)
        parents = {posixpath.dirname(path) for path in own}
        shared = {folder for parent in parents for folder in _places(parent)}
        for path in sizes:
            unshared = (place for place in _places(path) if place not in shared)
            group = next(place for place in unshared if place.strip("./"))
            self.groups[group].append(path)

    def size_of(self, paths: Iterable[str]) -> int:
        return sum(self.sizes[path] for path in paths)

    def guess(
        self,
        mentions_in: Callable[[str], Iterable[str]],
        mentions: Iterable[str],
    ) -> set[str]:
        """The files that tools load by convention, and those that code names.

        Code that is taken may name more.
        """
        project_files = (path for path in self._others if path.endswith(PROJECT_SUFFIXES))
        projects = {path.rpartition("/")[0] for path in project_files}
        taken = {path for group in self.groups for path in self._by_convention(group, projects)}
        by_name = defaultdict(list)
        for group in self.groups:
            for name in names_of(group):
                by_name[name].append(group)
        unread, new, seen = [*self._others, *taken], set(mentions), set[str]()
        while unread or new:
            for path in filter(_can_name_files, unread):
                new.update(mentions_in(path))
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
        is_loose = files == [group]
        is_in_a_project = any(place in projects for place in ("", *_places(group)))
        is_near_code = is_loose or _SOURCE_FOLDER.search(group)
        may_be_loaded = is_near_code and self.size_of(files) <= _MOST_UNNAMED
        for path in files:
            is_built = (is_loose or is_in_a_project) and path.endswith(_COMPILED + _MSBUILD)
            if is_built or (may_be_loaded and _is_script_or_settings(path)):
                yield path

    def _named(self, group: str, below: str) -> list[str]:
        """The files to take from a group that code names.

        Of a large folder, it is only the data that is named itself.
        A part of its scripts might pass for the whole.
        """
        self.named.add(group)
        files = [path for path in self.groups[group] if not is_log(path)]
        if self.size_of(files) > MOST_GUESSED:
            place = f"{group}/{below}/"
            named = (path for path in files if f"{path}/".startswith(place))
            files = [path for path in named if not path.endswith(SCRIPT_SUFFIXES)]
        return files if self.size_of(files) <= MOST_GUESSED else []


def is_log(path: str) -> bool:
    """Whether this is a log. Code names one in order to write it, and it changes all the time."""
    return bool(_LOG.search(path))


def names_of(group: str) -> set[str]:
    """The names that code may call a group by. An import may drop a suffix, or use `.js`."""
    name = posixpath.basename(group)
    stem, suffix = posixpath.splitext(name)
    return {name, stem, f"{stem}.js"} if suffix in (*SCRIPT_SUFFIXES, ".json") else {name}


def _places(path: str) -> Iterator[str]:
    """Each folder on the way to the path, and then the path."""
    parts = path.split("/")
    return ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _is_script_or_settings(path: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES) or bool(_SETTINGS.fullmatch(posixpath.basename(path)))


def _can_name_files(path: str) -> bool:
    is_code = path.endswith(SCRIPT_SUFFIXES + _COMPILED + _MSBUILD)
    return is_code or bool(_MANIFEST.fullmatch(posixpath.basename(path)))


_Found = dict[str, tuple[str, list[str]]]
"""For each file, its stat key and the paths that were found in it."""


class Mentions:
    """Finds the paths in a file that start with a group's name.

    A file is searched again only when it has changed.
    """

    def __init__(
        self,
        root: Path,
        stat_keys: Mapping[str, str],
        groups: Iterable[str],
        cache: Path,
    ) -> None:
        self._root, self._stat_keys = root, stat_keys
        self._names = {name for group in groups for name in names_of(group)}
        self._record = store.CachedRecord(cache, tuple[set[str], _Found])
        names, known = self._record.load() or (set(), {})
        self._before = known if self._names <= names else {}
        self._now: _Found = {}

    def in_file(self, path: str) -> list[str]:
        searched_at, found = self._before.get(path, ("", []))
        if searched_at != self._stat_keys[path]:
            found = self._search(path)
        self._now[path] = self._stat_keys[path], found
        return found

    def in_paths(self, paths: Iterable[str]) -> list[str]:
        return mentions_in(" ".join(f'"{path}"' for path in paths), self._names, is_manifest=False)

    def save(self) -> None:
        if self._now != self._before:
            with suppress(OSError):  # it only saves time
                self._record.save((self._names, self._now))

    def _search(self, path: str) -> list[str]:
        source = self._root / path
        with suppress(OSError), source.open(encoding="utf-8", errors="replace") as file:
            text = file.read(MOST_GUESSED)
            return mentions_in(text, self._names, is_manifest=path.endswith(".json"))
        return []


_BELOW = re.compile(r"""(?:[/\\]+[^\s"'`/\\*$<;{?]+)*""")
_WORD = re.compile(r"[\w.@+-]+")
_MOST_SEARCHED = 50


def mentions_in(text: str, names: Collection[str], *, is_manifest: bool) -> list[str]:
    """Each path in the text that holds one of the names, from that name on.

    A manifest names a folder in order to build into it or to leave it out.
    So there, only a path below the folder counts.
    """
    if len(names) > _MOST_SEARCHED:  # then it is quicker to go through the text once
        with_spaces = [name for name in names if " " in name]
        names = [*set(_WORD.findall(text)).intersection(names), *with_spaces]
    found = set()
    for name in (name for name in names if name in text):
        for match in re.finditer(rf"{re.escape(name)}(?P<below>{_BELOW.pattern})(?![\w.-])", text):
            before = text[max(0, match.start() - 12) : match.start()]
            after = text[match.end() : match.end() + 1]
            is_quoted = before.endswith((*"\"'`/\\>)",)) and after in "\"'`/\\<;"
            is_a_path = (match["below"] or "." in name) and not _WORD.match(before[-1:])
            is_a_dependency = re.search(r"(file|link|portal):[./]*$", before)
            if is_a_path or is_a_dependency or (is_quoted and not is_manifest):
                found.add(name + re.sub(r"[/\\]+", "/", match["below"]))
    return sorted(found)
