"""An engine that makes its answers up, on generated JavaScript, so that all the time measured is mutaflow's own.

The code is really parsed, by Babel. `python -m benchmarks.synthetic_engine` is mutaflow with this engine.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mutaflow.languages import ENGINES
from mutaflow.languages.js import syntax
from mutaflow.languages.js.build import PINNED, own_stryker
from mutaflow.languages.protocol import Job, KnownCoverage, Layout
from mutaflow.model.config import Problem, Target
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Test, Verdict
from mutaflow.model.program import Program
from mutaflow.model.text import Span
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

TOOL, LANGUAGE = "stryker-js", "javascript"
MUTANTS = 10
"""In each source file."""
_GROUP = 10
"""Each function calls the next in its group, and a group has one test file, with a test for each function."""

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
            (root / source_path(n)).write_text(f"{head}export function f{n}(x) {{\n{steps}  return {call};\n}}\n")
        imports = "".join(f'import {{ f{n} }} from "../{source_path(n)}";\n' for n in group)
        tests = "".join(f'test("f{n}", () => expect(f{n}(1)).toBeTruthy());\n' for n in group)
        (root / str(_test(first).file)).write_text(imports + tests)


def check(tree: Tree, target: Target) -> Sequence[Problem]:
    return []


def likely_sources(tree: Tree, target: Target) -> Sequence[str]:
    return tree.under("src")


def cache_key(tree: Tree, target: Target) -> str:
    return ""


def layout(run: Run, target: Target) -> Layout:
    sources = tuple(run.tree.under("src"))
    return Layout(sources, (*sources, *run.tree.under("test")), (), (), {})


def copies_layout(mutant: Mutant) -> bool:
    return False


def program(run: Run, target: Target, layout: Layout) -> Program:
    return syntax.program(run, layout.code, packages={}, external=(), babel_from=lambda: own_stryker(run, PINNED))


def viewer(run: Run, target: Target) -> str:
    return ""


@contextmanager
def session(run: Run, job: Job) -> Iterator["_Session"]:
    run.count("engine_invocations")
    yield _Session(_inventory(run, job.files))


class _Session:
    awaiting_coverage = ()

    def __init__(self, inventory: Discovery) -> None:
        self._discovery = inventory

    def discover(self, known: KnownCoverage) -> Discovery:
        return self._discovery

    def test(self, trials: Sequence[MutantRun]) -> Iterator[tuple[Mutant, Verdict]]:
        """One mutant in ten survives."""
        for trial in trials:
            killed = Verdict(Status.KILLED, (min(trial.coverage.tests),), f"expected {trial.mutant.id} to be truthy")
            yield trial.mutant, Verdict(Status.SURVIVED) if trial.mutant.replacement == "x - 0" else killed


def _test(number: int) -> Test:
    file = f"test/{number // _GROUP}.test.js"
    return Test(f"{file}#f{number}", f"f{number}", file, _GROUP + number % _GROUP + 1)


@until_refresh
def _inventory(run: Run, files: tuple[str, ...]) -> Discovery:
    tests = [_test(number) for number in range(len(files))]
    listed: list[DiscoveredMutant] = []
    for number, file in enumerate(map(source_path, range(len(files)))):
        text = read(run.tree.read(file))
        coverage = Coverage(frozenset(test.key for test in tests[number - number % _GROUP : number + 1]))
        for found in re.finditer(r"x \+ \d", text.value):
            location = text.location(Span(*found.span()))
            listed.append(
                DiscoveredMutant(
                    Mutant(str(len(listed)), file, location, "Arithmetic", found[0].replace("+", "-")), coverage
                )
            )
    return Discovery(tuple(listed), {test.key: test for test in tests})


if __name__ == "__main__":
    from mutaflow.cli.main import main

    ENGINES["synthetic"] = "__main__"
    sys.exit(main())
