"""A target's mutants and tests in one tree: the user's, or that with candidates in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.baseline import Baseline
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, Test
from mutaflow.model.results import SliceResult
from mutaflow.survivors.work_list import Standing, WorkItem, file_of, items_of, worklist
from mutaflow.system.files import digest_of


@dataclass(frozen=True)
class Measurement:
    target_model: TargetModel
    standing: Standing
    fingerprints: Mapping[str, str]

    @cached_property
    def items(self) -> Mapping[str, WorkItem]:
        """By id, whatever their verdicts."""
        return {each.id: each for each in items_of([self.standing.built_ins], self._extras)}

    @cached_property
    def living(self) -> Mapping[str, WorkItem]:
        return {id_: each for id_, each in self.items.items() if each.result.verdict.status in LIVING}

    @property
    def tests(self) -> Mapping[str, Test]:
        return self.standing.built_ins.tests

    @cached_property
    def test_files(self) -> Sequence[str]:
        found = {file_of(each, self.target_model) for each in self.tests.values()}.intersection(
            self.target_model.layout.code
        )
        return sorted(found.difference(self.target_model.layout.sources, self.target_model.tree.git_ignored))

    def runners_by_file(self, items: Iterable[WorkItem]) -> Counter[str]:
        """How many tests of each test file run some of these mutants."""
        keys = set[str]().union(*(each.result.coverage.tests for each in items))
        return Counter(file_of(self.tests[key], self.target_model) for key in keys if key in self.tests)

    def work(self, baseline: Baseline | None) -> dict[str, list[WorkItem]]:
        """Each file's survivors. Files, and the survivors in each, come in the order of the work list."""
        by_file: dict[str, list[WorkItem]] = {}
        for group in worklist([self.standing.built_ins], self._extras, baseline):
            by_file.setdefault(group[0].result.mutant.file, []).extend(group)
        return by_file

    def stamp(self, file: str) -> str:
        """Of a file's survivors, the code that they can reach, the tests that run them, and the tools and settings."""
        target_model = self.target_model
        survivors = [
            (
                id_,
                target_model.reach[target_model.node_called[file, each.result.identity.declaration]],
                sorted(self.fingerprints.get(key, "") for key in each.result.coverage.tests),
            )
            for id_, each in self.living.items()
            if each.result.mutant.file == file
        ]
        return digest_of([target_model.state.context, sorted(survivors)])

    @property
    def _extras(self) -> list[SliceResult]:
        return [self.standing.extras] if self.standing.extras else []
