"""Asks Roslyn what a project's code means, as it is or with an edit."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from mutaflow.core.target_model import TargetModel
from mutaflow.languages.dotnet.extras.facts import Fact
from mutaflow.languages.dotnet.extras.source import Member
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.protocol import Compiling
from mutaflow.model.errors import RunFailed
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax
from mutaflow.system import processes
from mutaflow.system.run import Run

SOURCES = [parser.PROJECT_LOADER.with_name(name) for name in ("Binder.cs", "Facts.cs", "Project.cs")]


class Question(NamedTuple):
    member: Member
    edits: Sequence[tuple[Span, str]]
    """In order, and inside the member."""
    probe: Span
    """In the edited text."""
    inwards: bool = False
    """Asks for the nodes inside the probe, and not for those around it."""


class Error(NamedTuple):
    file: str
    offset: int
    message: str


class Row(NamedTuple):
    kind: str
    span: Span
    fact: Fact | None


class Answer(NamedTuple):
    errors: Sequence[str]
    """Those of the member."""
    rows: Sequence[Row]
    """Outermost first."""
    kinds: Sequence[str]
    """Of the nodes inside the probe."""
    tokens: Sequence[Syntax]
    """Those inside the probe. A `value` is spelt as a plain string literal."""


@dataclass(frozen=True)
class Binder:
    requests: IO[bytes]
    answers: IO[bytes]
    log: Path

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        """Each question's edits are made on their own."""
        return list(map(_answer, self._request({"questions": list(map(_question, questions))})))

    def errors(self, texts: Mapping[str, Text]) -> list[Error]:
        """Those of compiling the whole project with these texts."""
        return [Error(*each) for each in self._request({"texts": {file: text.value for file, text in texts.items()}})]

    def _request(self, request: object) -> list[Any]:
        with suppress(BrokenPipeError):
            self.requests.write(json.dumps(request).encode() + b"\n")
            self.requests.flush()
        if line := self.answers.readline():
            return list(json.loads(line))
        raise RunFailed(
            "the C# compiler ended while it was reading the project for extras",
            f"Run `mutaflow doctor` to check the toolchain. The whole log is {self.log}.",
            self.log.read_text("utf-8", "replace").splitlines()[:12],
        )


@contextmanager
def binder(run: Run, target_model: TargetModel) -> Iterator[Binder]:
    log, pipe = run.log(f"{target_model.target.name}-roslyn"), subprocess.PIPE
    with cast(Compiling, target_model.engine).compiler_call(run, target_model.target) as call, log.open("ab") as sink:
        program = parser.built("Binder", SOURCES, call.env)
        argv: processes.Argv = ["dotnet", program, call.arguments, call.folder, call.root, str(run.workers)]
        with processes.started(argv, cwd=program.parent, env=call.env, stdin=pipe, stdout=pipe, stderr=sink) as child:
            assert child.stdin and child.stdout
            yield Binder(child.stdin, child.stdout, log)


def growth(edits: Sequence[tuple[Span, str]]) -> int:
    return sum(len(Text(text)) - (span.end - span.start) for span, text in edits)


def _question(question: Question) -> dict[str, object]:
    start, end = question.member.span
    return {
        "file": question.member.source.file,
        "edits": [{"span": span._asdict(), "text": text} for span, text in question.edits],
        "member": Span(start, end + growth(question.edits))._asdict(),
        "probe": question.probe._asdict(),
        "inwards": question.inwards,
    }


def _answer(answer: Mapping[str, Any]) -> Answer:
    return Answer(
        [message for _, _, message in answer["errors"]],
        [Row(kind, Span(start, end), Fact(*fact) if fact else None) for kind, start, end, fact in answer["rows"]],
        answer["kinds"],
        [Syntax(kind, "", start, end, value) for kind, start, end, value in answer["tokens"]],
    )
