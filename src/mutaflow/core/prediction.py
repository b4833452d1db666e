"""What will need testing, told before any engine runs: the rule, applied to the last known coverage."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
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
        known = self.previous.declarations
        return frozenset(
            number
            for number, node in enumerate(self.target_model.program.nodes)
            if node.file and known.get(self._previous_path(node.file), {}).get(node.name) != node.hash[:12]
        )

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


# Why a mutant will be tested again: the chain of declarations from an edit to it, or to one of its tests.


@dataclass(frozen=True)
class Chains:
    prediction: Prediction

    def why(self, node: int, record: Record) -> tuple[str, ...]:
        """Lines that lead from the edit to the mutant."""
        prediction, verdict = self.prediction, record.verdict
        if not verdict:
            return ("it has not been tested yet",)
        if prediction.target_model.reach[node] != record.reach:
            chain = self._chain([node]) or ["a declaration was removed", f"{self.name(node)} used it"]
            return (*chain, "which holds it")
        tests = prediction.previous.tests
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
        tests, unaffected = self.prediction.previous.tests, self.prediction.rule.unaffected
        groups = {tests[key].group for key in keys if key in tests} - {""}
        return min((key for key, test in tests.items() if test.group in groups and key not in unaffected), default="")

    def name(self, node: int) -> str:
        file, name, *_ = self.prediction.target_model.program.nodes[node]
        return f"{name} ({file})" if name else str(file)

    def _chain(self, ends: Iterable[int]) -> list[str]:
        """The shortest one that arrives at any of these nodes."""
        nodes, steps = self.prediction.target_model.program.nodes, self._steps
        node = min((end for end in ends if end in steps), key=lambda end: steps[end][1], default=None)
        path = []
        while node is not None:
            path += [self.name(node)] if nodes[node].file else []
            node = steps[node][0]
        return [f"{path[-1]} is new or edited", *(f"which {user} uses" for user in reversed(path[:-1]))] if path else []

    def _starts(self, test: str) -> list[int]:
        return [
            *self.prediction.target_model.program.roots(self.prediction.previous.tests[test]),
            *self._run_by[test],
            *self._ambient,
        ]

    @cached_property
    def _ambient(self) -> Sequence[int]:
        target_model = self.prediction.target_model
        return target_model.program.ambient(self.prediction.previous.tests.values(), target_model.layout.sources)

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
        for index, declaration in enumerate(self.prediction.target_model.program.nodes):
            for used in declaration.uses:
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
