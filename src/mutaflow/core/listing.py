"""Makes the snapshot of a discovery: it names each mutant, and notes where everything stands."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from mutaflow.core import variables
from mutaflow.core.identity import Identities, anchor_of
from mutaflow.core.snapshot import Anchor, Pace, Record, Recording, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.languages.protocol import Recorder
from mutaflow.model.footprints import Footprint, Unit, Units
from mutaflow.model.mutants import DiscoveredMutant, Discovery, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Position, Span

_NO_COVERAGE = Verdict(Status.NO_COVERAGE)
_Naming = tuple[Identity, Anchor, str]
"""The fields of a record that depend on the file's text alone. The last is `Record.original`."""
_order = attrgetter("mutant.location", "mutant.mutator", "mutant.replacement")


def take_snapshot(
    model: TargetModel,
    discovery: Discovery,
    recorder: Recorder | None = None,
    previous: Snapshot | None = None,
) -> Snapshot:
    """The snapshot of a discovery. Only the mutants that need no test have a verdict in it.

    Its reads are not hashed yet: `with_reads` does that.
    """
    records = records_of(model, discovery.mutants, previous)
    texts = {file: model.tree.hash(file) for file in model.program.files}

    recording = None
    if recorder:
        recording = Recording(
            units=recorder.units,
            declarations=_declarations_of_units(model, recorder.units, texts, previous),
            clean=discovery.clean,
            shared=recorder.shared() | Footprint(reads=variables.OF_EVERY_RUNTIME),
            hides_memos=discovery.hides_memos,
        )
    return Snapshot(
        state=model.state,
        records=records,
        tests=discovery.tests,
        recording=recording,
        reads={},
        test_tokens=dict(_test_tokens(model, discovery.tests.values())),
        texts=texts,
        declarations=_declarations(model),
        pace=Pace(),
        left_out=discovery.left_out,
    )


def records_of(
    model: TargetModel,
    mutants: Iterable[DiscoveredMutant],
    previous: Snapshot | None = None,
) -> list[Record]:
    """The mutants with their names, in source order."""
    by_file: dict[str, list[DiscoveredMutant]] = defaultdict(list)
    for discovered in mutants:
        by_file[discovered.mutant.file].append(discovered)

    records: list[Record] = []
    for file in sorted(by_file):
        same_text: Sequence[Record] = ()
        if previous and file in previous.by_file and previous.texts[file] == model.tree.hash(file):
            same_text = previous.by_file[file]
        records += _records(model, file, by_file[file], same_text)
    return records


def with_reads(snapshot: Snapshot, model: TargetModel, recorder: Recorder | None) -> Snapshot:
    """The snapshot with the hash of everything that its runs have read so far.

    Its `reads` are those of an earlier run in the same state, which still count.
    """
    if not (recorder and snapshot.recording):
        reads = model.reads.of_unrecorded_runs() | variables.OF_EVERY_RUNTIME
        reads.update(snapshot.reads)
        return replace(snapshot, recording=None, reads=model.reads.hashes(reads))
    shared = snapshot.recording.shared | recorder.shared()
    snapshot = replace(snapshot, recording=replace(snapshot.recording, shared=shared))
    read = snapshot.all_that_was_read()
    watched = read.union(snapshot.reads, model.reads.starting_an_engine(read, recorder))
    return replace(snapshot, reads=model.reads.hashes(watched, recorder))


def _declarations_of_units(
    model: TargetModel,
    units: Units,
    texts: Mapping[str, str],
    previous: Snapshot | None,
) -> list[str]:
    known: dict[tuple[str, int], str] = {}
    if previous and previous.recording:
        placed = zip(previous.recording.units.values(), previous.recording.declarations, strict=True)
        for unit, declaration in placed:
            if previous.texts.get(unit.file) == texts.get(unit.file):
                known[unit.file, unit.line] = declaration

    def declaration_of(unit: Unit) -> str:
        if (unit.file, unit.line) not in known:
            known[unit.file, unit.line] = _declaration_at(model, unit.file, unit.line)
        return known[unit.file, unit.line]

    return list(map(declaration_of, units.values()))


def _declaration_at(model: TargetModel, file: str, line: int) -> str:
    """The declaration that holds the first token of a line."""
    token = _first_token(model, file, line)
    if token is None:
        return ""
    program, code = model.program, model.program.files[file]
    return program.nodes[program.node_at(file, Span(code.starts[token], code.ends[token]))].name


def _records(
    model: TargetModel,
    file: str,
    found: Sequence[DiscoveredMutant],
    same_text: Sequence[Record],
) -> Iterator[Record]:
    """One file's records. Naming is most of our own work, so `same_text` lends its names."""
    found = sorted(found, key=_order)
    if list(map(_order, same_text)) == list(map(_order, found)):
        namings: Iterable[_Naming] = ((old.identity, old.anchor, old.original) for old in same_text)
    else:
        namings = _namings(model, file, [discovered.mutant for discovered in found])

    for discovered, (identity, anchor, original) in zip(found, namings, strict=True):
        mutant, coverage = discovered.mutant, discovered.coverage
        site = discovered.site or _site_in_the_source(model, file, identity)
        verdict = discovered.settled or (None if coverage else _NO_COVERAGE)
        yield Record(mutant, identity, coverage, site, anchor, original, verdict)


def _site_in_the_source(model: TargetModel, file: str, identity: Identity) -> str:
    declaration = model.program.nodes[model.node_called[file, identity.declaration]]
    return identity.id + declaration.hash[:12]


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
        yield identity, anchor, original


def _test_tokens(model: TargetModel, tests: Iterable[Test]) -> Iterator[tuple[str, int]]:
    for test in tests:
        token = _first_token(model, test.file or "", test.line or 0)
        if token is not None:
            yield test.key, token


def _first_token(model: TargetModel, file: str, line: int) -> int | None:
    if file not in model.program.files or not 0 < line <= model.text(file).line_count:
        return None
    starts = model.program.files[file].starts
    token = bisect_left(starts, model.text(file).offset(Position(line, 1)))
    return token if token < len(starts) else None


def _declarations(model: TargetModel) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for node in model.program.nodes:
        found[node.file][node.name] = node.hash[:12]
    return dict(found)
