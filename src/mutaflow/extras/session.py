"""A session whose mutants are a target's extras.

It runs a real engine's session on the injected code. To the engine, each extra is the Boolean
mutant of one `false`, its switch. This module maps extras to switches, and verdicts back.

It also puts a probe first in every function: a switch that does nothing. Reuse must know all that
a test runs, also through reflection. Built-in mutants show that, because they are everywhere.
Extras are not, so the probes are listed for their coverage. They are never tested.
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
from mutaflow.model.mutants import (
    Coverage,
    DiscoveredMutant,
    Discovery,
    Mutant,
    MutantRun,
    Status,
    Verdict,
)
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import muted
from mutaflow.system.run import Run

PROBE = ""
"""The mutator of a probe, which is listed as Ignored and shown nowhere."""

_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')
_MOST_EVIDENCE = 10

_Switch = tuple[str, Span]
"""A file, and the place of one `false` in the text that the engine gets."""


@dataclass(frozen=True)
class _ProbedSources:
    """The texts that the engine gets, and what each switch in them stands for."""

    texts: Mapping[str, Text]
    extras: Mapping[_Switch, Extra]
    probes: Mapping[_Switch, int]
    """The declaration that each probe watches, as a node of the user's own program."""

    def switches_by_file(self) -> dict[str, list[Span]]:
        spans: dict[str, list[Span]] = {}
        for file, span in sorted([*self.extras, *self.probes]):
            spans.setdefault(file, []).append(span)
        return spans

    def switch_of(self, mutant: Mutant) -> _Switch:
        """Where one of the engine's mutants is."""
        return mutant.file, self.texts[mutant.file].span(mutant.location)


@contextmanager
def extras_session(run: Run, discovered: DiscoveredExtras) -> Iterator[Session]:
    model = discovered.model
    sources = _with_probes(model, discovered.injection)
    job = ExtrasJob(model.target, sources.texts, sources.switches_by_file())
    with model.engine.session(run, job) as engine_session:
        yield _ExtrasSession(engine_session, discovered, sources)


def settled_mutants(discovered: DiscoveredExtras) -> tuple[DiscoveredMutant, ...]:
    """The extras that are not injected, each with its verdict."""
    mutants = []
    for extra, verdict in discovered.settled.items():
        mutants.append(DiscoveredMutant(discovered.mutant(extra), Coverage(), verdict))
    return tuple(mutants)


class _ExtrasSession:
    awaiting_coverage = ()

    def __init__(
        self,
        session: Session,
        discovered: DiscoveredExtras,
        sources: _ProbedSources,
    ) -> None:
        self._session = session
        self._discovered = discovered
        self._sources = sources
        self._switches: dict[Mutant, Mutant] = {}
        """For each extra, the engine's mutant that switches it on."""

    def discover(self, known: KnownCoverage) -> Discovery:
        sources = self._sources
        found = self._session.discover(known)
        reported = [(sources.switch_of(listed.mutant), listed) for listed in found.mutants]
        self._require_every_extra(Counter(switch for switch, _ in reported))

        extras, probes = {}, []
        for switch, listed in reported:
            if switch in sources.extras:
                mutant = self._discovered.mutant(sources.extras[switch])
                self._switches[mutant] = listed.mutant
                extras[mutant] = self._as_extra(mutant, listed)
            if switch in sources.probes:
                probes.append(self._as_probe(sources.probes[switch], listed))
        mutants = (*settled_mutants(self._discovered), *extras.values(), *probes)
        return Discovery(mutants, found.tests)

    def test(self, runs: Sequence[MutantRun]) -> VerdictStream:
        extras = {switch: extra for extra, switch in self._switches.items()}
        of_switches = [replace(run, mutant=self._switches[run.mutant]) for run in runs]
        with closing(self._session.test(of_switches)) as verdicts:
            for switch, verdict in verdicts:
                yield extras[switch], verdict

    def _as_extra(self, mutant: Mutant, switch: DiscoveredMutant) -> DiscoveredMutant:
        coverage = switch.coverage
        is_ignored = self._discovered.exclusions.static and coverage.static and not coverage.tests
        return DiscoveredMutant(mutant, coverage, _STATIC if is_ignored else switch.settled)

    def _as_probe(self, node: int, switch: DiscoveredMutant) -> DiscoveredMutant:
        """A probe counts as a mutant of the first character of its declaration."""
        start = self._discovered.model.program.spans(node)[0].start
        extra = Extra(switch.mutant.file, Span(start, start + 1), "", PROBE)
        mutant = self._discovered.mutant(extra)
        return DiscoveredMutant(mutant, switch.coverage, Verdict(Status.IGNORED))

    def _require_every_extra(self, times_reported: Counter[_Switch]) -> None:
        injected = self._sources.extras
        lost = [extra for switch, extra in injected.items() if times_reported[switch] != 1]
        if not lost:
            return
        target = self._discovered.model.target.name
        examples = map(self._discovered.mutant, lost[:_MOST_EVIDENCE])
        raise Untrusted(
            f'{len(injected)} extras of "{target}" were injected into the source, '
            f"but the engine did not report {len(lost)} of them exactly once",
            "The engine passes over that code. Put a `// Stryker disable` comment with the operator's name above it.",
            [f"{mutant.place} {mutant.mutator}" for mutant in examples],
        )


