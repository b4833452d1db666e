"""From an engine's inventory to a snapshot: today's mutants, with what each verdict will rest on."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mutaflow.core.reuse.anchors import anchor_of
from mutaflow.core.reuse.identity import Identities
from mutaflow.core.reuse.reach import reached_from
from mutaflow.core.reuse.snapshot import Anchor, Pace, Record, Snapshot
from mutaflow.core.reuse.survey import Survey
from mutaflow.model.mutants import Coverage, Inventory, Listed, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position
from mutaflow.system.files import digest

_NO_COVERAGE = Verdict(Status.NO_COVERAGE)


def take_snapshot(survey: Survey, inventory: Inventory, past: Snapshot | None = None) -> Snapshot:
    """Only the mutants that need no test have a verdict in it."""
    by_file: dict[str, list[Listed]] = defaultdict(list)
    for listed in inventory.mutants:
        by_file[listed.mutant.file].append(listed)
    texts = {file: survey.tree.hash(file) for file in survey.program.files}
    earlier = (
        {file: found for file, found in past.by_file.items() if past.texts[file] == texts.get(file)} if past else {}
    )
    records = [
        each for file in sorted(by_file) for each in _records(survey, file, by_file[file], earlier.get(file, ()))
    ]
    covered = ((survey.node_called[each.mutant.file, each.identity.declaration], each.coverage) for each in records)
    return Snapshot(
        state=survey.state,
        records=records,
        tests=inventory.tests,
        fingerprints=fingerprints(survey, inventory.tests, covered),
        test_tokens=dict(_test_tokens(survey, inventory.tests.values())),
        texts=texts,
        declarations=declarations(survey),
        pace=Pace(),
    )


def fingerprints(survey: Survey, tests: Mapping[str, Test], covered: Iterable[tuple[int, Coverage]]) -> dict[str, str]:
    """For each test, one hash of what it names, what it was seen to run, and what may run for any test.

    Names find the paths that only a mutant takes; coverage finds what reflection and injection reach.
    """
    program, reach = survey.program, survey.reach
    starts = {key: set(program.roots(test)) for key, test in tests.items()}
    static: set[int] = set()
    memos: set[int] = set()
    for node, coverage in set(covered):
        if coverage.every_test:
            (memos if coverage.tests else static).add(node)
        for key in coverage.tests:
            starts[key].add(node)
    ambient = set(program.ambient(tests.values(), survey.layout.sources))
    if static or memos:
        # Code that runs, though coverage cannot say for whom and no test leads to its file, may matter to any test.
        reached = reached_from(program.nodes, ambient.union(*starts.values()))
        files = {program.nodes[node].file for node in reached}
        ambient |= {node for node in static if program.nodes[node].file not in files} | (memos - reached)
    shared = digest(" ".join(sorted(reach[node] for node in ambient)))
    return {
        key: digest(shared + " ".join(sorted({reach[node] for node in nodes})))[:20] for key, nodes in starts.items()
    }


def declarations(survey: Survey) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for node in survey.program.nodes:
        if node.file:
            found[node.file][node.name] = node.hash[:12]
    return dict(found)


def _records(survey: Survey, file: str, mutants: Sequence[Listed], earlier: Sequence[Record]) -> list[Record]:
    """`earlier` are records of the very same text. Naming mutants is most of our own work, so theirs are taken over."""
    mutants = sorted(mutants, key=lambda each: _order(each.mutant))
    if [_order(each.mutant) for each in earlier] == [_order(each.mutant) for each in mutants]:
        names = [(each.identity, each.anchor, each.original) for each in earlier]
    else:
        names = list(_names(survey, file, (each.mutant for each in mutants)))
    nodes, reach = survey.node_called, survey.reach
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


def _names(survey: Survey, file: str, mutants: Iterable[Mutant]) -> Iterator[tuple[Identity, Anchor, str]]:
    program, text = survey.program, survey.text(file)
    code = program.files[file]
    identities = Identities(text, code)
    for mutant in mutants:
        span = text.span(mutant.location)
        declaration, anchor = program.nodes[program.node_at(file, span)].name, anchor_of(code, span)
        copied = anchor.last > anchor.first and len(mutant.replacement) > 2 and survey.engine.copies_layout(mutant)
        identity = identities.next(declaration, mutant.mutator, span, anchor, mutant.replacement)
        yield identity, anchor, text.cut(span) if copied else ""


def _test_tokens(survey: Survey, tests: Iterable[Test]) -> Iterator[tuple[str, int]]:
    for test in tests:
        code = survey.program.files.get(test.file or "")
        if code and test.file and test.line and test.line <= survey.text(test.file).line_count:
            starts = code.starts
            token = bisect_left(starts, survey.text(test.file).offset(Position(test.line, 1)))
            if token < len(starts):
                yield test.key, token
