"""A session whose mutants are a target's extras. It injects them into the real engine's, and maps them back."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from mutaflow.extras.catalogue import DiscoveredExtras
from mutaflow.extras.probes import Place, Probed, probed
from mutaflow.extras.protocol import Extra
from mutaflow.languages.protocol import ExtrasJob, KnownCoverage, Session, VerdictStream
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Verdict
from mutaflow.model.text import Span
from mutaflow.system.run import Run

PROBE = ""
"""The mutator of a probe, which is listed as Ignored and shown nowhere."""
_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')


@contextmanager
def session(run: Run, discovered: DiscoveredExtras) -> Iterator[Session]:
    target_model = discovered.target_model
    written = probed(target_model, discovered.carried)
    job = ExtrasJob(target_model.target, written.texts, _by_file([*written.extras, *written.probes]))
    with target_model.engine.session(run, job) as real:
        yield _Mapped(real, discovered, written)


class _Mapped:
    awaiting_coverage = ()

    def __init__(self, session: Session, discovered: DiscoveredExtras, written: Probed) -> None:
        self._session, self._catalogue, self._written = session, discovered, written
        self._carriers: dict[Mutant, Mutant] = {}

    def discover(self, known: KnownCoverage) -> Discovery:
        discovered, written, found = self._catalogue, self._written, self._session.discover(known)
        listed = [(_place_of(each.mutant, written), each) for each in found.mutants]
        _require_every_carrier(discovered, written, Counter(switch for switch, _ in listed))
        carriers = {discovered.mutant(written.extras[at]): each for at, each in listed if at in written.extras}
        extras = [_as_extra(mutant, each, discovered) for mutant, each in carriers.items()]
        probes = [_as_probe(written.probes[at], each, discovered) for at, each in listed if at in written.probes]
        self._carriers = {mutant: each.mutant for mutant, each in carriers.items()}
        return Discovery((*without_carriers(discovered), *extras, *probes), found.tests)

    def test(self, trials: Sequence[MutantRun]) -> VerdictStream:
        extras = {carrier: mutant for mutant, carrier in self._carriers.items()}
        carried = [replace(trial, mutant=self._carriers[trial.mutant]) for trial in trials]
        with closing(self._session.test(carried)) as verdicts:
            for carrier, verdict in verdicts:
                yield extras[carrier], verdict


def without_carriers(discovered: DiscoveredExtras) -> tuple[DiscoveredMutant, ...]:
    return tuple(
        DiscoveredMutant(discovered.mutant(each), Coverage(), verdict) for each, verdict in discovered.settled.items()
    )


def _as_extra(mutant: Mutant, carrier: DiscoveredMutant, discovered: DiscoveredExtras) -> DiscoveredMutant:
    is_left_out = discovered.exclusions.static and carrier.coverage.static and not carrier.coverage.tests
    return DiscoveredMutant(mutant, carrier.coverage, _STATIC if is_left_out else carrier.settled)


def _as_probe(node: int, switch: DiscoveredMutant, discovered: DiscoveredExtras) -> DiscoveredMutant:
    start = discovered.target_model.program.spans(node)[0].start
    mutant = discovered.mutant(Extra(switch.mutant.file, Span(start, start + 1), "", PROBE))
    return DiscoveredMutant(mutant, switch.coverage, Verdict(Status.IGNORED))


def _require_every_carrier(discovered: DiscoveredExtras, written: Probed, reported: Mapping[Place, int]) -> None:
    if lost := [discovered.mutant(extra) for switch, extra in written.extras.items() if reported.get(switch) != 1]:
        raise Untrusted(
            f'{len(written.extras)} extras of "{discovered.target_model.target.name}" were written as carriers, '
            f"but the engine did not report {len(lost)} of them exactly once",
            "The engine passes over that code. Put a `// Stryker disable` comment with the operator's name above it.",
            [f"{each.place} {each.mutator}" for each in lost[:10]],
        )


def _place_of(mutant: Mutant, written: Probed) -> Place:
    return mutant.file, written.texts[mutant.file].span(mutant.location)


def _by_file(places: Sequence[Place]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    for file, span in sorted(places):
        spans.setdefault(file, []).append(span)
    return spans
