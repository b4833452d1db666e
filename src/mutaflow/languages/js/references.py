"""Which files a project can reach. They get probes, and the packages beside them are copied.

That is told from the quoted words in its files. A file that this misses still counts for the runs
that load it, though only as a whole.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.projects import (
    LOCK_FILES,
    MARKUP,
    SCRIPTS,
    Packages,
    parent_folders,
    parsed_value,
    strings_in,
)
from mutaflow.languages.paths import folder_of, joined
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
_TSCONFIG = re.compile(r"[tj]sconfig.*\.json")
_QUOTED_WORD = re.compile(rb"""(?<=["'`])[\w@.][\w@./ -]*(?=["'`*$])""")


def is_setting(path: str, tops: Collection[str]) -> bool:
    """Whether a file is a manifest, a lock file or a tool's config, in one of these folders."""
    folder, name = posixpath.split(path)
    return bool(name in LOCK_FILES or _SETTINGS.fullmatch(name)) and (folder or ".") in tops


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
    aliases = [
        alias for path in found if _TSCONFIG.fullmatch(posixpath.basename(path)) for alias in _aliases(tree, path)
    ]
    while pending and len(found) < len(tree.files):
        for place in _places_named_in(tree, packages, aliases, pending.pop()):
            if place not in seen and not place.startswith(f"{project}/"):
                seen.add(place)
                new = set(_files_at(tree, place)) - found
                found |= new
                pending += new
    return frozenset(found)


def _aliases(tree: Tree, tsconfig: str) -> Iterator[tuple[str, str]]:
    """The start of each alias in `paths`, with the folder that it leads to."""
    match parsed_value(tree, tsconfig):
        case {"compilerOptions": {"paths": dict(paths), **options}}:
            base = joined(folder_of(tsconfig), str(options.get("baseUrl", ".")))
            for alias, places in paths.items():
                for place in strings_in(places):
                    yield alias.partition("*")[0], joined(base, folder_of(place.partition("*")[0]))


def _places_named_in(tree: Tree, packages: Packages, aliases: Collection[tuple[str, str]], path: str) -> Iterator[str]:
    """The local packages, the aliases and the relative paths that a file quotes."""
    if not (path.endswith(SCRIPTS + MARKUP) or _SETTINGS.fullmatch(posixpath.basename(path))):
        return
    for word in {quoted.decode() for quoted in _QUOTED_WORD.findall(_text(tree, path))}:
        yield from (folder for start, folder in aliases if start and word.startswith(start))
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


def _text(tree: Tree, path: str) -> bytes:
    """A file's content. Of a bundle it is only the start, where its imports are."""
    with suppress(OSError), (tree.root / path).open("rb") as file:
        if tree.size(path) > LARGEST_SOURCE:
            return file.read(LARGEST_SOURCE)
    with suppress(PermissionError):
        return tree.read(path)
    return b""
