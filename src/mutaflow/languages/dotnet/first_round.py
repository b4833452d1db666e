"""The run of Stryker that opens a session on its own runner, and the checks on it."""

from dataclasses import dataclass

from mutaflow.languages.dotnet import copies, guards, xunit_config
from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet.bench import Framework
from mutaflow.languages.dotnet.invocation import Invoked
from mutaflow.languages.dotnet.patterns import WHOLE, Selection
from mutaflow.languages.dotnet.replay import inspectors
from mutaflow.languages.dotnet.replay.judge import Judge
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, THROWING, Runner
from mutaflow.languages.dotnet.setting import Setting
from mutaflow.model.mutants import TESTED


@dataclass(frozen=True)
class FirstRound:
    invoked: Invoked
    judge: Judge
    ambiguous: bool
    """Whether a mutant that no test is listed for may be covered all the same."""


def play(setting: Setting) -> FirstRound:
    try:
        invoked = _invoked(setting)
    except guards.CaptureFailed as refusal:
        return _without_coverage(setting, refusal)
    is_off = setting.config.get("coverage-analysis") == "off"
    judge = _judge(setting, invoked)
    copies.require_unused(judge.runner, [dll.parent for dll in setting.build.mutated], judge.limit)
    ambiguous = is_off or logs.coverage_is_ambiguous(invoked.log)
    is_covered = any(each.covered_by or each.static or each.status in TESTED for each in invoked.report.entries)
    if not (ambiguous or is_covered or judge.runner.run(THROWING, judge.limit).passed):
        raise guards.no_coverage(["a canary shows that the tests do run the code"])
    return FirstRound(invoked, judge, ambiguous)


def _invoked(setting: Setting) -> Invoked:
    try:
        return setting.invoke(_selection(setting))
    except guards.UnsteadyRows:
        suites = zip(setting.build.graph.tests, setting.build.assemblies, strict=True)
        by_row = [
            dll for each, dll in suites if each.test_framework is Framework.XUNIT2 and xunit_config.lists_rows(dll)
        ]
        if not by_row:
            raise
        setting.say("some rows of theories change their names from run to run, so each theory counts as one test")
        for assembly in by_row:
            xunit_config.keep_theories_whole(assembly)
        return setting.invoke(_selection(setting))


def _selection(setting: Setting) -> Selection:
    """Under MTP Stryker only lists the mutants: its verdicts would all need a replay."""
    job = setting.job
    if setting.choice.platform == "mtp":
        return {}
    return {file: job.switches.get(file, ()) if job.carriers else [WHOLE] for file in job.files}


def _judge(setting: Setting, invoked: Invoked) -> Judge:
    report, platform = invoked.report, setting.choice.platform
    covering = {id_ for entry in report.entries for id_ in entry.covered_by}
    admitted = {*report.tests, *covering} if platform == "mtp" and setting.test_filter else ()
    runner = Runner(setting.build, platform, setting.test_filter, admitted)
    longest = setting.job.target.max_silence
    control = runner.run(NO_MUTANT, longest, bail=False)
    runner.left_out = inspectors.among(control.failed.keys() - runner.keys(covering), runner, longest)
    judge = Judge(runner, control.without(runner.left_out), longest)
    for test in sorted(runner.left_out):
        setting.warn(guards.left_out(test))
    asked = [project.path for project in setting.build.graph.tests]
    ran = [path for path in runner.cases if path not in runner.silent or setting.test_filter]
    known = {case.id for cases in runner.cases.values() for case in cases}
    guards.enforce(
        guards.projects_not_run(asked, ran),
        guards.projects_run_unasked(asked, logs.built_test_projects(invoked.log), report, known),
    )
    return judge


def _without_coverage(setting: Setting, refusal: guards.CaptureFailed) -> FirstRound:
    """Stryker says the same of a broken collector, of tests that load a copy, and of tests that reach no mutant."""
    invoked = setting.invoke({}, {"coverage-analysis": "off"})
    judge = _judge(setting, invoked)
    if not judge.runner.run(THROWING, judge.limit).passed:
        raise refusal
    copies.require_unused(judge.runner, [setting.build.space.top], judge.limit)
    setting.warn("no test reaches any mutant, as a canary confirms, so each one is NoCoverage")
    return FirstRound(invoked, judge, ambiguous=False)
