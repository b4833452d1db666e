"""The impact rule: which verdicts of a previous snapshot still hold after an edit.

It runs once a session has discovered the current mutants, and has two halves.

1. `take_snapshot` records what each verdict will rest on. A mutant gets the reach hash of its
   declaration. A test gets a fingerprint of all the code that it can run.
2. `ImpactRule` compares those with a previous snapshot's. Every verdict needs an equal reach hash.
   A kill also needs an unaffected killer. A survivor needs all its tests to be unaffected.

Nothing here starts a process or writes a file.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mutaflow.core.identity import Identities, anchor_of
from mutaflow.core.reach import reached_from
from mutaflow.core.snapshot import Anchor, Key, Pace, Record, Snapshot, TargetState
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import (
    Coverage,
    DiscoveredMutant,
    Discovery,
    Mutant,
    MutantRun,
    Status,
    Test,
    Verdict,
)
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position
from mutaflow.system.files import digest

_NO_COVERAGE = Verdict(Status.NO_COVERAGE)

# What each verdict rests on


def take_snapshot(
    model: TargetModel,
    discovery: Discovery,
    previous: Snapshot | None = None,
) -> Snapshot:
    """The snapshot of a discovery. Only the mutants that need no test have a verdict in it."""
    by_file: dict[str, list[DiscoveredMutant]] = defaultdict(list)
    for discovered in discovery.mutants:
        by_file[discovered.mutant.file].append(discovered)
    texts = {file: model.tree.hash(file) for file in model.program.files}

    records: list[Record] = []
    for file in sorted(by_file):
        same_text: Sequence[Record] = ()
        if previous and file in previous.by_file and previous.texts[file] == texts.get(file):
            same_text = previous.by_file[file]
        records += _records(model, file, by_file[file], same_text)

    covered = ((node_of(model, record), record.coverage) for record in records)
    return Snapshot(
        state=model.state,
        records=records,
        tests=discovery.tests,
        fingerprints=fingerprints(model, discovery.tests, covered),
        test_tokens=dict(_test_tokens(model, discovery.tests.values())),
        texts=texts,
        declarations=_declarations(model),
        pace=Pace(),
    )


def node_of(model: TargetModel, record: Record) -> int:
    """The declaration that holds a current mutant."""
    return model.node_called[record.mutant.file, record.identity.declaration]


def fingerprints(
    model: TargetModel,
    tests: Mapping[str, Test],
    covered: Iterable[tuple[int, Coverage]],
) -> dict[str, str]:
    """For each test, one hash of what it names, what it was seen to run, and what runs for all.

    Names find the paths that only a mutant takes. Coverage finds what reflection reaches.
    `covered` gives each mutant's declaration and coverage.
    """
    program, reach = model.program, model.reach
    starts = {key: set(program.roots(test)) for key, test in tests.items()}
    static: set[int] = set()
    for node, coverage in set(covered):
        if coverage.every_test and not coverage.tests:
            static.add(node)
        for key in coverage.tests:
            starts[key].add(node)

    ambient = set(program.ambient(tests.values(), model.layout.sources))
    if static:
        # This code runs, but coverage cannot say for whom.
        # If no test leads to its file either, it may matter to any test.
        reached = reached_from(program.nodes, ambient.union(*starts.values()))
        reached_files = {program.nodes[node].file for node in reached}
        ambient |= {node for node in static if program.nodes[node].file not in reached_files}
    shared = digest(" ".join(sorted(reach[node] for node in ambient)))

    def fingerprint(nodes: set[int]) -> str:
        return digest(shared + " ".join(sorted({reach[node] for node in nodes})))[:20]

    return {key: fingerprint(nodes) for key, nodes in starts.items()}


class _Naming(NamedTuple):
    """The fields of a record that depend on the file's text alone."""

    identity: Identity
    anchor: Anchor
    original: str


def _records(
    model: TargetModel,
    file: str,
    found: Sequence[DiscoveredMutant],
    same_text: Sequence[Record],
) -> Iterator[Record]:
    """One file's records. Naming is most of our own work, so `same_text` lends its names."""
    found = sorted(found, key=lambda discovered: _order(discovered.mutant))
    mutants = [discovered.mutant for discovered in found]
    if [_order(record.mutant) for record in same_text] == list(map(_order, mutants)):
        namings = [_Naming(old.identity, old.anchor, old.original) for old in same_text]
    else:
        namings = list(_namings(model, file, mutants))

    for discovered, (identity, anchor, original) in zip(found, namings, strict=True):
        mutant, coverage = discovered.mutant, discovered.coverage
        reach = model.reach[model.node_called[file, identity.declaration]]
        verdict = discovered.settled or (None if coverage else _NO_COVERAGE)
        yield Record(mutant, identity, coverage, reach, anchor, original, verdict)


def _order(mutant: Mutant) -> tuple[Location, str, str]:
    return mutant.location, mutant.mutator, mutant.replacement


def _namings(model: TargetModel, file: str, mutants: Iterable[Mutant]) -> Iterator[_Naming]:
    program, text = model.program, model.text(file)
    code = program.files[file]
    identities = Identities(text, code)
    for mutant in mutants:
        span = text.span(mutant.location)
        anchor = anchor_of(code, span)
        declaration = program.nodes[program.node_at(file, span)].name
        identity = identities.next(declaration, mutant.mutator, span, anchor, mutant.replacement)
        may_hold_layout = anchor.last > anchor.first and len(mutant.replacement) > 2
        original = text.cut(span) if may_hold_layout and model.copies_layout(mutant) else ""
        yield _Naming(identity, anchor, original)


