"""A session whose mutants are a target's extras.

It runs a real engine's session on the injected code. To the engine, each extra is the Boolean
mutant of one `false`, its switch. This module maps extras to switches, and verdicts back.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from mutaflow.extras.discovery import DiscoveredExtras
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.protocol import ExtrasJob, KnownCoverage, Recorder, Session, VerdictStream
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
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import muted
from mutaflow.system.run import Run

_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')
_MOST_EVIDENCE = 10

_Switch = tuple[str, Span]
"""A file, and the place of one `false` in the text that the engine gets."""


@dataclass(frozen=True)
class _InjectedSources:
    """The texts that the engine gets, and what each switch in them stands for."""

    texts: Mapping[str, Text]
    extras: Mapping[_Switch, Extra]

    @classmethod
    def of(cls, injection: Injection) -> "_InjectedSources":
        texts = {file: _without_disable_comments(text) for file, text in injection.texts.items()}
        return cls(texts, {(extra.file, switch): extra for extra, switch in injection.switches.items()})

    def switches_by_file(self) -> dict[str, list[Span]]:
        spans: dict[str, list[Span]] = {}
        for file, span in sorted(self.extras):
            spans.setdefault(file, []).append(span)
        return spans

    def switch_of(self, mutant: Mutant) -> _Switch:
        """Where one of the engine's mutants is."""
        return mutant.file, self.texts[mutant.file].span(mutant.location)


@contextmanager
def extras_session(run: Run, discovered: DiscoveredExtras) -> Iterator[Session]:
    model = discovered.model
    sources = _InjectedSources.of(discovered.injection)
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
        sources: _InjectedSources,
    ) -> None:
        self._session = session
        self._discovered = discovered
        self._sources = sources
        self._switches: dict[Mutant, Mutant] = {}
        """For each extra, the engine's mutant that switches it on."""

    @property
    def recorder(self) -> Recorder | None:
        return self._session.recorder

    def discover(self, known: KnownCoverage) -> Discovery:
        sources = self._sources
        found = self._session.discover(known)
        reported = [(sources.switch_of(listed.mutant), listed) for listed in found.mutants]
        self._require_every_extra(Counter(switch for switch, _ in reported))

        extras = {}
        for switch, listed in reported:
            if switch in sources.extras:
                mutant = self._discovered.mutant(sources.extras[switch])
                self._switches[mutant] = listed.mutant
                extras[mutant] = self._as_extra(mutant, listed)
        return replace(found, mutants=(*settled_mutants(self._discovered), *extras.values()))

    def test(self, runs: Sequence[MutantRun]) -> VerdictStream:
        extras = {switch: extra for extra, switch in self._switches.items()}
        of_switches = [replace(run, mutant=self._switches[run.mutant]) for run in runs]
        with closing(self._session.test(of_switches)) as verdicts:
            for switch, verdict in verdicts:
                yield extras[switch], verdict

    def _as_extra(self, mutant: Mutant, switch: DiscoveredMutant) -> DiscoveredMutant:
        coverage = switch.coverage
        is_ignored = self._discovered.exclusions.static and coverage.static and not coverage.tests
        return replace(switch, mutant=mutant, settled=_STATIC if is_ignored else switch.settled)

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


def _without_disable_comments(text: Text) -> Text:
    """The engine would pass over a switch under such a comment, though it names another operator."""
    plain = muted(text.value)
    return text if plain == text.value else text.replace(Span(0, len(text)), plain)
