"""The comments that change what a compiler, a test runner or StrykerJS does."""

from bisect import bisect_left

from mutaflow.model.text import Position, Span
from mutaflow.syntax.disable_comments import STRYKER_JS, Extent
from mutaflow.syntax.hashing import TO_THE_END, Directive
from mutaflow.syntax.tree import Parsed

_FOR_THE_FILE = (
    "@vitest-environment",
    "@jest-environment",
    "@module-tag",
    "@jsx",
    "@flow",
    "@ts-nocheck",
    "@ts-check",
    "/// <reference",
)
_FOR_THE_NEXT_LINE = ("@ts-ignore", "@ts-expect-error")
_FOR_THE_NEXT_TOKEN = ("@vite-ignore", "@ngInject", "/* GraphQL */")


def directives(parsed: Parsed) -> list[Directive]:
    found = []
    for kind, start, end in parsed.trivia:
        text = parsed.text.cut(Span(start, end)).replace("\r\n", "\n")
        extent = STRYKER_JS.extent_of(text)
        if kind == "InterpreterDirective" or any(word in text for word in _FOR_THE_FILE):
            found.append(Directive(text, Span(0, TO_THE_END)))
        elif extent is Extent.REST:
            found.append(Directive(text, Span(start, TO_THE_END)))
        elif extent is Extent.NEXT or any(word in text for word in _FOR_THE_NEXT_LINE):
            found.append(Directive(text, _line_of_next_token(parsed, end)))
        elif any(word in text for word in _FOR_THE_NEXT_TOKEN):
            found.append(Directive(text, Span(start, start)))
    return found


def _line_of_next_token(parsed: Parsed, offset: int) -> Span:
    """StrykerJS takes the line of the node that the comment leads, however far below."""
    text = parsed.text
    index = bisect_left(parsed.tokens, offset, key=lambda token: token.start)
    start = parsed.tokens[index].start if index < len(parsed.tokens) else offset
    line = text.position(start).line
    end = text.offset(Position(line + 1, 1)) if line < text.line_count else len(text)
    return Span(text.offset(Position(line, 1)), end)
