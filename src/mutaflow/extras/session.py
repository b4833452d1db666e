"""A switch that does nothing, first in every function, beside the carriers.

Reuse must know all that a test runs, also through reflection. Built-in mutants show that, as they are everywhere.
Extras are not, so these switches are listed for their coverage, and never tested.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from mutaflow.core.canaries import plant
from mutaflow.core.target_model import TargetModel
from mutaflow.extras.discovery import DiscoveredExtras
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.protocol import Effect, ExtrasJob, KnownCoverage, Session, VerdictStream
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun, Status, Verdict
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import muted
from mutaflow.system.run import Run

Place = tuple[str, Span]


@dataclass(frozen=True)
class Probed:
    """Each place is a switch in `texts`."""

    texts: Mapping[str, Text]
    extras: Mapping[Place, Extra]
    probes: Mapping[Place, int]
    """The declaration that each stands for, in the user's own program."""


def probed(target_model: TargetModel, carried: Injection) -> Probed:
    before = {
        file: _heeding_no_comment(carried.texts.get(file) or target_model.text(file))
        for file in target_model.state.sources
    }
    changed = {file: text for file, text in before.items() if text.value != target_model.text(file).value}
    program, statement = target_model.program.rewritten(changed), target_model.engine.guarded(Effect.NOTHING)
    texts, probes = {}, {}
    chosen = {file: _apart(program.probes(file)) for file in before}
    for file in (each for each in before if chosen[each] or each in carried.texts):
        texts[file], switches = plant(before[file], chosen[file], [statement])
        for probe, [switch] in zip(chosen[file], switches, strict=True):
            if (node := target_model.node_called.get((file, program.nodes[probe.node].name))) is not None:
                probes[file, switch] = node
    extras = {
        (each.file, _moved(switch, before[each.file], chosen[each.file], statement)): each
        for each, switch in carried.switches.items()
    }
    return Probed(texts, extras, probes)


def _heeding_no_comment(text: Text) -> Text:
    """A function under any `Stryker disable`, even one that names a single operator, would get no probe."""
    quiet = muted(text.value)
    return text if quiet == text.value else text.replace(Span(0, len(text)), quiet)


def _apart(probes: Sequence[Probe]) -> list[Probe]:
    found: list[Probe] = []
    for probe in sorted(probes, key=lambda each: each.span.start):
        if not found or found[-1].span.end <= probe.span.start:
            found.append(probe)
    return found


def _moved(switch: Span, text: Text, probes: Sequence[Probe], statement: str) -> Span:
    """A probe around an expression body holds a copy of that body, between a new opening and closing."""
    shift = 0
    for probe in (each for each in probes if each.span.start <= switch.start):
        after, end = probe.after, probe.span.end
        if switch.start < end:
            after, end = after[: after.rindex(text.cut(Span(switch.start, end)))], switch.start
        shift += len(Text(probe.before + statement + after)) - (end - probe.span.start)
    return Span(switch.start + shift, switch.end + shift)


# A session whose mutants are a target's extras. It injects them into the real engine's, and maps them back.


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
            f'{len(written.extras)} extras of "{discovered.target_model.target.name}" were injected into the source, '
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
