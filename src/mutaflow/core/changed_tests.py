"""Which tests of the merge base a diff may have weakened, and which mutants those reach.

A test counts as changed in these cases:

1. Its own code was edited or deleted.
2. Anything else in its file was, apart from another test. That may be a hook or a helper.
3. Its file names a changed helper file or data file, directly or through other helpers.
4. A changed helper runs for every test: a settings file names it, or nothing does.

A new declaration counts as an edit if old code may now mean it, as with an override or an overload.
All this is told from words in the files, since coverage shows no test code. A test that is counted
in vain costs time alone, as the verdicts then decide.
Nothing here starts a process.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Test
from mutaflow.model.program import closure

_WORD = re.compile(r"\w+")
_WORD_OF_A_PATH = re.compile(r"[A-Z]?[a-z]+")
_TEST_WORDS = frozenset({"test", "tests", "spec", "specs"})
_SUPPORT_WORDS = _TEST_WORDS | {"testing", "mock", "mocks", "fixture", "fixtures", "setup"}
_LARGEST_SETTINGS = 100_000
"""A larger settings file is a lock file, which names everything."""

_Declaration = tuple[str, str]
"""A file, and a name in it."""


@dataclass(frozen=True)
class ChangedTests:
    """One target at the merge base and now, and what differs between the two."""

    before: TargetModel
    now: TargetModel
    paths: Collection[str]
    """The files of the diff."""
    mutated: Collection[str]
    """The sources of all targets that the diff touches."""
    _words: dict[str, frozenset[str]] = field(default_factory=dict)

    @property
    def may_be_any(self) -> bool:
        """Whether a test may have been changed or switched off. If not, the base need not run."""
        if not set(self.paths).isdisjoint([*self.before.layout.settings, *self.now.layout.settings]):
            return True
        old, new = self.before.program.files, self.now.program.files
        for file in set(self.paths) - self._sources:
            hashes = {side[file].hash if file in side else None for side in (old, new)}
            if len(hashes) > 1 and self._is_test_code(file):
                return True
        return bool(self._readers_of_data) or any(map(self._direct_users, self._edited_by_file))

    def among(self, tests: Mapping[str, Test]) -> frozenset[str]:
        """The keys of the changed ones among the tests of the merge base."""
        own_code = {key: self._declarations_of(test) for key, test in tests.items()}
        homes = {key: self._files_of(test) for key, test in tests.items()}
        edited = {(file, name) for file, names in self._edited_by_file.items() for name in names}
        shared = edited.difference(*own_code.values())
        test_files = set[str]().union(*homes.values())

        starts = {file for file, _ in shared} | self._readers_of_data
        offered = self._offered_names(test_files, set[_Declaration]().union(*own_code.values()))
        affected = closure(starts, lambda file: self._users(file, offered[file]))
        if any(self._runs_for_every_test(file, starts) for file in affected - test_files):
            return frozenset(tests)

        def is_changed(key: str) -> bool:
            if not homes[key]:  # as with the project's own command, which stands for all tests
                return bool(edited or affected)
            return bool(own_code[key] & edited or homes[key] & affected)

        return frozenset(filter(is_changed, tests))

    def reached_by(self, changed: Collection[str], snapshot: Snapshot) -> list[Record]:
        """The mutants of the merge base that these tests run.

        Coverage cannot say who depends on code that runs only once, such as a constant's. That
        counts if the tests' files, or the code that they run, lead to its file by name.
        """
        reached, unknown = [], []
        for record in snapshot.records if changed else ():
            if not record.coverage.tests.isdisjoint(changed):
                reached.append(record)
            elif record.coverage.every_test:
                unknown.append(record)
        homes = [self._files_of(snapshot.tests[key]) for key in changed] if unknown else []
        if not all(homes):
            return reached + unknown

        starts = {record.mutant.file for record in reached if unknown}.union(*homes)
        files = closure(starts, self._files_named_in)
        words = set[str]().union(*map(self._words_in, files))
        return reached + [
            record
            for record in unknown
            if record.mutant.file in files or _plain_name(record.identity.declaration) in words
        ]

    # What was edited

    @cached_property
    def _sources(self) -> frozenset[str]:
        """The target's sources on either side, less the test helpers that are mutated with them."""
        sources = {*self.before.layout.sources, *self.now.layout.sources}
        suspects = set(filter(self._is_among_tests, sources.intersection(self.paths)))
        others = [file for file in sources if not self._is_among_tests(file)] if suspects else []
        helpers = (file for file in suspects if not any(self._names_the_file(user, file) for user in others))
        return frozenset(sources.difference(helpers) if others else sources)

    @cached_property
    def _edited_by_file(self) -> Mapping[str, set[str]]:
        """The declarations of the old files outside the sources that are no longer as they were."""
        files = set(self.paths).intersection(self.before.program.files) - self._sources
        old, new = (
            {(node.file, node.name): node.hash for node in side.program.nodes if node.file and node.file in files}
            for side in (self.before, self.now)
        )
        edited = defaultdict(set)
        for file, name in old.keys() | new.keys():
            is_known = (file, name) in old or self._may_be_meant(file, _plain_name(name))
            if is_known and old.get((file, name)) != new.get((file, name)):
                edited[file].add(name)
        return edited

    def _may_be_meant(self, file: str, name: str) -> bool:
        """Whether a new declaration may take the place of another, in code that has not changed."""
        return name in self._words_in(file) or any(name in self._names[other] for other in self._test_code)

    @cached_property
    def _readers_of_data(self) -> set[str]:
        """The test code that names a changed file that is no code, or whose snapshot that is."""
        layout, tree = self.before.layout, self.before.tree
        suffixes = tuple({posixpath.splitext(file)[1] for file in layout.sources})
        old_files = {path for path in self.paths if path in tree.files and not path.endswith(suffixes)}
        data = old_files - {*layout.code, *layout.settings}
        code = list(filter(self._is_test_code, layout.code)) if data else []
        readers = set()
        for path in data:
            folder, name = posixpath.split(path)
            names = [name, _stem(path), posixpath.basename(folder)] if self._is_among_tests(path) else [name]
            quoted = re.compile(rf"""["'`/\\]({"|".join(map(re.escape, filter(None, names)))})["'`/\\]""")
            for file in code:
                is_its_snapshot = name.startswith(f"{_stem(file)}.")
                if is_its_snapshot or quoted.search(tree.read(file).decode(errors="replace")):
                    readers.add(file)
        return readers

    # Where a test is

    def _declarations_of(self, test: Test) -> set[_Declaration]:
        """The declarations that have a test's name, with or without its arguments."""
        by_words = self._declarations_by_words
        found = by_words.get(_words_of(test.name)) or by_words.get(_words_of(_uncalled(test.name)), [])
        own = {(file, name) for file, name in found if test.file in (None, file)}
        return {(file, name) for file, name in own if _is_a_title(name)} or own

    def _files_of(self, test: Test) -> set[str]:
        """A test's file. If the runner names none, those that declare it or its class."""
        if test.file:
            return {test.file}
        of_its_class = self._declarations_by_words.get(_words_of(_uncalled(test.name))[:-1], ())
        return {file for file, _ in (*self._declarations_of(test), *of_its_class)}

    @cached_property
    def _declarations_by_words(self) -> Mapping[tuple[str, ...], list[_Declaration]]:
        found = defaultdict(list)
        for node in self.before.program.nodes:
            if node.file not in self._sources:
                words = _words_of(node.name if _is_a_title(node.name) else _uncalled(node.name))
                found[words].append((node.file, node.name))
        found.pop((), None)
        return found

    # Who uses a helper

    def _offered_names(self, test_files: Collection[str], tests: Collection[_Declaration]) -> dict[str, set[str]]:
        """The names by which other files may use each file's code.

        A file with tests offers only its types, and the members of those that have no test.
        A name that the sources have too is passed over, unless it is an edited helper's.
        """
        classes = {(file, _owner(name)) for file, name in tests}
        offered = defaultdict[str, set[str]](set)
        for node in self.before.program.nodes:
            file, name, owner = node.file or "", _plain_name(node.name), _owner(node.name)
            is_private = file in test_files and (not owner or (file, owner) in classes)
            is_edited = node.name in self._edited_by_file.get(file, ())
            if not is_private and name in self._names[file] and (is_edited or name not in self._names_in_sources):
                offered[file].add(name)
        return offered

    def _users(self, file: str, offered: set[str]) -> Iterator[str]:
        """The test code that names a file, or something that this file offers."""
        if not self._is_test_code(file):
            yield from self._direct_users(file)
            return
        for other in self._test_code:
            uses_a_name = not (offered - self._names[other]).isdisjoint(self._words_in(other))
            if other != file and (uses_a_name or self._names_the_file(other, file)):
                yield other

    def _direct_users(self, file: str) -> list[str]:
        """The test code that names both a file and one of its edited declarations."""
        edited = set(map(_plain_name, self._edited_by_file.get(file, ())))
        users = (other for other in self._test_code if self._names_the_file(other, file))
        return [other for other in users if not edited.isdisjoint(self._words_in(other))]

    def _runs_for_every_test(self, helper: str, edited: Collection[str]) -> bool:
        """Whether a file with no tests is a global set-up, which the runner finds by itself."""
        is_named_as_a_test = not _TEST_WORDS.isdisjoint(_path_words(_stem(helper))[-1:])
        if is_named_as_a_test or not self._is_among_tests(helper):
            return False
        tree, settings = self.before.tree, self.before.layout.settings
        small = (path for path in settings if tree.size(path) <= _LARGEST_SETTINGS and path != helper)
        spelt = re.compile(rf"""[/"']{re.escape(_stem(helper))}\.\w|/{re.escape(_stem(helper))}["']""")
        if any(spelt.search(tree.read(path).decode(errors="replace")) for path in small):
            return True
        does_something = helper not in edited or bool(self.before.program.functions(helper))
        is_used = any(self._users(helper, self._names[helper] - self._names_in_sources)) or self._is_named_by_a_source(
            helper
        )
        return does_something and not is_used and helper not in settings

    @cached_property
    def _test_code(self) -> list[str]:
        return list(filter(self._is_test_code, self.before.layout.code))

    def _is_test_code(self, file: str) -> bool:
        """Whether a file is a test or a helper. Code that is mutated, or that sources use, is neither."""
        if file in self._sources:
            return False
        return self._is_among_tests(file) or not (file in self.mutated or self._is_named_by_a_source(file))

    def _is_among_tests(self, path: str) -> bool:
        folders = tuple(f"{posixpath.dirname(project)}/" for project in self.now.target.tests)
        return path.startswith(folders) or is_named_for_tests(path)

    # Names

    def _is_named_by_a_source(self, file: str) -> bool:
        return self._words_in_sources.issuperset(_words_that_name(file))

    def _names_the_file(self, user: str, file: str) -> bool:
        if not self._words_in(user).issuperset(_words_that_name(file)):
            return False
        if not _is_a_folders_entry(file):
            return True
        folder = re.escape(posixpath.basename(posixpath.dirname(file)))  # it must end the path
        return bool(re.search(rf"""{folder}(/index[.\w]*)?/?["'`]""", self.before.text(user).value))

    def _files_named_in(self, user: str) -> Iterable[str]:
        by_word = self._code_by_first_word
        candidates = (file for word in self._words_in(user) for file in by_word.get(word, ()))
        return [file for file in candidates if self._names_the_file(user, file)]

    def _words_in(self, file: str) -> frozenset[str]:
        if file not in self._words:
            text = self.before.text(file).value if file in self.before.tree.files else ""
            self._words[file] = frozenset(_WORD.findall(text))
        return self._words[file]

    @cached_property
    def _words_in_sources(self) -> frozenset[str]:
        return frozenset[str]().union(*map(self._words_in, self._sources))

    @cached_property
    def _code_by_first_word(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for file in self.before.layout.code:
            for word in _words_that_name(file)[:1]:
                found[word].append(file)
        return found

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        """The plain names that each file declares. What it imports is not among them."""
        program, found = self.before.program, defaultdict[str, set[str]](set)
        for index, node in enumerate(program.nodes):
            if program.spans(index) and (name := _plain_name(node.name)):
                found[node.file].add(name)
        return found

    @cached_property
    def _names_in_sources(self) -> set[str]:
        return set[str]().union(*(self._names[file] for file in self._sources))


def is_named_for_tests(path: str) -> bool:
    return not _SUPPORT_WORDS.isdisjoint(_path_words(path))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _words_that_name(file: str) -> tuple[str, ...]:
    """The words by which code refers to a file: its module's name, or by custom its class's."""
    folder = posixpath.basename(posixpath.dirname(file))
    return _words_of(folder if _is_a_folders_entry(file) else _stem(file))


def _is_a_folders_entry(file: str) -> bool:
    return _stem(file) == "index" and "/" in file


def _words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


def _path_words(path: str) -> list[str]:
    return [word.lower() for word in _WORD_OF_A_PATH.findall(path)]


def _is_a_title(declaration: str) -> bool:
    return declaration.startswith('"')


def _owner(declaration: str) -> str:
    """`Shop.Tax` of `Shop.Tax.Rate(decimal)`."""
    return _uncalled(declaration).rpartition(".")[0]


def _uncalled(name: str) -> str:
    return name.partition("(")[0]


def _plain_name(declaration: str) -> str:
    """`Rate` of `Shop.Tax.Rate(decimal)`. It is empty for a title, and for a file as a whole."""
    last = re.split("[(`#<]", declaration)[0].rpartition(".")[2]
    return last if last.isidentifier() else ""
