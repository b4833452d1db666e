"""A session whose mutants run in warm hosts."""

import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from weakref import WeakSet

from mutaflow.engines.dotnet import guards, hollow
from mutaflow.engines.dotnet.bench import Bench, Framework, Suite, Unsupported
from mutaflow.engines.dotnet.host import failing, limits, program, settings, sparing, survey
from mutaflow.engines.dotnet.host.host import Host, Recipe
from mutaflow.engines.dotnet.host.inventory import inventory
from mutaflow.engines.dotnet.host.judge import Judge
from mutaflow.engines.dotnet.host.pool import as_finished
from mutaflow.engines.dotnet.host.trial import Trials
from mutaflow.engines.dotnet.host.wire import NO_MUTANT, Ask, Outcome
from mutaflow.engines.protocol import Job, Session
from mutaflow.model.mutants import Inventory, Mutant, Trial, Verdict
from mutaflow.system import console, processes
from mutaflow.system.run import Run

Verdicts = Generator[tuple[Mutant, Verdict], None, None]


def supports(framework: Framework) -> bool:
    """Whether `hosted` is worth an inventory run. It may still find something that it cannot honour."""
    return framework in program.DRIVERS


@contextmanager
def hosted(run: Run, job: Job, bench: Bench) -> Iterator[Session]:
    """Discovers the tests, takes their coverage and proves the switch, for frameworks that it `supports`.

    Raises Unsupported only on entry. The bench's bin folders are copied, and never changed.
    """
    recipes = {suite.assembly.stem: _recipe(bench, suite) for suite in bench.suites}
    if len(recipes) < len(bench.suites):
        raise Unsupported("two test projects have the same assembly name")
    with ExitStack() as stack:
        yield _Hosted(run, job, bench, recipes, stack)


def _recipe(bench: Bench, suite: Suite) -> Recipe:
    if "displayname" in bench.test_filter.lower():
        raise Unsupported("the test-case-filter chooses by DisplayName, which may part the rows of a theory")
    if not suite.assembly.with_name(bench.mutated).exists():
        raise Unsupported(f"{bench.mutated} is not beside {suite.assembly.name}")
    return Recipe(bench, suite, settings.read(suite), program.compiled(suite, filtered=bool(bench.test_filter)))


