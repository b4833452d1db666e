"""An engine that makes its answers up, so that all the time measured is mutaflow's own.

The generated JavaScript is really parsed, by Babel.
`python -m benchmarks.synthetic_engine` is mutaflow with this engine.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mutaflow.languages import ENGINES
from mutaflow.languages.js import syntax
from mutaflow.languages.js.tools import PINNED, own_stryker
from mutaflow.languages.protocol import Job, KnownCoverage, Layout
from mutaflow.model.config import Problem, Target
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Test, Verdict
from mutaflow.model.program import Program
from mutaflow.model.text import Span
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

TOOL, LANGUAGE = "stryker-js", "javascript"
MUTANTS = 10
"""The number of mutants in each source file."""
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


def cache_key(tree: Tree, target: Target) -> str:
    return ""


def layout(run: Run, target: Target) -> Layout:
    sources = tuple(run.tree.under("src"))
    return Layout(sources, (*sources, *run.tree.under("test")), (), (), {})


def copies_layout(mutant: Mutant) -> bool:
    return False


def program(run: Run, target: Target, layout: Layout) -> Program:
    return syntax.program(run, layout.code, babel_from=lambda: own_stryker(run, PINNED))


def viewer(run: Run, target: Target) -> str:
    return ""


@contextmanager
def session(run: Run, job: Job) -> Iterator["_Session"]:
    run.count("engine_invocations")
    yield _Session(_discovery(run, job.files))


class _Session:
    awaiting_coverage = ()

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery

    def discover(self, known: KnownCoverage) -> Discovery:
        return self._discovery

    def test(self, requests: Sequence[MutantRun]) -> Iterator[tuple[Mutant, Verdict]]:
        """Lets one mutant in ten survive."""
        for request in requests:
            mutant = request.mutant
            if mutant.replacement == "x - 0":
                yield mutant, Verdict(Status.SURVIVED)
            else:
                killer, reason = min(request.coverage.tests), f"expected {mutant.id} to be truthy"
                yield mutant, Verdict(Status.KILLED, (killer,), reason)


def _test(number: int) -> Test:
    file = f"test/{number // _GROUP}.test.js"
    return Test(f"{file}#f{number}", f"f{number}", file, _GROUP + number % _GROUP + 1)


@until_refresh
def _discovery(run: Run, files: tuple[str, ...]) -> Discovery:
    tests = [_test(number) for number in range(len(files))]
    listed: list[DiscoveredMutant] = []
    for number, file in enumerate(map(source_path, range(len(files)))):
        text = read(run.tree.read(file))
        callers = tests[number - number % _GROUP : number + 1]
        coverage = Coverage(frozenset(test.key for test in callers))
        for found in re.finditer(r"x \+ \d", text.value):
            location, replacement = text.location(Span(*found.span())), found[0].replace("+", "-")
            mutant = Mutant(str(len(listed)), file, location, "Arithmetic", replacement)
            listed.append(DiscoveredMutant(mutant, coverage))
    return Discovery(tuple(listed), {test.key: test for test in tests})


if __name__ == "__main__":
    from mutaflow.cli.main import main

    ENGINES["synthetic"] = "__main__"
    sys.exit(main())
