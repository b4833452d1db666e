"""What will need testing, told before any engine runs: the rule, applied to the last known coverage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.reuse.anchors import span_of
from mutaflow.core.reuse.evidence import fingerprints
from mutaflow.core.reuse.reach import reached_from
from mutaflow.core.reuse.rule import Rule
from mutaflow.core.reuse.snapshot import Record, Snapshot
from mutaflow.core.reuse.survey import Survey
from mutaflow.model.mutants import LIVING, TESTED, Status
from mutaflow.model.text import Span


@dataclass(frozen=True)
class Prediction:
    survey: Survey
    past: Snapshot

    @cached_property
    def placed(self) -> Sequence[tuple[int, Record]]:
        """The past's mutants whose declarations are still there, each with today's node."""
        now = {before: file for file, before in self._moves.items()}
        found = (
            (self.survey.node_called.get((now.get(file, file), record.identity.declaration)), record)
            for file, records in self.past.by_file.items()
            for record in records
        )
        return [(node, record) for node, record in found if node is not None]

    @cached_property
    def edited(self) -> frozenset[int]:
        """The declarations that are new, or whose own tokens differ."""
        known = self.past.declarations
        return frozenset(
            number
            for number, node in enumerate(self.survey.program.nodes)
            if node.file and known.get(self._past_path(node.file), {}).get(node.name) != node.hash[:12]
        )

    @cached_property
    def rule(self) -> Rule:
        covered = ((node, record.coverage) for node, record in self.placed)
        return Rule(self.past, self.survey.state, fingerprints(self.survey, self.past.tests, covered))

    @cached_property
    def again(self) -> Sequence[tuple[int, Record]]:
        """The past's mutants that will probably be tested."""
        # Edited or new code may lead a test to a survivor that it did not run before.
        exposed = reached_from(self.survey.program.nodes, self.edited_tests)
        return [
            (node, record)
            for node, record in self.placed
            if self.survey.program.nodes[node].file in self._sources
            and (not self._holds(node, record) or (node in exposed and record.status in LIVING))
        ]

    @cached_property
    def edited_tests(self) -> frozenset[int]:
        """The edited declarations outside the sources."""
        return frozenset(node for node in self.edited if self.survey.program.nodes[node].file not in self._sources)

    @cached_property
    def unlisted(self) -> Sequence[str]:
        """The sources whose mutants the past did not list."""
        listed = set(self.past.state.sources)
        return [file for file in self.survey.state.sources if self._past_path(file) not in listed]

    def where(self, node: int, record: Record) -> tuple[str, Sequence[Span]]:
        """A past mutant's file and span today. In a file whose tokens changed, only its declaration's are known."""
        program = self.survey.program
        file = str(program.nodes[node].file)
        if self.survey.state.code[file] == self.past.state.code[record.mutant.file]:
            return file, [span_of(program.files[file], record.anchor)]
        return file, program.spans(node) or [Span(0, len(self.survey.text(file)))]

    def _holds(self, node: int, record: Record) -> bool:
        if not record.verdict:
            return False
        if record.verdict.status not in TESTED:
            return record.verdict.status is not Status.NO_COVERAGE or node not in self.edited
        return record.reach == self.survey.reach[node] and self.rule.still_holds(record, record.coverage) is not None

    def _past_path(self, file: str) -> str:
        return self._moves.get(file, file)

    @cached_property
    def _moves(self) -> Mapping[str, str]:
        now, before = self.survey.state.code, self.past.state.code
        gone = {tokens: file for file, tokens in before.items() if file not in now}
        return {file: gone[tokens] for file, tokens in now.items() if file not in before and tokens in gone}

    @cached_property
    def _sources(self) -> frozenset[str]:
        return frozenset(self.survey.state.sources)
