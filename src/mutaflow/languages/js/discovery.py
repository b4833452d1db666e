"""Finds the JavaScript and TypeScript packages that `init` proposes as targets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from mutaflow.languages.documents import break_threshold, decoded
from mutaflow.languages.js import projects
from mutaflow.languages.js.config import config_file, read_config
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.projects import MANIFEST, SCRIPTS, Package
from mutaflow.languages.js.tools import CORE
from mutaflow.languages.paths import folders_above, glob_in, holds, is_aside, joined, nearest_file
from mutaflow.languages.protocol import FoundTarget, Note
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_RUNNERS = {CORE, *(name for row in FRAMEWORKS.values() for name in row.provided_by)}
_BROWSER_RUNNERS = {"@playwright/test", "cypress"}
_CODE = (*SCRIPTS, ".vue", ".svelte")
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__", "__mocks__", "e2e"})
_BUILT_FOLDERS = frozenset({"dist", "build", "out", "coverage", "public", "scripts"})
_NO_SOURCE_WORDS = frozenset({"d", "config", "conf", "setup", "workspace"})
"""A file with one of these in its name, as `vite.config.ts` has, is no source."""
_DEFAULT_NODE = "24.x"


@dataclass(frozen=True)
class _FoundPackage:
    """A package of the tree, with the files that show whether it is worth mutating."""

    package: Package
    name: str
    """The name that its target would get."""
    files: Sequence[PurePosixPath]
    """Its files, relative to its folder, without those of the packages inside it."""
    members: frozenset[str]
    """The folders of the members of its package workspace."""
    has_stryker_config: bool

    @property
    def folder(self) -> str:
        return self.package.folder

    @property
    def is_workspace_root(self) -> bool:
        return bool(self.package.member_globs)

    @property
    def names_a_runner(self) -> bool:
        return not self.package.required.isdisjoint(_RUNNERS)

    @property
    def names_a_browser_runner(self) -> bool:
        return not self.package.required.isdisjoint(_BROWSER_RUNNERS)

    @property
    def has_tests(self) -> bool:
        return any(map(_is_test, self.files))

    @property
    def sources(self) -> list[PurePosixPath]:
        return [file for file in self.files if _is_source(file)]


def find_targets(tree: Tree, note: Note) -> list[FoundTarget]:
    return [FoundTarget(target, _min_score(tree, target, note)) for target in find(tree, note)]


def find(tree: Tree, note: Note) -> list[Target]:
    """One target for each package with code, tests and a runner. Each other package gets a note."""
    packages = _found_packages(tree, note)
    reasons = {found.folder: _why_unfit(found, packages) for found in packages}
    fit = [found for found in packages if not reasons[found.folder]]
    chosen = [found for found in fit if not _is_sample(found, packages)] or fit
    targets = [_target(found) for found in chosen]
    taken = {found.folder for found in chosen}
    for root in packages:
        if root.folder in taken:
            continue
        tested = _members_tested_from_root(root, packages)
        if members := [member for member in tested if member.folder not in taken]:
            patterns = tuple(pattern for member in members for pattern in _source_globs(member))
            targets.append(Target(root.name, "js", root.folder, mutate=patterns))
            taken.update(member.folder for member in members)
    for found in packages:
        if found.folder not in taken and not found.is_workspace_root:
            otherwise = "it looks like a sample or a fixture, or is in no workspace"
            note(f"left out {found.package.manifest}: {reasons[found.folder] or otherwise}")
    return targets


def ci_tools(tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
    """One version of Node: the first that a target pins, or else the default."""
    for target in targets:
        path = nearest_file(tree, target.project, ".nvmrc", ".node-version")
        text = decoded(tree.read(path)).strip() if path else ""
        if pinned := re.fullmatch(r"v?(\d+(\.\d+){0,2})", text):
            version = pinned[1]
            return {"node": [version if version.count(".") == 2 else f"{version}.x"]}
    return {"node": [_DEFAULT_NODE] if targets else []}


def _min_score(tree: Tree, target: Target, note: Note) -> float | None:
    """The `thresholds.break` of the target's Stryker config."""
    path = config_file(tree, target.project)
    if not path or b"thresholds" not in tree.read(path):  # a script is not run without cause
        return None
    try:
        options = read_config(tree, path)
    except UsageError as error:
        remedy = "If it has one, set `min_score` on the verify stage"
        note(f"thresholds.break is not taken: {error.what}. {remedy}")
        return None
    return break_threshold(options, path)


