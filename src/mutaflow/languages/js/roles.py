"""What each file of a package is for: the product, or something that nobody unit-tests.

What a file holds decides first, as when it imports Playwright. Its name or its folder only raises a
suspicion, which falls if the product imports the file. A file that shows no sign is the product's.
It reads text and starts nothing, so it works before any install.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from glob import escape
from typing import NamedTuple

from mutaflow.languages.js.frameworks import FRAMEWORKS, IN_SOURCE_TEST, STRYKER_RUNNERS
from mutaflow.languages.js.projects import SCRIPTS, Package, is_test, parsed_value
from mutaflow.languages.paths import folder_of, folders_above, is_aside, joined
from mutaflow.model.program import closure
from mutaflow.syntax.limits import LARGEST_SOURCE
from mutaflow.system.tree import Tree

CODE = (*SCRIPTS, ".vue", ".svelte")
"""The suffixes of the files that a test can run."""


class Role(Enum):
    """What a file is, if it is not the product's. The value is the reason in pipeline.yaml."""

    TEST = "test code"
    END_TO_END = "end-to-end test code"
    STORY = "stories"
    TOOL_CONFIG = "tool configs"
    SCRIPT = "build scripts"
    MIGRATION = "database migrations"
    GENERATED = "built or generated code"
    STATIC = "static files, which no test imports"
    SAMPLE = "samples, docs and others' code"


class Sign(NamedTuple):
    """A file's role, with a glob for the files of its kind. The glob starts at the package."""

    role: Role
    glob: str


TEST_FOLDERS = frozenset({"test", "tests", "spec", "specs", "__tests__", "__mocks__", "__fixtures__"})
_TOP_FOLDERS = {
    **dict.fromkeys(TEST_FOLDERS, Role.TEST),
    **dict.fromkeys(("e2e", "cypress", "playwright"), Role.END_TO_END),
    **dict.fromkeys(("scripts", "script", "tools", "build"), Role.SCRIPT),
    **dict.fromkeys(("dist", "out", "coverage"), Role.GENERATED),
    **dict.fromkeys(("public", "static", "wwwroot"), Role.STATIC),
}
_TEST_WORDS = re.compile(r"_*(tests?|testing|specs?|e2e|mocks?|fixtures|test[-_]?(utils?|helpers?))_*")
_TESTS = "|".join(["tests?", *STRYKER_RUNNERS])
_SET_UP = re.compile(rf"(setup[-_.]?({_TESTS})|({_TESTS})[-_.]?setup)\.\w+", re.IGNORECASE)
_TELLING_WORDS = re.compile(r"stor(y|ies)|cy|e2e(-spec)?|test(-d)?|spec|bench|mock|gen(erated)?|min")
_MIRRORS_OF_SRC = ("lib", "build", "es", "esm", "cjs")
_CONFIG_WORDS = ("config", "conf", "setup", "workspace")
_RUNNER_CONFIGS = (rf"(?=\.?{name})(?:{row.settings_files})" for name, row in STRYKER_RUNNERS.items())
_RUNNER_CONFIG = re.compile("|".join(_RUNNER_CONFIGS))
_LIBRARIES = {
    Role.END_TO_END: ("@playwright/test", "cypress", "@wdio/globals", "detox", "nightwatch", "testcafe"),
    Role.STORY: ("@storybook", "storybook"),
    Role.TEST: (
        *(row.imported_from or name for name, row in FRAMEWORKS.items()),
        *("tape", "chai", "sinon", "supertest", "msw", "@testing-library", "@vue/test-utils"),
        *("@nestjs/testing", "@angular/platform-browser-dynamic/testing"),
    ),
}
_IMPORT = re.compile(rb"""(?:from|import|require)\s*\(?\s*["']([\w@.~#$][^"'\s]*)["']""")
_SCRIPT_TAG = re.compile(rb"""<script[^>]*\ssrc=["']/?([^"':?]+)["'?]""")
_TEST_CALL = re.compile(rb"""\n(?:describe|it|test)\(\s*["'`]""")
_MIGRATION = re.compile(
    rb"implements\s+MigrationInterface|class\s+\w+\s+extends\s+Migration\b"
    rb"|(?:exports\.|export\s+(?:async\s+function|function|const)\s+)up\s*[=(]\s*(?:async\s*)?"
    rb"(?:function\s*)?\(?\s*(?:knex|pgm|queryInterface|db)\b|\bup\W[^\n]{0,20}\(\s*queryInterface"
)
_OPENING_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_SAYS_GENERATED = re.compile(
    rb"@generated|auto-?generated (file|code|by|from)|do not (edit|modify) this file"
    rb"|\b(this file|code) (was |is |has been )?(auto-?|automatically )?generated (by|from|via|with|automatically)"
    rb"|this file (was|is|has been) (auto-?|automatically )generated",
    re.IGNORECASE,
)
_RUN_BY_NODE = re.compile(r"\b(?:node|nodemon|tsx|ts-node|vite-node|jiti|bun|zx)((?:\s+[^\s&|;]+)+)")
_CHORES = re.compile(
    r"(pre|post)?(build|bundle|gen|generate|codegen|release|test|lint|format|check|seed|migrate|mock"
    r"|prepare|install|publish|clean|setup|deploy|docs|bench|benchmark)"
)
_STARTS = re.compile(r"start|dev|serve")


