"""Why a mutant will be tested again: the chain of declarations from an edit to it, or to one of its tests."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.reuse.prediction import Prediction
from mutaflow.core.reuse.snapshot import Record
from mutaflow.model.mutants import Status


@dataclass(frozen=True)
class Chains:
    prediction: Prediction

    def why(self, node: int, record: Record) -> tuple[str, ...]:
        """Lines that lead from the edit to the mutant."""
        prediction, verdict = self.prediction, record.verdict
        if not verdict:
            return ("it has not been tested yet",)
        if prediction.survey.reach[node] != record.reach:
            chain = self._chain([node]) or ["a declaration was removed", f"{self.name(node)} used it"]
            return (*chain, "which holds it")
        tests = prediction.past.tests
        if verdict.status is Status.KILLED and verdict.killed_by:
            involved, role = set(verdict.killed_by), "killed"
        else:
            involved, role = set(tests if record.coverage.every_test else record.coverage.tests), "runs"
        affected = min(involved - prediction.rule.unaffected, default="")
        if not affected and (neighbour := self._affected_neighbour(involved)):
            affected, role = neighbour, "shares a class or file with a test that runs"
        if affected not in tests:
            return ("a test, or code that tests use, is new or edited", f"which may now run {self.name(node)}")
        chain = self._chain(self._starts(affected)) or ["code was removed"]
        return (*chain, f'which affects the test "{tests[affected].name}"', f"which {role} it")

    def _affected_neighbour(self, keys: set[str]) -> str:
        tests, unaffected = self.prediction.past.tests, self.prediction.rule.unaffected
        groups = {tests[key].group for key in keys if key in tests} - {""}
        return min((key for key, test in tests.items() if test.group in groups and key not in unaffected), default="")

    def name(self, node: int) -> str:
        file, name, *_ = self.prediction.survey.program.nodes[node]
        return f"{name} ({file})" if name else str(file)

    def _chain(self, ends: Iterable[int]) -> list[str]:
        """The shortest one that arrives at any of these nodes."""
        nodes, steps = self.prediction.survey.program.nodes, self._steps
        node = min((each for each in ends if each in steps), key=lambda each: steps[each][1], default=None)
        path = []
        while node is not None:
            path += [self.name(node)] if nodes[node].file else []
            node = steps[node][0]
        return [f"{path[-1]} is new or edited", *(f"which {user} uses" for user in reversed(path[:-1]))] if path else []

    def _starts(self, test: str) -> list[int]:
        return [
            *self.prediction.survey.program.roots(self.prediction.past.tests[test]),
            *self._run_by[test],
            *self._ambient,
        ]

    @cached_property
    def _ambient(self) -> Sequence[int]:
        survey = self.prediction.survey
        return survey.program.ambient(self.prediction.past.tests.values(), survey.layout.sources)

    @cached_property
    def _run_by(self) -> Mapping[str, list[int]]:
        nodes = defaultdict(list)
        for node, coverage in {(node, record.coverage) for node, record in self.prediction.placed}:
            for test in coverage.tests:
                nodes[test].append(node)
        return nodes

    @cached_property
    def _steps(self) -> Mapping[int, tuple[int | None, int]]:
        """For each affected node: the next one on its way to an edit, and how far that edit is."""
        users = defaultdict(list)
        for index, each in enumerate(self.prediction.survey.program.nodes):
            for used in each.uses:
                users[used].append(index)
        steps: dict[int, tuple[int | None, int]] = dict.fromkeys(sorted(self.prediction.edited), (None, 0))
        pending = deque(steps)
        while pending:
            node = pending.popleft()
            for user in users[node]:
                if user not in steps:
                    steps[user] = node, steps[node][1] + 1
                    pending.append(user)
        return steps
