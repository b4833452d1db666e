"""Splits a target's code into units, and puts probes into the copies that the tests load.

helpers/units.cjs does that for each file alone. This module adds what takes several files to see.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import msgspec

from mutaflow.languages.js.build import installation_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.mutants import InstrumentedSources
from mutaflow.languages.js.projects import SCRIPTS
from mutaflow.languages.js.resident_helper import HelperFailed, ResidentHelper
from mutaflow.languages.js.tools import node_env
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.footprints import Unit
from mutaflow.model.program import closure
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run

COMPILED_IN = "the types and constant enums"
"""The unit for what a compiler takes from files that need never load. Every run rests on it."""
PARAMETERS = "#the names of its parameters"
"""The end of the name of a file's unit for code that reads the text of its functions."""

_LENGTHS = "the numbers of the functions' parameters"
"""The unit for code that asks for the `length` of what may be a function."""
_KEYS = "the methods of the objects that are handed around"
"""The unit for code that lists the keys of whatever it is given."""

_MOST_ERROR_LINES = 12


@dataclass(frozen=True)
class ClassShape:
    name: str
    methods: tuple[str, ...]
    base: str | None = None


@dataclass(frozen=True)
class Inspection:
    """What some code asks about functions and objects, without running them."""

    sought: tuple[str, ...] = ()
    """The properties of which it asks whether they are there."""
    handed: tuple[str, ...] = ()
    """The top-level names and the properties whose values it hands on, and does not just call."""
    words: tuple[str, ...] = ()
    """All names in it, where a checker reads types."""
    lists_anything: bool = False
    """Whether it lists the keys of a parameter, a local or a property."""
    asks_a_length: bool = False


@dataclass(frozen=True)
class Piece:
    """A module, a top-level statement, a function or a block that writes, as the helper describes it."""

    name: str
    hash: str
    probe: int
    """The number that is recorded when it runs. A module's statements have the module's."""
    members: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    acts: bool = True
    writes: bool = False
    """Whether it is seen to change something that outlives its call, such as a module's variable."""
    may_write: bool = False
    """Whether it does something that often is such a change, such as to set a parameter's property."""
    line: int = 0
    sites: Mapping[str, str] = field(default_factory=dict)
    """The site of each of its own mutants, by the mutant's id."""
    part_of: str = ""
    """For the function of a test or a hook: the unit that leaves that call out of its hash."""
    branch_of: str = ""
    """For a block that writes: its function, which holds its code."""
    is_statement: bool = False
    exports_data: bool = False
    """Whether it exports a value that is neither a function nor a class."""
    shape: ClassShape | None = None
    label: str = ""
    """The name that the code knows it by. A function that has none is called `function`."""
    methods: tuple[str, ...] = ()
    """The names of its `members`, if it is a class or an object."""
    length: int | None = None
    """A function's `length`."""
    around: str = ""
    """The hash of the function that makes it, if one does."""
    signature: str = ""
    """A hash of a function's types, where a checker reads them."""
    inspection: Inspection = Inspection()


@dataclass(frozen=True)
class SplitFile:
    text: str
    """The file with its probes."""
    pieces: tuple[Piece, ...]
    """The first is the module."""
    imports: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    """The imports of which it takes the whole namespace."""
    reexports: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    """The paths that a bundler expands to all files that fit."""
    listed_values: tuple[str, ...] = ()
    """The top-level names whose keys it lists or looks up."""
    listed_modules: tuple[str, ...] = ()
    """The imports whose exports it lists or looks up."""
    compiled_in: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()


