"""Opens a hosted session: takes each suite through its survey, and ends with the inventory or a refusal."""

from mutaflow.languages.dotnet import guards, hollow
from mutaflow.languages.dotnet.bench import Bench, Unsupported
from mutaflow.languages.dotnet.host import failing, limits, sparing, survey
from mutaflow.languages.dotnet.host.hosts import Hosts
from mutaflow.languages.dotnet.host.inventory import inventory
from mutaflow.languages.dotnet.host.judge import Judge
from mutaflow.languages.dotnet.host.pool import as_finished
from mutaflow.languages.dotnet.host.trial import Trials
from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Outcome
from mutaflow.languages.dotnet.workspaces import as_the_user_sees
from mutaflow.languages.protocol import Job
from mutaflow.model.errors import MutaflowError
from mutaflow.model.mutants import Inventory
from mutaflow.system import console, processes
from mutaflow.system.run import Run


def surveyed(run: Run, job: Job, bench: Bench, hosts: Hosts) -> tuple[Inventory, Trials]:
    surveyor, plan = _Surveyor(run, hosts, limits.Limits(job.target.max_silence)), sparing.plan(job, bench)
    found, trials = surveyor.survey_all(bench, plan)
    if plan.leaves_doubt(found):
        return surveyor.survey_all(bench, sparing.Sparing())
    if spared := sum(len(plan.tests(suite)) for suite in hosts.recipes):
        console.say(f"{job.target.name}: kept the coverage of {spared} of {len(found.tests)} tests")
    return found, trials


class _Surveyor:
    def __init__(self, run: Run, hosts: Hosts, patience: limits.Limits) -> None:
        self._run = run
        self._hosts = hosts
        self._patience = patience

    def survey_all(self, bench: Bench, plan: sparing.Sparing) -> tuple[Inventory, Trials]:
        suites = list(self._hosts.recipes)
        finished = as_finished(lambda _, suite: self._survey(suite, plan), suites, self._run.workers, self._hosts.stop)
        judges = dict(finished)
        surveys = {suite: judges[suite].survey for suite in suites}
        if not any(one.once or one.reached for one in surveys.values()):
            raise Unsupported(f"no test reached {bench.mutated} in the warm host, so its switch cannot be proven")
        sparing.save_times(bench, surveys)
        return inventory(bench, surveys), Trials({suite: judges[suite] for suite in suites})

    def _survey(self, suite: str, plan: sparing.Sparing) -> Judge:
        host, spared = self._hosts.of(0, suite), tuple(plan.tests(suite))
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
            self._hosts.recipes[suite].bench.warn(guards.left_out(test))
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
        recipe, outcomes = self._hosts.recipes[suite], []
        original, copy = recipe.bench.original, recipe.bench.workspace.temp / f"{suite}-hollow.dll"
        for library in (recipe.instrumented, original, hollow.write(original, recipe.instrumented, copy)):
            with self._hosts.aside(suite, library) as host:
                outcomes.append(failing.anew(host, tests, self._patience))
        return outcomes

    def _blame(self, suite: str, clean: Outcome) -> Exception:
        recipe = self._hosts.recipes[suite]
        with self._hosts.aside(suite, recipe.bench.original) as original:

            def passes_elsewhere(test: str) -> bool:
                original.retire()
                original.folder.restore()
                argv = ["dotnet", "vstest", str(original.assembly), f"--Tests:{test.rpartition('.')[2]}"]
                argv += [f"--Settings:{recipe.suite.run_settings}"] if recipe.suite.run_settings else []
                log, patience = self._run.log(f"vstest-{suite}"), self._patience.grace
                return not processes.run(
                    argv, cwd=original.folder.path, log=log, env=original.env, max_silence=patience
                ).code

            error = failing.blame(clean, self._hosts.of(0, suite), original, passes_elsewhere, self._patience)
        if isinstance(error, MutaflowError):
            error.evidence = tuple(as_the_user_sees(line, recipe.bench.workspace) for line in error.evidence)
        return error
