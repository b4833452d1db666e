"""The units of the user's assemblies, and the copies of them that record which units run.

helpers/Rewriter hashes each function and type of an assembly, and puts a probe at each function's
entry. The compiler's output is what runs, so constants, overloads, usings, source generators and
views need no rule of their own.

An assembly that cannot be rewritten has no units. It then counts as one file, as a package's does.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import msgspec

from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.instrumented import InstrumentedBuild
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.rewriter import NotRewritten, Rewriter
from mutaflow.model.footprints import Unit, Units, bits_of, numbers_in
from mutaflow.model.mutants import Mutant
from mutaflow.model.program import closure
from mutaflow.system import store
from mutaflow.system.files import digest_of, digest_of_file, remove

# Four units stand for what reflection can find in the assemblies, though none of it runs.
_VERSIONS = "the versions of the assemblies"
"""No other unit holds a version, which many builds take from the commit."""
_ATTRIBUTES = "the attributes that a scan finds"
"""A function needs this if it calls a package or takes an assembly, since it may then scan."""
_MARKED = "the declarations that have the project's own attributes"
"""A function needs this if it lists declarations itself. Here even a new one is a change."""
_TYPES = "the types that a scan finds"
"""A function needs this too if it lists declarations. It may gain types, but their order counts."""

_INSIDE = " / lambda "
"""It follows a method's name in the names of its lambdas and local functions."""
_TAKES_A_TYPE = re.compile(r"`|[( ]Type[,)]")
"""It finds a type parameter, or a parameter that is a `Type`, in a method's name."""
_MAPPED_ROOT = "/_/"
"""A deterministic build writes this for the top of the repository."""


class DescribedUnit(msgspec.Struct, frozen=True, omit_defaults=True):
    """A unit as helpers/Rewriter describes it. FunctionBody.cs explains most of its fields."""

    name: str
    hash: str
    needs: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    file: str = ""
    line: int = 0
    state: tuple[str, ...] = ()
    assigns: tuple[str, ...] = ()
    head: str = ""
    """For a type, a hash of its name, its kind, its base, its interfaces and its attributes."""
    mutants: tuple[int, ...] = ()
    uses_statics: tuple[str, ...] = ()
    sets_statics: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    passes_its_line: bool = False
    reads_versions: bool = False
    takes_an_assembly: bool = False
    lists_declarations: bool = False
    lists_methods: bool = False
    runs_what_it_finds: bool = False
    is_marked: bool = False
    is_static: bool = False


@dataclass(frozen=True)
class ProbedAssembly:
    file: Path
    """The copy that records. Its symbols, if it has any, lie beside it."""
    units: Sequence[DescribedUnit]
    """The first stands for the assembly itself."""
    version: str = ""
    marked: Sequence[str] = ()
    """A hash of each declaration that has one of the user's own attributes."""
    holds_tests: bool = False

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.file, self.file.with_suffix(".pdb")) if file.exists()]


