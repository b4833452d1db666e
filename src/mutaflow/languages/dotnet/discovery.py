"""Which C# projects are worth mutating, and which test projects test each."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from mutaflow.languages.documents import read_mapping
from mutaflow.languages.dotnet.config import StrykerConfig, config_file, find_config, read_config, with_config
from mutaflow.languages.dotnet.projects import SOLUTION_SUFFIXES, ProjectFile, ProjectFiles
from mutaflow.languages.paths import folder_of, holds, is_aside, nearest_file
from mutaflow.languages.protocol import FoundTarget, Note
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.program import closure
from mutaflow.system.tree import Tree

_OWN_SDK = "10.0.x"
"""Stryker.NET and our own helpers need this SDK, whatever the project does."""
_TEST_PACKAGES = ("microsoft.net.test.sdk", "microsoft.testing.", "xunit", "nunit", "mstest", "tunit")
_NET_FRAMEWORK = re.compile(r"net[1-4]\d\d?")
_TEST_ENDINGS = ("tests", "test", "specs", "spec", "facts")
_TEST_ATTRIBUTES = tuple(
    f"{before}{name}{after}".encode()
    for name in ("Fact", "Theory", "Test", "TestCase", "TestCaseSource", "TestMethod", "DataTestMethod")
    for before in ("[", "[<", "[Xunit.")
    for after in "](,>"
)
_SUPPORT_WORDS = frozenset(
    {"test", "tests", "testing", "testkit", "testbase", "testcommon", "testsupport", "fakes", "mocks"}
    | {"testhelper", "testhelpers", "testutils", "testutilities"}
)


def find(tree: Tree, note: Note) -> list[Target]:
    """One target for each C# project that a test project reaches. `note` hears of each project left out."""
    files = ProjectFiles(tree)
    projects = dict(_readable(files, note))
    tests = {path: _with_subject(each, projects) for path, each in projects.items() if _is_test(tree, each)}
    reasons = _set_aside(tree, files, projects, note)
    if not _targets(projects, tests, reasons):
        reasons = {}
    targets = _targets(projects, tests, reasons)
    for path in sorted(projects.keys() - {each for target in targets for each in (target.project, *target.tests)}):
        note(f"left out {path}: {reasons.get(path) or _why_not(projects[path], tests)}")
    return targets


def tested_by(tree: Tree, paths: Sequence[str], note: Note) -> list[Target]:
    """The targets of these test projects, whatever solutions and names say of them."""
    projects = dict(_readable(ProjectFiles(tree), note))
    if unknown := [path for path in paths if path not in projects]:
        raise UsageError(f"the test project {unknown[0]} was not found, or cannot be read", "Check its path.")
    return _targets(projects, {path: _with_subject(projects[path], projects) for path in paths}, ())


def _readable(files: ProjectFiles, note: Note) -> Iterator[tuple[str, ProjectFile]]:
    for path in files.paths:
        try:
            yield path, files.read(path)
        except UsageError as error:
            note(f"left out {path}: {error.what}")


def _set_aside(tree: Tree, files: ProjectFiles, projects: Mapping[str, ProjectFile], note: Note) -> dict[str, str]:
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
        if path not in listed and any(holds(folder_of(each), path) for each in solutions):
            reasons[path] = "no solution lists it"
        if all(map(_NET_FRAMEWORK.fullmatch, project.frameworks)) and _is_test(tree, project):
            reasons[path] = "it targets .NET Framework alone, where mutaflow cannot run tests"
        if is_aside(path) or "benchmarkdotnet" in project.packages:
            reasons[path] = "it looks like a sample or a benchmark"
    return reasons


def _targets(
    projects: Mapping[str, ProjectFile], tests: Mapping[str, ProjectFile], aside: Collection[str]
) -> list[Target]:
    """A project that no test project names is tested by those that reach it through others."""
    usable = {path: test for path, test in tests.items() if path not in aside}
    reached = {path: _reach(test, projects) for path, test in usable.items()}
    targets = []
    for path, project in projects.items():
        if path in aside or path in tests or not path.endswith(".csproj") or _supports_tests(project, tests):
            continue
        direct = [each for each, test in usable.items() if path in test.references]
        if testers := direct or [each for each in usable if path in reached[each]]:
            targets.append(Target(project.name.lower(), "dotnet", path, tuple(testers)))
    return targets


