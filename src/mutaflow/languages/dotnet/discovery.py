"""What `init` finds out about C#: the projects worth mutating, their tests, and the SDKs for CI.

It reads files and starts nothing, so it works with no SDK.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from mutaflow.languages.dotnet.config import StrykerConfig, config_file, find_config, read_config, with_config
from mutaflow.languages.dotnet.frameworks import FRAMEWORKS
from mutaflow.languages.dotnet.projects import SOLUTION_SUFFIXES, ProjectFile, ProjectFiles, global_json_value
from mutaflow.languages.paths import folder_of, holds, is_aside
from mutaflow.languages.protocol import FoundTarget, Note
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.program import closure
from mutaflow.system.tree import Tree

Projects = Mapping[str, ProjectFile]
"""Projects, by their paths."""

_OWN_SDK = "10.0.x"
"""Stryker.NET and our own helpers need this SDK, whatever the project does."""
_TEST_PACKAGES = (
    "microsoft.net.test.sdk",
    "microsoft.testing.",
    *(row.package_prefix for row in FRAMEWORKS),
)
_TEST_MARKS = {
    f"{opening}{attribute}{following}".encode()
    for row in FRAMEWORKS
    for attribute in row.test_attributes
    for opening in ("[", "[<")  # F# writes the latter
    for following in "](,>"
}
_TEST_ENDINGS = ("tests", "test", "specs", "spec", "facts")
_SUPPORT_WORDS = frozenset(
    {"test", "tests", "testing", "testkit", "testbase", "testcommon", "testsupport"}
    | {"fakes", "mocks", "testhelper", "testhelpers", "testutils", "testutilities"}
)
_NET_FRAMEWORK = re.compile(r"net[1-4]\d\d?")


def find_targets(tree: Tree, note: Note) -> list[FoundTarget]:
    """The targets of a repository, each with the settings of its Stryker config."""
    found = []
    for target in tested_projects(tree, note):
        config = _config_to_copy(tree, target, note)
        found.append(FoundTarget(with_config(tree, target, config), config.break_at))
    return found


def tested_projects(tree: Tree, note: Note) -> list[Target]:
    """One target for each C# project that a test project reaches. `note` hears of the others."""
    files = ProjectFiles(tree)
    projects = _readable(files, note)
    tests = {
        project.path: _with_subject(project, projects)
        for project in projects.values()
        if _is_test_project(tree, project)
    }
    reasons = _set_aside(tree, files, projects, tests, note)
    if not _targets(projects, tests, reasons):
        reasons = {}
    targets = _targets(projects, tests, reasons)
    used = {path for target in targets for path in (target.project, *target.tests)}
    for path in sorted(projects.keys() - used):
        note(f"left out {path}: {reasons.get(path) or _why_not(projects[path], tests)}")
    return targets


def tested_by(tree: Tree, paths: Sequence[str], note: Note) -> list[Target]:
    """The targets of these test projects, whatever solutions and names say of them."""
    projects = _readable(ProjectFiles(tree), note)
    if unknown := [path for path in paths if path not in projects]:
        what = f"the test project {unknown[0]} was not found, or cannot be read"
        raise UsageError(what, "Check its path.")
    return _targets(projects, {path: _with_subject(projects[path], projects) for path in paths}, ())


def sdks_needed(tree: Tree, targets: Sequence[Target]) -> list[str]:
    """The SDKs for CI: ours, those that a global.json pins, and one for each test project."""
    files = ProjectFiles(tree)
    versions = {_OWN_SDK} if targets else set()
    for target in targets:
        if pinned := global_json_value(tree, target.project, "sdk", "version"):
            versions.add(pinned)
        for tests in target.tests:
            matches = (re.match(r"\s*net(\d+)\.0", name) for name in files.read(tests).frameworks)
            if majors := [int(match[1]) for match in matches if match]:
                versions.add(f"{max(majors)}.0.x")
    return sorted(versions, key=lambda version: list(map(int, re.findall(r"\d+", version))))


def _config_to_copy(tree: Tree, target: Target, note: Note) -> StrykerConfig:
    """The first config that means this target, in the folders from which people run Stryker.NET."""
    for folder in (*map(folder_of, (*target.tests, target.project)), "."):
        if path := find_config(tree, [folder]):
            config = read_config(tree, path, note)
            if path == config_file(tree, target):  # which each run reads for itself
                return StrykerConfig(break_at=config.break_at)
            if config.is_for(tree, target):
                note(f"took settings from {path}")
                return config if config.project or folder != "." else replace(config, tests=())
    return StrykerConfig()


