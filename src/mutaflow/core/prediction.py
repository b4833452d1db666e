"""What will need testing, told before any engine runs.

Only a build can say which units have changed. So the units in edited declarations are taken for
changed, and the impact rule is applied to the stored footprints. No verdict rests on this.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mutaflow.core.declarations import words_in, words_of_name
from mutaflow.core.identity import span_of
from mutaflow.core.impact import ImpactRule
from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, TESTED, Status
from mutaflow.model.program import DeclarationKey
from mutaflow.model.text import Span


@dataclass(frozen=True)
class Prediction:
    target_model: TargetModel
    previous: Snapshot

    @cached_property
    def placed(self) -> Sequence[tuple[int, Record]]:
        """The previous mutants whose declarations are still there, each with its current node."""
        found = (
            (self.node_now((file, record.identity.declaration)), record)
            for file, records in self.previous.by_file.items()
            for record in records
        )
        return [(node, record) for node, record in found if node is not None]

    def node_now(self, previous: DeclarationKey) -> int | None:
        """The current node of a previous declaration, if it is still there."""
        file, name = previous
        return self.target_model.node_called.get((self._moved_to.get(file, file), name))

    @cached_property
    def edited(self) -> frozenset[int]:
        """The declarations that are new, or whose own tokens differ."""
        return frozenset(
            number
            for number, node in enumerate(self.target_model.program.nodes)
            if self.previous_hash(node.file, node.name) != node.hash[:12]
        )

    def previous_hash(self, file: str, declaration: str) -> str | None:
        """The hash that a current declaration had, or None if it is new."""
        return self.previous.declarations.get(self._previous_path(file), {}).get(declaration)

    @cached_property
    def edited_units(self) -> Mapping[int, DeclarationKey]:
        """By their numbers, the previous units that have probably changed, each with its edit.

        An edit that lies in no known unit, as one to a constant may, counts for its whole file.
        """
        recording = self.previous.recording
        if not recording:
            return {}
        files = (unit.file for unit in recording.units.values())
        homes = list(zip(files, recording.declarations, strict=True))
        edits, with_units = self._previous_edits, set(homes)
        in_no_unit = dict(sorted(edits - with_units))
        any_edit = dict(sorted(edits))

        edited = {}
        for number, (file, name) in enumerate(homes):
            if (file, name) in edits:
                edited[number] = file, name
            elif file in in_no_unit:
                edited[number] = file, in_no_unit[file]
            elif not name and file in any_edit:
                edited[number] = file, any_edit[file]
        return edited

    @cached_property
    def rule(self) -> ImpactRule:
        previous, recording = self.previous, self.previous.recording
        if recording:
            units = {
                name: unit._replace(hash="edited") if number in self.edited_units else unit
                for number, (name, unit) in enumerate(recording.units.items())
            }
            recording = replace(recording, units=units)
        current = replace(previous, state=self.target_model.state, recording=recording)
        return ImpactRule(previous, current, self.target_model.reads.stale(previous.reads))

    @cached_property
    def again(self) -> Sequence[tuple[int, Record]]:
        """The previous mutants that will probably be tested."""
        nodes = self.target_model.program.nodes
        return [
            (node, record)
            for node, record in self.placed
            if nodes[node].file in self._sources
            and (not self._holds(node, record) or (record.status in LIVING and node in self.named))
        ]

    @cached_property
    def named(self) -> Mapping[int, int]:
        """The declarations that edited test code names, each with that code. It may now run them."""
        model, nodes = self.target_model, self.target_model.program.nodes
        naming: dict[str, int] = {}
        for node in sorted(self.edited_tests, reverse=True):
            text = model.text(nodes[node].file)
            for span in model.program.spans(node):
                naming |= dict.fromkeys(words_in(text.cut(span)), node)
        with_mutants = {node for node, _ in self.placed} if naming else ()
        names = ((node, words_of_name(nodes[node].name)) for node in with_mutants)
        return {node: naming[words[-1]] for node, words in names if words and words[-1] in naming}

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
        file = program.nodes[node].file
        if self.target_model.state.code[file] == self.previous.state.code[record.mutant.file]:
            return file, [span_of(program.files[file], record.anchor)]
        return file, program.spans(node) or [Span(0, len(self.target_model.text(file)))]

    def _holds(self, node: int, record: Record) -> bool:
        if not record.verdict:
            return False
        if record.verdict.status not in TESTED:
            return record.verdict.status is not Status.NO_COVERAGE or node not in self.edited
        return node not in self.edited and self.rule.still_holds(record, record.coverage)

    @cached_property
    def _previous_edits(self) -> set[DeclarationKey]:
        """The previous declarations that have changed or gone."""
        nodes, edits = self.target_model.program.nodes, set()
        for file, declarations in self.previous.declarations.items():
            if self.previous.state.code.get(file) != self.target_model.state.code.get(file):
                for name, hashed in declarations.items():
                    node = self.node_now((file, name))
                    if node is None or nodes[node].hash[:12] != hashed:
                        edits.add((file, name))
        return edits

    def _previous_path(self, file: str) -> str:
        return self._moves.get(file, file)

    @cached_property
    def _moves(self) -> Mapping[str, str]:
        now, before = self.target_model.state.code, self.previous.state.code
        gone = {tokens: file for file, tokens in before.items() if file not in now}
        return {file: gone[tokens] for file, tokens in now.items() if file not in before and tokens in gone}

    @cached_property
    def _moved_to(self) -> Mapping[str, str]:
        return {before: file for file, before in self._moves.items()}

    @cached_property
    def _sources(self) -> frozenset[str]:
        return frozenset(self.target_model.state.sources)
