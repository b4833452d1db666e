"""Canaries: injected mutants with a known answer, which prove that a runner can be trusted.

One that changes nothing must survive, and one that throws must die.
They run before a long run, which is the smoke test, and whenever the guards name an anomaly.
They have a session of their own, so call this only while no other one of the target is testing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import NamedTuple

from mutaflow.core import guards
from mutaflow.core.declarations import word_for_file, words_in, words_of_name
from mutaflow.core.guards import Anomaly
from mutaflow.core.identity import span_of
from mutaflow.core.ledger import Ledger
from mutaflow.core.snapshot import Record
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.protocol import CanaryJob, Effect, KnownCoverage
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import (
    AnomalyFound,
    CanariesEnded,
    CanaryOutcome,
    Phase,
    PhaseBegan,
    RedFlagRaised,
    Warned,
)
from mutaflow.model.mutants import MutantRun, Status, Verdict
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text
from mutaflow.system import store
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run

_SWITCH = "false"
_MOST_SITES = 3

# The smoke test. A pass is remembered until the tools, options or settings change.


class SmokeSkipped(Enum):
    """Why a run needs no canaries before it."""

    PASSED_BEFORE = "canaries have passed with these tools and settings"
    TESTED_BEFORE = "this code has been tested before"
    SHORT_RUN = "the run is short, so canaries run only if its verdicts look wrong"


def before_a_run(run: Run, target: Target, tokens: int | None = None) -> SmokeSkipped | None:
    """Runs the smoke test if it is worth its time.

    `tokens` is the run's size, if not the sources'.
    """
    model = model_of(run, target)
    if has_passed(run, model):
        return SmokeSkipped.PASSED_BEFORE
    if Ledger(run, target.name).knows(model.state):
        return SmokeSkipped.TESTED_BEFORE
    if tokens is None:
        tokens = sum(len(model.program.files[file].starts) for file in model.layout.sources)
    if not model.engine.is_long(run, target, tokens):
        return SmokeSkipped.SHORT_RUN
    try:
        _smoke_test(run, model)
    except OutOfTime:
        raise
    except RunFailed:
        # If the project is broken, the run itself says so, with positions in the user's own text.
        run.emit(CanariesEnded(target.name, CanaryOutcome.FAILED_TO_RUN))
    return None


def on_request(run: Run, target: Target) -> None:
    model = model_of(run, target)
    guards.require_sources(model)
    _smoke_test(run, model)


def has_passed(run: Run, model: TargetModel) -> bool:
    return _passed_setup(run, model.target).load() == digest_of(model.setup)


def remember_as_passed(run: Run, model: TargetModel) -> None:
    _passed_setup(run, model.target).save(digest_of(model.setup))


def _smoke_test(run: Run, model: TargetModel) -> None:
    name = model.target.name
    _passed_setup(run, model.target).remove()
    run.emit(PhaseBegan(Phase.RUNNING_CANARIES, name))
    try:
        is_proven = _prove(run, model, _likely_covered(model))
    except Untrusted as error:
        run.emit(RedFlagRaised(error.what))
        raise
    run.emit(CanariesEnded(name, CanaryOutcome.PASSED if is_proven else CanaryOutcome.NOT_REACHED))
    if is_proven:
        seen = "one that changes nothing survived, and one that breaks its function died"
        guards.note_pass(run, name, "Canaries", seen)
    run.tree.require_unchanged(model.inputs)
    remember_as_passed(run, model)


def _passed_setup(run: Run, target: Target) -> store.CachedRecord[str]:
    """The hash of the setup with which the target's canaries last passed."""
    return store.CachedRecord(run.state / "smoke" / f"{target.name}.json", str)


# Anomalies