def _readable(files: ProjectFiles, note: Note) -> Projects:
    projects = {}
    for path in files.paths:
        try:
            projects[path] = files.read(path)
        except UsageError as error:
            note(f"left out {path}: {error.what}")
    return projects


def _set_aside(
    tree: Tree,
    files: ProjectFiles,
    projects: Projects,
    tests: Projects,
    note: Note,
) -> dict[str, str]:
    """The projects that count only where there are no others, each with the reason."""
    solutions = {}
    for path in tree.files:
        if path.endswith(SOLUTION_SUFFIXES):
            try:
                solutions[path] = files.in_solution(path)
            except UsageError as error:
                note(error.what)
    listed = {path for paths in solutions.values() for path in paths}
    reasons = {}
    for path, project in projects.items():
        if path not in listed and any(holds(folder_of(solution), path) for solution in solutions):
            reasons[path] = "no solution lists it"
        if path in tests and all(map(_NET_FRAMEWORK.fullmatch, project.frameworks)):
            reasons[path] = "it targets .NET Framework alone, where mutaflow cannot run tests"
        if is_aside(path) or "benchmarkdotnet" in project.packages:
            reasons[path] = "it looks like a sample or a benchmark"
    return reasons


def _targets(projects: Projects, tests: Projects, aside: Collection[str]) -> list[Target]:
    """Pairs each project with the test projects that refer to it, or else those that reach it."""
    usable = [test for test in tests.values() if test.path not in aside]
    reached = {test.path: _reached_from(test, projects) for test in usable}
    targets = []
    for path, project in projects.items():
        is_csharp = path.endswith(".csproj")
        if path in aside or path in tests or not is_csharp or _supports_tests(project, tests):
            continue
        direct = [test.path for test in usable if path in test.references]
        indirect = [test.path for test in usable if path in reached[test.path]]
        if testers := direct or indirect:
            targets.append(Target(project.name.lower(), "dotnet", path, tuple(testers)))
    return targets


def _reached_from(start: ProjectFile, projects: Projects) -> set[str]:
    def references_of(path: str) -> Sequence[str]:
        return projects[path].references if path in projects else ()

    return closure(start.references, references_of) & projects.keys()


def _is_test_project(tree: Tree, project: ProjectFile) -> bool:
    """Whether a project has a test framework, and also the name or the code of tests.

    A framework alone says little. Shared settings give one to helpers, or under a condition to all.
    """
    has_framework = any(name.startswith(_TEST_PACKAGES) for name in project.packages)
    if not (project.says_it_tests or has_framework):
        return False
    if project.name.lower().endswith(_TEST_ENDINGS):
        return True
    codes = map(tree.read, _own_sources(tree, folder_of(project.path)))
    return any(mark in code for code in codes for mark in _TEST_MARKS)


def _own_sources(tree: Tree, folder: str) -> Iterator[str]:
    """The source files in a project's folder, less those of the projects inside it."""
    files = tree.under(folder)
    nested = {folder_of(path) for path in files if path.endswith("proj")} - {folder}
    for path in files:
        if path.endswith((".cs", ".fs")) and not any(holds(other, path) for other in nested):
            yield path


def _subject(test: ProjectFile) -> str:
    """The name of the project that a test project is named for: `Shop` for `Shop.UnitTests`."""
    return test.name.rpartition(".")[0]


def _with_subject(test: ProjectFile, projects: Projects) -> ProjectFile:
    """The test project, with a reference to its subject if it has no other.

    Shared settings may compute that reference from its name, in a way that only MSBuild can follow.
    """
    named = tuple(path for path, project in projects.items() if project.name == _subject(test))
    return replace(test, references=test.references or named)


def _supports_tests(project: ProjectFile, tests: Projects) -> bool:
    """Whether a project only helps the tests. With tests of its own, it is a product instead."""
    parts = PurePosixPath(project.path.lower()).parts
    words = {word for part in parts for word in part.split(".")}
    has_own_tests = any(_subject(test) == project.name for test in tests.values())
    return bool(words & _SUPPORT_WORDS) and not has_own_tests


def _why_not(project: ProjectFile, tests: Projects) -> str:
    if project.path in tests:
        return "it tests no project that is mutated"
    if not project.path.endswith(".csproj"):
        return "Stryker.NET mutates C# only"
    if _supports_tests(project, tests):
        return "it looks like a helper of the tests"
    return "no test project refers to it"
