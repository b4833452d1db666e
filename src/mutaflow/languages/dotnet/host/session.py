"""A session whose mutants run in warm hosts."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from weakref import WeakSet

from mutaflow.languages.dotnet.bench import Bench, Framework, Suite, Unsupported
from mutaflow.languages.dotnet.host import program, settings
from mutaflow.languages.dotnet.host.host import Recipe
from mutaflow.languages.dotnet.host.hosts import Hosts
from mutaflow.languages.dotnet.host.pool import as_finished
from mutaflow.languages.dotnet.host.surveyor import surveyed
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.mutants import Mutant, Trial, Verdict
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
    with closing(Hosts(recipes)) as hosts:
        session = _Hosted(run, job, bench, hosts)
        try:
            yield session
        finally:
            session.leave()


def _recipe(bench: Bench, suite: Suite) -> Recipe:
    if "displayname" in bench.test_filter.lower():
        raise Unsupported("the test-case-filter chooses by DisplayName, which may part the rows of a theory")
    if not suite.assembly.with_name(bench.mutated).exists():
        raise Unsupported(f"{bench.mutated} is not beside {suite.assembly.name}")
    return Recipe(bench, suite, settings.read(suite), program.compiled(suite, filtered=bool(bench.test_filter)))


class _Hosted:
    def __init__(self, run: Run, job: Job, bench: Bench, hosts: Hosts) -> None:
        self._run = run
        self._hosts = hosts
        self._working = WeakSet[Verdicts]()  # weakly, so that a generator that is dropped ends at once
        self.inventory, self._trials = surveyed(run, job, bench, hosts)

    def test(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        return self._begin(self._verdicts(trials, alone=False))

    def confirm(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        return self._begin(self._verdicts(trials, alone=True))

    def _begin(self, verdicts: Verdicts) -> Verdicts:
        """The hosts serve one request at a time: asking again leaves the last one."""
        self.leave()
        self._working.add(verdicts)
        return verdicts

    def leave(self) -> None:
        """Ends the request that is being served, and waits for its workers."""
        for verdicts in list(self._working):
            verdicts.close()

    def _verdicts(self, trials: Sequence[Trial], *, alone: bool) -> Verdicts:
        def decide(worker: int, trial: Trial) -> Verdict:
            return self._trials.verdict(trial, lambda suite: self._hosts.of(worker, suite), alone=alone)

        began = time.monotonic()
        try:
            with closing(as_finished(decide, trials, self._run.workers, self._hosts.stop)) as finished:
                yield from ((trial.mutant, verdict) for trial, verdict in finished)
        finally:
            self._run.count("testing_seconds", time.monotonic() - began)