def check_anomaly(run: Run, model: TargetModel, anomaly: Anomaly) -> None:
    """Raises Untrusted unless the anomaly is what the tests truly do."""
    name = model.target.name
    run.emit(AnomalyFound(name, anomaly.what))
    if _prove(run, model, _around(model, anomaly.sample), anomaly.what):
        run.emit(CanariesEnded(name, CanaryOutcome.ANOMALY_IS_TRUE))
        seen = f"{anomaly.what}, but they gave their known answers"
        guards.note_pass(run, name, "Canaries", seen)
    elif any(record.coverage.tests or record.coverage.static for record in anomaly.sample):
        what = "no canary could be injected among those mutants"
        run.emit(Warned(f"{what}; coverage shows that the tests run their code", name))
    else:
        raise Untrusted(
            f'in "{name}" {anomaly.what}, and neither coverage nor a canary shows that the runner works',
            "Use a test runner that reports coverage, and make the tests use the project's sources.",
            guards.evidence_of(anomaly.sample),
        )


# Choosing the functions that they go into


class Site(NamedTuple):
    file: str
    probe: Probe

    def place_in(self, model: TargetModel) -> str:
        return f"{self.file}:{model.text(self.file).position(self.probe.span.start).line}"


def _likely_covered(model: TargetModel) -> list[Site]:
    """The functions that the tests name most. This is for when no coverage is known yet.

    Many functions share a name, so those come first whose file or type a test names too.
    """
    program, sources = model.program, set(model.layout.sources)
    naming: dict[str, set[str]] = defaultdict(set)
    for file in program.files.keys() - sources:
        for word in set(words_in(model.text(file).value)):
            naming[word].add(file)

    def likelihood(index: int) -> tuple[int, int, int]:
        node = program.nodes[index]
        *_, holder, name = ("", "", *words_of_name(node.name))
        of_its_holder = naming[holder] | naming[word_for_file(node.file)]
        return len(naming[name] & of_its_holder), len(naming[name]), len(of_its_holder)

    own = (index for index, node in enumerate(program.nodes) if node.file in sources)
    probes_of = cache(program.probes)
    sites: list[Site] = []
    for index in sorted(own, key=likelihood, reverse=True):
        file = program.nodes[index].file
        sites += [Site(file, probe) for probe in probes_of(file) if probe.node == index][:1]
        if len(sites) == _MOST_SITES:
            break
    return sites


def _around(model: TargetModel, sample: Sequence[Record]) -> list[Site]:
    """Functions that hold these mutants, chosen so that most of their tests run one."""
    sites: list[Site] = []
    met: set[str] = set()
    for record in sorted(sample, key=lambda record: -len(record.coverage.tests)):
        killers = record.verdict.killed_by if record.verdict else ()
        tests = set(killers) or record.coverage.tests
        if len(sites) == _MOST_SITES or (tests and tests <= met):
            continue
        site = _innermost_site(model, record)
        if site and site not in sites:
            sites.append(site)
            met |= record.coverage.tests
    return sites


def _innermost_site(model: TargetModel, record: Record) -> Site | None:
    file = record.mutant.file
    start = span_of(model.program.files[file], record.anchor).start
    probes = model.program.probes(file)
    holders = [probe for probe in probes if probe.body.start <= start < probe.body.end]
    return Site(file, max(holders, key=lambda probe: probe.body.start)) if holders else None


# Running and judging them


@dataclass(frozen=True)
class CanaryResult:
    place: str
    effect: Effect
    verdict: Verdict
    killers: tuple[str, ...] = ()
    """The names of the tests that failed."""

    def __str__(self) -> str:
        line = f"{self.place}: a canary that {self.effect.value}: {self.verdict.status}"
        if self.killers:
            line += f' by "{self.killers[0]}"'
        reason = self.verdict.reason.strip().partition("\n")[0][:200]
        return f"{line}: {reason}" if reason else line


def _prove(run: Run, model: TargetModel, sites: Sequence[Site], anomaly: str = "") -> bool:
    """Raises Untrusted on a wrong answer. It is False if no test runs any of the sites."""
    results = _test(run, model, sites, (Effect.NOTHING, Effect.THROW)) if sites else []
    if _harm_went_unnoticed(results):
        # Tests that catch every exception are weak, but sound. They cannot catch a loop.
        places = {result.place for result in results}
        reached = [site for site in sites if site.place_in(model) in places]
        results += _test(run, model, reached[:1], (Effect.LOOP,))
    _judge(model.target.name, results, [anomaly] if anomaly else [])
    return bool(_harmful(results))


