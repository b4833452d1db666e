"""What a coding agent can ask, through the MCP server or the hook, and the short answers.

Each question reads pipeline.yaml and the files anew. None writes a report, the baseline or any
file of the user's, and none runs a stage or asks a model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mutaflow.api import UNCOMMITTED, Project
from mutaflow.model import events
from mutaflow.model.errors import UsageError
from mutaflow.model.judged_tests import Worth
from mutaflow.model.mutants import Status
from mutaflow.pipeline.contexts import contexts_of
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.pipeline.projects import project_of
from mutaflow.pipeline.selection import select
from mutaflow.reports import brief, explanation, judged_tests, partial
from mutaflow.reports.brief import Json
from mutaflow.reports.findings import Findings
from mutaflow.survivors import formatting
from mutaflow.survivors.weak_tests import Choice
from mutaflow.system import workers
from mutaflow.system.printable import one_line, printable

PAGE = 20
"""The most survivors, tests or paragraphs in one answer."""


@dataclass(frozen=True)
class Answers:
    pipeline: Pipeline
    project: Project

    @classmethod
    def at(cls, start: Path, listener: events.Listener = events.ignore) -> "Answers":
        pipeline = load(start)
        return cls(pipeline, project_of(pipeline, listener, workers.budget()))

    def survivors(self, paths: Sequence[str], skip: int = 0) -> Json:
        """All survivors in some files, apart from those accepted with a reason."""
        items = self.project.survivors(self._inside(paths)).items
        return {"total": len(items), **_page("survivors", formatting.in_brief(items), skip)}

    def changes(self, since: str = "", skip: int = 0) -> Json:
        """The gate on the changes since a ref, or else on those that are not committed."""
        return _of_gate(partial.findings_of(self.project.gate_changes(since or UNCOMMITTED)), skip)

    def verify(self, paths: Sequence[str], skip: int = 0) -> Json:
        """The pipeline's gate, on some files or on all."""
        pipeline, project = self.pipeline, self.project
        extras, min_score = list[str](), 0.0
        if step := next((step for step in pipeline.steps if step.uses == "verify"), None):
            context = contexts_of(pipeline, project, select(pipeline, [step.name]))[step.name]
            extras, min_score = list(context.gated_extras), float(str(context.options["min_score"]))
        gate = project.gate_files(self._inside(paths), extras)
        if not paths:
            gate = replace(gate, judged=project.gate(gate.results, gate.extras, min_score))
        return _of_gate(partial.findings_of(gate), skip)

    def check(self, ids: Sequence[str]) -> Json:
        mutants = self.project.check(ids)
        are_killed = all(mutant.status is Status.KILLED for mutant in mutants)
        return {"passed": are_killed, "mutants": [formatting.outcome_as_json(mutant) for mutant in mutants]}

    def tests(self, choice: Choice, skip: int = 0) -> Json:
        """How many tests there are of each kind, and a page of them with the weak ones first."""
        judged = self.project.judge_tests(replace(choice, paths=self._inside(choice.paths)))
        kinds = {worth: tests for worth in reversed(Worth) if (tests := judged.of(worth))}
        listed = sorted((test for tests in kinds.values() for test in tests), key=lambda test: not test.misses)
        has_a_gap = bool(judged.warnings or judged.of(Worth.UNKNOWN))
        answer: Json = {"passed": False if Worth.KILLS_NOTHING in kinds else None if has_a_gap else True}
        answer["counts"] = {worth.value: len(tests) for worth, tests in kinds.items()}
        if judged.warnings:
            answer["warnings"] = list(map(one_line, judged.warnings))
        return answer | _page("tests", [judged_tests.in_brief(test) for test in listed], skip)

    def explain(self, file: str | None, line: int | None, skip: int = 0) -> Json:
        explained = self.project.explain(self._inside([file])[0] if file else None, line)
        return _page("explanation", [printable(text).strip() for text in explanation.paragraphs(explained)], skip)

    def may_matter(self, file: str) -> bool:
        """Whether an edit to this file may matter to any target."""
        tree = self.pipeline.tree
        place = Path(file).resolve()
        is_known = place.is_relative_to(tree.top) and tree.relative(place) in tree.files
        return is_known and bool(self.project.targets_touched_at([str(place)]))

    def _inside(self, paths: Sequence[str]) -> list[str]:
        """The paths from the folder of pipeline.yaml. One that leads out of the repository is refused."""
        tree = self.pipeline.tree
        places = [(tree.root / path).resolve() for path in paths]
        for path, place in zip(paths, places, strict=True):
            if not place.is_relative_to(tree.top):
                raise UsageError(f'"{path}" is outside the repository', f"Give a path from {tree.root}.")
        return [tree.relative(place) for place in places]


def _of_gate(findings: Findings, skip: int) -> Json:
    whole = brief.of_gate(replace(findings, new=()))
    answer = {key: value for key, value in whole.items() if value not in (None, [])}
    return answer | _page("survivors", [brief.of_survivor(finding) for finding in findings.new], skip)


def _page(name: str, entries: Sequence[object], skip: int) -> Json:
    page: Json = {name: list(entries[skip : skip + PAGE])}
    if more := len(entries[skip + PAGE :]):
        page["more"] = more
    return page
