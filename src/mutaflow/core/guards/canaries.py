"""Carriers with a known answer: one that changes nothing must survive, and one that throws must die."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mutaflow.core.reuse.survey import Survey
from mutaflow.languages.protocol import Effect, Job
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Status, Trial, Verdict
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text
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


def prove(run: Run, survey: Survey, sites: Sequence[Site], seen: str = "") -> bool:
    """Raises Untrusted on a wrong answer. False if no test runs any of the sites, so that nothing is proven."""
    answers = _ask(run, survey, sites, (Effect.NOTHING, Effect.THROW)) if sites else []
    if _only_survivors(answers):
        # Tests that catch every exception are weak, but sound. They cannot catch a loop.
        answers += _ask(run, survey, [site for site in sites if _was_run(survey, site, answers)][:1], (Effect.LOOP,))
    judge(survey.target.name, answers, seen)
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


def _was_run(survey: Survey, site: Site, answers: Sequence[Answer]) -> bool:
    return any(answer.place == _place(survey, site) for answer in answers)


def _place(survey: Survey, site: Site) -> str:
    return f"{site.file}:{survey.text(site.file).position(site.probe.span.start).line}"


def _ask(run: Run, survey: Survey, sites: Sequence[Site], effects: Sequence[Effect]) -> list[Answer]:
    """An answer for each canary that some test runs."""
    texts, planted = {}, {}
    for file, probes in _by_file(sites).items():
        texts[file], switches = plant(survey.text(file), probes, [survey.engine.guarded(each) for each in effects])
        for probe, spans in zip(probes, switches, strict=True):
            for effect, span in zip(effects, spans, strict=True):
                planted[file, span] = _place(survey, Site(file, probe)), effect
    switches_by_file = {file: [span for holder, span in planted if holder == file] for file in texts}
    with survey.engine.session(run, Job(survey.target, tuple(texts), texts, switches_by_file)) as session:
        tests: Mapping[str, str] = {key: test.name for key, test in session.inventory.tests.items()}
        trials = [
            Trial(each.mutant, each.coverage)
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
