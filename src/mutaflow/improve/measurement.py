"""The verdicts and tests of a target in one tree: the user's own, or one with new tests in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.baseline import Baseline
from mutaflow.core.declarations import declaration_of, file_of
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING, Test
from mutaflow.model.results import SliceResult
from mutaflow.survivors.work_list import WorkItem, items_of, survivors_by_function
from mutaflow.system.files import digest_of


@dataclass(frozen=True)
class Measurement:
    target_model: TargetModel
    built_ins: SliceResult
    extras: SliceResult | None

    @cached_property
    def items(self) -> Mapping[str, WorkItem]:
        """Every mutant by its id, whatever its verdict."""
        return {item.id: item for item in items_of([self.built_ins], self._extra_results)}

    @cached_property
    def living(self) -> Mapping[str, WorkItem]:
        """The survivors by their ids, including those that the baseline accepts."""
        return {item.id: item for item in self.items.values() if item.status in LIVING}

    @property
    def tests(self) -> Mapping[str, Test]:
        return self.built_ins.tests

    @cached_property
    def test_files(self) -> Sequence[str]:
        """The files that hold the tests, less any that is mutated or that git ignores."""
        layout, tree = self.target_model.layout, self.target_model.tree
        files = {file_of(test, self.target_model.program) for test in self.tests.values()}
        return sorted(files.intersection(layout.code).difference(layout.sources, tree.git_ignored))

    def covering_test_files(self, file: str) -> Counter[str]:
        """How many tests of each test file run some mutant of this source file."""
        keys = _tests_of(item for item in self.items.values() if item.file == file)
        tests = (self.tests[key] for key in keys if key in self.tests)
        return Counter(file_of(test, self.target_model.program) for test in tests)

    def survivors_by_file(self, baseline: Baseline | None) -> dict[str, list[WorkItem]]:
        """The work list, by file. The files, and the survivors in each, keep its order."""
        by_file: dict[str, list[WorkItem]] = {}
        for group in survivors_by_function([self.built_ins], self._extra_results, baseline):
            by_file.setdefault(group[0].file, []).extend(group)
        return by_file

    def node_of(self, item: WorkItem) -> int:
        """The number of the declaration that holds a mutant, in the target's program."""
        return self.target_model.node_called[item.file, item.result.identity.declaration]

    def run_with(self, items: Iterable[WorkItem]) -> list[WorkItem]:
        """Every mutant that is run by a test of one of these."""
        tests = _tests_of(items)
        every_item = self.items.values()
        return [item for item in every_item if not tests.isdisjoint(item.result.coverage.tests)]

    def cache_key(self, file: str) -> str:
        """A hash of all that the work on a file depends on.

        That is its survivors, the tests that run them, the code that those tests run, and the
        target's tools and settings.
        """
        survivors = [item for item in self.living.values() if item.file == file]
        nodes = self.target_model.program.nodes
        code = {nodes[self.node_of(item)].hash for item in (*survivors, *self.run_with(survivors))}
        keys = sorted(_tests_of(survivors) & self.tests.keys())
        tests = [(key, self._hash_of(self.tests[key])) for key in keys]
        ids = sorted(item.id for item in survivors)
        return digest_of([self.target_model.state.context, ids, sorted(code), tests])

    def _hash_of(self, test: Test) -> str:
        """The hash of a test's own tokens. If those cannot be found, its file's stand in."""
        program = self.target_model.program
        found = declaration_of(test, program) or program.files.get(file_of(test, program))
        return found.hash if found else ""

    @property
    def _extra_results(self) -> list[SliceResult]:
        return [self.extras] if self.extras else []


def _tests_of(items: Iterable[WorkItem]) -> set[str]:
    return {key for item in items for key in item.result.coverage.tests}
