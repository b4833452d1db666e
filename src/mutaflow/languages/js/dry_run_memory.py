"""What the last dry run showed of each test file, so that the next one can leave that file out.

A file's result holds while all that the file executed and read is exactly as it was. That is
stricter than the rule for verdicts, since a dry run is also what shows the effect of an addition.
It holds only for files that share no memory, write no files and start no process on the sources.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from mutaflow.languages.js.footprints import PARSED, Learnt, Recording
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.runners.driver import DriverReport, MutantHit, ReportedTest
from mutaflow.languages.js.runners.framework import LaunchResult, Warmth, runner_version
from mutaflow.languages.js.script import TRANSIENT_VARIABLES, settings_of
from mutaflow.languages.runner import Ending, RunResult
from mutaflow.model.config import Target
from mutaflow.model.footprints import ENVIRONMENT, FILE, VARIABLE, Footprint, bits_of, numbers_in, union
from mutaflow.model.mutants import DiscoveredMutant
from mutaflow.model.program import closure
from mutaflow.system import environment, secrets, store
from mutaflow.system.files import digest, digest_of
from mutaflow.system.run import Run
from mutaflow.system.workspace import TOOL_CACHE, workspace

_READ_BY_NODE = ("TZ", "LANG", "LC_", "NODE_")
"""The prefixes of the variables that Node reads where no recorder sees it."""


@dataclass(frozen=True)
class _Place:
    """One test, or the time outside the tests of a file."""

    test: str | None
    units: Sequence[int]
    reads: Sequence[str]
    mutants: Sequence[int]


@dataclass(frozen=True)
class _Launch:
    files: Sequence[str]
    tests: Sequence[ReportedTest]
    places: Mapping[str, Sequence[_Place]]
    """By test file, and under "" what happened outside all of them."""
    hot: Sequence[int]
    overhead: float
    """The seconds that each file took outside its tests."""
    memory: int
    reloads: bool


@dataclass(frozen=True)
class _Stored:
    """Units and mutants are given by their places in the first two lists."""

    units: Sequence[tuple[str, str]]
    """Each unit's name, and a hash of all that a run could notice of it."""
    mutants: Sequence[str]
    """A name for each mutant that an edit elsewhere leaves alone."""
    files: Mapping[str, str]
    """The hash of each file that was read, by its read. The list of files is a part of the key."""
    variables: Sequence[str]
    """The reads of variables."""
    hash_of_variables: str
    learnt: Learnt
    launches: Sequence[_Launch]
    warmth: Mapping[str, Warmth]


@dataclass(frozen=True)
class KeptLaunch:
    """The part of a launch's last result that still holds."""

    result: LaunchResult
    """It names all the launch's files, and has the tests of those that need not run."""
    stale_files: Sequence[str]
    warmth: Mapping[str, Warmth]
    """How each file fared in a warm run, before any edit."""


def completed(kept: LaunchResult, fresh: LaunchResult) -> LaunchResult:
    """A kept result, with that of some stale files. The time outside the tests stays that of new processes."""
    order = {file: place for place, file in enumerate(kept.report.files)}
    tests = sorted((*kept.report.tests, *fresh.report.tests), key=lambda test: order.get(test.file, 0))
    seconds = kept.result.seconds + sum(test.seconds for test in fresh.report.tests)
    outside = union(each.footprints.get((None, None), Footprint()) for each in (kept, fresh))
    return LaunchResult(
        RunResult(Ending.PASSED, seconds=seconds, files=kept.result.files + fresh.result.files),
        replace(fresh.report, tests=tuple(tests), files=kept.report.files),
        [*kept.hits, *fresh.hits],
        {*kept.hot, *fresh.hot},
        max(kept.memory, fresh.memory),
        {**kept.footprints, **fresh.footprints, (None, None): outside},
    )


