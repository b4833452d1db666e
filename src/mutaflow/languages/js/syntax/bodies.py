"""Where a statement can go first in each JavaScript function that lies in no other."""

from collections.abc import Sequence

from mutaflow.languages.js.syntax.names import FUNCTIONS
from mutaflow.syntax.disable_comments import is_disabled
from mutaflow.syntax.hashing import Directive
from mutaflow.syntax.outline import Body, Draft
from mutaflow.syntax.tree import Syntax


def bodies(drafts: Sequence[Draft], directives: Sequence[Directive]) -> list[Body]:
    found = []
    for index, draft in enumerate(drafts):
        for function in filter(_is_an_outermost_function, draft.own):
            body = function["body"]
            if is_disabled(directives, body.start):
                continue
            if body.kind != "BlockStatement":
                found.append(_expression(index, body))
            elif body["body"]:
                found.append(_block(index, body))
    return found


def _is_an_outermost_function(node: Syntax) -> bool:
    return node.kind in FUNCTIONS and not any(outer.kind in FUNCTIONS for outer in node.ancestors())


def _expression(index: int, value: Syntax) -> Body:
    """An expression body becomes a block."""
    return Body(index, value.span, value.start, value.start, value.end, "{ ", " return ", " }")


def _block(index: int, block: Syntax) -> Body:
    """The statement goes after any `"use strict"`, which counts only while it comes first."""
    prologue = block.each("directives")
    inside = prologue[-1].end if prologue else block.start + 1
    return Body(index, block.span, inside, inside, inside, ";" if prologue else "")
