"""Where each test is written, and which tests a diff has added or edited.

It compares the declarations of the two texts, so the merge base needs no build and no dry run.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.changed_lines import Diff, hashes_before
from mutaflow.core.declarations import declaration_of, file_of
from mutaflow.core.snapshot import Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.footprints import numbers_in
from mutaflow.model.mutants import Test
from mutaflow.model.program import DeclarationKey
from mutaflow.model.text import Span


@dataclass(frozen=True)
class Homes:
    """The places of a snapshot's tests."""

    model: TargetModel
    snapshot: Snapshot

    def place_of(self, test: Test) -> tuple[str | None, int | None]:
        """Its file and line, as far as they are known."""
        own = self.own(test)
        if test.line or not own:
            return file_of(test, self.model.program) or None, test.line
        spans = self.model.program.spans(self.model.node_called[own])
        return own[0], self.model.text(own[0]).position(spans[0].start).line if spans else None

    def own(self, test: Test) -> DeclarationKey | None:
        """The declaration of its name, or else the one on its line."""
        program, token = self.model.program, self.snapshot.test_tokens.get(test.key)
        node = declaration_of(test, program)
        if not node and test.file and token is not None:
            code = program.files[test.file]
            node = program.nodes[program.node_at(test.file, Span(code.starts[token], code.ends[token]))]
        return (node.file, node.name) if node else None

    def run_by(self, test: Test) -> set[DeclarationKey]:
        """The declarations outside the sources that it ran: its own, and those of its helpers."""
        recording = self.snapshot.recording
        if not recording or test.key not in recording.clean:
            return set()
        return set(filter(None, (self._of_units[number] for number in numbers_in(recording.clean[test.key].code))))

    def body_of(self, test: Test) -> int:
        """The bits of the units that it ran in its own declaration. It is 0 if none is known."""
        recording, own = self.snapshot.recording, self.own(test)
        if not (recording and own and test.key in recording.clean):
            return 0
        return recording.clean[test.key].code & self._bits_of_declarations.get(own, 0)

    @cached_property
    def _bits_of_declarations(self) -> Mapping[DeclarationKey | None, int]:
        bits: dict[DeclarationKey | None, int] = defaultdict(int)
        for number, declaration in enumerate(self._of_units):
            bits[declaration] |= 1 << number
        return bits

    @cached_property
    def _of_units(self) -> list[DeclarationKey | None]:
        recording, sources = self.snapshot.recording, set(self.snapshot.state.sources)
        assert recording
        placed = zip(recording.units.values(), recording.declarations, strict=True)
        return [(unit.file, name) if name and unit.file not in sources else None for unit, name in placed]


@dataclass(frozen=True)
class EditedTests:
    """What a diff has done to one target's tests."""

    model: TargetModel
    diff: Diff

    @cached_property
    def declarations(self) -> Mapping[DeclarationKey, bool]:
        """The declarations that differ, each with whether it is new. One that only moved is neither."""
        model, origins = self.model, self.diff.origins
        files = origins.keys() & model.program.files.keys()
        before = hashes_before(model, self.diff, files)
        now = {(node.file, node.name): node.hash for node in model.program.nodes if node.file in files}
        gone = {before[name] for name in before.keys() - now.keys()}
        return {name: name not in before for name, own in now.items() if own != before.get(name) and own not in gone}

    def is_new(self, test: Test, homes: Homes) -> bool:
        if own := homes.own(test):
            return self.declarations.get(own, False)
        file, _ = homes.place_of(test)
        runs_new_code = any(self.declarations.get(name) for name in homes.run_by(test) if name[0] == file)
        return runs_new_code or self.diff.origins.get(file or "") == ""

    def is_new_or_edited(self, test: Test, homes: Homes) -> bool:
        """A test of which nothing but its file is known counts with any edit to that file."""
        names = {*filter(None, [homes.own(test)]), *homes.run_by(test)}
        if not names:
            file, _ = homes.place_of(test)
            return any(edited == file for edited, _ in self.declarations)
        return not names.isdisjoint(self.declarations) or self.is_new(test, homes)
