"""`mutaflow tests`: finds the tests that run mutated code, and pass whatever it does.

The ledger answers much of it: no test kills a survivor, and each kill names a killer. A session is
asked the rest, as `core/kills.py` says. Its answers are logged as they arrive, and hold until a
file changes. So a run that is stopped goes on, and one that is repeated starts no engine.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from mutaflow.core import canaries, variables
from mutaflow.core.changed_lines import diff_since
from mutaflow.core.command import ALL_TESTS
from mutaflow.core.edited_tests import EditedTests, Homes
from mutaflow.core.kills import KILLING, Answered, KillTable
from mutaflow.core.partial_gate import targets_touched_by
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Snapshot
from mutaflow.core.target_model import TargetModel, model_of, tree_key
from mutaflow.core.verdicts import verdicts_of
from mutaflow.languages.protocol import Session
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.judged_tests import JudgedTest, JudgedTests, Worth
from mutaflow.model.mutants import Status, Test
from mutaflow.survivors.work_list import paths_named
from mutaflow.system import processes, store
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run
from mutaflow.system.tree import EditedDuringRun


@dataclass(frozen=True)
class Choice:
    """Which tests to judge, and how far."""

    paths: Sequence[str] = ()
    """The files, folders and globs that they are written in. With none, they may be anywhere."""
    since: str = ""
    """A git ref. With one, only the tests that were added or edited since its merge base count."""
    only_new: bool = False
    """With `since`, whether to leave out those that were only edited."""
    counts: bool = False
    """Whether to go on after a test's first kill."""


def judge_tests(run: Run, targets: Sequence[Target], choice: Choice) -> JudgedTests:
    if choice.paths:
        named = paths_named(run.tree, choice.paths, run.tree.files, of_tests=True)
        targets = targets_touched_by(run, targets, named)
    models = [model_of(run, target) for target in targets]
    code = {file for model in models for file in model.layout.code}
    files = paths_named(run.tree, choice.paths, code, of_tests=True)
    judges = [_Judge(run, model, choice, files) for model in models]
    tests = [test for judge in judges if judge.has_work for test in judge.judged()]
    warnings = [warning for judge in judges for warning in judge.warnings]
    if choice.paths and not (choice.since or warnings):
        paths_named(run.tree, choice.paths, {test.file for test in tests if test.file}, of_tests=True)
    return JudgedTests(sorted(tests, key=lambda test: (test.file or "", test.line or 0, test.name)), warnings)


