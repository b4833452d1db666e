"""Answers an editor's questions: which mutants some files have, and what their verdicts are.

A running watch does the work if there is one. Two processes would each have to end what the other
keeps up, since they share the workspaces.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from mutaflow.api import Project, Scope
from mutaflow.core.snapshot import Snapshot
from mutaflow.languages import ENGINES
from mutaflow.model import events
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed
from mutaflow.model.mutants import LIVING, Mutant, Verdict
from mutaflow.model.results import Identity, Result, SliceResult
from mutaflow.pipeline import boundary
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.pipeline.printing import Printer
from mutaflow.pipeline.projects import project_of
from mutaflow.reports.hints import hint_for
from mutaflow.reports.survivors import short_id
from mutaflow.servers import forwarding
from mutaflow.servers.editor_messages import Position, Range
from mutaflow.system import workers
from mutaflow.system.tree import EditedDuringRun

Json = dict[str, Any]
Mutants = dict[str, list[Json]]
"""Mutants in the protocol's form, by their files in the tree."""

_MOST_TRIES = 5
_PATIENCE_TO_DISCOVER = 30
"""It is asked after each save, so it lets all but a long round end. The ledger then has the answer."""


class Wanted(msgspec.Struct):
    """The mutants of one file that are asked for."""

    is_whole: bool = False
    ranges: list[Range] = []
    ids: set[str] = set()

    def holds(self, id: str, location: Range) -> bool:
        within = (range.start <= location.start and location.end <= range.end for range in self.ranges)
        return self.is_whole or id in self.ids or any(within)


class Question(msgspec.Struct):
    pipeline: str
    """The path of its file."""
    wants_verdicts: bool
    files: dict[str, Wanted]


def answer(question: Question, report: Callable[[Mutants], None]) -> Mutants:
    """`report` gets the verdicts as they come. A later one for the same mutant corrects the first."""
    ending: Json = {}

    def take(value: Json) -> None:
        if "progress" in value:
            report(value["progress"])
        else:
            ending.update(value)

    patience = forwarding.PATIENCE if question.wants_verdicts else _PATIENCE_TO_DISCOVER
    forwarding.delegate(Path(question.pipeline), _work, question, take, patience)
    if "result" not in ending:
        raise RunFailed(ending.get("error", "`mutaflow watch` gave no answer"))
    result: Mutants = ending["result"]
    return result


def _work(question: Question, send: forwarding.Send) -> None:
    try:
        pipeline = load(Path(question.pipeline))
        send({"result": _answer_here(pipeline, question, lambda mutants: send({"progress": mutants}))})
    except Exception as error:
        send({"error": str(boundary.explained(error, None))})


def _answer_here(pipeline: Pipeline, question: Question, report: Callable[[Mutants], None]) -> Mutants:
    printer = Printer()

    def listen(event: events.Event) -> None:
        printer(event)
        if isinstance(event, events.MutantDecided) and event.identity:
            listed = _listed(event.target, event.mutant, event.identity)
            report({event.mutant.file: [listed | _verdict(event.verdict)]})

    project = project_of(pipeline, listen, workers.budget())
    smoke_tests = any(step.uses == "smoke" for step in pipeline.steps)
    tries = 0
    while True:
        try:
            with project.exclusive("serve"):
                if question.wants_verdicts:
                    return _for_each_target(project, question.files, partial(_test, smoke_tests=smoke_tests))
                work = partial(_discover, cold_engines=set() if project.run.residents.are_up else set(ENGINES))
                return _for_each_target(project, question.files, work)
        except MutaflowError as failure:
            tries += 1
            if tries == _MOST_TRIES or not _may_pass_next_time(project, failure):
                raise
        project.refresh()


def _may_pass_next_time(project: Project, failure: MutaflowError) -> bool:
    if isinstance(failure, EditedDuringRun):
        return True
    with project.exclusive("serve"):
        return project.run.tree.lacks_ignored_files and project.finds_needed_files(failure, project.targets)


def _for_each_target(
    project: Project,
    files: Mapping[str, Wanted],
    work: Callable[[Project, Target, Mapping[str, Wanted]], list[tuple[str, Json]]],
) -> Mutants:
    """Every source is in the result, so that an editor forgets the mutants of one that has none left."""
    mutants: Mutants = {}
    for target, sources in project.sources_among(files).items():
        mutants = {source: [] for source in sources} | mutants
        for file, mutant in work(project, target, {source: files[source] for source in sources}):
            mutants[file].append(mutant)
    return mutants


def _discover(
    project: Project,
    target: Target,
    files: Mapping[str, Wanted],
    *,
    cold_engines: set[str],
) -> list[tuple[str, Json]]:
    if target.engine in cold_engines:
        cold_engines.remove(target.engine)
        with suppress(MutaflowError):  # the ledger may have the answer, and else the error comes again
            project.warm_up(target, with_tests=False)
    found = project.mutants(target, list(files))
    return [(mutant.file, _listed(target.name, mutant, identity)) for mutant, identity in found]


def _test(
    project: Project,
    target: Target,
    files: Mapping[str, Wanted],
    *,
    smoke_tests: bool,
) -> list[tuple[str, Json]]:
    def choose(snapshot: Snapshot) -> frozenset[tuple[str, str]]:
        return frozenset(
            record.key
            for file, wanted in files.items()
            for record in snapshot.by_file.get(file, ())
            if wanted.holds(short_id(target.name, record.key), _range_of(record.mutant))
        )

    is_whole = all(wanted.is_whole for wanted in files.values())
    if smoke_tests and is_whole:
        project.smoke_if_due(target)
    [tested] = project.test(Scope(frozenset(files), choose=None if is_whole else choose), [target])
    return [(result.mutant.file, _tested(result, tested)) for result in tested.results]


def _range_of(mutant: Mutant) -> Range:
    return Range(*(Position(*position) for position in mutant.location))


def _listed(target: str, mutant: Mutant, identity: Identity) -> Json:
    """Its id is the one that `check` and `accept` take."""
    return {
        "id": short_id(target, (mutant.file, identity.id)),
        "location": msgspec.to_builtins(_range_of(mutant)),
        "mutatorName": mutant.mutator,
        "replacement": mutant.replacement,
    }


def _verdict(verdict: Verdict) -> Json:
    fields = {"status": verdict.status.value, "duration": round(verdict.seconds * 1000)}
    if verdict.reason:
        fields["statusReason"] = verdict.reason
    if verdict.tests_run is not None:
        fields["testsCompleted"] = verdict.tests_run
    return fields


def _tested(result: Result, owner: SliceResult) -> Json:
    """Tests are given by their names, since an editor shows them as they are."""
    tests = owner.tests
    fields = {
        **_listed(owner.target, result.mutant, result.identity),
        **_verdict(result.verdict),
        "static": result.coverage.static,
        "coveredBy": sorted(tests[key].name for key in result.coverage.tests if key in tests),
        "killedBy": [tests[key].name for key in result.verdict.killed_by if key in tests],
    }
    if result.verdict.status in LIVING:
        fields["description"] = fields["statusReason"] = str(hint_for(result, owner))
    return fields
