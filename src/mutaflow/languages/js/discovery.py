"""Finds the JavaScript and TypeScript packages that `init` proposes as targets, and what targets miss."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from mutaflow.languages.documents import break_threshold, decoded
from mutaflow.languages.js import projects, selection
from mutaflow.languages.js.config import config_file, config_of, guessed_config, read_config
from mutaflow.languages.js.frameworks import IN_SOURCE_TEST, STRYKER_RUNNERS
from mutaflow.languages.js.layout import sources_of
from mutaflow.languages.js.projects import MANIFEST, Package, is_test
from mutaflow.languages.js.roles import TEST_FOLDERS, PackageFiles, is_code, is_named_as_a_test
from mutaflow.languages.js.tools import CORE
from mutaflow.languages.paths import folder_of, folders_above, holds, is_aside, joined, nearest_file
from mutaflow.languages.protocol import FoundTarget, Note
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.text import counted, folded
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

_RUNNERS = {CORE, *(name for row in STRYKER_RUNNERS.values() for name in row.provided_by)}
_BROWSER_RUNNERS = {"@playwright/test", "cypress"}
_NO_PLACE_FOR_A_PRODUCT = TEST_FOLDERS | {"e2e", "dist", "build", "out", "coverage", "public", "scripts"}
_DEFAULT_NODE = "24.x"
_OLDEST_NODE = 22


@dataclass(frozen=True)
class _FoundPackage:
    """A package of the tree, with the files that show whether it is worth mutating."""

    package: Package
    name: str
    """The name that its target would get."""
    files: PackageFiles
    """Its files, without those of the packages and the .NET projects inside it."""
    inner_folders: Sequence[str]
    """The folders of those packages and projects, if they hold scripts."""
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
    def has_a_test_script(self) -> bool:
        """The script that `npm init` writes is none, nor is one that drives a browser."""
        script = self.package.scripts.get("test", "")
        return bool(script.strip()) and not re.search("no test specified|playwright|cypress", script)

    @property
    def names_a_browser_runner(self) -> bool:
        return not self.package.required.isdisjoint(_BROWSER_RUNNERS)

    @property
    def has_tests(self) -> bool:
        return bool(self.files.unit_tests)

    @property
    def sources(self) -> list[str]:
        return self.files.product


def find_targets(tree: Tree, note: Note) -> list[FoundTarget]:
    """One target for each package with code, tests and a runner. Each other package gets a note."""
    packages = _found_packages(tree, note)
    reasons = {found.folder: _why_unfit(found, packages) for found in packages}
    fit = [found for found in packages if not reasons[found.folder]]
    chosen = [found for found in fit if not _is_sample(found, packages)] or fit
    groups = {found.folder: [found] for found in chosen}
    for root in packages:
        if members := _members_tested_from_root(root, packages, groups.keys()):
            groups = {folder: group for folder, group in groups.items() if group[0] not in members}
            groups[root.folder] = [root, *members]
    taken = {found.folder for group in groups.values() for found in group}
    for found in packages:
        if found.folder not in taken and (found.sources or not found.is_workspace_root):
            otherwise = "it looks like a sample or a fixture, or is in no workspace"
            note(f"left out {found.package.manifest}: {reasons[found.folder] or otherwise}")
    names = [group[0].name for group in groups.values()]
    return [_proposal(tree, group, names, note) for group in groups.values()]


def unheld(run: Run, targets: Sequence[Target], files: Collection[str]) -> list[str]:
    """Those of the files that are the product's scripts, and that none of the targets mutates."""
    tree = run.tree
    left = {path for path in files if is_code(path) and not is_named_as_a_test(path)}
    for target in targets:
        if left.isdisjoint(tree.under(joined(".", target.project))):
            continue
        is_a_script = not (config_file(tree, target.project) or ".json").endswith(".json")
        config = config_of(run, target) if is_a_script else guessed_config(tree, target)
        left.difference_update(sources_of(tree, target, config))
    packages = _found_packages(tree, lambda _: None) if left else []
    of_targets, found = {joined(".", target.project) for target in targets}, []
    for package in packages:
        if package.folder in of_targets or not _is_sample(package, packages):
            own = package.files
            names = [name for name in own.code if own.path(name) in left]
            # Telling the product from the rest takes a read of every file, so tests are passed over first.
            names = [name for name in names if name.partition("/")[0] not in TEST_FOLDERS]
            found += [own.path(name) for name in names if name not in own.signs]
    return found