@dataclass(frozen=True)
class ProbedBuild:
    """The user's assemblies that record. Their units are numbered in this order."""

    library: ProbedAssembly
    others: Sequence[ProbedAssembly]
    is_whole: bool = True
    """False if one of the user's assemblies does not record."""
    file_of: Callable[[str], str] = str
    """Gives the tree's name for a path in the symbols, or nothing if it has no such file."""
    mutants: Mapping[int, Mutant] = field(default_factory=dict)
    test_frameworks: tuple[str, ...] = ()
    """How the names of their assemblies begin, in lower case. They scan only the tests."""

    @property
    def assemblies(self) -> Sequence[ProbedAssembly]:
        return (self.library, *self.others)

    @cached_property
    def described(self) -> Sequence[DescribedUnit]:
        return [unit for assembly in self.assemblies for unit in assembly.units]

    @cached_property
    def numbers(self) -> Mapping[str, range]:
        """The numbers of each assembly's units, by its name."""
        numbers, first = {}, 0
        for assembly in self.assemblies:
            numbers[assembly.units[0].name] = range(first, first + len(assembly.units))
            first += len(assembly.units)
        return numbers

    @cached_property
    def units(self) -> Units:
        names = {unit.name for unit in self.described}
        # A static member of another's type is state only if the user's code sets one there.
        settable = {owner for unit in self.described for owner in unit.sets_statics}
        units = {}
        for unit in self.described:
            file, line = self.file_of(unit.file), unit.line
            if mutant := next(filter(None, map(self.mutants.get, unit.mutants)), None):
                file, line = mutant.file, mutant.location.start.line
            needs = (*filter(names.__contains__, unit.needs), *self._reflected_by(unit))
            state = (*unit.state, *filter(settable.__contains__, unit.uses_statics))
            found = self._found_by_a_mere_look(unit) if unit.lists_declarations else ()
            hashed = digest_of([unit.hash, found]) if found else unit.hash
            known = Unit(hashed, needs, unit.members, unit.order, True, state, file, line)
            units[unit.name] = known._replace(assigns=unit.assigns, is_marked=unit.is_marked)

        # Every test depends on a scan of its own assembly, so only the others' attributes are moved.
        attributes: list[str] = []
        for name in (each.units[0].name for each in self.assemblies if not each.holds_tests):
            attributes += units[name].members
            units[name] = units[name]._replace(members=())
        heads = tuple(unit.head for unit in self.described if unit.head)
        return units | {
            _TYPES: Unit("", members=heads, order=heads),
            _VERSIONS: Unit(digest_of([assembly.version for assembly in self.assemblies])),
            _ATTRIBUTES: Unit("", members=tuple(attributes)),
            _MARKED: Unit(digest_of([sorted(assembly.marked) for assembly in self.assemblies])),
        }

    def _found_by_a_mere_look(self, unit: DescribedUnit) -> list[str]:
        """What a scan may find, if it neither runs that nor hands it to a package.

        It then only counts or names it, and so no test is seen to run an addition.
        """
        method = unit.name.partition(_INSIDE)[0]
        family = self._families[method]
        if any(each.runs_what_it_finds or self._calls_a_package(each) for each in family):
            return []
        types, users = self._types, self._users_of_types
        named = types.keys() & {name for each in family for name in each.needs}
        found: Collection[str] = types
        if sought := named & users.keys():
            found = closure(sought, lambda name: users.get(name, ()))
        elif _TAKES_A_TYPE.search(method) and not unit.lists_methods:  # it is told the base to look for
            found = {name for names in users.values() for name in names}
        members = (member for name in found for member in types[name].members if unit.lists_methods)
        return sorted([*found, *members])

    @cached_property
    def _families(self) -> Mapping[str, Sequence[DescribedUnit]]:
        """Each method's unit and those inside it, by the method's name."""
        families = defaultdict(list)
        for unit in self.described:
            families[unit.name.partition(_INSIDE)[0]].append(unit)
        return families

    @cached_property
    def _types(self) -> Mapping[str, DescribedUnit]:
        return {unit.name: unit for unit in self.described if unit.head}

    @cached_property
    def _users_of_types(self) -> Mapping[str, Sequence[str]]:
        """The types that need each type. One that none needs is left out."""
        users = defaultdict(list)
        for name, unit in self._types.items():
            for needed in self._types.keys() & unit.needs:
                users[needed].append(name)
        return dict(users)

    def _calls_a_package(self, unit: DescribedUnit) -> bool:
        return any(not name.lower().startswith(self.test_frameworks) for name in unit.calls)

    def _reflected_by(self, unit: DescribedUnit) -> Iterator[str]:
        if self._calls_a_package(unit) or unit.takes_an_assembly:
            yield _ATTRIBUTES
        if unit.lists_declarations:
            yield from (_MARKED, _TYPES)
        if unit.reads_versions:
            yield _VERSIONS

    @cached_property
    def sites(self) -> Mapping[str, str]:
        """The site of each mutant that has a switch, by its id.

        A field's initialiser is compiled into each constructor, so several units may hold one.
        """
        places = defaultdict(list)
        for unit in self.library.units:
            for rank, mutant in enumerate(unit.mutants):
                places[str(mutant)].append((unit.name, unit.hash, rank))
        return {mutant: digest_of(found) for mutant, found in places.items()}

    @cached_property
    def may_leave_unseen_state(self) -> int:
        """The units that may leave state in a package, or in .NET, for a later test to find.

        Any test may do that through the code that it calls.
        """
        tests = (each.units[0].name for each in self.assemblies if each.holds_tests)
        numbers = [number for name in tests for number in self.numbers[name]]
        numbered = enumerate(self.described)
        return bits_of([*numbers, *(at for at, unit in numbered if unit.calls or unit.sets_statics)])

    @cached_property
    def static_hooks(self) -> int:
        """The tests' static methods that have an attribute. A framework calls such a one for many tests."""
        return bits_of(number for number, unit in enumerate(self.described) if unit.is_marked and unit.is_static)

    @cached_property
    def files_whose_lines_count(self) -> frozenset[str]:
        passing = (unit.name for unit in self.described if unit.passes_its_line)
        return frozenset(self.units[name].file for name in passing) - {""}

    def with_lambdas(self, code: int) -> int:
        """Adds the lambdas of each of the library's methods, for a run that marks only methods."""
        lambdas = self._lambdas
        return code | bits_of(inner for at in numbers_in(code) for inner in lambdas.get(at, ()))

    @cached_property
    def _lambdas(self) -> Mapping[int, list[int]]:
        numbers = {unit.name: number for number, unit in enumerate(self.library.units)}
        lambdas = defaultdict(list)
        for name, number in numbers.items():
            if _INSIDE in name:
                lambdas[numbers[name.partition(_INSIDE)[0]]].append(number)
        return lambdas


