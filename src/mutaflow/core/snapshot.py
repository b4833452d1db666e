"""A snapshot: the verdicts of one state of a target, with the evidence that they rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mutaflow.model.footprints import Footprint, Units
from mutaflow.model.mutants import REUSABLE, Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.system.files import digest_of

Key = tuple[str, str]
"""A mutant's file and the id of its identity."""


@dataclass(frozen=True)
class TargetState:
    """All that is known to matter to a target before any test has run.

    Two trees in one state have the same verdicts, unless a run reads something in which they differ.
    """

    context: Mapping[str, str]
    """The hashes of what acts in ways that no footprint shows. No verdict outlives a change."""
    code: Mapping[str, str]
    """The hash of each code file's tokens."""
    sources: tuple[str, ...]
    build_inputs: Mapping[str, str] = field(default_factory=dict)
    """The hashes of what counts by its effect. Of a data file it says only that it is there."""

    @cached_property
    def key(self) -> str:
        return digest_of([self.context, self.code, self.sources, self.build_inputs])


class Anchor(NamedTuple):
    """A span that is given in tokens, so that it outlives any edit to comments and layout."""

    first: int
    after_start: int
    last: int
    before_end: int


class Record(NamedTuple):
    """One mutant in a snapshot."""

    mutant: Mutant
    identity: Identity
    coverage: Coverage
    site: str
    """A hash of its place in the code that runs. It changes with the function that holds it."""
    anchor: Anchor
    original: str
    """The text that it replaces, if the replacement copies some of that text's layout."""
    verdict: Verdict | None
    """It is None until the mutant is tested."""

    @property
    def status(self) -> Status | None:
        return self.verdict.status if self.verdict else None

    @property
    def key(self) -> Key:
        return self.mutant.file, self.identity.id

    def with_verdict(self, verdict: Verdict | None) -> "Record":
        return Record(*self[:-1], verdict)


class Pace(NamedTuple):
    """The wall seconds that a run took, to estimate the next one by."""

    start_up: float = 0.0
    mutant: float = 0.0


@dataclass(frozen=True)
class Recording:
    """What gives a snapshot's footprints their meaning, and what ran with no mutant on."""

    units: Units
    declarations: Sequence[str]
    """For each unit, the declaration in which it lies. It is empty where that is not known."""
    clean: Mapping[str, Footprint]
    """The footprints of the dry run, as in `Discovery.clean`."""
    shared: Footprint
    """What every verdict rests on, besides its own footprint."""
    hides_memos: bool = False


@dataclass(frozen=True)
class Snapshot:
    state: TargetState
    records: Sequence[Record]
    """Every mutant of the target, in source order."""
    tests: Mapping[str, Test]
    recording: Recording | None
    """It is None if the runner recorded nothing."""
    reads: Mapping[str, str]
    """The hash of all that a run has read, and of whatever else must start an engine."""
    test_tokens: Mapping[str, int]
    """For each test, the first token on its line."""
    texts: Mapping[str, str]
    """For each code file, the hash of the very bytes that its positions refer to."""
    declarations: Mapping[str, Mapping[str, str]]
    """For each file, its declarations with their own hashes. They show what was edited."""
    pace: Pace
    left_out: tuple[str, ...] = ()
    """The names of the reflection-only tests, which are not among `tests`."""

    @cached_property
    def by_file(self) -> Mapping[str, Sequence[Record]]:
        groups = groupby(self.records, lambda record: record.mutant.file)
        return {file: list(records) for file, records in groups}

    @property
    def is_complete(self) -> bool:
        return all(record.verdict for record in self.records)

    def all_that_was_read(self) -> frozenset[str]:
        """The reads in all its footprints."""
        verdicts = (record.verdict for record in self.records if record.verdict)
        footprints = [verdict.footprint for verdict in verdicts if verdict.footprint]
        if self.recording:
            footprints += [self.recording.shared, *self.recording.clean.values()]
        return frozenset[str]().union(*{footprint.reads for footprint in footprints})


def has_a_reusable_verdict(record: Record) -> bool:
    return record.status in REUSABLE
