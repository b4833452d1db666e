"""What a C# project or file is for: the product, its tests, or something that nobody unit-tests.

What it contains and references decides. A name only raises a suspicion, which falls if the product
refers to the project. It reads files and starts nothing, so it works with no SDK.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from functools import cached_property
from pathlib import PurePosixPath

from mutaflow.languages.dotnet.frameworks import FRAMEWORKS
from mutaflow.languages.dotnet.projects import SOLUTION_SUFFIXES, ProjectFile, ProjectFiles
from mutaflow.languages.paths import folder_of, folders_above, holds, is_aside
from mutaflow.languages.protocol import Note
from mutaflow.model.errors import UsageError
from mutaflow.model.program import closure
from mutaflow.system import globs
from mutaflow.system.tree import Tree

RAZOR = (".razor", ".cshtml")
LOG_METHODS = ("LogTrace", "LogDebug", "LogInformation", "LogWarning", "LogError", "LogCritical")
"""The methods of Microsoft's logger."""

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
_BUILD_TOOLS = frozenset({"nuke.common", "cake.frosting", "bullseye"})
_BROWSER_DRIVERS = ("microsoft.playwright", "selenium.", "puppeteersharp", "appium.")
_DRIVES_A_BROWSER = re.compile(rb"Playwright|Selenium|Puppeteer|Appium|\bI?Page\b|[dD]river\b")
_WORD = re.compile(rb"\w+")
_CLASS = re.compile(rb"\bclass\s+([A-Z]\w*)")
_CONTAINERS = ("testcontainers", "aspire.hosting.testing")
_NET_FRAMEWORK = re.compile(r"net[1-4]\d\d?")
_MIGRATION = re.compile(rb"\bclass\s+\w+\s*:\s*(?:[\w.]+\.)?(?:Migration|DbMigration|ModelSnapshot)\s*[{,/\n]")
_OWN_KIND_OF_MIGRATION = re.compile(rb"\boverride\s+void\s+Up\s*\(\s*MigrationBuilder\b")
_LOGGER_MESSAGE = re.compile(rb"\[LoggerMessage\b[^;]*?\bpartial\s+void\s+(\w+)")
_MIGRATION_LIBRARY = re.compile(rb"EntityFrameworkCore|MigrationBuilder|System\.Data\.Entity|FluentMigrator")
_OPENING_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s+|//[^\n]*|#[^\n]*|/\*.*?\*/)*", re.DOTALL)
_RAZOR_CODE = re.compile(rb"@(code|functions)\s*\{")


class Aside(Enum):
    """Why a project gets no target, or its tests do not count. The value is what `init` says."""

    ASPIRE_HOST = "it is an Aspire host, which only starts other programs"
    ASPIRE_DEFAULTS = "it holds Aspire's service defaults, and has no tests of its own"
    BUILD_SCRIPT = "it is a build script"
    MIGRATIONS = "it holds only database migrations"
    HELPER = "it looks like a helper of the tests"
    BROWSER_TESTS = "its tests drive a browser, and need a running application"
    SAMPLE = "it looks like a sample or a benchmark"
    UNLISTED = "no solution lists it"
    NET_FRAMEWORK = "it targets .NET Framework alone, where mutaflow cannot run tests"
    MAUI = "it needs the MAUI workloads to build"

    @property
    def is_a_last_resort(self) -> bool:
        """Whether such a project counts after all, where there are no others."""
        return self in (Aside.SAMPLE, Aside.BROWSER_TESTS) or self.may_be_the_product

    @property
    def may_be_the_product(self) -> bool:
        return self in (Aside.UNLISTED, Aside.NET_FRAMEWORK, Aside.MAUI)


