"""Which edited sources may hold a helper of the tests, such as one that asserts.

An edit to a source is judged by the mutants on its lines. An edit on lines that have none is judged
by nothing, so the other mutants of its function are tested. If the tests run that function and kill
none, they do not check it. Then it may be what does their checking.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.changed_lines import Diff, hashes_before
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.footprints import numbers_in, union
from mutaflow.model.mutants import Status
from mutaflow.model.program import DeclarationKey

_NEVER_TESTED = (Status.IGNORED, Status.COMPILE_ERROR)


@dataclass(frozen=True)
class EditedFunctions:
    """The functions of a target's sources that the merge base has too, with other tokens."""

    model: TargetModel
    diff: Diff
    on_changed_lines: Scope

    @cached_property
    def names(self) -> frozenset[DeclarationKey]:
        model, program = self.model, self.model.program
        files = [file for file in model.layout.sources if self.diff.origins.get(file)]
        before = hashes_before(model, self.diff, files)
        nodes = (program.nodes[probe.node] for file in files for probe in program.probes(file))
        edited = (node for node in nodes if before.get((node.file, node.name), node.hash) != node.hash)
        return frozenset((node.file, node.name) for node in edited)

    def probes(self, now: Snapshot) -> list[Record]:
        """The mutants that must have verdicts for `helpers`."""
        return [record for records in self._unjudged(now).values() for record in records]

    def helpers(self, now: Snapshot) -> frozenset[str]:
        """The files with such a function that the tests run and do not check."""
        unjudged = self._unjudged(now).items()
        return frozenset(file for (file, _), records in unjudged if _is_unchecked(records, file, now))

    def _unjudged(self, now: Snapshot) -> Mapping[DeclarationKey, list[Record]]:
        """The mutants of each edited function that has none on a changed line."""
        mutants = defaultdict(list)
        for file in {file for file, _ in self.names}:
            for record in now.by_file.get(file, ()):
                if record.status not in _NEVER_TESTED:
                    mutants[file, record.identity.declaration].append(record)
        is_judged = self.on_changed_lines.wants
        return {name: mutants[name] for name in self.names if not any(map(is_judged, mutants[name]))}


def _is_unchecked(mutants: list[Record], file: str, now: Snapshot) -> bool:
    """Whether the tests run a function that has these mutants, and kill none.

    Many a function only passes a call on, and has none. Then its whole file stands in for it.
    """
    if mutants:
        return {record.status for record in mutants} - {Status.NO_COVERAGE} == {Status.SURVIVED}
    return all(record.status in _NEVER_TESTED for record in now.by_file.get(file, ())) and _has_run(file, now)


def _has_run(file: str, now: Snapshot) -> bool:
    if not now.recording:
        return True
    units = list(now.recording.units.values())
    ran = union([*now.recording.clean.values(), now.recording.shared])
    return any(units[number].file == file for number in numbers_in(ran.code))