# Probes


def _with_probes(model: TargetModel, injection: Injection) -> _ProbedSources:
    """Puts a probe in every function of the target's sources, which hold the extras already."""
    unprobed = {}
    for file in model.state.sources:
        unprobed[file] = _without_disable_comments(injection.texts.get(file) or model.text(file))
    changed = {file: text for file, text in unprobed.items() if text.value != model.text(file).value}
    program = model.program.rewritten(changed)
    statement = model.engine.guarded(Effect.NOTHING)
    probes = {file: _without_overlaps(program.probes(file)) for file in unprobed}

    texts, watched = {}, {}
    for file, text in unprobed.items():
        if not probes[file] and file not in injection.texts:
            continue
        texts[file], switches = plant(text, probes[file], [statement])
        for probe, [switch] in zip(probes[file], switches, strict=True):
            node = model.node_called.get((file, program.nodes[probe.node].name))
            if node is not None:
                watched[file, switch] = node

    extras = {}
    for extra, switch in injection.switches.items():
        moved = _moved_by_probes(switch, unprobed[extra.file], probes[extra.file], statement)
        extras[extra.file, moved] = extra
    return _ProbedSources(texts, extras, watched)


def _without_disable_comments(text: Text) -> Text:
    """A function under such a comment would get no probe, even if it names just one operator."""
    plain = muted(text.value)
    return text if plain == text.value else text.replace(Span(0, len(text)), plain)


def _without_overlaps(probes: Sequence[Probe]) -> list[Probe]:
    """The probes in source order, less those that start inside an earlier one."""
    kept: list[Probe] = []
    for probe in sorted(probes, key=lambda probe: probe.span.start):
        if not kept or kept[-1].span.end <= probe.span.start:
            kept.append(probe)
    return kept


def _moved_by_probes(switch: Span, text: Text, probes: Sequence[Probe], statement: str) -> Span:
    """Where an extra's switch is once the probes are in the text."""
    shift = 0
    for probe in probes:
        if probe.span.start > switch.start:
            continue
        after, end = probe.after, probe.span.end
        if switch.start < end:
            # The probe replaces an expression body, and `after` holds a copy of that body.
            # Only what comes before the switch in that copy moves it.
            rest_of_the_body = text.cut(Span(switch.start, end))
            after, end = after[: after.rindex(rest_of_the_body)], switch.start
        shift += len(Text(probe.before + statement + after)) - (end - probe.span.start)
    return Span(switch.start + shift, switch.end + shift)
