"""Built copies of the sources, and a tripwire that shows whether a test loads one."""

import json
import posixpath
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from mutaflow.languages.js.projects import Package, Packages, inside
from mutaflow.model.errors import Untrusted
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import Workspace

_MAYBE_BUILT = ("build", "out", "lib", "cjs", "esm", "es", "compiled", ".output")
_RUNNABLE = (".js", ".mjs", ".cjs")
_BESIDE_THEM = (".map", ".d.ts", ".d.mts", ".d.cts")


def built_files(tree: Tree, packages: Packages, sources: Collection[str]) -> list[str]:
    """The scripts, maps and types in the output folders of each package that has a file to mutate."""
    found: list[str] = []
    for package in packages.all:
        if own := set(tree.under(package.folder)).intersection(sources):
            for name in ("dist", *_MAYBE_BUILT):
                files = tree.under(inside(package.folder, name))
                scripts = [path for path in files if path.endswith(_RUNNABLE)]
                if scripts and own.isdisjoint(files) and _is_output(tree, package, name, scripts, own):
                    found += (path for path in files if path.endswith(_RUNNABLE + _BESIDE_THEM))
    return found


def with_tripwire(tree: Tree, built: Iterable[str], space: Workspace) -> dict[str, bytes]:
    """A line at the end of each script. A `buildCommand` overwrites it, as it builds from the mutated sources."""
    _record(space).unlink(missing_ok=True)
    record = json.dumps(str(_record(space)))
    append = "globalThis.process?.getBuiltinModule?.('fs').appendFileSync"
    return {
        path: tree.read(path) + f"\n;{append}({record}, {json.dumps(json.dumps(path))} + '\\n');\n".encode()
        for path in built
        if path.endswith(_RUNNABLE)
    }


def require_unloaded(space: Workspace) -> None:
    """Refuses a target whose tests have tripped the wire."""
    record = _record(space)
    if record.exists():
        loaded = sorted(set(map(json.loads, record.read_bytes().splitlines())))
        raise Untrusted(
            "tests load a built copy of the code, which holds no mutant, so they could never kill one",
            "Import the sources in those tests; or build the copy in the test script, or with "
            '`stryker: {buildCommand: "npm run build"}` on the target; or leave those tests out with `ignorePatterns`.',
            [f"loaded: {path}" for path in loaded],
        )


def _record(space: Workspace) -> Path:
    return space.private / "loaded-copies"


def _is_output(tree: Tree, package: Package, name: str, scripts: list[str], sources: Iterable[str]) -> bool:
    """`lib` and `build` may hold what people wrote: it takes a likeness to the sources, and a sign of a build."""
    if name == "dist":
        return True
    stems = {_stem(path) for path in sources}
    twins = [path for path in scripts if _stem(path) in stems or path in package.entries]
    hashes = {tree.hash(path) for path in sources}
    if any(f"{path}.map" in tree.files or tree.hash(path) in hashes for path in twins):
        return True
    return bool(twins) and name in _named_as_output(tree, package)


def _named_as_output(tree: Tree, package: Package) -> set[str]:
    """The words of its build scripts, the lines of its .gitignore, and TypeScript's `outDir`."""
    ignore, tsconfig = (inside(package.folder, name) for name in (".gitignore", "tsconfig.json"))
    texts = [text.replace("=", " ") for key, text in package.scripts.items() if "build" in key or "compile" in key]
    if ignore in tree.files:
        texts.append(tree.read(ignore).decode("utf-8-sig", "replace"))
    if tsconfig in tree.files:
        import json5

        with suppress(ValueError, KeyError, TypeError):
            texts.append(str(json5.loads(tree.read(tsconfig).decode("utf-8-sig"))["compilerOptions"]["outDir"]))
    return {word.removeprefix("./").strip("/*").partition("/")[0] for text in texts for word in text.split()}


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
