"""Counts of verdicts, and the two scores that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import SliceResult
from mutaflow.model.text import counted


@dataclass(frozen=True)
class Counts:
    by_status: Mapping[Status, int]

    def __getitem__(self, status: Status) -> int:
        return self.by_status.get(status, 0)

    def __str__(self) -> str:
        return ", ".join(f"{number} {status}" for status, number in self.as_json().items())

    def as_json(self) -> dict[str, int]:
        return {status.value: self[status] for status in Status if self[status]}

    def of(self, statuses: Iterable[Status]) -> int:
        return sum(self[status] for status in statuses)

    @property
    def survivors(self) -> int:
        return self.of(LIVING)

    @property
    def scored(self) -> int:
        return self[Status.KILLED] + self.survivors

    @property
    def honest(self) -> float | None:
        """The honest score, in percent.

        A timeout is left out. It shows that the mutant is slow, not that a test would notice it.
        """
        return _percent(self[Status.KILLED], self.scored)

    @property
    def stryker(self) -> float | None:
        """Stryker's score, in percent. It counts a timeout as a kill."""
        timeouts = self[Status.TIMEOUT]
        return _percent(self[Status.KILLED] + timeouts, self.scored + timeouts)

    @property
    def stryker_differs(self) -> bool:
        """Whether Stryker's score is another figure as it is shown. Only then is it shown."""
        return percent(self.stryker) != percent(self.honest)

    def adjusted(self, equivalent: int) -> float | None:
        """The honest score without the survivors accepted as equivalent, to two decimals."""
        score = _percent(self[Status.KILLED], self.scored - equivalent)
        return None if score is None else round(score, 2)

    @property
    def scores(self) -> dict[str, float | None]:
        """Both scores, as files and JSON logs give them."""
        both = {"honest_score": self.honest, "stryker_score": self.stryker}
        return {name: None if score is None else round(score, 2) for name, score in both.items()}


def count(slices: Iterable[SliceResult]) -> Counts:
    results = (result for slice_result in slices for result in slice_result.results)
    return Counts(Counter(result.verdict.status for result in results))


def count_by_file(slices: Iterable[SliceResult]) -> dict[str, Counts]:
    files: dict[str, dict[Status, int]] = defaultdict(lambda: defaultdict(int))
    for slice_result in slices:
        for result in slice_result.results:
            files[result.mutant.file][result.verdict.status] += 1
    return {file: Counts(files[file]) for file in sorted(files)}


def percent(score: float | None) -> str:
    return "-" if score is None else f"{score:.2f}%"


def headline(counts: Counts, equivalent: int = 0) -> str:
    """The honest score in words. Each other score follows only if it differs, with the reason."""
    if not counts.scored:
        return "No score: no mutant was killed, survived or went uncovered."
    killed = f"{counts[Status.KILLED]} of {counted(counts.scored, 'mutant')}"
    sentences = [f"Honest score {percent(counts.honest)}: the tests killed {killed}."]
    if counts.stryker_differs:
        sentences.append(strykers_score(counts))
    adjusted = counts.adjusted(equivalent)
    if adjusted is not None and percent(adjusted) != percent(counts.honest):
        left_out = f"{counted(equivalent, 'survivor')} accepted as equivalent"
        sentences.append(f"The adjusted score is {percent(adjusted)}, as it leaves out {left_out}.")
    return " ".join(sentences)


def strykers_score(counts: Counts) -> str:
    timeouts = counted(counts[Status.TIMEOUT], "timeout")
    return f"Stryker's score is {percent(counts.stryker)}, as it counts {timeouts} as killed."


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
