"""What will need testing, told before any engine runs: the rule, applied to the last known coverage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.identity import span_of
from mutaflow.core.impact import ImpactRule, fingerprints
from mutaflow.core.reach import reached_from
from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, TESTED, Status
from mutaflow.model.text import Span


@dataclass(frozen=True)
class Prediction:
    target_model: TargetModel
    previous: Snapshot

    @cached_property
    def placed(self) -> Sequence[tuple[int, Record]]:
        """The previous mutants whose declarations are still there, each with its current node."""
        now = {before: file for file, before in self._moves.items()}
        found = (
            (self.target_model.node_called.get((now.get(file, file), record.identity.declaration)), record)
            for file, records in self.previous.by_file.items()
            for record in records
        )
        return [(node, record) for node, record in found if node is not None]

    @cached_property
    def edited(self) -> frozenset[int]:
        """The declarations that are new, or whose own tokens differ."""
        return frozenset(
            number
            for number, node in enumerate(self.target_model.program.nodes)
            if node.file and self.previous_hash(node.file, node.name) != node.hash[:12]
        )

    def previous_hash(self, file: str, declaration: str) -> str | None:
        """The hash that a current declaration had, or None if it is new."""
        return self.previous.declarations.get(self._previous_path(file), {}).get(declaration)

    @cached_property
    def rule(self) -> ImpactRule:
        covered = ((node, record.coverage) for node, record in self.placed)
        return ImpactRule(
            self.previous, self.target_model.state, fingerprints(self.target_model, self.previous.tests, covered)
        )

    @cached_property
    def again(self) -> Sequence[tuple[int, Record]]:
        """The previous mutants that will probably be tested."""
        # Edited or new code may lead a test to a survivor that it did not run before.
        exposed = reached_from(self.target_model.program.nodes, self.edited_tests)
        return [
            (node, record)
            for node, record in self.placed
            if self.target_model.program.nodes[node].file in self._sources
            and (not self._holds(node, record) or (node in exposed and record.status in LIVING))
        ]

    @cached_property
    def edited_tests(self) -> frozenset[int]:
        """The edited declarations outside the sources."""
        return frozenset(
            node for node in self.edited if self.target_model.program.nodes[node].file not in self._sources
        )

    @cached_property
    def unlisted(self) -> Sequence[str]:
        """The sources whose mutants the previous snapshot did not list."""
        listed = set(self.previous.state.sources)
        return [file for file in self.target_model.state.sources if self._previous_path(file) not in listed]

    def where(self, node: int, record: Record) -> tuple[str, Sequence[Span]]:
        """A previous mutant's current file and span. If tokens changed there, they are its declaration's."""
        program = self.target_model.program
        file = str(program.nodes[node].file)
        if self.target_model.state.code[file] == self.previous.state.code[record.mutant.file]:
            return file, [span_of(program.files[file], record.anchor)]
        return file, program.spans(node) or [Span(0, len(self.target_model.text(file)))]

    def _holds(self, node: int, record: Record) -> bool:
        if not record.verdict:
            return False
        if record.verdict.status not in TESTED:
            return record.verdict.status is not Status.NO_COVERAGE or node not in self.edited
        return (
            record.reach == self.target_model.reach[node] and self.rule.still_holds(record, record.coverage) is not None
        )

    def _previous_path(self, file: str) -> str:
        return self._moves.get(file, file)

    @cached_property
    def _moves(self) -> Mapping[str, str]:
        now, before = self.target_model.state.code, self.previous.state.code
        gone = {tokens: file for file, tokens in before.items() if file not in now}
        return {file: gone[tokens] for file, tokens in now.items() if file not in before and tokens in gone}

    @cached_property
    def _sources(self) -> frozenset[str]:
        return frozenset(self.target_model.state.sources)