def is_code(path: str) -> bool:
    return path.endswith(CODE) and not re.search(r"\.d\.[cm]?ts$", path)


def is_named_as_a_test(name: str) -> bool:
    return is_test(name) or not {"test", "spec"}.isdisjoint(posixpath.basename(name).split(".")[1:-1])


class PackageFiles:
    """The files of one package, by their names: their paths from its folder."""

    def __init__(self, tree: Tree, package: Package, names: Iterable[str]) -> None:
        self._tree, self.package = tree, package
        self.folder = package.folder
        self._all = set(names)
        self.code = sorted(filter(is_code, self._all))

    def path(self, name: str) -> str:
        return joined(self.folder, name)

    @cached_property
    def signs(self) -> Mapping[str, Sign]:
        """The files that are not the product's."""
        firm = {name: sign for name in self.code if (sign := self._firm_sign(name))}
        suspects = {name: sign for name in self.code if name not in firm and (sign := self._suspicion(name, firm))}
        # A file that only names a test library may be a generator of tests, which the product uses.
        for name in [name for name, sign in firm.items() if _rests_on_an_import_alone(name, sign)]:
            suspects[name] = firm.pop(name)
        # An application may load its mocks for a demo. They still lie among the tests' helpers.
        helpers = [name for name, sign in firm.items() if sign.role is Role.TEST and not is_test(name)]
        of_tests = {firm[name].glob for name in helpers}
        firm |= {name: sign for name, sign in suspects.items() if sign.glob in of_tests}
        found = firm | suspects
        tests = [name for name, sign in found.items() if sign.role is Role.TEST]
        # A script that has unit tests is one that somebody wants gated.
        unit_tested = [
            name
            for test in tests
            for name in self._imports[test]
            if name in suspects and suspects[name].role in (Role.SCRIPT, Role.STATIC)
        ]
        found |= self._helpers_of_tools(found)
        roots = [*(name for name in self.code if name not in found), *self._started, *unit_tested]
        product = closure(roots, lambda name: [] if name in firm else self._imports[name])
        return {name: sign for name, sign in found.items() if name in firm or name not in product}

    @property
    def product(self) -> list[str]:
        return [name for name in self.code if name not in self.signs]

    @property
    def unit_tests(self) -> list[str]:
        """The files that hold tests, or lie with them."""
        tests = [name for name, sign in self.signs.items() if sign.role is Role.TEST]
        in_browsers = {name for name, sign in self.signs.items() if sign.role is Role.END_TO_END}
        tests = [name for name in tests if in_browsers.isdisjoint(self._imports[name])]
        return [*(list(filter(is_named_as_a_test, tests)) or tests), *self.with_in_source_tests]

    @property
    def configures_a_runner(self) -> bool:
        """Whether the package's top has the settings of a test framework."""
        in_vites = any(name.startswith("vite.config.") and b"test:" in self.texts[name] for name in self.code)
        keys = parsed_value(self._tree, self.package.manifest)
        in_the_manifest = isinstance(keys, dict) and not keys.keys().isdisjoint(STRYKER_RUNNERS)
        return in_vites or in_the_manifest or any(map(_RUNNER_CONFIG.fullmatch, self._all))

    @property
    def with_in_source_tests(self) -> list[str]:
        return [name for name in self.product if IN_SOURCE_TEST.encode() in self.texts[name]]

    @cached_property
    def texts(self) -> Mapping[str, bytes]:
        """The content of each code file. That of a bundle is left empty."""
        paths = {name: self.path(name) for name in self.code}
        return {name: self._text(path) for name, path in paths.items()}

    def _text(self, path: str) -> bytes:
        try:
            return self._tree.read(path) if self._tree.size(path) <= LARGEST_SOURCE else b""
        except PermissionError:
            return b""

    # What a file holds

    def _firm_sign(self, name: str) -> Sign | None:
        text, place = self.texts[name], self._suspect_place(name)
        role = self._role_by_content(name, text)
        if role is not Role.END_TO_END and is_named_as_a_test(name):
            role = Role.TEST
        if place and place.role is Role.GENERATED:
            return place  # which the package's entries name
        if not role:
            return None
        if place:
            return place if place.role not in (Role.TEST, Role.END_TO_END) else Sign(role, place.glob)
        if role is Role.MIGRATION and "/" in name:
            return Sign(role, _all_in(folder_of(name)))
        folders = (folder for folder in reversed(folders_above(name)) if _names_its_role(folder, role))
        return Sign(role, next(map(_all_in, folders), _kind_of(name)))

    def _role_by_content(self, name: str, text: bytes) -> Role | None:
        opening = _OPENING_COMMENTS.match(text, 0, 2000)
        is_built = ".min." in name or b"\n//# sourceMappingURL=" in text or self._is_compiled(name)
        if is_built or (opening and _SAYS_GENERATED.search(opening[0])):
            return Role.GENERATED
        if self._tree.size(self.path(name)) > LARGEST_SOURCE:
            return Role.GENERATED
        if IN_SOURCE_TEST.encode() in text or name in self._started:
            return None
        for role, libraries in self._libraries.items():
            if any(f"{specifier}/".startswith(libraries) for specifier in self._specifiers[name]):
                return role
        if any(map(self._is_for_testing, self._specifiers[name])):
            return Role.TEST
        if b"Cypress.Commands." in text or b" cy.visit(" in text:
            return Role.END_TO_END
        if _TEST_CALL.search(b"\n" + text):
            return Role.TEST
        return Role.MIGRATION if _MIGRATION.search(text) else None

    def _is_for_testing(self, specifier: str) -> bool:
        """Whether an import is of the part that a dependency offers for tests, as `@angular/cdk/testing` is."""
        parts = specifier.split("/")
        library = "/".join(parts[: 2 if specifier.startswith("@") else 1])
        return "testing" in parts and library in self.package.dependencies.keys() - self.package.peers

    @cached_property
    def _libraries(self) -> Mapping[Role, tuple[str, ...]]:
        """The libraries that mark a file. One that the package is a plug-in for marks nothing."""
        package = self.package
        words = re.split(r"\W+", package.name)

        def is_extended(library: str) -> bool:
            is_a_peer = any(f"{peer}/".startswith(f"{library}/") for peer in package.peers)
            return is_a_peer or library.removeprefix("@").partition("/")[0] in words

        return {
            role: tuple(f"{library}/" for library in libraries if not is_extended(library))
            for role, libraries in _LIBRARIES.items()
        }

    def _is_compiled(self, name: str) -> bool:
        """Whether this is a TypeScript file's output, beside it or in a folder that mirrors src."""
        stem, suffix = posixpath.splitext(name)
        top, _, below = stem.partition("/")
        origins = (stem, f"src/{below}") if top in _MIRRORS_OF_SRC else (stem,)
        is_plain = suffix in (".js", ".mjs", ".cjs")
        return is_plain and any(f"{origin}{own}" in self._all for origin in origins for own in (".ts", ".tsx"))

    # Its name and its place

    def _suspicion(self, name: str, firm: Mapping[str, Sign]) -> Sign | None:
        if place := self._suspect_place(name):
            return place
        file_name = posixpath.basename(name)
        words = file_name.split(".")[1:-1]
        if "stories" in words or "story" in words:
            return Sign(Role.STORY, _kind_of(name))
        if not {"cy", "e2e", "e2e-spec"}.isdisjoint(words):
            return Sign(Role.END_TO_END, _kind_of(name))
        for folder in reversed(folders_above(name)):
            if self._serves_tests(folder, firm):
                return Sign(Role.TEST, _all_in(folder))
        if _SET_UP.fullmatch(file_name) or not {"test-d", "bench", "mock"}.isdisjoint(words):
            return Sign(Role.TEST, _kind_of(name))
        if sign := self._as_a_runners_part(name):
            return sign
        is_a_chore = name in self._chores or _stem(file_name) == "seed"
        return Sign(Role.SCRIPT, escape(name)) if is_a_chore and not _is_at_home(name) else None

    def _as_a_runners_part(self, name: str) -> Sign | None:
        """The sign of a transform or a mock that a runner's config loads, in a folder named for that runner.

        The config alone would not tell, since it names the product's files too, as for coverage.
        """
        for folder in folders_above(name):
            is_named_for_it = not STRYKER_RUNNERS.keys().isdisjoint(re.split(r"[\W_]", posixpath.basename(folder)))
            if is_named_for_it and name.encode() in self._runner_settings:
                return Sign(Role.TOOL_CONFIG, _all_in(folder))
        return None

    @cached_property
    def _runner_settings(self) -> bytes:
        configs = [self.path(name) for name in self._all if _RUNNER_CONFIG.fullmatch(name)]
        keys = parsed_value(self._tree, self.package.manifest)
        inline = [keys.get(name) for name in STRYKER_RUNNERS] if isinstance(keys, dict) else []
        return b"".join([*map(self._text, configs), repr(inline).encode()])

    def _suspect_place(self, name: str) -> Sign | None:
        """What the top of the package suggests. Further down, `docs` or `scripts` may be a route."""
        top, slash, _ = name.partition("/")
        if top.startswith("."):
            return Sign(Role.TOOL_CONFIG, ".*/**" if slash else ".*")
        if slash:
            role = Role.SAMPLE if is_aside(f"{top}/_") else _TOP_FOLDERS.get(top)
            return Sign(role, _all_in(top)) if role else None
        if word := next((word for word in _CONFIG_WORDS if word in name.split(".")[1:]), None):
            return Sign(Role.TOOL_CONFIG, f"*.{word}.*")
        if _stem(name) in ("test", "tests", "spec"):
            return Sign(Role.TEST, name)
        tool, is_a_tools, _ = name.lower().partition("file.")  # as in gulpfile.js
        return Sign(Role.TOOL_CONFIG, name) if is_a_tools and tool in self.package.dependencies else None

    def _serves_tests(self, folder: str, firm: Mapping[str, Sign]) -> bool:
        """Whether a folder has the name of one for tests, and its files bear that out."""
        if not _names_its_role(folder, Role.TEST):
            return False
        inside = [name for name in self.code if name.startswith(f"{folder}/")]
        tested = {_stem(name).rpartition(".")[0] for name in inside if is_named_as_a_test(name)}
        if any(_stem(name) in tested for name in inside):  # a feature, with its tests beside it
            return False
        users = (user for name in inside for user in (name, *self._importers[name]))
        return folder.endswith("__") or any(user in firm for user in users)

    def _helpers_of_tools(self, found: Mapping[str, Sign]) -> dict[str, Sign]:
        """The files that only tool configs import, or only end-to-end tests of the same folder."""
        helpers: dict[str, Sign] = {}

        def role_for(name: str, importer: str) -> Role | None:
            sign = found.get(importer) or helpers.get(importer)
            is_neighbour = name.partition("/")[0] == importer.partition("/")[0]
            if sign and sign.role is Role.END_TO_END and is_neighbour:
                return sign.role
            return sign.role if sign and sign.role is Role.TOOL_CONFIG and importer[0] != "." else None

        pending = [name for name in self.code if name not in found and not _is_at_home(name)]
        while True:
            known = len(helpers)
            for name in pending:
                roles = {role_for(name, importer) for importer in self._importers[name]}
                if len(roles) == 1 and (role := roles.pop()):
                    helpers[name] = Sign(role, escape(name))
            if len(helpers) == known:
                return helpers

    # What uses it

    @cached_property
    def _started(self) -> set[str]:
        """The files that the manifest publishes or starts, and those that a page loads."""
        entries = (posixpath.relpath(f"/{entry}", f"/{self.folder}") for entry in self.package.entries)
        pages = (name for name in self._all if name.endswith(".html") and not self._suspect_place(name))
        loaded = (
            joined(folder_of(page), source.decode(errors="replace"))
            for page in pages
            for source in _SCRIPT_TAG.findall(self._text(self.path(page)))
        )
        return {*self._files_at([*entries, *loaded]), *self._run_by_scripts(_STARTS)}

    @cached_property
    def _chores(self) -> set[str]:
        return set(self._run_by_scripts(_CHORES))

    def _run_by_scripts(self, purpose: re.Pattern[str]) -> Iterator[str]:
        """The files that Node runs in those of the manifest's scripts that have such a name."""
        for script, line in self.package.scripts.items():
            words = re.split(r"\W+", script)
            is_other = purpose is _STARTS and any(map(_CHORES.fullmatch, words))
            if any(map(purpose.fullmatch, words)) and not is_other:
                for arguments in _RUN_BY_NODE.findall(line):
                    places = [posixpath.normpath(word.strip("\"'")) for word in arguments.split()]
                    yield from list(self._files_at(places))[:1]

    @cached_property
    def _specifiers(self) -> Mapping[str, Sequence[str]]:
        return {name: list(_imported_by(text)) for name, text in self.texts.items()}

    @cached_property
    def _imports(self) -> Mapping[str, set[str]]:
        return {
            name: {file for specifier in specifiers for file in self._resolved(name, specifier)}
            for name, specifiers in self._specifiers.items()
        }

    @cached_property
    def _importers(self) -> Mapping[str, list[str]]:
        importers: dict[str, list[str]] = {name: [] for name in self.code}
        for importer, names in self._imports.items():
            for name in names:
                importers[name].append(importer)
        return importers

    def _resolved(self, importer: str, specifier: str) -> Iterator[str]:
        """The files that an import may mean. An alias is taken for the package's top, or its src."""
        specifier = specifier.partition("?")[0]
        if specifier.startswith("."):
            return self._files_at([joined(folder_of(importer), specifier)])
        first, _, rest = specifier.partition("/")
        if first in self.package.dependencies or not rest:
            return iter(())
        tails = [specifier.lstrip("@~#$/"), *([rest] if first[0] in "@~#$" else [])]
        return self._files_at([f"{home}{tail}" for tail in tails for home in ("", "src/", "app/")])

    def _files_at(self, places: Iterable[str]) -> Iterator[str]:
        return (name for place in places for name in self._by_place.get(_stem(place), ()))

    @cached_property
    def _by_place(self) -> Mapping[str, list[str]]:
        """The files by what an import may call them: without a suffix, and an index by its folder."""
        found = defaultdict(list)
        for name in self.code:
            found[_stem(name)].append(name)
            if posixpath.basename(_stem(name)) == "index":
                found[folder_of(name)].append(name)
        return found