def _found_packages(tree: Tree, note: Note) -> list[_FoundPackage]:
    packages = list(_readable_packages(tree, note))
    files: dict[str, list[PurePosixPath]] = {package.folder: [] for package in packages}
    for path in tree.files:
        if owner := next((folder for folder in folders_above(path) if folder in files), None):
            files[owner].append(PurePosixPath(path).relative_to(owner))
    return [
        _FoundPackage(
            package=package,
            name=PurePosixPath(package.name or (tree.root / package.folder).name).name.lower(),
            files=files[package.folder],
            members=frozenset(projects.member_folders(tree, package)),
            has_stryker_config=config_file(tree, package.folder) is not None,
        )
        for package in packages
    ]


def _readable_packages(tree: Tree, note: Note) -> Iterator[Package]:
    for folder in projects.package_folders(tree):
        try:
            yield projects.read_package(tree, folder)
        except UsageError as error:
            note(f"left out {joined(folder, MANIFEST)}: {error.what}")


def _why_unfit(found: _FoundPackage, packages: Sequence[_FoundPackage]) -> str:
    """Why a package cannot be a target. It is empty for one that can."""
    if found.has_stryker_config:
        return ""
    if found.names_a_browser_runner and not found.names_a_runner:
        return "its tests are for Playwright or Cypress, which StrykerJS does not run"
    root = _workspace_root(found, packages)
    if not found.names_a_runner and not (root and root.names_a_runner):
        *first, last = (row.title for row in FRAMEWORKS.values())
        return f"it names none of {', '.join(first)} and {last}, and has no Stryker config"
    if not found.has_tests:
        return "it has no tests"
    return "" if found.sources else "it has no code but its tests"


def _workspace_root(
    found: _FoundPackage,
    packages: Sequence[_FoundPackage],
) -> _FoundPackage | None:
    return next((root for root in packages if found.folder in root.members), None)


def _is_sample(found: _FoundPackage, packages: Sequence[_FoundPackage]) -> bool:
    """Whether a package looks like a sample, a fixture or a built copy, by where it lies."""
    parts = PurePosixPath(found.folder).parts
    if is_aside(found.package.manifest) or not (_TEST_FOLDERS | _BUILT_FOLDERS).isdisjoint(parts):
        return True
    if found.is_workspace_root or _workspace_root(found, packages):
        return False
    # A package that lies in a monorepo, and is no member of it, is none of its products.
    return any(root.is_workspace_root and holds(root.folder, found.folder) for root in packages)


def _members_tested_from_root(
    root: _FoundPackage,
    packages: Sequence[_FoundPackage],
) -> list[_FoundPackage]:
    """The members that have code, if the root of their workspace has a runner and tests."""
    if not root.names_a_runner or not root.has_tests:
        return []
    return [
        member
        for member in packages
        if _workspace_root(member, packages) is root
        and not member.names_a_browser_runner
        and not _is_sample(member, packages)
        and member.sources
    ]


def _target(found: _FoundPackage) -> Target:
    """A package's target. It needs `mutate` if its code is not where StrykerJS looks by default."""
    has_usual_folders = any(file.parts[0] in ("src", "lib") for file in found.sources)
    patterns = () if found.has_stryker_config or has_usual_folders else _source_globs(found)
    return Target(found.name, "js", found.folder, mutate=patterns)


def _source_globs(found: _FoundPackage) -> tuple[str, ...]:
    """The `mutate` patterns for a package's sources, with those that keep its tests out."""
    wanted = sorted(set(map(_glob_for, found.sources)))
    patterns = [glob_in(found.folder, pattern) for pattern in wanted]
    others = [joined(found.folder, str(file)) for file in found.files if not _is_source(file)]
    matched = globs.matching(others, patterns)
    test_folders = (f"**/{name}/**" for name in sorted(_TEST_FOLDERS))
    unwanted = ("**/*.{test,spec}.*", "**/*.d.ts", *test_folders)
    exclusions = [f"!{pattern}" for pattern in unwanted if globs.matching(matched, [pattern])]
    return (*patterns, *exclusions)


def _glob_for(source: PurePosixPath) -> str:
    """A glob for the source's top folder and suffix. A file at the top goes by its name."""
    top, *below = source.parts
    return f"{top}/**/*{source.suffix}" if below else top


def _is_test(file: PurePosixPath) -> bool:
    is_named_so = not {"test", "spec"}.isdisjoint(file.name.split("."))
    is_in_a_test_folder = not _TEST_FOLDERS.isdisjoint(file.parts)
    return file.suffix in _CODE and (is_named_so or is_in_a_test_folder)


def _is_source(file: PurePosixPath) -> bool:
    return (
        file.suffix in _CODE
        and not _is_test(file)
        and not is_aside(str(file))
        and not file.parts[0].startswith(".")
        and file.parts[0] not in _BUILT_FOLDERS
        and _NO_SOURCE_WORDS.isdisjoint(file.name.split(".")[1:])
    )