class Projects:
    """The projects of a tree. `note` hears of those that cannot be read."""

    def __init__(self, tree: Tree, note: Note) -> None:
        self._tree, self._note, self._files = tree, note, ProjectFiles(tree)
        self.all: dict[str, ProjectFile] = {}
        for path in self._files.paths:
            try:
                self.all[path] = self._files.read(path)
            except UsageError as error:
                note(f"left out {path}: {error.what}")

    @cached_property
    def tests(self) -> Mapping[str, ProjectFile]:
        return {path: self.as_a_test(path) for path, project in self.all.items() if self._is_test(project)}

    def as_a_test(self, path: str) -> ProjectFile:
        """The project, with a reference to its subject if it has only one that MSBuild must compute."""
        test = self.all[path]
        if test.references or not test.computes_a_reference:
            return test
        named = (path for path, project in self.all.items() if project.name == _subject(test))
        return replace(test, references=tuple(named))

    def reached_from(self, start: ProjectFile) -> set[str]:
        """The projects whose code this one can call."""
        return closure(start.references, self._references_of) & self.all.keys()

    def packages_of(self, path: str) -> set[str]:
        """A project's packages, with those that its references bring."""
        projects = (path, *self.reached_from(self.all[path]))
        return {package for project in projects for package in self.all[project].packages}

    def starts_containers(self, test: str) -> bool:
        return any(package.startswith(_CONTAINERS) for package in self.all[test].packages)

    def sources_of(self, path: str) -> list[str]:
        """The source files in a project's folder, less those of the projects inside it."""
        return self._by_folder.get(folder_of(path), [])

    def product_among_tests(self, path: str) -> list[str]:
        """The product's files in a project that keeps each test beside the code that it checks.

        It is told by a pair such as `Sale.cs` and `SaleTests.cs`, in a project not named for tests.
        """
        if path not in self.tests or self.all[path].name.lower().endswith(_TEST_ENDINGS):
            return []
        sources = self.sources_of(path)
        tests = {source for source in sources if _holds_tests(self._tree.read(source))}
        others = [source for source in sources if source not in tests]
        names = {PurePosixPath(source).stem.lower() for source in others}
        stems = (PurePosixPath(test).stem.lower() for test in tests)
        subjects = {stem.removesuffix(ending) for stem in stems for ending in _TEST_ENDINGS}
        return [] if names.isdisjoint(subjects) else others

    def linked_into(self, path: str) -> list[str]:
        """The C# files that a project names, which may lie outside its folder."""
        named = [name for name in self._files.named_in(path) if name.endswith(".cs")]
        return globs.matching(self._tree.files, named)

    @cached_property
    def aside(self) -> Mapping[str, Aside]:
        """The projects that get no target, and the tests that do not count, each with the reason."""
        firm = {path: why for path, project in self.all.items() if (why := self._by_content(project))}
        suspects = {path: why for path, project in self.all.items() if (why := self._by_name(project))}
        product = self.all.keys() - firm.keys() - suspects.keys() - self.tests.keys()
        subjects = {_subject(test) for path, test in self.tests.items() if path not in suspects}
        product |= {path for path in suspects if self.all[path].name in subjects}
        tested = {path for test in self.tests.values() for path in self.reached_from(test)}
        shipped, tested_too = (closure(roots, self._references_of) for roots in (product, product & tested))

        def stands(path: str, why: Aside) -> bool:
            """A tool that has no tests may well borrow the tests' helpers."""
            return path not in (tested_too if why is Aside.HELPER else shipped) or _is_vendored(path)

        return {path: why for path, why in suspects.items() if stands(path, why)} | firm

    def _by_content(self, project: ProjectFile) -> Aside | None:
        path = project.path
        if "benchmarkdotnet" in project.packages and path not in self.tests:
            return Aside.SAMPLE
        if any(self.all[used].uses_maui for used in (path, *self.reached_from(project))):
            return Aside.SAMPLE if is_aside(path) else Aside.MAUI
        if path in self.tests:
            if all(map(_NET_FRAMEWORK.fullmatch, project.frameworks)):
                return Aside.NET_FRAMEWORK
            return Aside.BROWSER_TESTS if self._drives_a_browser(project) else None
        if project.is_aspire_host:
            return Aside.ASPIRE_HOST
        if project.is_aspire_defaults and all(path not in test.references for test in self.tests.values()):
            return Aside.ASPIRE_DEFAULTS
        if not _BUILD_TOOLS.isdisjoint(project.packages):
            return Aside.BUILD_SCRIPT
        written = (text for text in map(self._tree.read, self.sources_of(path)) if not is_generated(text))
        kinds = map(is_migration, written)
        return Aside.MIGRATIONS if next(kinds, False) and all(kinds) else None

    def _by_name(self, project: ProjectFile) -> Aside | None:
        path = project.path
        if is_aside(path):
            return Aside.SAMPLE
        words = {word for part in PurePosixPath(path.lower()).parts for word in part.split(".")}
        has_own_tests = any(_subject(test) == project.name for test in self.tests.values())
        if words & _SUPPORT_WORDS and path not in self.tests and not has_own_tests:
            return Aside.HELPER
        is_listed = any(path in listed for listed in self._solutions.values())
        is_under_one = any(holds(folder_of(solution), path) for solution in self._solutions)
        return Aside.UNLISTED if is_under_one and not is_listed else None

    def _is_test(self, project: ProjectFile) -> bool:
        """Whether a project has a test framework, and also the name or the code of tests.

        A framework alone says little. Shared settings give one to helpers, or under a condition to all.
        """
        has_framework = any(name.startswith(_TEST_PACKAGES) for name in project.packages)
        if not (project.says_it_tests or has_framework):
            return False
        if project.name.lower().endswith(_TEST_ENDINGS):
            return True
        # The build turns Gherkin into tests, so no source need hold one.
        if folder_of(project.path) in self._with_gherkin:
            return True
        return any(map(_holds_tests, map(self._tree.read, self.sources_of(project.path))))

    def _drives_a_browser(self, test: ProjectFile) -> bool:
        """Whether it has a browser's driver, and no more than half of its test files do without."""
        if not any(package.startswith(_BROWSER_DRIVERS) for package in test.packages):
            return False
        texts = list(map(self._tree.read, self.sources_of(test.path)))
        tests, driving = list(filter(_holds_tests, texts)), _that_reach_a_browser(texts)
        return 2 * sum(text not in driving for text in tests) < max(1, len(tests))

    def _references_of(self, path: str) -> Sequence[str]:
        return self.all[path].references if path in self.all else ()

    @cached_property
    def _solutions(self) -> Mapping[str, Collection[str]]:
        solutions = {}
        for path in self._tree.files:
            if path.endswith(SOLUTION_SUFFIXES):
                try:
                    solutions[path] = set(self._files.in_solution(path))
                except UsageError as error:
                    self._note(error.what)
        return solutions

    @cached_property
    def _by_folder(self) -> Mapping[str, list[str]]:
        return self._by_project_folder((".cs", ".fs", *RAZOR))

    @cached_property
    def _with_gherkin(self) -> Collection[str]:
        return self._by_project_folder((".feature",)).keys()

    def _by_project_folder(self, suffixes: tuple[str, ...]) -> Mapping[str, list[str]]:
        folders, ignored = set(map(folder_of, self._files.paths)), self._tree.git_ignored
        found = defaultdict(list)
        for path in self._tree.files:
            if path.endswith(suffixes) and path not in ignored:
                found[next((folder for folder in folders_above(path) if folder in folders), "")].append(path)
        return found