@dataclass
class _Judge:
    """Judges the chosen tests of one target."""

    run: Run
    model: TargetModel
    choice: Choice
    files: frozenset[str]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        since = self.choice.since
        self._edits = EditedTests(self.model, diff_since(self.run, since)) if since else None
        self._verdicts = verdicts_of(self.run, self.model.target)

    @property
    def has_work(self) -> bool:
        if self._edits and not any(is_new or not self.choice.only_new for is_new in self._edits.declarations.values()):
            return False
        return not self.files.isdisjoint(self.model.layout.code)

    def judged(self) -> Iterator[JudgedTest]:
        known = self._verdicts.snapshot
        if not known or self._table(known).questions():
            self._verdicts.lend_a_session(self._ask)
        no_mutant = Scope(frozenset(self.model.layout.sources), keys=frozenset())
        snapshot = self._verdicts.snapshot_with(no_mutant)
        table, homes, name = self._table(snapshot), Homes(self.model, snapshot), self.model.target.name
        tests = [_judged(name, test, homes, table) for test in self._chosen(snapshot, list(snapshot.tests.values()))]
        if any(test.worth is Worth.KILLS_NOTHING for test in tests):
            self._prove_that_mutants_act(snapshot)
        if list(snapshot.tests) == [ALL_TESTS.key]:
            why = "its runner is your own test command, which gives one answer for all"
            self.warnings.append(f'the tests of "{name}" cannot be told apart: {why}')
        yield from tests
        for test in self._chosen(snapshot, [Test(name, name) for name in snapshot.left_out]):
            yield JudgedTest(name, test.name, *homes.place_of(test), Worth.ONLY_INSPECTS)

    def _chosen(self, snapshot: Snapshot, tests: Sequence[Test]) -> list[Test]:
        homes, edits = Homes(self.model, snapshot), self._edits
        tests = [test for test in tests if test != ALL_TESTS]
        if self.choice.paths:
            tests = [test for test in tests if homes.place_of(test)[0] in self.files]
        if edits:
            is_chosen = edits.is_new if self.choice.only_new else edits.is_new_or_edited
            tests = [test for test in tests if is_chosen(test, homes)]
        return tests

    def _table(self, snapshot: Snapshot) -> KillTable:
        homes = Homes(self.model, snapshot)
        bodies = {test.key: homes.body_of(test) for test in self._chosen(snapshot, list(snapshot.tests.values()))}
        return KillTable(snapshot, bodies, self._log(snapshot).load(), counts=self.choice.counts)

    def _log(self, snapshot: Snapshot) -> store.RecordLog[Answered]:
        files, values = tree_key(self.run), variables.inherited(self.run.tree)
        read = self.model.reads.of_variables(snapshot.reads)
        key = digest_of([snapshot.state.key, files, [variables.hash_of(name, values, files) for name in read]])
        return store.RecordLog(self._verdicts.ledger.folder / "kills", Answered, key)

    def _ask(self, snapshot: Snapshot, session: Session) -> None:
        table, log, name = self._table(snapshot), self._log(snapshot), self.model.target.name
        if not (questions := table.questions()):
            return
        self.run.emit(PhaseBegan(Phase.JUDGING_TESTS, name))
        records = {question.mutant: question.record for question in questions}

        def save(answered: Answered) -> None:
            processes.raise_if_interrupted()  # the answer may come from a child that we ended
            append(answered)

        try:
            with (
                log.appending() as append,
                self.run.progress(Phase.JUDGING_TESTS, name, len(questions)) as advance,
                closing(session.test(questions)) as verdicts,
            ):
                table.save = save
                for mutant, verdict in verdicts:
                    processes.raise_if_interrupted()
                    advance("done")
                    if verdict.status is Status.COMPILE_ERROR:  # a checker has refused it
                        table.note_as_unscored(records[mutant].key)
        finally:
            self.run.count("tested", len(table.asked))
            try:
                self.run.tree.require_unchanged(self.model.certain_inputs)
            except EditedDuringRun:
                log.remove()
                raise

    def _prove_that_mutants_act(self, snapshot: Snapshot) -> None:
        """If no mutant was ever seen to die, the runner may be what checks nothing."""
        log = self._log(snapshot)
        answers = {answered.answer for answered in log.load()}
        has_a_kill = bool(KILLING & answers) or any(record.status is Status.KILLED for record in snapshot.records)
        if answers and not has_a_kill and not canaries.has_passed(self.run, self.model):
            try:
                canaries.on_request(self.run, self.model.target)
            except Untrusted:
                log.remove()
                raise


def _judged(target: str, test: Test, homes: Homes, table: KillTable) -> JudgedTest:
    reaches, kills, is_complete = table.reaches(test.key), table.kills(test.key), table.is_complete(test.key)
    missed, misses = table.missed(test.key), ""
    if kills:
        worth = Worth.KILLS_BY_THROWING if is_complete and not table.checks(test.key) and missed else Worth.KILLS
    elif not reaches:
        worth = Worth.REACHES_NOTHING
    else:
        worth = Worth.KILLS_NOTHING if is_complete else Worth.UNKNOWN
    if worth in (Worth.KILLS_NOTHING, Worth.KILLS_BY_THROWING):
        first = missed[0]
        misses = f"{first.mutant.place}  {first.identity.original}  ->  {first.identity.replacement}"
    return JudgedTest(target, test.name, *homes.place_of(test), worth, reaches, kills, is_complete, misses)
