"""Which JavaScript and TypeScript packages are worth mutating."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from mutaflow.languages.documents import mapping, read_mapping, texts
from mutaflow.languages.paths import folder_of, folders_above, glob_in, holds, is_aside, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_RUNNERS = ("vitest", "jest", "mocha", "react-scripts", "@stryker-mutator/core")
_BROWSER_RUNNERS = ("@playwright/test", "cypress")
_CODE = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".vue", ".svelte")
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__", "__mocks__", "e2e"})
_BUILT_FOLDERS = frozenset({"dist", "build", "out", "coverage", "public", "scripts"})
_CONFIGS = ("stryker.conf.", "stryker.config.", ".stryker.conf.", ".stryker.config.")


@dataclass(frozen=True)
class _Package:
    folder: str
    name: str
    names_a_runner: bool
    names_a_browser_runner: bool
    members: tuple[str, ...]
    """Globs of its workspaces' package.json files."""


def find(tree: Tree, note: Callable[[str], None]) -> list[Target]:
    """One target for each package with code, tests and a runner. `note` hears of each package left out."""
    packages = dict(_packages(tree, note))
    files = _own_files(tree, packages)
    reasons = {folder: _why_not(package, packages, files[folder]) for folder, package in packages.items()}
    tested = [folder for folder, reason in reasons.items() if not reason]
    chosen = [folder for folder in tested if not _is_aside(packages[folder], packages)] or tested
    targets = [_target(packages[folder], files[folder]) for folder in chosen]
    for folder, package in packages.items():
        if folder not in chosen and (members := _tested_from_above(package, packages, files, chosen)):
            patterns = tuple(pattern for member in members for pattern in _source_globs(member, files[member]))
            targets.append(Target(package.name, "js", folder, mutate=patterns))
            chosen += members
    for folder, package in packages.items():
        if folder not in chosen and not package.members:
            reason = reasons[folder] or "it looks like a sample or a fixture, or is in no workspace"
            note(f"left out {joined(folder, 'package.json')}: {reason}")
    return targets


def _packages(tree: Tree, note: Callable[[str], None]) -> Iterator[tuple[str, _Package]]:
    for path in tree.files:
        if PurePosixPath(path).name == "package.json":
            try:
                yield folder_of(path), _read(tree, path)
            except UsageError as error:
                note(f"left out {path}: {error.what}")


def _read(tree: Tree, path: str) -> _Package:
    folder, manifest = folder_of(path), read_mapping(tree.root, path)
    needs = {name for key in ("dependencies", "devDependencies") for name in mapping(manifest.get(key) or {}, path)}
    members = manifest.get("workspaces")
    if (pnpm := joined(folder, "pnpm-workspace.yaml")) in tree.files:
        members = read_mapping(tree.root, pnpm)
    patterns = texts(members.get("packages") if isinstance(members, Mapping) else members, f"{path}: workspaces")
    return _Package(
        folder,
        PurePosixPath(str(manifest.get("name") or (tree.root / folder).name)).name.lower(),
        not needs.isdisjoint(_RUNNERS),
        not needs.isdisjoint(_BROWSER_RUNNERS),
        tuple("!" * each.startswith("!") + glob_in(folder, f"{each.lstrip('!')}/package.json") for each in patterns),
    )


def _own_files(tree: Tree, packages: Mapping[str, _Package]) -> dict[str, list[PurePosixPath]]:
    """Each package's files, from its folder, less those of the packages inside it."""
    files: dict[str, list[PurePosixPath]] = {folder: [] for folder in packages}
    for path in tree.files:
        if owner := next((folder for folder in folders_above(path) if folder in packages), None):
            files[owner].append(PurePosixPath(path).relative_to(owner))
    return files


def _why_not(package: _Package, packages: Mapping[str, _Package], files: Sequence[PurePosixPath]) -> str:
    if _is_configured(files):
        return ""
    workspace = _workspace_of(package, packages)
    if package.names_a_browser_runner and not package.names_a_runner:
        return "its tests are for Playwright or Cypress, which StrykerJS does not run"
    if not package.names_a_runner and not (workspace and workspace.names_a_runner):
        return "it names none of Vitest, Jest and Mocha, and has no Stryker config"
    if not any(map(_is_test, files)):
        return "it has no tests"
    return "" if any(map(_is_source, files)) else "it has no code but its tests"


def _workspace_of(package: _Package, packages: Mapping[str, _Package]) -> _Package | None:
    manifest = [joined(package.folder, "package.json")]
    return next((each for each in packages.values() if each.members and globs.chosen(manifest, each.members, ())), None)


def _is_aside(package: _Package, packages: Mapping[str, _Package]) -> bool:
    in_a_monorepo = any(each.members and holds(each.folder, package.folder) for each in packages.values())
    return (
        is_aside(joined(package.folder, "package.json"))
        or not (_TEST_FOLDERS | _BUILT_FOLDERS).isdisjoint(PurePosixPath(package.folder).parts)
        or (in_a_monorepo and not package.members and not _workspace_of(package, packages))
    )


def _tested_from_above(
    root: _Package, packages: Mapping[str, _Package], files: Mapping[str, list[PurePosixPath]], chosen: Sequence[str]
) -> list[str]:
    """The folders of the members that have code and no tests, where the root of their workspace holds some."""
    if not root.names_a_runner or not any(map(_is_test, files[root.folder])):
        return []
    members = [each for each in packages.values() if _workspace_of(each, packages) is root]
    members = [each for each in members if not each.names_a_browser_runner and not _is_aside(each, packages)]
    untested = [each.folder for each in members if each.folder not in chosen]
    return [folder for folder in untested if any(map(_is_source, files[folder]))]


def _target(package: _Package, files: Sequence[PurePosixPath]) -> Target:
    """Without a config, StrykerJS looks in src and lib only."""
    is_usual = _is_configured(files) or any(_is_source(file) and file.parts[0] in ("src", "lib") for file in files)
    return Target(package.name, "js", package.folder, mutate=() if is_usual else _source_globs(package.folder, files))


def _source_globs(folder: str, files: Sequence[PurePosixPath]) -> tuple[str, ...]:
    """A glob for each folder and suffix, and the files at the top by name."""
    sources = [file for file in files if _is_source(file)]
    wanted = {f"{file.parts[0]}/**/*{file.suffix}" if file.parts[1:] else file.name for file in sources}
    patterns = [glob_in(folder, pattern) for pattern in sorted(wanted)]
    others = [joined(folder, str(file)) for file in files if not _is_source(file)]
    unwanted = ("**/*.{test,spec}.*", "**/*.d.ts", *(f"**/{name}/**" for name in sorted(_TEST_FOLDERS)))
    matched = globs.matching(others, patterns)
    return (*patterns, *(f"!{pattern}" for pattern in unwanted if globs.matching(matched, [pattern])))


def _is_configured(files: Sequence[PurePosixPath]) -> bool:
    return any(str(file).startswith(_CONFIGS) for file in files)


def _is_test(file: PurePosixPath) -> bool:
    named = not {"test", "spec"}.isdisjoint(file.name.split("."))
    return file.suffix in _CODE and (named or not _TEST_FOLDERS.isdisjoint(file.parts))


def _is_source(file: PurePosixPath) -> bool:
    return (
        file.suffix in _CODE
        and not _is_test(file)
        and not is_aside(str(file))
        and not file.parts[0].startswith(".")
        and file.parts[0] not in _BUILT_FOLDERS
        and {"d", "config", "conf", "setup", "workspace"}.isdisjoint(file.name.split(".")[1:])
    )
