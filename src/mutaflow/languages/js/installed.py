"""The installed packages that runs load: their names as reads, and their hashes."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mutaflow.languages.js import tools
from mutaflow.languages.js.projects import MANIFEST, Packages, read_installed
from mutaflow.languages.js.tools import NODE_MODULES
from mutaflow.system.files import digest_of, digest_of_files, read_json
from mutaflow.system.tree import Tree
from mutaflow.system.walk import walk


def name_of(folder: str) -> str:
    """The name that imports the package in this folder."""
    return folder.rpartition(f"{NODE_MODULES}/")[2]


def hash_of_package(tree: Tree, packages: Packages, root: Path, path: str) -> str:
    """A hash of the package at a path from `root`, and of what imports of it and in it resolve to."""
    folder, name = Path(os.path.normpath(root / path)), name_of(path)
    if folder.is_file():
        # A hidden file is a package manager's list of everything, and each package counts by itself.
        return "" if name.startswith(".") else digest_of_files([folder])
    if not (folder / MANIFEST).is_file():
        # This is generated code, such as Prisma's client, or else nothing.
        return digest_of(sorted(file for file, _ in walk(folder, follow_links=False)))
    own = digest_of_files([folder / MANIFEST, folder / read_installed(folder).main])
    needed = _names_under(folder, "dependencies", "peerDependencies")
    importers = [root / package.folder for package in packages.all if name in package.dependencies]
    patches = [file for file in tree.under("patches") if name.rpartition("/")[2] in file]
    return digest_of(
        [
            own,
            [_version_from(folder, dependency) for dependency in needed],
            [_version_from(Path(os.path.normpath(importer)), name) for importer in importers],
            tree.digest(patches),
        ]
    )


def names_used_by(entry: Path) -> set[str]:
    """The names of the package that holds this file, and of all that it depends on."""
    holders = (folder for folder in entry.parents if NODE_MODULES in folder.parts[-3:-1])
    pending = [folder for folder in holders if (folder / MANIFEST).is_file()][:1]
    seen = set(pending)
    while pending:
        for folder in set(_dependencies_of(pending.pop())) - seen:
            seen.add(folder)
            pending.append(folder)
    return {name_of(folder.as_posix()) for folder in seen}


def _dependencies_of(folder: Path) -> Iterator[Path]:
    return filter(None, (tools.resolve(name, folder) for name in _names_under(folder, "dependencies")))


def _names_under(folder: Path, *keys: str) -> list[str]:
    manifest: Mapping[str, Any] = read_json(folder / MANIFEST, dict[str, Any]) or {}
    names: list[str] = []
    for key in keys:
        with suppress(TypeError):
            names += manifest.get(key, ())
    return sorted(map(str, names))


def _version_from(folder: Path, name: str) -> str:
    found = tools.resolve(name, folder)
    return read_installed(found).version if found else ""
