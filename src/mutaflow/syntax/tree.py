"""The one syntax tree that both parsers' output becomes.

No walk over it is recursive, so no depth of nesting overflows the stack.
"""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from mutaflow.model.errors import RunFailed
from mutaflow.model.text import Span, Text
from mutaflow.syntax import limits
from mutaflow.system import processes
from mutaflow.system.resident import Residents

Dump = Mapping[str, Any]
"""A parser's answer for one source, which `parsed` reads."""

_TOKEN = -1
_BRACKETS = {"(": 1, "[": 1, "{": 1, "${": 1, ")": -1, "]": -1, "}": -1}
_OVERFLOWS = ("Maximum call stack", "too long or complex")
"""What Babel and Roslyn say when they run out of stack."""


class Syntax:
    """A node or a token.

    `role` is its field in the parent, where the parser names one. `value` has no escapes.
    """

    __slots__ = ("children", "end", "kind", "parent", "role", "start", "tokens", "value")

    def __init__(
        self,
        kind: str,
        role: str = "",
        start: int = 0,
        end: int = 0,
        value: str = "",
    ) -> None:
        self.kind, self.role, self.value = kind, role, value
        self.start, self.end = start, end
        self.parent = self
        self.children: list[Syntax] = []
        self.tokens: list[Syntax] = []

    def __bool__(self) -> bool:
        return self is not ABSENT

    def __getitem__(self, role: str) -> Syntax:
        return next((child for child in self.children if child.role == role), ABSENT)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def each(self, role: str) -> list[Syntax]:
        return [child for child in self.children if child.role == role]

    def all(self, *kinds: str) -> list[Syntax]:
        return [child for child in self.children if child.kind in kinds]

    def first(self, *kinds: str) -> Syntax:
        return next((child for child in self.children if child.kind in kinds), ABSENT)

    def has(self, *words: str) -> bool:
        """Whether one of its own tokens is one of these."""
        return any(token.value in words for token in self.tokens)

    def ancestors(self) -> Iterator[Syntax]:
        node = self
        while node := node.parent:
            yield node

    def walk(self, without: Collection[Syntax] = ()) -> Iterator[Syntax]:
        """Itself and all below it, in the order of the text, but for the subtrees `without`."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += [child for child in reversed(node.children) if child not in without]


ABSENT = Syntax("")
"""Stands for a missing child, so that a path through the tree needs one test, at its end."""


class Trivia(NamedTuple):
    """A comment, a preprocessor directive, or inactive code."""

    kind: str
    start: int
    end: int


@dataclass(frozen=True)
class Parsed:
    text: Text
    root: Syntax
    tokens: Sequence[Syntax]
    trivia: Sequence[Trivia]
    error: str


class Source(NamedTuple):
    text: Text
    dialect: str
    """What else decides how it parses: the preprocessor symbols, or the file's extension."""


def dump(
    argv: processes.Argv,
    sources: Sequence[Source],
    cwd: Path,
    env: processes.Env,
    residents: Residents | None = None,
) -> Iterator[Dump]:
    """Starts a parser, or takes the one that `residents` keep up, and gives its answer for each source.

    It parses the next one while the caller reads the last.
    """
    from mutaflow.system import rpc

    if not sources:
        return
    first, *others = ({"text": source.text.value, "dialect": source.dialect} for source in sources)

    @contextmanager
    def started() -> Iterator[tuple[rpc.Helper, IO[bytes]]]:
        with tempfile.TemporaryFile() as errors, rpc.started(argv, cwd=cwd, env=env, errors=errors) as parser:
            yield parser, errors

    lent = residents.using(tuple(argv), None, started, runs_tests=False) if residents else started()
    with lent as (parser, errors):
        try:
            answer = parser.call("parse", first)
            for following in others:
                parser.request("parse", following)
                yield answer
                answer = parser.result()
        except rpc.Ended as ended:
            errors.seek(0)
            raise RunFailed(
                f"the parser, run by {Path(argv[0]).name}, ended with code {ended.code}",
                "Run `mutaflow doctor` to check the toolchain.",
                errors.read().decode(errors="replace").splitlines()[:12],
            ) from None
    yield answer  # the parser has ended by now, as a caller need not ask for more than it sent


def parsed(text: Text, answer: Dump) -> Parsed:
    """The tree of a parser's answer.

    Its rows are in preorder. The last field of each is its number of children, or -1 for a token.
    """
    top, tokens = Syntax("Top"), []
    owed = [top]
    for kind, role, start, end, value, count in answer["rows"]:
        node = Syntax(kind, role, start, end, value)
        node.parent = owed.pop()
        if count != _TOKEN:
            node.parent.children.append(node)
            owed += [node] * count
        elif end > start:
            node.parent.tokens.append(node)
            tokens.append(node)
    root = top.children[0] if top.children else top
    root.parent = ABSENT
    error = ""
    if answer["error"]:
        offset, message = answer["error"]
        message = limits.TOO_DEEP if any(words in message for words in _OVERFLOWS) else message
        error = "{}:{}: {}".format(*text.position(offset), message)
    if (offset := _too_deep_at(root, tokens)) is not None:
        error = "{}:{}: {}".format(*text.position(offset), limits.TOO_DEEP)
    return Parsed(text, root, tokens, [Trivia(*row) for row in answer["trivia"]], error)


def _too_deep_at(root: Syntax, tokens: Sequence[Syntax]) -> int | None:
    brackets = 0
    for token in tokens:
        if token.value in _BRACKETS and _is_punctuation(token):
            brackets += _BRACKETS[token.value]
            if brackets > limits.MOST_BRACKETS:
                return token.start
    level = [root]
    for _ in range(limits.MOST_LEVELS):
        if not (level := [child for node in level for child in node.children]):
            return None
    return level[0].start


def _is_punctuation(token: Syntax) -> bool:
    """False for a string, or a part of one, that holds just a bracket."""
    is_text = token.parent.kind in ("TemplateElement", "JSXText", "InterpolatedStringText")
    return token.end - token.start == len(token.value) and not is_text
