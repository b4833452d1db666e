"""Carriers with a known answer: one that changes nothing must survive, and one that throws must die."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mutaflow.core import guards
from mutaflow.core.guards import Doubt, doubts
from mutaflow.core.identity import span_of
from mutaflow.core.ledger import Ledger
from mutaflow.core.snapshot import Key, Record
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.languages.protocol import Effect, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.mutants import MutantRun, Status, Verdict
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text, counted
from mutaflow.system.console import red_flag, say, warn
from mutaflow.system.files import digest_of, write_atomically
from mutaflow.system.run import Run

_SWITCH = "false"


class Site(NamedTuple):
    file: str
    probe: Probe


@dataclass(frozen=True)
class Answer:
    place: str
    effect: Effect
    verdict: Verdict
    killers: tuple[str, ...] = ()
    """By name."""

    def __str__(self) -> str:
        by = f' by "{self.killers[0]}"' if self.killers else ""
        reason = self.verdict.reason.strip().partition("\n")[0][:200]
        return f"{self.place}: a canary that {self.effect.value}: {self.verdict.status}{by}{reason and ': '}{reason}"


def prove(run: Run, target_model: TargetModel, sites: Sequence[Site], seen: str = "") -> bool:
    """Raises Untrusted on a wrong answer. False if no test runs any of the sites, so that nothing is proven."""
    answers = _ask(run, target_model, sites, (Effect.NOTHING, Effect.THROW)) if sites else []
    if _only_survivors(answers):
        # Tests that catch every exception are weak, but sound. They cannot catch a loop.
        answers += _ask(
            run, target_model, [site for site in sites if _was_run(target_model, site, answers)][:1], (Effect.LOOP,)
        )
    judge(target_model.target.name, answers, seen)
    return any(answer.effect is not Effect.NOTHING for answer in answers)


def judge(target: str, answers: Sequence[Answer], seen: str = "") -> None:
    wrong = [each for each in answers if each.effect is Effect.NOTHING and each.verdict.status is not Status.SURVIVED]
    evidence = [seen] if seen else []
    if wrong and wrong[0].verdict.status is Status.TIMEOUT:
        raise Untrusted(
            f'the tests of "{target}" time out with a mutant that changes nothing, so timeouts would pass for kills',
            "The time limit is too short for this machine or these tests. Raise it under the target's `stryker:`, "
            "or lower MUTAFLOW_WORKERS.",
            [*evidence, *map(str, wrong)],
        )
    if wrong:
        raise Untrusted(
            f'the tests of "{target}" fail with a mutant that changes nothing, so their kills would be false',
            "A test is flaky, leaves state behind, or notices the instrumentation. Make it pass twice in a row on "
            "instrumented code, or filter it out under the target's `stryker:`.",
            [*evidence, *map(str, wrong)],
        )
    if _only_survivors(answers):
        raise Untrusted(
            f'the tests of "{target}" do not notice a mutant that breaks their code, so survivors would be false',
            "Mutants are not being switched on: the tests load a built copy of the code, or the runner does not run "
            "them. Make the tests use the project's sources.",
            [*evidence, *(str(each) for each in answers if each.effect is not Effect.NOTHING)],
        )


def plant(text: Text, probes: Sequence[Probe], statements: Sequence[str]) -> tuple[Text, list[list[Span]]]:
    """The text with all the statements in each probe, and for each probe where its switches are.

    The probes must be in order, and apart.
    """
    switches, shift = [], 0
    for probe in probes:
        start, found = probe.span.start + shift + len(Text(probe.before)), []
        for statement in statements:
            at = start + statement.index(_SWITCH)
            found.append(Span(at, at + len(_SWITCH)))
            start += len(statement)
        switches.append(found)
        longer = text.replace(
            Span(probe.span.start + shift, probe.span.end + shift), probe.before + "".join(statements) + probe.after
        )
        text, shift = longer, shift + len(longer) - len(text)
    return text, switches


def _only_survivors(answers: Sequence[Answer]) -> bool:
    return {each.verdict.status for each in answers if each.effect is not Effect.NOTHING} == {Status.SURVIVED}


def _was_run(target_model: TargetModel, site: Site, answers: Sequence[Answer]) -> bool:
    return any(answer.place == _place(target_model, site) for answer in answers)


def _place(target_model: TargetModel, site: Site) -> str:
    return f"{site.file}:{target_model.text(site.file).position(site.probe.span.start).line}"


def _ask(run: Run, target_model: TargetModel, sites: Sequence[Site], effects: Sequence[Effect]) -> list[Answer]:
    """An answer for each canary that some test runs."""
    texts, planted = {}, {}
    for file, probes in _by_file(sites).items():
        texts[file], switches = plant(
            target_model.text(file), probes, [target_model.engine.guarded(each) for each in effects]
        )
        for probe, spans in zip(probes, switches, strict=True):
            for effect, span in zip(effects, spans, strict=True):
                planted[file, span] = _place(target_model, Site(file, probe)), effect
    switches_by_file = {file: [span for holder, span in planted if holder == file] for file in texts}
    with target_model.engine.session(run, Job(target_model.target, tuple(texts), texts, switches_by_file)) as session:
        tests: Mapping[str, str] = {key: test.name for key, test in session.inventory.tests.items()}
        trials = [
            MutantRun(each.mutant, each.coverage)
            for each in session.inventory.mutants
            if each.coverage and not each.settled
        ]
        verdicts = dict(session.test(trials))
        canaries = {each: planted[each.file, texts[each.file].span(each.location)] for each in verdicts}
    return [
        Answer(*canaries[mutant], verdict, tuple(tests.get(key, key) for key in verdict.killed_by))
        for mutant, verdict in verdicts.items()
    ]


def _by_file(sites: Sequence[Site]) -> dict[str, list[Probe]]:
    """A probe inside another one's span is dropped."""
    probes: dict[str, list[Probe]] = defaultdict(list)
    for file, probe in sorted(set(sites), key=lambda site: (site.file, site.probe.span.start)):
        if not probes[file] or probes[file][-1].span.end <= probe.span.start:
            probes[file].append(probe)
    return probes


