"""Built copies of the sources, such as dist/, and a tripwire that shows whether a test loads one.

Such a copy holds no mutant, so a test that loads it would let every mutant survive.
"""

import json
import posixpath
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mutaflow.languages.documents import decoded, mapping, parse_mapping
from mutaflow.languages.js.projects import Package, Packages
from mutaflow.languages.paths import joined
from mutaflow.model.errors import Untrusted, UsageError
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import Workspace

_OUTPUT_FOLDERS = ("dist", "build", "out", "lib", "cjs", "esm", "es", "compiled", ".output")
_RUNNABLE = (".js", ".mjs", ".cjs")
_MAPS_AND_TYPES = (".map", ".d.ts", ".d.mts", ".d.cts")


def built_files(tree: Tree, packages: Packages, sources: Collection[str]) -> list[str]:
    """The scripts, maps and types in the output folders of each package that has a source."""
    built: list[str] = []
    for package in packages.all:
        own_sources = set(tree.under(package.folder)).intersection(sources)
        if not own_sources:
            continue
        for name in _OUTPUT_FOLDERS:
            files = tree.under(joined(package.folder, name))
            scripts = [path for path in files if path.endswith(_RUNNABLE)]
            may_be_output = scripts and own_sources.isdisjoint(files)
            if may_be_output and _is_output(tree, package, name, scripts, own_sources):
                built += [path for path in files if path.endswith(_RUNNABLE + _MAPS_AND_TYPES)]
    return built


def with_tripwire(tree: Tree, built: Iterable[str], space: Workspace) -> dict[str, bytes]:
    """The built scripts, each with a last line that records that it was loaded.

    A `buildCommand` overwrites that line, because it builds from the mutated sources.
    """
    _tripwire_record(space).unlink(missing_ok=True)
    record = json.dumps(str(_tripwire_record(space)))
    append = "globalThis.process?.getBuiltinModule?.('fs').appendFileSync"
    scripts = {}
    for path in built:
        if path.endswith(_RUNNABLE):
            entry = json.dumps(json.dumps(path))
            scripts[path] = tree.read(path) + f"\n;{append}({record}, {entry} + '\\n');\n".encode()
    return scripts


def require_none_loaded(space: Workspace) -> None:
    """Raises Untrusted if a test in this workspace has loaded a built copy."""
    record = _tripwire_record(space)
    if record.exists():
        loaded = sorted(set(map(json.loads, record.read_bytes().splitlines())))
        raise Untrusted(
            "tests load a built copy of the code, which holds no mutant, so they could never kill one",
            "Import the sources in those tests; or build the copy in the test script, or with "
            '`stryker: {buildCommand: "npm run build"}` on the target; '
            "or leave those tests out with `ignorePatterns`.",
            [f"loaded: {path}" for path in loaded],
        )


def _tripwire_record(space: Workspace) -> Path:
    return space.private / "loaded-copies"


def _is_output(
    tree: Tree,
    package: Package,
    folder_name: str,
    scripts: Iterable[str],
    sources: Collection[str],
) -> bool:
    """Whether a build wrote these scripts. People write to `lib` and `build` too.

    So it takes a script that is named like a source or an entry, and some other sign of a build.
    """
    if folder_name == "dist":
        return True
    stems = {_stem(path) for path in sources}
    twins = [path for path in scripts if _stem(path) in stems or path in package.entries]
    hashes = {tree.hash(path) for path in sources}
    if any(f"{path}.map" in tree.files or tree.hash(path) in hashes for path in twins):
        return True
    return bool(twins) and folder_name in _folders_named_as_output(tree, package)


def _folders_named_as_output(tree: Tree, package: Package) -> set[str]:
    words = [word for text in _texts_about_output(tree, package) for word in text.split()]
    return {word.removeprefix("./").strip("/*").partition("/")[0] for word in words}


def _texts_about_output(tree: Tree, package: Package) -> Iterator[str]:
    """A package's build scripts, its .gitignore, and TypeScript's `outDir`."""
    for name, script in package.scripts.items():
        if "build" in name or "compile" in name:
            yield script.replace("=", " ")
    gitignore = joined(package.folder, ".gitignore")
    if gitignore in tree.files:
        yield decoded(tree.read(gitignore))
    tsconfig = joined(package.folder, "tsconfig.json")
    if tsconfig in tree.files:
        with suppress(UsageError):  # TypeScript reports a damaged one itself
            options = parse_mapping(tree.read(tsconfig), tsconfig).get("compilerOptions")
            yield str(mapping(options, tsconfig).get("outDir", ""))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