def _judge(target: str, results: Sequence[CanaryResult], evidence: Sequence[str]) -> None:
    harmless = (result for result in results if result.effect is Effect.NOTHING)
    wrong = [result for result in harmless if result.verdict.status is not Status.SURVIVED]
    if wrong and wrong[0].verdict.status is Status.TIMEOUT:
        raise Untrusted(
            f'the tests of "{target}" time out with a mutant that changes nothing, so timeouts would pass for kills',
            "The time limit is too short for this machine or these tests. "
            "Raise it under the target's `stryker:`, or lower MUTAFLOW_WORKERS.",
            [*evidence, *map(str, wrong)],
        )
    if wrong:
        raise Untrusted(
            f'the tests of "{target}" fail with a mutant that changes nothing, so their kills would be false',
            "A test is flaky, leaves state behind, or notices the instrumentation. "
            "Make it pass twice in a row on instrumented code, "
            "or filter it out under the target's `stryker:`.",
            [*evidence, *map(str, wrong)],
        )
    if _harm_went_unnoticed(results):
        raise Untrusted(
            f'the tests of "{target}" do not notice a mutant that breaks their code, so survivors would be false',
            "Mutants are not being switched on: the tests load a built copy of the code, "
            "or the runner does not run them. Make the tests use the project's sources.",
            [*evidence, *map(str, _harmful(results))],
        )


def _harmful(results: Sequence[CanaryResult]) -> list[CanaryResult]:
    return [result for result in results if result.effect is not Effect.NOTHING]


def _harm_went_unnoticed(results: Sequence[CanaryResult]) -> bool:
    return {result.verdict.status for result in _harmful(results)} == {Status.SURVIVED}


def _test(
    run: Run,
    model: TargetModel,
    sites: Sequence[Site],
    effects: Sequence[Effect],
) -> list[CanaryResult]:
    """Plants a canary with each effect at each site, and gives a result for each that a test runs."""
    statements = [model.engine.guarded(effect) for effect in effects]
    texts: dict[str, Text] = {}
    planted: dict[str, dict[Span, tuple[str, Effect]]] = defaultdict(dict)
    for file, probes in _by_file(sites).items():
        texts[file], switches = plant(model.text(file), probes, statements)
        for probe, spans in zip(probes, switches, strict=True):
            for effect, span in zip(effects, spans, strict=True):
                planted[file][span] = Site(file, probe).place_in(model), effect

    job = CanaryJob(model.target, texts, {file: list(planted[file]) for file in texts})
    with model.engine.session(run, job) as session:
        discovery = session.discover(KnownCoverage())
        reached = [found for found in discovery.mutants if found.coverage and not found.settled]
        requests = [MutantRun(found.mutant, found.coverage) for found in reached]
        verdicts = dict(session.test(requests))

    names = {key: test.name for key, test in discovery.tests.items()}
    results = []
    for mutant, verdict in verdicts.items():
        place, effect = planted[mutant.file][texts[mutant.file].span(mutant.location)]
        killers = tuple(names.get(key, key) for key in verdict.killed_by)
        results.append(CanaryResult(place, effect, verdict, killers))
    return results


def plant(
    text: Text,
    probes: Sequence[Probe],
    statements: Sequence[str],
) -> tuple[Text, list[list[Span]]]:
    """The text with all the statements in each probe, and for each probe where its switches are.

    The probes must be in order, and apart.
    """
    switches, shift = [], 0
    for probe in probes:
        span = Span(probe.span.start + shift, probe.span.end + shift)
        start, own = span.start + len(Text(probe.before)), []
        for statement in statements:
            switch = start + statement.index(_SWITCH)
            own.append(Span(switch, switch + len(_SWITCH)))
            start += len(statement)
        switches.append(own)
        longer = text.replace(span, probe.before + "".join(statements) + probe.after)
        shift += len(longer) - len(text)
        text = longer
    return text, switches


def _by_file(sites: Sequence[Site]) -> dict[str, list[Probe]]:
    """Each file's probes in order, without any that lies inside another one."""
    probes: dict[str, list[Probe]] = defaultdict(list)
    for file, probe in sorted(set(sites), key=lambda site: (site.file, site.probe.span.start)):
        if not probes[file] or probes[file][-1].span.end <= probe.span.start:
            probes[file].append(probe)
    return probes
