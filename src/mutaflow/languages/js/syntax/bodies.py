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
        for function in (node for node in draft.own if node.kind in FUNCTIONS):
            body = function["body"]
            if any(ancestor.kind in FUNCTIONS for ancestor in function.ancestors()) or is_disabled(
                directives, body.start
            ):
                continue
            if body.kind != "BlockStatement":
                found.append(Body(index, body.span, body.start, body.start, body.end, "{ ", " return ", " }"))
            elif body["body"]:
                found.append(_block(index, body))
    return found


def _block(index: int, block: Syntax) -> Body:
    """After any `"use strict"`, which counts only while it comes first."""
    prologue = block.each("directives")
    inside = prologue[-1].end if prologue else block.start + 1
    return Body(index, block.span, inside, inside, inside, ";" if prologue else "")
