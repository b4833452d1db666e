"""What testing finds: the verdicts that reports and the gate see, and runs with no mutant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mutaflow.model.mutants import LIVING, Coverage, Mutant, Test, Verdict
from mutaflow.model.text import Location


@dataclass(frozen=True, slots=True)
class Identity:
    """What makes a mutant the same one after lines shift, code is reformatted or its file moves.

    It holds no path, so equal code in two files has equal identities.
    """

    id: str
    """A short hash of the declaration, mutator, original tokens, replacement and rank."""
    declaration: str
    original: str
    replacement: str
    """The two texts for people: one short line each, whatever the layout and comments."""


@dataclass(frozen=True, slots=True)
class Result:
    mutant: Mutant
    identity: Identity
    coverage: Coverage
    verdict: Verdict

    @property
    def order(self) -> tuple[str, Location, str, str]:
        """The key that sorts results as they stand in the source."""
        mutant = self.mutant
        return mutant.file, mutant.location, mutant.mutator, mutant.replacement


class NamedFunction(NamedTuple):
    """A function that holds a survivor."""

    body: Location
    name: str
    """Its name within its declaration. It is empty if the declaration's name will do."""
    stands_alone: bool
    """Whether that is its whole name, as a route's is."""


@dataclass(frozen=True)
class SliceResult:
    name: str
    target: str
    tool: str
    """The engine's name in reports: `stryker-net` or `stryker-js`."""
    language: str
    """The language, as the report schema names it."""
    sources: Mapping[str, str]
    """The text of each file that has mutants."""
    results: tuple[Result, ...]
    tests: Mapping[str, Test]
    functions: Mapping[str, tuple[NamedFunction, ...]] = field(default_factory=dict)
    """For each file, the functions that hold survivors. An outer one comes before those in it."""
    variables: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The salted hashes of the environment variables that the verdicts rest on."""

    @cached_property
    def by_file(self) -> Mapping[str, Sequence[Result]]:
        """The results of each file, in source order."""
        in_order = sorted(self.results, key=lambda result: result.order)
        return {file: list(own) for file, own in groupby(in_order, lambda result: result.mutant.file)}


@dataclass(frozen=True)
class PreviewedExtra:
    """An extra in a dry run."""

    mutant: Mutant
    original: str
    settled: Verdict | None
    """Its verdict, if it is switched off or does not compile."""


def survivors(slices: Iterable[SliceResult]) -> list[Result]:
    """The surviving and uncovered mutants, in source order."""
    results = (result for slice_result in slices for result in slice_result.results)
    living = (result for result in results if result.verdict.status in LIVING)
    return sorted(living, key=lambda result: result.order)


# What the tests do on the code as it is, with no mutant and no instrumentation


class CompileError(NamedTuple):
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class CleanRun:
    """One run of every test, or a compiler's findings before the first."""

    tests: Mapping[Test, str] = field(default_factory=dict)
    """The tests that ran, each with its failure. That is empty if the test passed."""
    errors: tuple[CompileError, ...] = ()
    unloadable: str = ""
    """Why the tests could not be built or loaded."""
    aborted: str = ""
    """Why the run did not end by itself."""

    @property
    def passed(self) -> bool:
        return not (self.errors or self.unloadable or self.aborted or any(self.tests.values()))