def ci_tools(tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
    """One version of Node: the first that a target pins, or else the default. StrykerJS needs a recent one."""
    for target in targets:
        path = nearest_file(tree, target.project, ".nvmrc", ".node-version")
        text = decoded(tree.read(path)).strip() if path else ""
        if pinned := re.fullmatch(r"v?(\d+(\.\d+){0,2})", text):
            version = pinned[1] if int(pinned[1].partition(".")[0]) >= _OLDEST_NODE else str(_OLDEST_NODE)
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
    readable = list(_readable_packages(tree, note))
    members = {package.folder: frozenset(projects.member_folders(tree, package)) for package in readable}
    packages = [package for package in readable if not _only_marks_a_folder(tree, package, members)]
    of_dotnet = [folder_of(path) for path in tree.files if path.endswith(PROJECT_SUFFIXES)]
    names: dict[str, list[str]] = {folder: [] for folder in (*of_dotnet, *(found.folder for found in packages))}
    ignored = tree.git_ignored
    for path in (path for path in tree.files if path not in ignored):
        if owner := next((folder for folder in folders_above(path) if folder in names), None):
            names[owner].append(path.removeprefix(f"{owner}/"))
    with_code = [folder for folder in names if any(map(is_code, names[folder]))]
    return [
        _FoundPackage(
            package=package,
            name=PurePosixPath(package.name or (tree.root / package.folder).name).name.lower(),
            files=PackageFiles(tree, package, names[package.folder]),
            inner_folders=[folder for folder in with_code if holds(package.folder, folder) and folder != "."],
            members=members[package.folder],
            has_stryker_config=config_file(tree, package.folder) is not None,
        )
        for package in packages
    ]


def _only_marks_a_folder(tree: Tree, package: Package, members: Mapping[str, Collection[str]]) -> bool:
    """Whether a package.json is there for its `type` alone, in the midst of another package."""
    if package.name or package.dependencies or package.scripts or config_file(tree, package.folder):
        return False
    is_inside = any(folder in members for folder in folders_above(package.folder))
    return is_inside and not any(package.folder in folders for folders in members.values())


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
    root = _workspace_root(found, packages)
    if not (found.names_a_runner or found.has_a_test_script):
        if found.names_a_browser_runner:
            return "its tests are for Playwright or Cypress, which StrykerJS does not run"
        if not (root and root.names_a_runner):
            *first, last = (row.title for row in STRYKER_RUNNERS.values())
            return f"it has no test script and no Stryker config, and names none of {', '.join(first)} and {last}"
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
    if is_aside(found.package.manifest) or not _NO_PLACE_FOR_A_PRODUCT.isdisjoint(parts):
        return True
    if found.is_workspace_root or _workspace_root(found, packages):
        return False
    # A package that lies in a monorepo, and is no member of it, is none of its products.
    return any(root.is_workspace_root and holds(root.folder, found.folder) for root in packages)


def _members_tested_from_root(
    root: _FoundPackage,
    packages: Sequence[_FoundPackage],
    with_tests: Collection[str],
) -> list[_FoundPackage]:
    """The members whose code the root's runner tests: they have no tests, or no way to run them."""
    members = [found for found in packages if _workspace_root(found, packages) is root]
    if not members or not (root.names_a_runner or root.has_a_test_script):
        return []

    def leans_on_the_root(member: _FoundPackage) -> bool:
        has_its_own = member.has_a_test_script or member.has_stryker_config or member.files.configures_a_runner
        return member.has_tests and root.files.configures_a_runner and not has_its_own

    if not (root.has_tests or any(map(leans_on_the_root, members))):
        return []
    return [
        member
        for member in members
        if (member.folder not in with_tests or leans_on_the_root(member))
        and not member.names_a_browser_runner
        and not _is_sample(member, packages)
        and member.sources
    ]


def _proposal(tree: Tree, group: Sequence[_FoundPackage], names: Sequence[str], note: Note) -> FoundTarget:
    """The target of a package, and of the members that it tests."""
    top, packages = group[0], [found.files for found in group]
    is_ambiguous = names.count(top.name) > 1 and top.folder != "."
    bare = Target(PurePosixPath(top.folder).name.lower() if is_ambiguous else top.name, "js", top.folder)
    target = selection.with_logging_calls(bare, packages)
    config, is_unread = config_file(tree, top.folder), False
    if config and _says_what_to_mutate(tree, config):
        is_unread = not config.endswith(".json")
        product = {files.path(name) for files in packages for name in files.product}
        if not is_unread and (left := sorted(product.difference(sources_of(tree, bare, guessed_config(tree, bare))))):
            note(f"left out {', '.join(folded(left, 8))}: {config} says so")
        target = selection.with_exclusions_alone(target, packages)
    else:
        own = {found.folder for found in group}
        inner = [folder for folder in top.inner_folders if folder not in own]
        foreign = [folder for folder in inner if not any(holds(other, folder) for other in inner)]
        target = selection.with_files(target, packages, foreign)
    if in_source := [name for files in packages for name in files.with_in_source_tests]:
        note(f"left out the tests under `if ({IN_SOURCE_TEST})`, in {counted(len(in_source), 'source file')}")
    tests = tuple(files.path(name) for files in packages for name in files.unit_tests)
    if any("e2e" in path for path in tests) and not any("e2e" not in path and is_test(path) for path in tests):
        note(f"{top.package.manifest} seems to have only end-to-end tests: check that `test` runs them")
    return FoundTarget(target, _min_score(tree, target, note), tests, mutated_by=config or "" if is_unread else "")


def _says_what_to_mutate(tree: Tree, config: str) -> bool:
    """Whether a Stryker config has `mutate`. A script may get that from a file that it imports."""
    if config.endswith(".json"):
        return "mutate" in read_config(tree, config)
    return bool(re.search(rb"\bmutate\b|\bfrom\s*['\"]|\brequire\(", tree.read(config)))