def is_migration(code: bytes) -> bool:
    """Whether a file has a class that derives from a library's migration, or from its model snapshot."""
    if not _MIGRATION_LIBRARY.search(code):
        return False
    return bool(_MIGRATION.search(code) or _OWN_KIND_OF_MIGRATION.search(code))


def generated_log_methods(code: bytes) -> list[str]:
    """The methods in a file whose bodies `[LoggerMessage]` has a generator write."""
    return [name.decode() for name in _LOGGER_MESSAGE.findall(code)]


def is_generated(code: bytes) -> bool:
    """Whether a file opens with the comment for which Stryker.NET leaves it alone."""
    opening = _OPENING_COMMENTS.match(code, 0, 2000)
    return bool(opening and re.search(rb"<auto-?generated", opening[0]))


def is_product_code(path: str, code: bytes) -> bool:
    """Whether people wrote C# in this file that tests could check."""
    if path.endswith(RAZOR):
        return bool(_RAZOR_CODE.search(code))
    is_by_a_tool = path.lower().endswith(".designer.cs") or is_generated(code)
    return path.endswith(".cs") and not is_by_a_tool and not is_migration(code)


def _holds_tests(code: bytes) -> bool:
    return any(mark in code for mark in _TEST_MARKS)


def _that_reach_a_browser(texts: Sequence[bytes]) -> set[bytes]:
    """The files that drive a browser, themselves or through a base class or a page object."""
    words = {text: set(_WORD.findall(text)) for text in texts}

    def users_of(text: bytes) -> list[bytes]:
        declared = set(_CLASS.findall(text))
        return [user for user in texts if not declared.isdisjoint(words[user])]

    return closure(filter(_DRIVES_A_BROWSER.search, texts), users_of)


def _subject(test: ProjectFile) -> str:
    """The name of the project that a test project is named for: `Shop` for `Shop.UnitTests`."""
    return test.name.rpartition(".")[0]


def _is_vendored(path: str) -> bool:
    """Whether a project is someone else's, which the product is bound to refer to."""
    return not {"third_party", "vendor"}.isdisjoint(posixpath.dirname(folder_of(path)).lower().split("/"))
