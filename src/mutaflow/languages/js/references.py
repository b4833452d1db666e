"""Which files a project can reach, and which of its scripts anything loads.

Both are told from the quoted words in its files. That finds every import without a parser, and
what it finds besides does no harm.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.projects import (
    LOCK_FILES,
    MARKUP,
    SCRIPTS,
    Packages,
    is_test,
    parent_folders,
)
from mutaflow.languages.paths import joined
from mutaflow.syntax.limits import LARGEST_SOURCE
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

_SETTINGS_FILES = (
    r"package\.json|pnpm-workspace\.yaml|[tj]sconfig.*\.json|\.?stryker.*",
    r"\.(npm|yarn|babel|swc|nvm)rc.*|\.node-version",
    r"babel\.(.*\.)?(config|workspace|projects)\..*",
    *(framework.settings_files for framework in FRAMEWORKS.values()),
)
_SETTINGS = re.compile("|".join(_SETTINGS_FILES))
_QUOTED_WORD = re.compile(rb"""(?<=["'`])[\w@.][\w@./ -]*(?=["'`*$])""")
_END_OF_A_PATH = re.compile(rb"""["'`/ ]([\w@.\[\]-]+)(?=["'`?]|/["'`*$])""")
_ONLY_DOTS = re.compile(rb"""["'`]\.\.?/?["'`]""")
"""A path such as `'..'`, which loads a script without naming it."""
_DECLARES_TESTS = re.compile(rb"^\s*(describe|it|test|suite)\b[\w.]*\(", re.MULTILINE)
_SMALL = 50_000
"""The most bytes of a script that is parsed only because it may be loaded by convention."""
_ALL_SMALL = 500_000
"""The most bytes of all such scripts together."""
_LONGEST_AVERAGE_LINE = 1000


def is_setting(path: str, tops: Collection[str]) -> bool:
    """Whether a file is a manifest, a lock file or a tool's config, in one of these folders."""
    folder, name = posixpath.split(path)
    return bool(name in LOCK_FILES or _SETTINGS.fullmatch(name)) and (folder or ".") in tops


# The files that a project can reach


@until_refresh
def reachable_files(run: Run, packages: Packages) -> frozenset[str]:
    """The project's files, the settings above it, and all that a quoted word in them could mean."""
    tree, project = run.tree, packages.project.folder
    parents = set(parent_folders(tree, project))
    settings_above = {path for path in tree.files if is_setting(path, parents)}
    found = {*tree.under(project), *settings_above}
    # A manifest above the project names every member of the workspace, used or not.
    pending = [path for path in found if path not in settings_above or path.endswith(SCRIPTS)]
    seen = {project, *parents}
    while pending and len(found) < len(tree.files):
        for place in _places_named_in(tree, packages, pending.pop()):
            if place not in seen and not place.startswith(f"{project}/"):
                seen.add(place)
                new = set(_files_at(tree, place)) - found
                found |= new
                pending += new
    return frozenset(found)


def _places_named_in(tree: Tree, packages: Packages, path: str) -> Iterator[str]:
    """The local packages and the relative paths that a file quotes."""
    if not (path.endswith(SCRIPTS + MARKUP) or _SETTINGS.fullmatch(posixpath.basename(path))):
        return
    for word in {quoted.decode() for quoted in _QUOTED_WORD.findall(_text(tree, path))}:
        name_parts = 2 if word.startswith("@") else 1
        package = "/".join(word.split("/")[:name_parts])
        if package in packages.local:
            yield packages.local[package].folder
        elif word.startswith(("./", "../")):
            place = joined((tree.root / path).parent.as_posix(), word)
            yield posixpath.relpath(place, tree.root.as_posix())


def _files_at(tree: Tree, place: str) -> list[str]:
    """The files that a path may mean: with any suffix of a script, or as a folder."""
    stem = posixpath.splitext(place)[0] if place.endswith(SCRIPTS) else place
    named = [place, *(stem + suffix for suffix in (*SCRIPTS, ".json"))]
    files = [path for path in named if path in tree.files]
    if (tree.root / place).is_dir():
        files += tree.under(place)
    return files


# The scripts that something loads


def worth_parsing(tree: Tree, scripts: Collection[str], roots: Collection[str]) -> set[str]:
    """The scripts that `roots` or a test may load. Parsing a bundle takes 500 times its size.

    A test runner loads some scripts by convention, such as mocks. Such a script is parsed if it may
    load a parsed one, because the graph would otherwise miss that use. An edit to any other script
    invalidates the target.
    """
    found = {path for path in scripts if path in roots}
    others = {path for path in scripts if path not in roots and tree.size(path) <= LARGEST_SOURCE}
    tests = {path for path in others if is_test(path) or _DECLARES_TESTS.search(_text(tree, path))}
    found |= _loaded_from(tree, {*roots, *tests}, others) & others

    small = [path for path in others - found if _is_small_and_handwritten(tree, path)]
    if not small:
        return found
    names = {name for path in found for name in _names_of(tree, path)}
    room = _ALL_SMALL
    for path in sorted(small, key=lambda path: (tree.size(path), path)):
        if tree.size(path) <= room and _may_load(_text(tree, path), names):
            found |= _loaded_from(tree, {path}, small)
            room -= tree.size(path)
    return found


def _loaded_from(tree: Tree, roots: set[str], scripts: Iterable[str]) -> set[str]:
    """The roots, and those of the scripts that they load, directly or not.

    A script counts as loaded if a path ends in one of its names, so no alias has to be resolved.
    """
    by_name = defaultdict(list)
    for path in scripts:
        for name in _names_of(tree, path):
            by_name[name].append(path)
    found, pending = set(roots), list(roots)
    while pending and by_name:
        for word in set(_END_OF_A_PATH.findall(_text(tree, pending.pop()))):
            new = set(by_name.pop(word.decode(), ())) - found
            found |= new
            pending += new
    return found


def _may_load(text: bytes, names: set[str]) -> bool:
    """Whether a script may load one of those that have these names."""
    if _ONLY_DOTS.search(text):
        return True
    return any(word.decode() in names for word in _END_OF_A_PATH.findall(text))


def _names_of(tree: Tree, path: str) -> list[str]:
    """The words in which a path to this script may end."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    names = [name, stem, f"{stem}.js"]
    if stem == "index" or tree.size(path) <= _SMALL:
        names.append(posixpath.basename(folder))
    return names


def _is_small_and_handwritten(tree: Tree, path: str) -> bool:
    if tree.size(path) > _SMALL:
        return False
    lines = _text(tree, path).count(b"\n") + 1
    return tree.size(path) <= _LONGEST_AVERAGE_LINE * lines


def _text(tree: Tree, path: str) -> bytes:
    """A file's content. Of a bundle it is only the start, where its imports are."""
    with suppress(OSError), (tree.root / path).open("rb") as file:
        if tree.size(path) > LARGEST_SOURCE:
            return file.read(LARGEST_SOURCE)
    with suppress(PermissionError):
        return tree.read(path)
    return b""
