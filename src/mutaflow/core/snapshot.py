"""What the ledger holds for one state of a target: verdicts, and the evidence that they rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.system.files import digest_of

Key = tuple[str, str]
"""A mutant's file and identity."""


@dataclass(frozen=True)
class TargetState:
    """Two trees in one state have the same mutants and the same verdicts."""

    context: Mapping[str, str]
    """All that cannot be attributed to a declaration. No verdict outlives a change to it."""
    code: Mapping[str, str]
    """The hash of each code file's tokens."""
    sources: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        return digest_of([self.context, self.code, self.sources])


class Anchor(NamedTuple):
    """A span, told by tokens, so that it outlives any edit to comments and layout."""

    first: int
    after_start: int
    last: int
    before_end: int


class Record(NamedTuple):
    mutant: Mutant
    identity: Identity
    coverage: Coverage
    reach: str
    """The reach hash of its declaration."""
    anchor: Anchor
    original: str
    """The text that it replaces, where the replacement copies some of that text's layout."""
    verdict: Verdict | None
    """None until it is tested."""

    @property
    def status(self) -> Status | None:
        return self.verdict.status if self.verdict else None

    @property
    def key(self) -> Key:
        return self.mutant.file, self.identity.id


class Pace(NamedTuple):
    """Wall seconds, for estimates."""

    start_up: float = 0.0
    mutant: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    state: TargetState
    records: Sequence[Record]
    """In source order."""
    tests: Mapping[str, Test]
    fingerprints: Mapping[str, str]
    """For each test, a hash of all the code that it can run."""
    test_tokens: Mapping[str, int]
    """The first token on each test's line."""
    texts: Mapping[str, str]
    """The hash of the very bytes that each code file's positions refer to."""
    declarations: Mapping[str, Mapping[str, str]]
    """Each file's declarations with their own hashes, to say what was edited."""
    pace: Pace

    @cached_property
    def by_file(self) -> Mapping[str, Sequence[Record]]:
        return {file: list(records) for file, records in groupby(self.records, lambda record: record.mutant.file)}