def _reach(start: ProjectFile, projects: Mapping[str, ProjectFile]) -> set[str]:
    named = closure(start.references, lambda path: projects[path].references if path in projects else ())
    return named & projects.keys()


def _is_test(tree: Tree, project: ProjectFile) -> bool:
    """A test framework alone says little: shared settings give one to helpers, and under a condition to all."""
    if not project.says_it_tests and not any(name.startswith(_TEST_PACKAGES) for name in project.packages):
        return False
    sources = (path for path in tree.under(folder_of(project.path)) if path.endswith((".cs", ".fs")))
    nested = {folder_of(path) for path in tree.under(folder_of(project.path)) if path.endswith("proj")}
    nested.discard(folder_of(project.path))
    own = (tree.read(path) for path in sources if not any(holds(folder, path) for folder in nested))
    return project.name.lower().endswith(_TEST_ENDINGS) or any(
        mark in text for text in own for mark in _TEST_ATTRIBUTES
    )


def _subject(test: ProjectFile) -> str:
    """`Shop` for `Shop.UnitTests`."""
    return test.name.rpartition(".")[0]


def _with_subject(test: ProjectFile, projects: Mapping[str, ProjectFile]) -> ProjectFile:
    """Shared settings may compute the reference from the test project's name, in a way that only MSBuild can."""
    named = tuple(path for path, project in projects.items() if project.name == _subject(test))
    return replace(test, references=test.references or named)


def _supports_tests(project: ProjectFile, tests: Mapping[str, ProjectFile]) -> bool:
    """A library for writing tests is a product if it has tests of its own."""
    words = {word for part in PurePosixPath(project.path.lower()).parts for word in part.split(".")}
    return bool(words & _SUPPORT_WORDS) and not any(_subject(test) == project.name for test in tests.values())


def _why_not(project: ProjectFile, tests: Mapping[str, ProjectFile]) -> str:
    if project.path in tests:
        return "it tests no project that is mutated"
    if not project.path.endswith(".csproj"):
        return "Stryker.NET mutates C# only"
    return "it looks like a helper of the tests" if _supports_tests(project, tests) else "no test project refers to it"


def _config_of(tree: Tree, target: Target, note: Callable[[str], None]) -> StrykerConfig:
    """The first config that means this target, in the folders from which people run Stryker.NET."""
    for folder in (*map(folder_of, (*target.tests, target.project)), "."):
        if path := find_config(tree, [folder]):
            config = read_config(tree, path, note)
            if path == config_file(tree, target):  # which each run reads for itself
                return StrykerConfig(break_at=config.break_at)
            if config.is_for(target):
                note(f"took settings from {path}")
                return config if config.project or folder != "." else replace(config, tests=())
    return StrykerConfig()


def find_targets(tree: Tree, note: Note) -> list[FoundTarget]:
    configured = [(target, _config_of(tree, target, note)) for target in find(tree, note)]
    return [FoundTarget(with_config(tree, target, config), config.break_at) for target, config in configured]


def sdks_needed(tree: Tree, targets: Sequence[Target]) -> list[str]:
    """Ours, those that a global.json pins, and one for the runtime of each test project."""
    projects = ProjectFiles(tree)
    found = {_OWN_SDK} if targets else set()
    for target in targets:
        if path := nearest_file(tree, target.project, "global.json"):
            sdk = read_mapping(tree.root, path).get("sdk")
            if isinstance(sdk, dict) and "version" in sdk:
                found.add(str(sdk["version"]))
        for tests in target.tests:
            named = (re.match(r"\s*net(\d+)\.0", each) for each in projects.read(tests).frameworks)
            if majors := [int(each[1]) for each in named if each]:
                found.add(f"{max(majors)}.0.x")
    return sorted(found, key=lambda version: [int(each) for each in re.findall(r"\d+", version)])
