"""Suggests leaving out infrastructure and logging calls. Only a person decides on that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from mutaflow.improve import dialects
from mutaflow.improve.view import View
from mutaflow.model.mutants import Status
from mutaflow.model.scores import count_by_file, percent
from mutaflow.model.text import counted

FILES, CALLS = "exclude", "ignore_calls"
_SCORE_UNDER, _UNCOVERED_OVER = 15, 50
_HINTS = ("Startup.*", "Program.*", "*ExceptionFilter.*", "*.Designer.cs")


@dataclass(frozen=True)
class Exclusion:
    target: str
    key: str
    """The target's list in pipeline.yaml."""
    entry: str
    reason: str

    @property
    def id(self) -> str:
        return f"{self.target} {self.key} {self.entry}"

    def __str__(self) -> str:
        return f"{'calls of ' * (self.key == CALLS)}{self.entry} \N{EM DASH} {self.reason}"


HOW_TO_EXCLUDE = "Nothing was excluded. `mutaflow improve --exclude-suggested` writes them into pipeline.yaml."


def listed(suggestions: Sequence[Exclusion]) -> str:
    return "\n    ".join(["These may not be worth testing:", *map(str, suggestions)])


def suggested(view: View) -> list[Exclusion]:
    files = list(_infrastructure(view))
    if len(files) == len(view.target_model.layout.sources):
        files = []  # the target needs tests, and would have no source left
    return [*files, *_logging(view, {each.entry for each in files})]


def _infrastructure(view: View) -> Iterator[Exclusion]:
    """A name is never enough."""
    for file, counts in count_by_file([view.standing.built_ins]).items():
        uncovered = 100 * counts[Status.NO_COVERAGE] / max(1, counts.scored)
        if counts.honest is not None and counts.honest < _SCORE_UNDER and uncovered > _UNCOVERED_OVER:
            hint = ", and its name suggests it" * any(fnmatchcase(PurePosixPath(file).name, each) for each in _HINTS)
            reason = f"infrastructure: it scores {percent(counts.honest)}, {percent(uncovered)} has no coverage{hint}"
            yield Exclusion(view.target_model.target.name, FILES, file, reason)


def _logging(view: View, left_out: set[str]) -> Iterator[Exclusion]:
    target_model, survivors = (
        view.target_model,
        [each.result.mutant for each in view.living.values() if not each.is_extra],
    )
    files = sorted({each.file for each in survivors if each.file.endswith(target_model.engine.SUFFIXES)} - left_out)
    noise: Counter[str] = Counter()
    for file, parsed in zip(
        files, dialects.parse(target_model, [(it, target_model.text(it)) for it in files]), strict=True
    ):
        spans = [parsed.text.span(each.location) for each in survivors if each.file == file]
        for name, call in target_model.engine.test_writing().logging_calls(parsed):
            # The removal of the whole statement takes its semicolon too.
            noise[name] += sum(map(call._replace(end=call.end + 1).holds, spans))
    for name, number in sorted((+noise).items()):
        reason = f"logging: {counted(number, 'survivor')} in these calls"
        if name not in target_model.target.ignore_calls:
            yield Exclusion(target_model.target.name, CALLS, name, reason)
