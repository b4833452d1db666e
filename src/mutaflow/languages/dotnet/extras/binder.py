"""Asks Roslyn what a project's code means, as it is or with an edit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from mutaflow.core.target_model import TargetModel
from mutaflow.languages.dotnet import roslyn
from mutaflow.languages.dotnet.extras.facts import NodeFacts
from mutaflow.languages.dotnet.extras.source import Member
from mutaflow.languages.protocol import Compiling
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax
from mutaflow.system.run import Run


class BindRequest(NamedTuple):
    member: Member
    edits: Sequence[tuple[Span, str]]
    """In order, and inside the member."""
    probe: Span
    """In the edited text."""
    inwards: bool = False
    """Asks for the nodes inside the probe, and not for those around it."""


class Diagnostic(NamedTuple):
    file: str
    offset: int
    message: str


class BoundNode(NamedTuple):
    kind: str
    span: Span
    fact: NodeFacts | None


class BindResult(NamedTuple):
    errors: Sequence[str]
    """The compiler's errors in the member."""
    rows: Sequence[BoundNode]
    """Outermost first."""
    kinds: Sequence[str]
    """Of the nodes inside the probe."""
    tokens: Sequence[Syntax]
    """Those inside the probe. A `value` is spelt as a plain string literal."""


@dataclass(frozen=True)
class Binder:
    project: roslyn.LoadedProject
    threads: int

    def ask(self, questions: Sequence[BindRequest]) -> list[BindResult]:
        """Answers the questions in their order. Each question's edits are made on their own."""
        params = {"questions": list(map(_as_json, questions)), "threads": self.threads}
        return list(map(_answer, self.project.call("bind", params)))

    def errors(self, texts: Mapping[str, Text]) -> list[Diagnostic]:
        """The errors of compiling the whole project with these texts."""
        params = {"texts": {file: text.value for file, text in texts.items()}}
        return [Diagnostic(*error) for error in self.project.call("errors", params)]


@contextmanager
def binder(run: Run, target_model: TargetModel) -> Iterator[Binder]:
    log = run.log(f"{target_model.target.name}-roslyn")
    with (
        cast(Compiling, target_model.engine).compiler_call(run, target_model.target) as call,
        roslyn.loaded(call, log, "reading the project for extras") as project,
    ):
        yield Binder(project, run.workers)


def growth(edits: Sequence[tuple[Span, str]]) -> int:
    return sum(len(Text(text)) - (span.end - span.start) for span, text in edits)


def _as_json(question: BindRequest) -> dict[str, object]:
    start, end = question.member.span
    return {
        "file": question.member.source.file,
        "edits": [roslyn.edit(span, text) for span, text in question.edits],
        "member": Span(start, end + growth(question.edits))._asdict(),
        "probe": question.probe._asdict(),
        "inwards": question.inwards,
    }


def _answer(answer: Mapping[str, Any]) -> BindResult:
    return BindResult(
        [message for _, _, message in answer["errors"]],
        [
            BoundNode(kind, Span(start, end), NodeFacts(*fact) if fact else None)
            for kind, start, end, fact in answer["rows"]
        ],
        answer["kinds"],
        [Syntax(kind, "", start, end, value) for kind, start, end, value in answer["tokens"]],
    )