# Choosing the functions that canaries go into.


_SITES = 3


def likely_covered(target_model: TargetModel) -> list[Site]:
    """Before any coverage is known: the functions that most declarations outside the sources mention."""
    nodes, sources = target_model.program.nodes, set(target_model.layout.sources)
    mentions = Counter(used for node in nodes if node.file and node.file not in sources for used in node.uses)
    for index, count in list(mentions.items()):
        if nodes[index].file not in sources:  # a junction, or a test's helper: pass its mentions on
            mentions.update(dict.fromkeys(nodes[index].uses, count))
    sites: list[Site] = []
    for index, _ in mentions.most_common():
        file = nodes[index].file
        if file in sources and len(sites) < _SITES:
            sites += [Site(file, probe) for probe in target_model.program.probes(file) if probe.node == index][:1]
    return sites


def around(target_model: TargetModel, witnesses: Sequence[Record]) -> list[Site]:
    """Functions that hold these mutants, chosen so that as many of their tests as possible run one."""
    sites: list[Site] = []
    met: set[str] = set()
    for record in sorted(witnesses, key=lambda each: -len(each.coverage.tests)):
        tests = set(record.verdict.killed_by if record.verdict else ()) or record.coverage.tests
        if len(sites) == _SITES or (tests and tests <= met):
            continue
        file = record.mutant.file
        span = span_of(target_model.program.files[file], record.anchor)
        holders = [each for each in target_model.program.probes(file) if each.body.start <= span.start < each.body.end]
        if holders and (site := Site(file, max(holders, key=lambda each: each.body.start))) not in sites:
            sites.append(site)
            met |= record.coverage.tests
    return sites


# All the guards over one target's verdicts, asked while they arrive and again at the end.


_FIRST_LOOK = 32


