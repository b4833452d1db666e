"""From an engine's inventory to a snapshot: today's mutants, with what each verdict will rest on."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from mutaflow.core.identity import Identities, anchor_of
from mutaflow.core.reach import reached_from
from mutaflow.core.snapshot import Anchor, Key, Pace, Record, Snapshot, TargetState
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position
from mutaflow.system.files import digest

_NO_COVERAGE = Verdict(Status.NO_COVERAGE)


def take_snapshot(target_model: TargetModel, inventory: Discovery, past: Snapshot | None = None) -> Snapshot:
    """Only the mutants that need no test have a verdict in it."""
    by_file: dict[str, list[DiscoveredMutant]] = defaultdict(list)
    for listed in inventory.mutants:
        by_file[listed.mutant.file].append(listed)
    texts = {file: target_model.tree.hash(file) for file in target_model.program.files}
    earlier = (
        {file: found for file, found in past.by_file.items() if past.texts[file] == texts.get(file)} if past else {}
    )
    records = [
        each for file in sorted(by_file) for each in _records(target_model, file, by_file[file], earlier.get(file, ()))
    ]
    covered = (
        (target_model.node_called[each.mutant.file, each.identity.declaration], each.coverage) for each in records
    )
    return Snapshot(
        state=target_model.state,
        records=records,
        tests=inventory.tests,
        fingerprints=fingerprints(target_model, inventory.tests, covered),
        test_tokens=dict(_test_tokens(target_model, inventory.tests.values())),
        texts=texts,
        declarations=declarations(target_model),
        pace=Pace(),
    )


def fingerprints(
    target_model: TargetModel, tests: Mapping[str, Test], covered: Iterable[tuple[int, Coverage]]
) -> dict[str, str]:
    """For each test, one hash of what it names, what it was seen to run, and what may run for any test.

    Names find the paths that only a mutant takes; coverage finds what reflection and injection reach.
    """
    program, reach = target_model.program, target_model.reach
    starts = {key: set(program.roots(test)) for key, test in tests.items()}
    static: set[int] = set()
    memos: set[int] = set()
    for node, coverage in set(covered):
        if coverage.every_test:
            (memos if coverage.tests else static).add(node)
        for key in coverage.tests:
            starts[key].add(node)
    ambient = set(program.ambient(tests.values(), target_model.layout.sources))
    if static or memos:
        # Code that runs, though coverage cannot say for whom and no test leads to its file, may matter to any test.
        reached = reached_from(program.nodes, ambient.union(*starts.values()))
        files = {program.nodes[node].file for node in reached}
        ambient |= {node for node in static if program.nodes[node].file not in files} | (memos - reached)
    shared = digest(" ".join(sorted(reach[node] for node in ambient)))
    return {
        key: digest(shared + " ".join(sorted({reach[node] for node in nodes})))[:20] for key, nodes in starts.items()
    }


def declarations(target_model: TargetModel) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for node in target_model.program.nodes:
        if node.file:
            found[node.file][node.name] = node.hash[:12]
    return dict(found)


def _records(
    target_model: TargetModel, file: str, mutants: Sequence[DiscoveredMutant], earlier: Sequence[Record]
) -> list[Record]:
    """`earlier` are records of the very same text. Naming mutants is most of our own work, so theirs are taken over."""
    mutants = sorted(mutants, key=lambda each: _order(each.mutant))
    if [_order(each.mutant) for each in earlier] == [_order(each.mutant) for each in mutants]:
        names = [(each.identity, each.anchor, each.original) for each in earlier]
    else:
        names = list(_names(target_model, file, (each.mutant for each in mutants)))
    nodes, reach = target_model.node_called, target_model.reach
    return [
        Record(
            each.mutant,
            identity,
            each.coverage,
            reach[nodes[file, identity.declaration]],
            anchor,
            original,
            each.settled or (None if each.coverage else _NO_COVERAGE),
        )
        for each, (identity, anchor, original) in zip(mutants, names, strict=True)
    ]


def _order(mutant: Mutant) -> tuple[Location, str, str]:
    return mutant.location, mutant.mutator, mutant.replacement


def _names(target_model: TargetModel, file: str, mutants: Iterable[Mutant]) -> Iterator[tuple[Identity, Anchor, str]]:
    program, text = target_model.program, target_model.text(file)
    code = program.files[file]
    identities = Identities(text, code)
    for mutant in mutants:
        span = text.span(mutant.location)
        declaration, anchor = program.nodes[program.node_at(file, span)].name, anchor_of(code, span)
        copied = (
            anchor.last > anchor.first and len(mutant.replacement) > 2 and target_model.engine.copies_layout(mutant)
        )
        identity = identities.next(declaration, mutant.mutator, span, anchor, mutant.replacement)
        yield identity, anchor, text.cut(span) if copied else ""


def _test_tokens(target_model: TargetModel, tests: Iterable[Test]) -> Iterator[tuple[str, int]]:
    for test in tests:
        code = target_model.program.files.get(test.file or "")
        if code and test.file and test.line and test.line <= target_model.text(test.file).line_count:
            starts = code.starts
            token = bisect_left(starts, target_model.text(test.file).offset(Position(test.line, 1)))
            if token < len(starts):
                yield test.key, token


# Which of an earlier snapshot's verdicts still hold. Both snapshots must have the same context.


class ImpactRule:
    def __init__(
        self,
        past: Snapshot,
        state: TargetState,
        fingerprints: Mapping[str, str],
        tests: Mapping[str, Test] | None = None,
    ) -> None:
        """`state`, `fingerprints` and `tests` are today's. Before a run, the past's tests have to do."""
        self.past = past
        self.unaffected = frozenset(key for key, value in fingerprints.items() if past.fingerprints.get(key) == value)
        self._state = state
        self._tests = frozenset(fingerprints)
        self._past_tests = frozenset(past.fingerprints)
        self._with_neighbours = _neighbourhoods(past.tests if tests is None else tests)
        self._with_past_neighbours = _neighbourhoods(past.tests)
        self._compared: dict[tuple[Coverage, Coverage], tuple[bool, bool]] = {}

    def earlier(self, key: Key) -> Record | None:
        """The same mutant in the past: in the same file, or else in the one file that has gone."""
        return self._records.get(key) or self._homeless.get(key[1])

    def kept(self, record: Record) -> Verdict | None:
        """The past's verdict, if a run from scratch would reach it again."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict or earlier.reach != record.reach:
            return None
        if record.verdict:  # today's inventory settles it
            return earlier.verdict if earlier.verdict.status is record.verdict.status else None
        return self.still_holds(earlier, record.coverage)

    def still_holds(self, earlier: Record, coverage: Coverage) -> Verdict | None:
        """The verdict of a mutant whose own code is unaffected, if today's tests of it leave that standing."""
        verdict = earlier.verdict
        if not verdict or not earlier.coverage or verdict.status is Status.IGNORED:
            return None
        if verdict.status is Status.KILLED and verdict.killed_by and _killer_reached_it(earlier):
            killers = tuple(key for key in verdict.killed_by if key in self.unaffected)
            if killers != verdict.killed_by:
                return replace(verdict, killed_by=killers) if killers else None
            return verdict
        none_new, none_gone = self._compare(earlier.coverage, coverage)
        if verdict.status is Status.KILLED and not self.unaffected.issuperset(verdict.killed_by):
            return None
        return verdict if none_new and (none_gone or verdict.status is Status.SURVIVED) else None

    def trial(self, record: Record) -> MutantRun:
        """A request to test the mutant, with what the past can say about where to begin and what to spare."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict:
            return MutantRun(record.mutant, record.coverage)
        known = earlier.verdict.status is Status.SURVIVED and earlier.reach == record.reach
        met = self.unaffected if earlier.coverage.every_test else self._with_past_neighbours(earlier.coverage.tests)
        passed = met & self.unaffected if known else frozenset()
        first = tuple(key for key in earlier.verdict.killed_by if key in self._tests)
        looped = earlier.verdict.status is Status.TIMEOUT
        known_infinite_loop = (
            looped and earlier.reach == record.reach and self.unaffected.issuperset(earlier.verdict.killed_by)
        )
        return MutantRun(record.mutant, record.coverage, first, passed, known_infinite_loop)

    def _compare(self, before: Coverage, now: Coverage) -> tuple[bool, bool]:
        """Whether no test of the classes or files that reach it is affected or new, and whether none has gone."""
        if (before, now) not in self._compared:
            ran = self._past_tests if before.every_test else self._with_past_neighbours(before.tests)
            runs = self._tests if now.every_test else self._with_neighbours(now.tests)
            self._compared[before, now] = runs <= self.unaffected and runs <= ran, ran <= runs
        return self._compared[before, now]

    @cached_property
    def _records(self) -> Mapping[Key, Record]:
        return {record.key: record for record in self.past.records}

    @cached_property
    def _homeless(self) -> Mapping[str, Record]:
        records = [record for record in self.past.records if record.mutant.file not in self._state.code]
        counts = Counter(record.identity.id for record in records)
        return {record.identity.id: record for record in records if counts[record.identity.id] == 1}


def _killer_reached_it(record: Record) -> bool:
    """If it did not, the kill came through state that the covering tests left, and rests on them too."""
    killers = record.verdict.killed_by if record.verdict else ()
    return record.coverage.every_test or not record.coverage.tests.isdisjoint(killers)


def _neighbourhoods(tests: Mapping[str, Test]) -> Callable[[frozenset[str]], frozenset[str]]:
    """Gives a function that adds to some tests all others of their classes or files."""
    members: dict[str, list[str]] = defaultdict(list)
    for key, test in tests.items():
        if test.group:
            members[test.group].append(key)

    def with_neighbours(keys: frozenset[str]) -> frozenset[str]:
        groups = {tests[key].group for key in keys if key in tests}
        return keys.union(*(members.get(group, ()) for group in groups))

    return with_neighbours