class DryRunMemory:
    """One target's stored dry run, as seen from the current code."""

    def __init__(self, run: Run, target: Target, recording: Recording, mutants: Sequence[DiscoveredMutant]) -> None:
        self._recording = recording
        self._units = recording.units  # the dry run will change some
        self._mutants = [found.mutant for found in mutants if not found.settled]
        self._tree = run.tree
        self._sources = set(layout_of(run, target).sources)
        self._key = digest_of([runner_version(run, target), run.tree.digest(settings_of(run, target))])
        folder = workspace(run.tree, "js/0").private / TOOL_CACHE
        self._record = store.CachedRecord(folder / f"dry-run-{digest(target.name)[:8]}.json", _Stored)
        self._ledger = run.ledger_folder(target.name)
        self._had_a_ledger = self._ledger.is_dir()

    def recall(self) -> Sequence[KeptLaunch]:
        """One entry for each launch, or none. It gives the recording what the last one had learnt."""
        stored = self._had_a_ledger and self._record.load(self._key)
        if not stored or stored.hash_of_variables != self._hash_of_variables(stored.variables):
            return ()
        numbers = {name: number for number, name in enumerate(self._units)}
        units = [numbers[name] if self._hashes.get(name) == hashed else None for name, hashed in stored.units]
        ids: dict[str, list[str]] = defaultdict(list)
        for mutant, name in self._names_of_mutants.items():
            ids[name].append(mutant)
        stale = frozenset(stored.files.items()) - self._hashes_of_files(stored.files).items()
        now = _Now(units, [ids.get(name, ()) for name in stored.mutants], frozenset(read for read, _ in stale))

        of_all = [place for place, (name, _) in enumerate(stored.units) if name in stored.learnt.units]
        shared = _Place(None, of_all, stored.learnt.shared, ())
        outside = (place for launch in stored.launches for place in launch.places.get("", ()))
        if not all(map(now.holds, (shared, *outside))):
            return ()
        self._recording.take_in(stored.learnt)
        return [now.kept(launch, stored.warmth) for launch in stored.launches]

    @contextmanager
    def keeping(self, launches: Sequence[LaunchResult], warmth: Mapping[str, Warmth]) -> Iterator[None]:
        """Stores a dry run when its session ends, with what the warm runs have shown by then.

        If the ledger is dropped meanwhile, as for a stale verdict, this goes too.
        """
        learnt = self._recording.learnt()
        reads = {read for launch in launches for each in launch.footprints.values() for read in each.reads}
        reads.update(learnt.shared)
        files = self._hashes_of_files(reads)
        variables = sorted(read for read in reads if read.startswith(VARIABLE) or read == ENVIRONMENT)
        try:
            yield
        finally:
            names = "\n".join(test.name for launch in launches for test in launch.report.tests)
            was_dropped = self._had_a_ledger and not self._ledger.is_dir()
            if was_dropped or not all(map(_stands_file_by_file, launches)) or secrets.masked(names) != names:
                self._record.remove()
            else:
                numbers = {mutant: number for number, mutant in enumerate(self._names_of_mutants)}
                stored = _Stored(
                    units=list(self._hashes.items()),
                    mutants=list(self._names_of_mutants.values()),
                    files=files,
                    variables=variables,
                    hash_of_variables=self._hash_of_variables(variables),
                    learnt=learnt,
                    launches=[_to_store(launch, numbers) for launch in launches],
                    warmth={file: each for file, each in warmth.items() if each is not Warmth.COLD},
                )
                self._record.save(stored, self._key)

    def _hashes_of_files(self, reads: Iterable[str]) -> dict[str, str]:
        paths = {read: read.removeprefix(kind) for read in reads for kind in (FILE, PARSED) if read.startswith(kind)}
        return {read: self._tree.hash(path) for read, path in paths.items() if path in self._tree.files}

    def _hash_of_variables(self, reads: Collection[str]) -> str:
        """One hash for all, since a value may be a secret."""

        def counts(name: str) -> bool:
            is_read = VARIABLE + name in reads or name.startswith(_READ_BY_NODE)
            return is_read or (ENVIRONMENT in reads and name not in TRANSIENT_VARIABLES)

        return digest_of([self._key, sorted(pair for pair in environment.inherited().items() if counts(pair[0]))])

    @cached_property
    def _hashes(self) -> dict[str, str]:
        """A test file counts by its text, for its lines. A module counts with the statements that run with it."""
        code, units = self._recording.code, self._units
        more: dict[str, object] = {}
        for path, file in code.files.items():
            more |= {piece.name: sorted(piece.sites.values()) for piece in file.pieces}
            statements = [piece.name for piece in file.pieces if piece.is_statement]
            more[path] = [more[path], statements, "" if path in self._sources else digest(file.text)]
        own = {name: digest_of([unit._replace(line=0), more.get(name)]) for name, unit in units.items()}

        def with_needs(name: str) -> str:
            needed = closure([name], lambda each: units[each].needs if each in units else ())
            return digest_of([own.get(each) for each in sorted(needed)])

        return {name: with_needs(name) if unit.needs else own[name] for name, unit in units.items()}

    @cached_property
    def _names_of_mutants(self) -> dict[str, str]:
        """By their ids. One with no site is in a file that counts as a whole."""
        sites = self._recording.code.sites
        return {
            mutant.id: f"{mutant.file} {sites.get(mutant.id) or (mutant.location, mutant.replacement)}"
            for mutant in self._mutants
        }


