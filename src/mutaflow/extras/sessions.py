"""An engine whose mutants are a target's extras. It runs them as carriers on the real one, and maps them back."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from mutaflow.core.guards import place
from mutaflow.extras.catalogue import Catalogue
from mutaflow.extras.probes import Place, Probed, probed
from mutaflow.extras.protocol import Extra
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import LLM_PREFIX, Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Verdict
from mutaflow.model.text import Span
from mutaflow.system.run import Run

PROBE = ""
"""The mutator of a probe, which is listed as Ignored and shown nowhere."""
_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')


@dataclass(frozen=True)
class ExtrasEngine:
    catalogue: Catalogue

    def __getattr__(self, name: str) -> Any:
        return getattr(self.catalogue.target_model.engine, name)

    def copies_layout(self, mutant: Mutant) -> bool:
        """A model's text is its own."""
        return not mutant.mutator.startswith(LLM_PREFIX)

    @contextmanager
    def session(self, run: Run, job: Job) -> Iterator[Session]:
        """A job that brings its own carriers, as canaries do, is the real engine's."""
        catalogue, engine = self.catalogue, self.catalogue.target_model.engine
        if job.carriers:
            with engine.session(run, job) as session:
                yield session
            return
        written = probed(catalogue.target_model, catalogue.carried)
        switches = _by_file([*written.extras, *written.probes])
        real = Job(job.target, tuple(written.texts), carriers=written.texts, switches=switches, is_for_extras=True)
        with engine.session(run, real) as session:
            yield _Mapped(session, catalogue, written)


class _Mapped:
    def __init__(self, session: Session, catalogue: Catalogue, written: Probed) -> None:
        listed = [(_place_of(each.mutant, written), each) for each in session.inventory.mutants]
        _require_every_carrier(catalogue, written, Counter(switch for switch, _ in listed))
        carriers = {catalogue.mutant(written.extras[at]): each for at, each in listed if at in written.extras}
        extras = [_as_extra(mutant, each, catalogue) for mutant, each in carriers.items()]
        probes = [_as_probe(written.probes[at], each, catalogue) for at, each in listed if at in written.probes]
        self.inventory = Discovery((*without_carriers(catalogue), *extras, *probes), session.inventory.tests)
        self._session = session
        self._carriers = {mutant: each.mutant for mutant, each in carriers.items()}
        self._extras = {carrier: mutant for mutant, carrier in self._carriers.items()}

    def test(self, trials: Sequence[MutantRun]) -> Iterator[tuple[Mutant, Verdict]]:
        carried = [replace(trial, mutant=self._carriers[trial.mutant]) for trial in trials]
        return ((self._extras[carrier], verdict) for carrier, verdict in self._session.test(carried))


def without_carriers(catalogue: Catalogue) -> tuple[DiscoveredMutant, ...]:
    return tuple(
        DiscoveredMutant(catalogue.mutant(each), Coverage(), verdict) for each, verdict in catalogue.settled.items()
    )


def _as_extra(mutant: Mutant, carrier: DiscoveredMutant, catalogue: Catalogue) -> DiscoveredMutant:
    is_left_out = catalogue.exclusions.static and carrier.coverage.static and not carrier.coverage.tests
    return DiscoveredMutant(mutant, carrier.coverage, _STATIC if is_left_out else carrier.settled)


def _as_probe(node: int, switch: DiscoveredMutant, catalogue: Catalogue) -> DiscoveredMutant:
    start = catalogue.target_model.program.spans(node)[0].start
    mutant = catalogue.mutant(Extra(switch.mutant.file, Span(start, start + 1), "", PROBE))
    return DiscoveredMutant(mutant, switch.coverage, Verdict(Status.IGNORED))


def _require_every_carrier(catalogue: Catalogue, written: Probed, reported: Mapping[Place, int]) -> None:
    if lost := [catalogue.mutant(extra) for switch, extra in written.extras.items() if reported.get(switch) != 1]:
        raise Untrusted(
            f'{len(written.extras)} extras of "{catalogue.target_model.target.name}" were written as carriers, '
            f"but the engine did not report {len(lost)} of them exactly once",
            "The engine passes over that code. Put a `// Stryker disable` comment with the operator's name above it.",
            [f"{place(each)} {each.mutator}" for each in lost[:10]],
        )


def _place_of(mutant: Mutant, written: Probed) -> Place:
    return mutant.file, written.texts[mutant.file].span(mutant.location)


def _by_file(places: Sequence[Place]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    for file, span in sorted(places):
        spans.setdefault(file, []).append(span)
    return spans
