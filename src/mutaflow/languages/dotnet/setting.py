"""Everything that one session works with, and the runs of Stryker that it makes."""

from dataclasses import dataclass

from mutaflow.languages.dotnet import guards, patterns, stand_in
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.choices import Choice
from mutaflow.languages.dotnet.invocation import Invoked, invoke
from mutaflow.languages.dotnet.options import Options
from mutaflow.languages.dotnet.patterns import Scope, Selection
from mutaflow.languages.protocol import Job
from mutaflow.system import console
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Setting:
    run: Run
    job: Job
    build: Build
    choice: Choice
    config: Options
    scope: Scope

    @property
    def test_filter(self) -> str:
        return str(self.config.get("test-case-filter", ""))

    @property
    def workers(self) -> int:
        return int(str(self.config["concurrency"]))

    def invoke(self, selection: Selection, changes: Options | None = None) -> Invoked:
        """Has Stryker list every mutant, and test those of the selection."""
        config = {**self.config, "mutate": patterns.written(selection, self.scope), **(changes or {})}
        return self.checked(invoke(self.run, self.job.target, self.build, config), selection)

    def make_mutants(self) -> Invoked:
        """Has Stryker list and compile every mutant, without a look at the tests."""
        config = {**self.config, "mutate": patterns.written({}, self.scope)}
        return self.checked(stand_in.invoke(self.run, self.job.target, self.build, config), {})

    def checked(self, invoked: Invoked, selection: Selection) -> Invoked:
        every_file = {**dict.fromkeys(self.job.files, ()), **selection}
        guards.enforce(guards.selects_nothing(invoked.report, every_file, self.scope))
        if not self.job.carriers and (lost := guards.lost_to_safe_mode(invoked.log, self.job.files)):
            self.warn(f"Stryker's Safe Mode counts every mutant of these members as CompileError: {'; '.join(lost)}")
        return invoked

    def say(self, text: str) -> None:
        """Once a run."""
        line = f"{self.job.target.name}: {text}"
        self.run.once(line, lambda: console.say(line))

    def warn(self, text: str) -> None:
        line = f"{self.job.target.name}: {text}"
        self.run.once(line, lambda: console.warn(line))