def _test_tokens(model: TargetModel, tests: Iterable[Test]) -> Iterator[tuple[str, int]]:
    for test in tests:
        if not test.file or not test.line or test.file not in model.program.files:
            continue
        text, starts = model.text(test.file), model.program.files[test.file].starts
        if test.line <= text.line_count:
            token = bisect_left(starts, text.offset(Position(test.line, 1)))
            if token < len(starts):
                yield test.key, token


def _declarations(model: TargetModel) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for node in model.program.nodes:
        if node.file:
            found[node.file][node.name] = node.hash[:12]
    return dict(found)


# Which verdicts hold


class _TestChange(NamedTuple):
    """How the tests of the classes or files that reach a mutant have changed."""

    is_any_affected_or_new: bool
    is_any_gone: bool


class ImpactRule:
    """Compares the current state with a previous snapshot, which must have the same context."""

    def __init__(
        self,
        previous: Snapshot,
        state: TargetState,
        fingerprints: Mapping[str, str],
        tests: Mapping[str, Test] | None = None,
    ) -> None:
        """All but `previous` are current. Before a dry run, the previous tests have to do."""
        self.previous = previous
        self.unaffected = frozenset(
            key for key, value in fingerprints.items() if previous.fingerprints.get(key) == value
        )
        """The keys of the tests that no edit reaches."""
        self._state = state
        self._tests = frozenset(fingerprints)
        self._previous_tests = frozenset(previous.fingerprints)
        self._with_neighbours = _neighbourhoods(previous.tests if tests is None else tests)
        self._with_previous_neighbours = _neighbourhoods(previous.tests)
        self._changes: dict[tuple[Coverage, Coverage], _TestChange] = {}

    def earlier(self, key: Key) -> Record | None:
        """The same mutant before: in the same file, or else in the one file that has gone."""
        return self._records.get(key) or self._of_deleted_files.get(key[1])

    def kept(self, record: Record) -> Verdict | None:
        """The previous verdict of a current mutant, if a run from scratch would reach it again."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict:
            return None
        if earlier.reach != record.reach:
            return None
        if record.verdict:  # the discovery has settled it
            return earlier.verdict if earlier.status is record.status else None
        return self.still_holds(earlier, record.coverage)

    def still_holds(self, earlier: Record, coverage: Coverage) -> Verdict | None:
        """The verdict of a mutant whose own code is unaffected, if its current tests let it stand."""
        verdict = earlier.verdict
        if not verdict or not earlier.coverage or verdict.status is Status.IGNORED:
            return None

        if verdict.status is Status.KILLED:
            killers = tuple(key for key in verdict.killed_by if key in self.unaffected)
            if verdict.killed_by and _killer_reached_it(earlier):
                if killers == verdict.killed_by:
                    return verdict
                return replace(verdict, killed_by=killers) if killers else None
            if killers != verdict.killed_by:
                return None

        change = self._change(earlier.coverage, coverage)
        if change.is_any_affected_or_new:
            return None
        if change.is_any_gone and verdict.status is not Status.SURVIVED:
            return None
        return verdict

    def run_for(self, record: Record) -> MutantRun:
        """The request to test a mutant, with what is known about where to begin and what to spare."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict:
            return MutantRun(record.mutant, record.coverage)
        status, killers = earlier.verdict.status, earlier.verdict.killed_by
        is_same_code = earlier.reach == record.reach

        passed: frozenset[str] = frozenset()
        if is_same_code and status is Status.SURVIVED:
            passed = self._ran_before(earlier.coverage) & self.unaffected
        timed_out_alike = status is Status.TIMEOUT and self.unaffected.issuperset(killers)
        return MutantRun(
            record.mutant,
            record.coverage,
            first=tuple(key for key in killers if key in self._tests),
            passed=passed,
            known_infinite_loop=is_same_code and timed_out_alike,
        )

    def _change(self, before: Coverage, now: Coverage) -> _TestChange:
        if (before, now) not in self._changes:
            ran = self._ran_before(before)
            runs = self._tests if now.every_test else self._with_neighbours(now.tests)
            is_any_affected = not runs <= self.unaffected
            is_any_new = not runs <= ran
            self._changes[before, now] = _TestChange(is_any_affected or is_any_new, not ran <= runs)
        return self._changes[before, now]

    def _ran_before(self, coverage: Coverage) -> frozenset[str]:
        if coverage.every_test:
            return self._previous_tests
        return self._with_previous_neighbours(coverage.tests)

    @cached_property
    def _records(self) -> Mapping[Key, Record]:
        return {record.key: record for record in self.previous.records}

    @cached_property
    def _of_deleted_files(self) -> Mapping[str, Record]:
        """By id, the mutants whose files have gone. Of two with one id, neither can be followed."""
        existing = self._state.code
        gone = [record for record in self.previous.records if record.mutant.file not in existing]
        counts = Counter(record.identity.id for record in gone)
        return {record.identity.id: record for record in gone if counts[record.identity.id] == 1}


def _killer_reached_it(record: Record) -> bool:
    """Whether a killer ran the mutant.

    If not, the kill came through state that other tests left.
    """
    killers = record.verdict.killed_by if record.verdict else ()
    return record.coverage.every_test or not record.coverage.tests.isdisjoint(killers)


def _neighbourhoods(tests: Mapping[str, Test]) -> Callable[[frozenset[str]], frozenset[str]]:
    """Gives a function that adds to some tests all the others of their classes or files."""
    members: dict[str, list[str]] = defaultdict(list)
    for key, test in tests.items():
        if test.group:
            members[test.group].append(key)

    def with_neighbours(keys: frozenset[str]) -> frozenset[str]:
        groups = {tests[key].group for key in keys if key in tests}
        return keys.union(*(members.get(group, ()) for group in groups))

    return with_neighbours
