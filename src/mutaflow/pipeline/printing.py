"""The command line's listener: it puts the core's events into words, and shows their progress.

Everything goes through the console, which masks secrets and honours `--log json`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import assert_never

from mutaflow.model import events
from mutaflow.model.events import CanaryOutcome, Event, Phase, RunnerChoice, RunnerKind
from mutaflow.model.text import counted, first_few, roughly
from mutaflow.system import console, progress, secrets

_PHASES = {
    Phase.INSTALLING: "Installing {subject} into the cache",
    Phase.REINSTALLING: (
        "A test changed an installed package, so the packages are installed again, and copied from now on"
    ),
    Phase.EVALUATING_PROJECTS: "evaluating the projects",
    Phase.OBSERVING_TEST_SCRIPT: "seeing how `npm test` starts the tests",
    Phase.BUILDING: "building",
    Phase.BUILDING_WITH_INJECTED_MUTANTS: "building with injected mutants",
    Phase.BUILDING_FOR_REFERENCES: "building, to learn the project's references",
    Phase.BUILDING_SOLUTION: "building {subject}",
    Phase.SEEKING_A_KILL: "no mutant has died, so a few others are tried, to see that the tests can kill one",
    Phase.RUNNING_CANARIES: "running canaries",
    Phase.WARMING_UP: "starting the engine, so that the first save need not wait for it",
    Phase.DISCOVERING: "finding the mutants and their coverage",
    Phase.CHECKING_TYPES: "checking the types of {count} mutant{s}",
    Phase.TESTING: "testing {count} mutant{s}",
    Phase.JUDGING_TESTS: "running each test against the mutants that it reaches",
    Phase.RUNNING_OWN_COMMAND: "running your own test command, with no mutant",
    Phase.AUDITING: "writing each mutant into the source, and running `{subject}`",
    Phase.SEEKING_IGNORED_FILES: "checking whether the tests need a file that git ignores",
    Phase.SHARING_WITHOUT_A_PLAN: (
        "with no plan, the mutants are shared out evenly; `mutaflow plan` would balance the parts by recorded cost"
    ),
    Phase.COMPILING_EXTRAS: "compiling {count} extra{s}",
    Phase.ASKING_FOR_MUTANTS: "asking the model",
    Phase.RESUMING_NEW_TESTS: "taking up {count} test{s} from an earlier run",
    Phase.PROVING_NEW_TESTS: "running the tests with {count} new one{s}, and no mutant",
    Phase.APPLYING_NEW_TESTS: "applying the patch of the last run, and asking for nothing more",
}
_BAR_LABELS = {
    Phase.DISCOVERING: "{target}: finding mutants",
    Phase.CHECKING_TYPES: "{target}: type checks",
    Phase.ASKING_FOR_MUTANTS: "asking the model",
}
"""Any other bar is labelled with its target alone."""
_CANARIES = {
    CanaryOutcome.PASSED: "the canary that changes nothing survived, and the one that breaks its function died",
    CanaryOutcome.ANOMALY_IS_TRUE: "the canaries gave their known answers, so those verdicts are true",
    CanaryOutcome.NOT_REACHED: (
        "no test ran a canary, so they prove nothing yet; the guards will judge the run itself"
    ),
    CanaryOutcome.FAILED_TO_RUN: "the build or the tests failed with canaries in place; trying without",
}
_MOST_PLACES = 5
_LONGEST_DETAIL = 200
_NOTHING_RECORDED = "this runner records no footprints, so after an edit every mutant is tested again"


class Printer:
    """A listener that prints each event."""

    def __init__(self) -> None:
        self._bars: dict[int, tuple[Callable[[str], None], ExitStack]] = {}
        """The open bars by their work's id, each as a way to advance it and a way to close it."""

    def __call__(self, event: Event) -> None:
        match event:
            case events.PhaseBegan():
                _say(event.target, _phase(event))
            case events.ProgressBegan():
                self._open_bar(event)
            case events.ProgressMade():
                advance, _ = self._bars[event.id]
                advance(event.outcome)
            case events.ProgressEnded():
                _, bar = self._bars.pop(event.id)
                bar.close()
            case events.WaitingForLock():
                console.say(f"waiting for {event.holder or 'another run'} to finish in this folder")
            case events.Warned():
                console.warn(_about(event.target, event.what))
            case events.RedFlagRaised():
                console.red_flag(_about(event.target, event.what))
            case events.RunnerChosen():
                _say(event.target, _runners(event.choices))
            case events.TypeCheckerChosen():
                _say(event.target, f"`{event.tool}` checks each mutant, because {event.why}")
            case events.CoverageKept():
                _say(event.target, f"kept the coverage of {event.kept} of {event.tests} tests")
            case events.DryRunFailed():
                pass  # the choice of a runner, or the error, follows
            case events.NothingRecorded():
                _say(event.target, _NOTHING_RECORDED)
            case events.MutantsSelected():
                _say(event.target, f"{event.selected} of {event.total} mutants to test")
            case events.MutantDecided() | events.EditedMutantDecided():
                pass  # the bar counts these, and the report lists them
            case events.DurationForeseen():
                total = round(event.seconds + event.later_seconds)
                console.say(_about(event.target, _duration(event)), seconds_left=total)
            case events.FlakyTestFound():
                console.warn(_about(event.target, _flaky_test(event)))
            case events.IgnoredFilesNeeded():
                _say(event.target, _ignored_files(event))
            case events.PartFinished():
                console.show(_part(event), part=str(event.file))
            case events.AnomalyFound():
                _say(event.target, f"{event.what}; checking with canaries")
            case events.CanariesEnded():
                _say(event.target, _CANARIES[event.outcome])
            case events.MutantsProposed():
                for line in event.summary:
                    console.show(line)
            case events.RoundBegan():
                mutants = counted(event.mutants, "mutant")
                _say(event.file, f"round {event.number}, asking for tests against {mutants}")
            case events.LevelChanged():
                _say(event.target, _level(event))
            case events.NewTestKept():
                survivors = counted(event.kills, "survivor")
                console.say(f'kept "{event.name}" in {event.file}: it kills {survivors}')
            case events.NewTestRejected():
                console.say(_rejection(event), reason=event.reason)
            case _:
                assert_never(event)

    def _open_bar(self, event: events.ProgressBegan) -> None:
        label = _BAR_LABELS.get(event.phase, "{target}").format(target=event.target)
        bar = ExitStack()
        advance = bar.enter_context(progress.shown(label, event.total))
        self._bars[event.id] = advance, bar


