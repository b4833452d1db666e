"""Small made-up results, and a run and stage context to put them through."""

from mutaflow.api import Project
from mutaflow.model.config import Slice, Target
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.model.text import Location, Position
from mutaflow.reports.json_report import write_slice
from mutaflow.stage import Context
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

SOURCE = "".join(f"  if (n{line} < limit) return;\n" for line in range(1, 10))
TESTS = {
    "k1": Test("k1", "limits accepts small", "test/a.test.js", 3),
    "k2": Test("k2", "limits refuses large", "test/a.test.js"),
    "k3": Test("k3", "Shop.Tests.Homeless"),
}


def result(identity, status="Survived", file="src/a.js", line=1, coverage=None):
    status = Status(status)
    if coverage is None:
        coverage = Coverage() if status is Status.NO_COVERAGE else Coverage(frozenset({"k1", "k2"}))
    return Result(
        Mutant("7", file, Location(Position(line, 7), Position(line, 17)), "EqualityOperator", f"{identity}  <= limit"),
        Identity(identity, "check", f"{identity} < limit", f"{identity} <= limit"),
        coverage,
        Verdict(status, ("k2",) if status is Status.KILLED else ()),
    )


def sliced(*results, name="web", target=None, tool="stryker-js", source=SOURCE, tests=TESTS, functions=()):
    sources = {result.mutant.file: source for result in results}
    return SliceResult(name, target or name, tool, "javascript", sources, results, tests, dict(functions))


def new_run(root):
    return Run(Tree(root, root), workers=1)


def context_after(root, *slices, **settings):
    """The context of a stage in a later run than the one that wrote these slices."""
    for part in slices:
        write_slice(new_run(root), part)
    declared = tuple(Slice(part.name, Target(part.target, "js", ".")) for part in slices)
    targets = dict.fromkeys(part.target for part in declared)
    return Context(Project(Tree(root, root), targets, declared, workers=1), "stage", **settings)