@dataclass(frozen=True)
class SplitCode:
    """The files that have probes."""

    files: Mapping[str, SplitFile]
    all_paths: Collection[str] = ()
    """The paths of all the tree's files."""

    @property
    def overlay(self) -> dict[str, bytes]:
        return {path: file.text.encode() for path, file in self.files.items()}

    @property
    def sites(self) -> dict[str, str]:
        return {mutant: site for _, piece in self._pieces for mutant, site in piece.sites.items()}

    @property
    def writers(self) -> set[str]:
        """The functions through which an earlier test may change what a later one meets."""
        return {piece.name for _, piece in self._pieces if piece.writes or piece.may_write}

    def only(self, paths: Collection[str]) -> "SplitCode":
        return SplitCode({path: file for path, file in self.files.items() if path in paths}, self.all_paths)

    def units_by_probe(self) -> dict[int, list[str]]:
        names = defaultdict(list)
        for _, piece in self._pieces:
            names[piece.probe].append(piece.name)
        return dict(names)

    def units(
        self, in_tests: Collection[str] = (), in_set_up: Collection[str] = (), lines: Mapping[str, int] = {}
    ) -> dict[str, Unit]:
        """All units. The two collections name those of test files that ran inside and outside tests."""
        set_up = self._set_up(in_tests, in_set_up)
        units = {}
        for path, file in self.files.items():
            for piece in file.pieces:
                is_module = piece.name == path
                around = self._surroundings(path) if is_module else self._overrides(piece.shape)
                more = [*set_up.get(piece.name, ()), *around, *self._keys_if_listed(path, piece)]
                inspection = piece.inspection
                more += sorted(self._methods.intersection(inspection.sought))
                needs = compress((_LENGTHS, _KEYS), (inspection.asks_a_length, inspection.lists_anything))
                units[piece.name] = Unit(
                    digest_of([piece.hash, more]) if more else piece.hash,
                    needs=(piece.branch_of,) if piece.branch_of else tuple(needs),
                    members=piece.members,
                    order=piece.order,
                    acts=piece.acts or self._may_be_sought(path, piece),
                    file=path,
                    line=lines.get(piece.name, 0),
                    writes=piece.writes,
                    facts=self._signatures_named_by(piece),
                )
            units[path + PARAMETERS] = Unit("", members=file.parameters, acts=False, file=path)
        compiled_in = {hashed for file in self.files.values() for hashed in file.compiled_in}
        units[COMPILED_IN] = Unit("", members=tuple(sorted(compiled_in)), acts=False)
        return units | self._of_what_is_handed_around()

    @cached_property
    def _pieces(self) -> list[tuple[str, Piece]]:
        return [(path, piece) for path, file in self.files.items() for piece in file.pieces]

    def _set_up(self, in_tests: Collection[str], in_set_up: Collection[str]) -> Mapping[str, list[str]]:
        """The calls and statements that count as their parent's code, by that parent.

        Only those that lead to a test may come and go. Any other may act on all the tests beside it.
        """
        around_tests = {name[:end] for name in in_tests for end, letter in enumerate(f"{name}/") if letter == "/"}
        found = defaultdict(list)
        for path, piece in self._pieces:
            acts_in_a_test_file = piece.is_statement and piece.acts and path in in_set_up
            parent = path if acts_in_a_test_file else piece.part_of
            if parent and (piece.name not in around_tests or (piece.writes and piece.name in in_set_up)):
                found[parent].append(piece.name)
        return found

    # What a new file or a new export can change

    def _may_be_sought(self, path: str, piece: Piece) -> bool:
        """Whether code that was not edited could find this module or value once it is there."""
        if piece.name == path:
            return "__mocks__" in path.split("/") or not _is_among(path, self._imported)
        # What no import names is loaded by a framework or a search, which takes all its exports.
        return piece.exports_data and (_is_among(path, self._taken_whole) or not _is_among(path, self._imported))

    @cached_property
    def _imported(self) -> set[str]:
        return {_meant(path, each) for path, file in self.files.items() for each in file.imports}

    @cached_property
    def _taken_whole(self) -> set[str]:
        """The modules of which some code takes all exports."""
        return self._through_barrels(
            {_meant(path, each) for path, file in self.files.items() for each in file.namespaces}
        )

    @cached_property
    def _listed_modules(self) -> set[str]:
        return self._through_barrels(
            {_meant(path, each) for path, file in self.files.items() for each in file.listed_modules}
        )

    def _through_barrels(self, taken: set[str]) -> set[str]:
        """These modules, and those whose exports they hand on."""
        barrels = {path for path, file in self.files.items() if file.reexports}
        while reached := {path for path in barrels if _is_among(path, taken)}:
            taken.update(_meant(path, each) for path in reached for each in self.files[path].reexports)
            barrels -= reached
        return taken

    def _surroundings(self, path: str) -> list[str]:
        """The files that could load in place of this module, and those that its globs could fit."""
        found = [rival for rival in self._by_module.get(_module_name(path), ()) if rival != path]
        for pattern in self.files[path].patterns:
            folder = pattern.partition("*")[0].partition("{")[0].rpartition("/")[0]
            start = _meant(path, f"{folder}/") if pattern.startswith(".") else "."
            found += [other for other in self.all_paths if start == "." or other.startswith(f"{start}/")]
        return found

    @cached_property
    def _by_module(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for path in self.all_paths:
            if path.endswith((*SCRIPTS, ".json")):
                found[_module_name(path)].append(path)
        return found

    # What code can ask about a function or an object

    def _of_what_is_handed_around(self) -> dict[str, Unit]:
        handed = {"function", *(name for _, piece in self._pieces for name in piece.inspection.handed)}
        pieces = [piece for _, piece in self._pieces if piece.label in handed]
        lengths = ((each.name + each.around, str(each.length)) for each in pieces if each.length is not None)
        keys = ((each.name, digest_of(each.methods)) for each in pieces if each.is_statement and not each.shape)
        return {
            _LENGTHS: Unit("", acts=False, facts=tuple(lengths)),
            _KEYS: Unit("", acts=False, facts=tuple(keys)),
        }

    @cached_property
    def _methods(self) -> set[str]:
        """The names of the functions that may come without a change to what holds them."""
        whole = [file for path, file in self.files.items() if _is_among(path, self._taken_whole)]
        exports = (piece.label for file in whole for piece in file.pieces if piece.length is not None)
        return {*exports, *(method for _, piece in self._pieces for method in piece.methods)}

    def _signatures_named_by(self, piece: Piece) -> tuple[tuple[str, str], ...]:
        """Whether a mutant compiles may depend on a function that it names, and that no test runs."""
        words = piece.inspection.words if piece.sites else ()
        return tuple((each.name, each.signature) for word in words for each in self._with_a_signature.get(word, ()))

    @cached_property
    def _with_a_signature(self) -> Mapping[str, list[Piece]]:
        found = defaultdict(list)
        for _, piece in self._pieces:
            if piece.signature and not piece.around:
                found[piece.label].append(piece)
        return dict(found)

    # What a new method can change

    def _keys_if_listed(self, path: str, piece: Piece) -> Sequence[str]:
        """The methods or exports, if some code lists them. It then notices a new one without running it."""
        label = piece.name.removeprefix(f"{path}#")
        if piece.name == path and _is_among(path, self._listed_modules):
            exports = (each for each in self.files[path].pieces if re.search(r"#(module\.)?exports", each.name))
            return [*piece.members, *(key for each in exports for key in (each.name, *each.members))]
        return piece.members if not piece.shape and label in self._listed_values else ()

    @cached_property
    def _listed_values(self) -> set[str]:
        return {name for file in self.files.values() for name in file.listed_values}

    def _overrides(self, shape: ClassShape | None) -> list[str]:
        """The methods that may hide one of a base class. Of a base in a package, any may."""
        if not shape or not shape.base:
            return []

        def bases_of(name: str) -> Iterator[str]:
            return (each.base for each in self._classes.get(name, ()) if each.base)

        bases = closure([shape.base], bases_of)
        if not all(base in self._classes for base in bases):
            return sorted(shape.methods)
        inherited = {method for base in bases for each in self._classes[base] for method in each.methods}
        return sorted(inherited.intersection(shape.methods))

    @cached_property
    def _classes(self) -> Mapping[str, list[ClassShape]]:
        found = defaultdict(list)
        for _, piece in self._pieces:
            if piece.shape:
                found[piece.shape.name].append(piece.shape)
        return dict(found)


def _module_name(path: str) -> str:
    """The path by which a script may be imported, with no suffix and no `index`."""
    stem = posixpath.splitext(path)[0] if path.endswith((*SCRIPTS, ".json")) else path
    return stem.removesuffix("/index")


def _meant(importer: str, specifier: str) -> str:
    """The module that an import names. Of an alias, only the end of the path is known."""
    if specifier.startswith("."):
        return _module_name(posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier)))
    return "*/" + _module_name(specifier.partition("/")[2])