@dataclass
class Watch:
    run: Run
    target_model: TargetModel
    _next_look: int = _FIRST_LOOK
    _cleared: set[str] = field(default_factory=set)

    def is_due(self, arrived: int) -> bool:
        """Often at first, when stopping saves most, and ever more rarely, so that watching costs nothing."""
        due = arrived >= self._next_look
        if due:
            self._next_look *= 4
        return due

    def look(self, records: Sequence[Record], fresh: Collection[Key], *, finished: bool) -> None:
        guards.require_tested_survivors(self.target_model.target, records)
        for doubt in doubts(records, fresh):
            premature = not finished and len(doubt.witnesses) < len(fresh) / 2
            if doubt.kind not in self._cleared and not premature:
                self._settle(doubt)
                self._cleared.add(doubt.kind)
        if finished and fresh:
            self._passed("Evidence", f"{counted(len(fresh), 'new verdict')}, none missing, and no survivor untested")
            self._passed("Patterns", "checked for a dead switch and a flood of timeouts")

    def _passed(self, guard: str, seen: str) -> None:
        guards.passed(self.run, self.target_model.target.name, guard, seen)

    def _settle(self, doubt: Doubt) -> None:
        name = self.target_model.target.name
        say(f"{name}: {doubt.what}; checking with canaries")
        if prove(self.run, self.target_model, around(self.target_model, doubt.witnesses), doubt.what):
            say(f"{name}: the canaries gave their known answers, so that is true")
            self._passed("Canaries", f"{doubt.what}, but they gave their known answers")
        elif any(each.coverage.tests or each.coverage.static for each in doubt.witnesses):
            warn(
                f"{name}: no canary could be planted among those mutants; coverage shows that the tests run their code"
            )
        else:
            raise Untrusted(
                f'in "{name}" {doubt.what}, and neither coverage nor a canary shows that the runner works',
                "Use a test runner that reports coverage, and make the tests use the project's sources.",
                guards.describe(doubt.witnesses),
            )


# The smoke gate: canaries before a long run, remembered until the tools, options or settings change.


def before_a_run(run: Run, target: Target, tokens: int | None = None) -> None:
    """A short run goes without: the guards send for canaries if its verdicts give cause.

    `tokens` is the size of the run, where that is not the size of the sources.
    """
    today = model_of(run, target)
    if has_passed(run, today) or Ledger(run.state, target.name).knows(today.state):
        return
    if tokens is None:
        tokens = sum(len(today.program.files[file].starts) for file in today.layout.sources)
    if today.engine.is_long(run, target, tokens):
        try:
            _attempt(run, today)
        except RunFailed:
            # If the project itself is broken, the run proper says so, with positions in the user's own text.
            say(f"{target.name}: the build or the tests failed with canaries in place; trying without")


def on_request(run: Run, target: Target) -> None:
    today = model_of(run, target)
    guards.require_sources(target, today.layout.sources, run.tree.files)
    _attempt(run, today)


def has_passed(run: Run, today: TargetModel) -> bool:
    marker = _marker(run, today.target)
    return marker.exists() and marker.read_bytes() == digest_of(today.setup).encode()


def remember_as_passed(run: Run, today: TargetModel) -> None:
    write_atomically(_marker(run, today.target), digest_of(today.setup))


def _attempt(run: Run, today: TargetModel) -> None:
    name, marker = today.target.name, _marker(run, today.target)
    marker.unlink(missing_ok=True)
    say(f"{name}: running canaries")
    try:
        proven = prove(run, today, likely_covered(today))
    except Untrusted as refusal:
        red_flag(refusal.what)
        raise
    if proven:
        say(f"{name}: the canary that changes nothing survived, and the one that breaks its function died")
        guards.passed(run, name, "Canaries", "one that changes nothing survived, and one that breaks its function died")
    else:
        say(f"{name}: no test ran a canary, so they prove nothing yet; the guards will judge the run itself")
    run.tree.require_unchanged(today.inputs)
    remember_as_passed(run, today)


def _marker(run: Run, target: Target) -> Path:
    return run.state / "smoke" / target.name