def _say(subject: str, text: str) -> None:
    console.say(_about(subject, text))


def _about(subject: str, text: str) -> str:
    return f"{subject}: {text}" if subject else text


def _phase(event: events.PhaseBegan) -> str:
    plural = "" if event.count == 1 else "s"
    return _PHASES[event.phase].format(subject=event.subject, count=event.count, s=plural)


def _runners(choices: Sequence[RunnerChoice]) -> str:
    """One line, which says what each runner is used for only if there are several."""
    users: dict[str, list[str]] = defaultdict(list)
    for choice in choices:
        users[_runner(choice)].append(choice.used_for)
    if len(users) == 1:
        return f"the runner is {next(iter(users))}"
    clauses = (f"for {' and '.join(names)} is {runner}" for runner, names in users.items())
    return f"the runner {'. The runner '.join(clauses)}"


def _runner(choice: RunnerChoice) -> str:
    why = " ".join(secrets.masked(choice.why).split())
    match choice.kind:
        case RunnerKind.WARM:
            return f"{choice.framework}, warm: a test process is reused for many mutants"
        case RunnerKind.NEW_PROCESSES:
            platform = f" under {choice.tool}" if choice.tool else ""
            how = f"{choice.framework}, in a new process{platform} for each run"
            return f"{how}; the faster warm host is not used, because {why}"
        case RunnerKind.OWN_COMMAND:
            framework = f" ({choice.framework})" if choice.framework else ""
            command = f"`{choice.tool}`" if choice.tool else "it"
            how = f"each mutant is written into the source and tested with {command}"
            return f"your own test command{framework}, which is the slowest: {how}, because {why}"


def _duration(event: events.DurationForeseen) -> str:
    sentences = [f"at this pace, testing will take {roughly(event.seconds)} more"]
    if event.later_targets:
        later, total = counted(event.later_targets, "target"), event.seconds + event.later_seconds
        sentences.append(f"With the {later} after it, going by size, the run will take {roughly(total)}")
    sentences.append("You can stop it at any time: the next run goes on from the verdicts so far")
    return ". ".join(sentences) + "."


def _flaky_test(event: events.FlakyTestFound) -> str:
    return (
        f'the test "{event.test}" is flaky: it both failed and passed on the same code. '
        "It counts against a mutant only if it fails every time."
    )


def _ignored_files(event: events.IgnoredFilesNeeded) -> str:
    return f"the tests need {first_few(event.places, _MOST_PLACES)}, which git ignores; starting again"


def _part(event: events.PartFinished) -> str:
    how = "is done" if event.had_work else "has nothing to test"
    next_step = "It has no report: `mutaflow merge` joins all parts."
    return f"Part {event.number} {how}: {event.file}\n{next_step}"


def _level(event: events.LevelChanged) -> str:
    files = ", ".join(event.files)
    if event.is_forced:
        return f"back to {event.level} for good, as most mutants do not compile, with {files}"
    return f"going on at level {event.level} with {files}"


def _rejection(event: events.NewTestRejected) -> str:
    test = f'"{event.name}"' if event.name else "a test"
    detail = " ".join(secrets.masked(event.detail).split())[:_LONGEST_DETAIL]
    return f"rejected {test} for {event.source}: it {event.reason}: {detail}"
