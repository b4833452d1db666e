"""What pipeline.yaml leaves out of the scores, so that no report gives one without saying so."""

from collections.abc import Iterable
from dataclasses import dataclass

from mutaflow.model.config import Explained, Target
from mutaflow.model.text import Line


@dataclass(frozen=True)
class Excluded:
    target: str
    kind: str
    """`files` or `calls`."""
    pattern: str
    reason: str
    """The comment beside it, if it has one."""

    @property
    def what(self) -> str:
        return f"calls of {self.pattern}" if self.kind == "calls" else self.pattern


def of(targets: Iterable[Target]) -> list[Excluded]:
    return [
        Excluded(target.name, kind, str(each), each.reason if isinstance(each, Explained) else "")
        for target in targets
        for kind, patterns in (("files", target.exclude), ("calls", target.ignore_calls))
        for each in patterns
    ]


def lines(excluded: Iterable[Excluded]) -> list[Line]:
    return [
        Line(f"EXCLUDED {each.what} \N{EM DASH} {each.reason or 'no reason given'}", {"target": each.target})
        for each in excluded
    ]
