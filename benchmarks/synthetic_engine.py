"""An engine that makes its answers up, so that all the time measured is mutaflow's own.

The generated JavaScript is really parsed, by Babel.
`python -m benchmarks.synthetic_engine` is mutaflow with this engine.
"""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mutaflow.languages import ENGINES
from mutaflow.languages.js import syntax
from mutaflow.languages.js.tools import PINNED, own_stryker
from mutaflow.languages.protocol import Job, KnownCoverage, Layout
from mutaflow.model.config import Problem, Target
from mutaflow.model.footprints import Footprint, Unit, Units, bits_of, union
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Test, Verdict
from mutaflow.model.program import Program
from mutaflow.model.text import Location, Position
from mutaflow.system.files import digest
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

TOOL, LANGUAGE = "stryker-js", "javascript"
MUTANTS = 10
"""The number of mutants in each source file."""
NEW_FUNCTION = "function added() {}\n"
"""What an edit may put at the top of a source."""
_GROUP = 10
"""The functions in a group. Each calls the next, and has a test in the group's one test file."""

read = syntax.read


def source_path(number: int) -> str:
    return f"src/{number // _GROUP}/m{number}.js"


def write_project(root: Path, files: int) -> None:
    (root / "test").mkdir(parents=True)
    for first in range(0, files, _GROUP):
        group = range(first, first + _GROUP)
        (root / source_path(first)).parent.mkdir(parents=True)
        for n in group:
            head = f'import {{ f{n + 1} }} from "./m{n + 1}.js";\n' if n + 1 in group else ""
            call = f"f{n + 1}(x)" if head else "x"
            steps = "".join(f"  x = x + {step};\n" for step in range(MUTANTS))
            function = f"export function f{n}(x) {{\n{steps}  return {call};\n}}\n"
            (root / source_path(n)).write_text(head + function)
        imports = "".join(f'import {{ f{n} }} from "../{source_path(n)}";\n' for n in group)
        tests = "".join(f'test("f{n}", () => expect(f{n}(1)).toBeTruthy());\n' for n in group)
        (root / str(_test(first).file)).write_text(imports + tests)


def check(tree: Tree, target: Target) -> Sequence[Problem]:
    return []


def likely_sources(tree: Tree, target: Target) -> Sequence[str]:
    return tree.under("src")


def unheld(run: Run, targets: Sequence[Target], files: Collection[str]) -> Sequence[str]:
    return []


def cache_key(tree: Tree, target: Target) -> str:
    return ""


def layout(run: Run, target: Target) -> Layout:
    sources = tuple(run.tree.under("src"))
    return Layout(sources, (*sources, *run.tree.under("test")), {}, (), {})


def copies_layout(mutant: Mutant) -> bool:
    return False


def program(run: Run, target: Target, layout: Layout) -> Program:
    return syntax.program(run, layout.code, babel_from=lambda: own_stryker(run, PINNED))


def viewer(run: Run, target: Target) -> str:
    return ""


@contextmanager
def session(run: Run, job: Job) -> Iterator["_Session"]:
    run.count("engine_invocations")
    yield _Session(_discovery(run, job.files), _units(run, job.files))


class _Session:
    """It is its own recorder."""

    awaiting_coverage = ()

    def __init__(self, discovery: Discovery, units: Units) -> None:
        self._discovery = discovery
        self.units = units
        self.recorder = self

    def shared(self) -> Footprint:
        return Footprint()

    def read_by_builds(self) -> Sequence[str]:
        return ()

    def discover(self, known: KnownCoverage) -> Discovery:
        return self._discovery

    def test(self, requests: Sequence[MutantRun]) -> Iterator[tuple[Mutant, Verdict]]:
        """Lets one mutant in ten survive."""
        for request in requests:
            mutant, clean = request.mutant, self._discovery.clean
            if mutant.replacement == "x - 0":
                footprint = union(clean[test] for test in request.coverage.tests)
                yield mutant, Verdict(Status.SURVIVED, footprint=footprint)
            else:
                tests = sorted(request.coverage.tests)
                killer, reason = tests[int(mutant.id) % len(tests)], f"expected {mutant.id} to be truthy"
                # Each mutant strays into another unit, so that no two have the same footprint.
                footprint = clean[killer] | Footprint(1 << int(mutant.id) % len(self.units))
                yield mutant, Verdict(Status.KILLED, (killer,), reason, footprint=footprint)


def _test(number: int) -> Test:
    file = f"test/{number // _GROUP}.test.js"
    return Test(f"{file}#f{number}", f"f{number}", file, _GROUP + number % _GROUP + 1, group=file)


@until_refresh
def _text(run: Run, file: str) -> str:
    return run.tree.read(file).decode()


@until_refresh
def _discovery(run: Run, files: tuple[str, ...]) -> Discovery:
    tests = [_test(number) for number in range(len(files))]
    listed: list[DiscoveredMutant] = []
    for number, file in enumerate(map(source_path, range(len(files)))):
        callers = tests[number - number % _GROUP : number + 1]
        coverage = Coverage(frozenset(test.key for test in callers))
        for line, text in enumerate(_text(run, file).split("\n"), 1):
            if text.startswith("  x = x + "):
                location = Location(Position(line, 7), Position(line, 12))
                mutant = Mutant(str(len(listed)), file, location, "Arithmetic", f"x - {text[10]}")
                listed.append(DiscoveredMutant(mutant, coverage))
    added = len(_added_units(run, files))
    clean = {test.key: Footprint(_ran_by(number) << added) for number, test in enumerate(tests)}
    return Discovery(tuple(listed), {test.key: test for test in tests}, clean)


def _units(run: Run, files: Sequence[str]) -> Units:
    """Three units for each source: its module, its function and its test."""
    units = _added_units(run, files)
    for number, file in enumerate(map(source_path, range(len(files)))):
        test, tokens = _test(number), _text(run, file).partition("export")[2]
        units[file] = Unit("module", acts=False, file=file)
        units[f"{file}#f{number}"] = Unit(digest(tokens), needs=(file,), file=file, line=2)
        units[test.key] = Unit(test.name, file=test.file or "", line=test.line or 0)
    return units


def _added_units(run: Run, files: Sequence[str]) -> dict[str, Unit]:
    """The new functions come first, so that every footprint must be renumbered."""
    return {f"{file}#new": Unit("new", file=file) for file in files if _text(run, file).startswith(NEW_FUNCTION)}


def _ran_by(test: int) -> int:
    called = range(test, test - test % _GROUP + _GROUP)
    return bits_of([3 * test + 2, *(3 * number + kind for number in called for kind in (0, 1))])


if __name__ == "__main__":
    from mutaflow.cli.main import main

    ENGINES["synthetic"] = "__main__"
    sys.exit(main())