@dataclass(frozen=True)
class _Now:
    """What has become of the stored units, mutants and reads."""

    units: Sequence[int | None]
    """The current number of each unit that is unchanged."""
    mutants: Sequence[Sequence[str]]
    stale_reads: frozenset[str]

    def holds(self, place: _Place) -> bool:
        is_unchanged = all(self.units[unit] is not None for unit in place.units)
        has_its_mutants = all(self.mutants[mutant] for mutant in place.mutants)
        return is_unchanged and has_its_mutants and self.stale_reads.isdisjoint(place.reads)

    def kept(self, launch: _Launch, warmth: Mapping[str, Warmth]) -> KeptLaunch:
        stale = [file for file in launch.files if not all(map(self.holds, launch.places.get(file, ())))]
        hits, footprints = [], {}
        for file in launch.places.keys() - stale:
            for place in launch.places[file]:
                hits += [MutantHit(each, file, place.test) for old in place.mutants for each in self.mutants[old]]
                code = bits_of(self.units[unit] or 0 for unit in place.units)
                footprints[file or None, place.test] = Footprint(code, frozenset(place.reads))
        tests = tuple(test for test in launch.tests if test.file not in stale)
        seconds = launch.overhead * len(launch.files) + sum(test.seconds for test in tests)
        report = DriverReport(tests, tuple(launch.files), reloads=launch.reloads)
        hot = {each for old in launch.hot for each in self.mutants[old]}
        result = LaunchResult(RunResult(Ending.PASSED, seconds=seconds), report, hits, hot, launch.memory, footprints)
        return KeptLaunch(result, stale, warmth)


def _stands_file_by_file(launch: LaunchResult) -> bool:
    places = {*(hit.file for hit in launch.hits), *(test.file for test in launch.report.tests)}
    is_placed = places.issubset(launch.report.files)
    return is_placed and not launch.report.shares_memory and not launch.result.files


def _to_store(launch: LaunchResult, numbers: Mapping[str, int]) -> _Launch:
    report = launch.report
    mutants: dict[tuple[str | None, str | None], set[int]] = defaultdict(set)
    for hit in launch.hits:
        if hit.mutant in numbers:
            mutants[hit.file, hit.test].add(numbers[hit.mutant])
    footprints: dict[tuple[str | None, str | None], Footprint] = defaultdict(Footprint)
    files: Collection[str] = set(report.files)
    for (file, test), footprint in launch.footprints.items():
        footprints[(file, test) if file in files else (None, None)] |= footprint
    places = defaultdict(list)
    for file, test in {*footprints, *mutants}:
        footprint = footprints[file, test]
        place = _Place(test, list(numbers_in(footprint.code)), sorted(footprint.reads), sorted(mutants[file, test]))
        places[file or ""].append(place)
    overhead = max(0.0, launch.result.seconds - sum(test.seconds for test in report.tests))
    hot = [numbers[mutant] for mutant in launch.hot if mutant in numbers]
    return _Launch(
        report.files, report.tests, places, hot, overhead / max(1, len(files)), launch.memory, report.reloads
    )