def probed_build(
    rewriter: Rewriter,
    build: Build,
    instrumented: InstrumentedBuild,
    tree_files: Collection[str],
) -> ProbedBuild | None:
    """Puts probes into the user's assemblies. It is None if the mutated one cannot take them."""
    graph, space = build.graph, build.space
    own = sorted({Path(project.assembly).stem for project in graph.linked})

    def probed(project: EvaluatedProject, file: Path, original: Path | None = None) -> ProbedAssembly:
        output = space.private / "probed" / Path(project.assembly).name
        holds_tests = project in graph.tests
        request = {"assembly": str(file), "original": original and str(original), "own": own}
        params = {**request, "output": str(output), "top": str(space.top), "tests": holds_tests}
        found = _described(rewriter, params, [file, *filter(None, [original])], output)
        return ProbedAssembly(output, found.units, found.version, found.marked, holds_tests)

    def file_of(path: str) -> str:
        if path.startswith(_MAPPED_ROOT):
            path = str(space.top / path.removeprefix(_MAPPED_ROOT))
        is_inside = path.startswith(str(space.top))
        return space.relative(path) if is_inside and space.relative(path) in tree_files else ""

    try:
        library = probed(graph.source, instrumented.library, build.mutated[0])
    except NotRewritten:
        return None
    others = []
    for project, file in _beside_the_tests(build):
        with suppress(NotRewritten):
            others.append(probed(project, file))
    mutants = {int(entry.mutant.id): entry.mutant for entry in instrumented.entries}
    frameworks = tuple({project.test_framework.package_prefix for project in graph.tests} - {""})
    is_whole = 1 + len(others) == len(own)
    return ProbedBuild(library, others, is_whole, cache(file_of), mutants, frameworks)


def _beside_the_tests(build: Build) -> Iterator[tuple[EvaluatedProject, Path]]:
    """Each other project with its DLL, unless the test projects have different builds of it."""
    by_name = {Path(project.assembly).name: project for project in build.graph.linked}
    for name, project in sorted(by_name.items()):
        copies = [tests.with_name(name) for tests in build.assemblies]
        copies = [file for file in copies if file.is_file()]
        if name != build.original.name and len(set(map(digest_of_file, copies))) == 1:
            yield project, copies[0]


class _Description(msgspec.Struct):
    units: list[DescribedUnit]
    version: str
    marked: list[str]


def _described(
    rewriter: Rewriter,
    params: Mapping[str, object],
    inputs: Sequence[Path],
    output: Path,
) -> _Description:
    """Has an assembly probed, unless it was so before."""
    record = store.CachedRecord(output.with_suffix(".json"), _Description)
    key = digest_of([params, *map(digest_of_file, inputs)])
    description = record.load(key) if output.exists() else None
    if description is None:
        output.parent.mkdir(exist_ok=True)
        for stale in (record.path, output.with_suffix(".pdb")):
            remove(stale)
        description = msgspec.convert(rewriter.call("probe", params), _Description)
        record.save(description, key)
    return description


def probed_like(rewriter: Rewriter, first: ProbedAssembly, library: bytes) -> bytes:
    """Another build of the library, which marks the first one's methods. It raises NotRewritten."""
    file = first.file.with_name(f"{threading.get_ident()}.like")
    file.write_bytes(library)
    try:
        names = [unit.name for unit in first.units]
        rewriter.call("probe like", {"assembly": str(file), "output": str(file), "units": names})
        return file.read_bytes()
    finally:
        file.unlink()
