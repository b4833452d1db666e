"""Which files a project can reach, and which of its scripts anything loads.

Both are told from quoted words. That finds every import without a parser, and what it finds besides does no harm.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from mutaflow.languages.js.projects import LOCK_FILES, MARKUP, SCRIPTS, Packages, folders_above, inside, is_test
from mutaflow.syntax.limits import LARGEST_SOURCE
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

_SETTINGS = re.compile(
    r"package\.json|pnpm-workspace\.yaml|[tj]sconfig.*\.json|\.?stryker.*|\.(npm|yarn|babel|swc|mocha|nvm)rc.*"
    r"|\.node-version|(vite|vitest|jest|babel)\.(.*\.)?(config|workspace|projects)\..*"
)
_QUOTED = re.compile(rb"""(?<=["'`])[\w@.][\w@./ -]*(?=["'`*$])""")
_PATH = re.compile(rb"""["'`/ ]([\w@.\[\]-]+)(?=["'`?]|/["'`*$])""")
_DECLARES_TESTS = re.compile(rb"^\s*(describe|it|test|suite)\b[\w.]*\(", re.MULTILINE)
_SMALL, _ALL_SMALL = 50_000, 500_000
"""The most bytes of one script, and of all such, that are parsed because they may be loaded by convention."""
_RELATIVE = re.compile(rb"""["'`]\.\.?/?["'`]""")
_LONGEST_LINE = 1000


def is_setting(path: str, tops: Collection[str]) -> bool:
    folder, name = posixpath.split(path)
    return bool(name in LOCK_FILES or _SETTINGS.fullmatch(name)) and (folder or ".") in tops


@until_refresh
def reached(run: Run, packages: Packages) -> frozenset[str]:
    """The project's files, the settings above it, and the files outside it that any quoted word in those could mean."""
    return _reached(run.tree, packages)


def worth_parsing(tree: Tree, scripts: Collection[str], roots: Collection[str]) -> set[str]:
    """Those of the scripts that `roots` or a test may load. Parsing a bundle takes 500 times its size.

    A test runner loads some scripts by convention, such as mocks. Such a script is parsed if it may load a parsed one,
    because the graph would otherwise miss that use. An edit to any other script invalidates the target.
    """
    others = {path for path in scripts if path not in roots and tree.size(path) <= LARGEST_SOURCE}
    found = {path for path in scripts if path in roots}
    tests = {path for path in others if is_test(path) or _DECLARES_TESTS.search(_text(tree, path))}
    found |= _loaded(tree, {*roots, *tests}, others) & others
    small = [path for path in others - found if tree.size(path) <= _SMALL and not _is_minified(tree, path)]
    names = {name for path in found for name in _names_of(tree, path)} if small else set()
    room = _ALL_SMALL
    for path in sorted(small, key=lambda path: (tree.size(path), path)):
        if tree.size(path) <= room and _may_load(_text(tree, path), names):
            found |= _loaded(tree, {path}, small)
            room -= tree.size(path)
    return found


def _may_load(text: bytes, names: set[str]) -> bool:
    return bool(_RELATIVE.search(text)) or any(word.decode() in names for word in _PATH.findall(text))


def _names_of(tree: Tree, path: str) -> list[str]:
    """The words in which a path to this script may end."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    stands_for_its_folder = tree.size(path) <= _SMALL or stem == "index"
    return [name, stem, f"{stem}.js", *([posixpath.basename(folder)] if stands_for_its_folder else [])]


def _is_minified(tree: Tree, path: str) -> bool:
    return tree.size(path) > _LONGEST_LINE * (_text(tree, path).count(b"\n") + 1)


def _loaded(tree: Tree, roots: set[str], scripts: Iterable[str]) -> set[str]:
    """A script counts as loaded if a path ends in its name or its folder's, so aliases need not be resolved."""
    called = defaultdict(list)
    for path in scripts:
        for name in _names_of(tree, path):
            called[name].append(path)
    found, pending = set(roots), list(roots)
    while pending and called:
        for word in set(_PATH.findall(_text(tree, pending.pop()))):
            new = set(called.pop(word.decode(), ())) - found
            found |= new
            pending += new
    return found


def _reached(tree: Tree, packages: Packages) -> frozenset[str]:
    folders = set(folders_above(tree, packages.project.folder))
    above = {path for path in tree.files if is_setting(path, folders)}
    found = {*tree.under(packages.project.folder), *above}
    # A manifest above the project names every member of the workspace, used or not.
    pending = [path for path in found if path not in above or path.endswith(SCRIPTS)]
    seen = {packages.project.folder, *folders}
    while pending and len(found) < len(tree.files):
        for place in _places(tree, packages, pending.pop()):
            if place not in seen and not place.startswith(f"{packages.project.folder}/"):
                seen.add(place)
                new = set(_files_at(tree, place)) - found
                found |= new
                pending += new
    return frozenset(found)


def _places(tree: Tree, packages: Packages, path: str) -> Iterable[str]:
    if not (path.endswith(SCRIPTS + MARKUP) or _SETTINGS.fullmatch(posixpath.basename(path))):
        return
    for word in {quoted[0].decode() for quoted in _QUOTED.finditer(_text(tree, path))}:
        name = "/".join(word.split("/")[: 2 if word.startswith("@") else 1])
        if name in packages.local:
            yield packages.local[name].folder
        elif word.startswith(("./", "../")):
            place = inside((tree.root / path).parent.as_posix(), word)
            yield posixpath.relpath(place, tree.root.as_posix())


def _files_at(tree: Tree, place: str) -> list[str]:
    stem = posixpath.splitext(place)[0] if place.endswith(SCRIPTS) else place
    named = [place, *(stem + suffix for suffix in (*SCRIPTS, ".json"))]
    return [
        *(path for path in named if path in tree.files),
        *(tree.under(place) if (tree.root / place).is_dir() else ()),
    ]


def _text(tree: Tree, path: str) -> bytes:
    """Of a bundle, only the start, where its imports are."""
    with suppress(OSError), (tree.root / path).open("rb") as file:
        if tree.size(path) > LARGEST_SOURCE:
            return file.read(LARGEST_SOURCE)
    with suppress(PermissionError):
        return tree.read(path)
    return b""