def _is_among(path: str, meant: Collection[str]) -> bool:
    parts = _module_name(path).split("/")
    ends = ("*/" + "/".join(parts[start:]) for start in range(len(parts)))
    return "/".join(parts) in meant or any(end in meant for end in ends)


def split_code(run: Run, target: Target, instrumented: InstrumentedSources) -> SplitCode:
    """Splits every script of the target. One that cannot be parsed gets no probes."""
    layout, config = layout_of(run, target), config_of(run, target)
    sources = set(layout.sources)
    keeps_types = bool(config.strings("checkers")) or config.options.get("disableTypeChecks") is False
    requests = []
    for path in filter(lambda path: path.endswith(SCRIPTS), layout.code):
        with suppress(UnicodeDecodeError, PermissionError):
            text = (instrumented.files.get(path) or run.tree.read(path)).decode()
            requests.append({"path": path, "text": text, "is_mutated": path in sources, "keeps_types": keeps_types})
    answers = zip(requests, _ask_the_helper(run, target, requests), strict=True)
    return SplitCode({str(request["path"]): file for request, file in answers if file}, run.tree.files)


def lines_of(run: Run, code: SplitCode, instrumented: InstrumentedSources) -> dict[str, int]:
    """A line of each unit in the user's file. Where Stryker printed the file anew, a mutant's."""
    starts = {found.mutant.id: found.mutant.location.start.line for found in instrumented.mutants}
    printed = {found.mutant.file for found in instrumented.mutants}
    lines: dict[str, int] = {}
    for path, file in code.files.items():
        added = file.text.count("\n") - run.tree.read(path).count(b"\n")
        for piece in file.pieces:
            own: Iterable[int] = (starts[mutant] for mutant in piece.sites if mutant in starts)
            line = min(own, default=0) if path in printed else max(0, piece.line - added)
            lines[piece.name] = lines[piece.branch_of] if piece.branch_of else line
    return lines


def _ask_the_helper(run: Run, target: Target, requests: Sequence[object]) -> list[SplitFile | None]:
    babel_from = installation_for(run, target).babel_from
    helper = ResidentHelper("split.cjs", [babel_from], babel_from, {**node_env(), "NODE_OPTIONS": None})
    try:
        answers = helper.ask(run, target, "split", {"files": requests})
    except HelperFailed as failure:
        remedy = "Run `mutaflow doctor` to check the toolchain."
        lines = str(failure).splitlines()[:_MOST_ERROR_LINES]
        raise RunFailed("the helper that adds probes has failed", remedy, lines) from None
    return msgspec.convert(answers, list[SplitFile | None])
