"""Finished verdicts, as reports and the gate see them."""

from collections.abc import Mapping
from dataclasses import dataclass

from mutaflow.model.mutants import Coverage, Mutant, Test, Verdict


@dataclass(frozen=True, slots=True)
class Identity:
    """What makes a mutant the same one after lines shift, code is reformatted or its file moves.

    It holds no path, so equal code in two files has equal identities.
    """

    id: str
    """A short hash of the declaration, mutator, original tokens, replacement and rank among equals."""
    declaration: str
    original: str
    replacement: str
    """These two are for people: one short line each, the same whatever the line endings, indentation and comments."""


@dataclass(frozen=True, slots=True)
class Result:
    mutant: Mutant
    identity: Identity
    coverage: Coverage
    verdict: Verdict


@dataclass(frozen=True)
class SliceResult:
    name: str
    target: str
    tool: str
    """`stryker-net` or `stryker-js`."""
    language: str
    """The report schema's name for it."""
    sources: Mapping[str, str]
    """The text of each file that has mutants."""
    results: tuple[Result, ...]
    tests: Mapping[str, Test]