def _imported_by(code: bytes) -> Iterator[str]:
    """What a file imports, but not in a comment, which may show how its users test."""
    for found in _IMPORT.finditer(code):
        before = code[max(0, found.start() - 200) : found.start()].rpartition(b"\n")[2]
        if b"*/" in before or not before.lstrip().startswith((b"*", b"//", b"/*")):
            yield found[1].decode(errors="replace")


def _rests_on_an_import_alone(name: str, sign: Sign) -> bool:
    return sign.role in _LIBRARIES and sign.glob == escape(name) and not is_named_as_a_test(name)


def _is_at_home(name: str) -> bool:
    """Whether a file lies where a product usually does."""
    return name.startswith(("src/", "lib/", "app/"))


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0] if name.endswith(CODE) else name


def _all_in(folder: str) -> str:
    name = posixpath.basename(folder)
    return f"**/{name}/**" if re.fullmatch(r"__[a-z]+__", name) else f"{escape(folder)}/**"


def _kind_of(name: str) -> str:
    """A glob for the files that are named like this one, if its name says what it is."""
    word = posixpath.basename(name).split(".")[1:-1][-1:]
    return f"**/*.{word[0]}.*" if word and _TELLING_WORDS.fullmatch(word[0]) else escape(name)


def _names_its_role(folder: str, role: Role) -> bool:
    name = posixpath.basename(folder).lower()
    if role is Role.GENERATED:
        return name.strip("_") in ("generated", "gen")
    return role in (Role.TEST, Role.END_TO_END) and bool(_TEST_WORDS.fullmatch(name))