class _Hosted:
    def __init__(self, run: Run, job: Job, bench: Bench, recipes: Mapping[str, Recipe], stack: ExitStack) -> None:
        self._run = run
        self._recipes = recipes
        self._stop = threading.Event()
        self._hosts: dict[tuple[int, str], Host] = {}
        self._patience = limits.Limits(job.target.max_silence)
        self._working = WeakSet[Verdicts]()  # weakly, so that a generator that is dropped ends at once
        stack.callback(self._close)
        plan = sparing.plan(job, bench)
        self.inventory, self._trials = self._survey_all(bench, plan)
        if plan.leaves_doubt(self.inventory):
            self.inventory, self._trials = self._survey_all(bench, sparing.Sparing())
        elif spared := sum(len(plan.tests(suite)) for suite in recipes):
            console.say(f"{job.target.name}: kept the coverage of {spared} of {len(self.inventory.tests)} tests")

    def test(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        return self._begin(self._verdicts(trials, alone=False))

    def confirm(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        return self._begin(self._verdicts(trials, alone=True))

    def _begin(self, verdicts: Verdicts) -> Verdicts:
        """The hosts serve one request at a time: asking again leaves the last one."""
        self._leave()
        self._working.add(verdicts)
        return verdicts

    def _leave(self) -> None:
        for verdicts in list(self._working):
            verdicts.close()

    def _verdicts(self, trials: Sequence[Trial], *, alone: bool) -> Verdicts:
        def decide(worker: int, trial: Trial) -> Verdict:
            return self._trials.verdict(trial, lambda suite: self._host(worker, suite), alone=alone)

        began = time.monotonic()
        try:
            with closing(as_finished(decide, trials, self._run.workers, self._stop)) as finished:
                yield from ((trial.mutant, verdict) for trial, verdict in finished)
        finally:
            self._run.count("testing_seconds", time.monotonic() - began)

    def _survey_all(self, bench: Bench, plan: sparing.Sparing) -> tuple[Inventory, Trials]:
        suites = list(self._recipes)
        judges = dict(as_finished(lambda _, suite: self._survey(suite, plan), suites, self._run.workers, self._stop))
        surveys = {suite: judges[suite].survey for suite in suites}
        if not any(one.once or one.reached for one in surveys.values()):
            raise Unsupported(f"no test reached {bench.mutated} in the warm host, so its switch cannot be proven")
        sparing.save_times(bench, surveys)
        return inventory(bench, surveys), Trials({suite: judges[suite] for suite in suites})

    def _survey(self, suite: str, plan: sparing.Sparing) -> Judge:
        host, spared = self._host(0, suite), tuple(plan.tests(suite))
        clean = host.run(Ask(NO_MUTANT, None, coverage=True, spared=spared), self._patience)
        left_out = failing.inspectors(clean, lambda tests: self._on_their_own(suite, tests))
        clean = clean.without(left_out)
        if spared and not clean.passed:  # a test may need one that was spared
            host.retire()
            return self._survey(suite, sparing.Sparing())
        survey.require_switch(clean)
        if not clean.passed:
            raise self._blame(suite, clean)
        for test in left_out:
            self._recipes[suite].bench.warn(guards.left_out(test))
        found = survey.first_look(clean, host.held)
        if not found.tests and not spared:
            if left_out:
                return Judge(found, self._patience, self._patience)
            raise Unsupported(f"the warm host found no test to run in {suite}")
        for look in (survey.second_look, survey.third_look):
            found = look(host, found, limits.long(found.usual, found.held))
        found = plan.completed(suite, found)
        short, long = limits.short(found.usual, found.held), limits.long(found.usual, found.held)
        survey.prove_switch(host, found, long)
        return Judge(found, short, long)

    def _on_their_own(self, suite: str, tests: tuple[str, ...]) -> list[Outcome]:
        recipe, outcomes = self._recipes[suite], []
        original, copy = recipe.bench.original, recipe.bench.workspace.temp / f"{suite}-hollow.dll"
        for library in (recipe.instrumented, original, hollow.write(original, recipe.instrumented, copy)):
            with self._aside(suite, library) as host:
                outcomes.append(failing.anew(host, tests, self._patience))
        return outcomes

    def _blame(self, suite: str, clean: Outcome) -> Exception:
        recipe = self._recipes[suite]
        with self._aside(suite, recipe.bench.original) as original:

            def passes_elsewhere(test: str) -> bool:
                original.retire()
                original.folder.restore()
                argv = ["dotnet", "vstest", str(original.assembly), f"--Tests:{test.rpartition('.')[2]}"]
                argv += [f"--Settings:{recipe.suite.run_settings}"] if recipe.suite.run_settings else []
                log, patience = self._run.log(f"vstest-{suite}"), self._patience.grace
                return not processes.run(
                    argv, cwd=original.folder.path, log=log, env=original.env, max_silence=patience
                ).code

            return failing.blame(clean, self._host(0, suite), original, passes_elsewhere, self._patience)

    def _aside(self, suite: str, library: Path) -> closing[Host]:
        """A host that is no worker's."""
        return closing(Host(self._recipes[suite], self._name("aside", suite), self._stop, library))

    def _host(self, worker: int, suite: str) -> Host:
        if (worker, suite) not in self._hosts:
            self._hosts[worker, suite] = Host(self._recipes[suite], self._name(worker, suite), self._stop)
        return self._hosts[worker, suite]

    def _name(self, worker: int | str, suite: str) -> str:
        return f"h{list(self._recipes).index(suite)}-{worker}"

    def _close(self) -> None:
        with ExitStack() as hosts:
            for host in self._hosts.values():
                hosts.callback(host.close)
            self._leave()
