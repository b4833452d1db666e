"""Writing a file's carriers: `(false ? (replacement) : (original))`, or an `if` for a statement."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mutaflow.extras.protocol import Extra
from mutaflow.languages.js.extras.hosts import CAST, Placement, inferred_name, is_statement
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

_SWITCH = "false"
_CLOSES, _CUTS, _OPENS = range(3)


class _Edit(NamedTuple):
    span: Span
    order: tuple[int, int]
    """Among edits at one offset, so that carriers nest."""
    pieces: Sequence[str | Extra]
    """An extra stands for its switch."""


def write(text: Text, placed: Mapping[Extra, Placement]) -> tuple[Text, dict[Extra, Span]]:
    """The new text, and where each extra's switch is in it."""
    parts: list[str] = []
    switches, read, written = {}, 0, 0
    for edit in sorted(_edits(placed), key=lambda each: (each.span.start, each.order)):
        for piece in (text.cut(Span(read, edit.span.start)), *edit.pieces):
            if isinstance(piece, Extra):
                switches[piece] = Span(written, written + len(_SWITCH))
            parts.append(_SWITCH if isinstance(piece, Extra) else piece)
            written += len(Text(parts[-1]))
        read = edit.span.end
    return Text("".join(parts) + text.cut(Span(read, len(text)))), switches


def _edits(placed: Mapping[Extra, Placement]) -> Iterator[_Edit]:
    by_host: dict[Syntax, dict[Extra, str]] = defaultdict(dict)
    for extra, (host, mutated) in placed.items():
        by_host[host][extra] = mutated
    for host, mutants in by_host.items():
        depth = sum(1 for _ in host.ancestors())
        opening, closing = _as_statement(mutants) if is_statement(host) else _as_expression(host, mutants)
        yield _Edit(Span(host.start, host.start), (_OPENS, depth), opening)
        yield _Edit(Span(host.end, host.end), (_CLOSES, -depth), [closing])
    # StrykerJS (9.6.1, 10.1.1) mutates nothing under `as T`, which means nothing when the code runs.
    for cast in {each for host in by_host for each in host.ancestors() if each.kind == CAST}:
        yield _Edit(Span(cast["expression"].end, cast.end), (_CUTS, 0), [])


def _as_statement(mutants: Mapping[Extra, str]) -> tuple[list[str | Extra], str]:
    """In a block, as some places take nothing else."""
    pieces: list[str | Extra] = ["{ "]
    for extra, mutated in mutants.items():
        pieces += ["if (", extra, f") {{ {mutated} }} else "]
    return [*pieces, "{ "], " } }"


def _as_expression(host: Syntax, mutants: Mapping[Extra, str]) -> tuple[list[str | Extra], str]:
    key = json.dumps(name) if (name := inferred_name(host)) else ""
    before, after = (f"({{ [{key}]: (", f") }})[{key}]") if key else ("(", ")")
    # A parenthesis at the start of a statement would call the line above, and a semicolon would end an `if`.
    leads = any(each.kind == "ExpressionStatement" and each.start == host.start for each in host.ancestors())
    pieces: list[str | Extra] = ["void 0, (" if leads else "("]
    for extra, mutated in mutants.items():
        pieces += [extra, f" ? {before}{mutated}{after} : "]
    return [*pieces, before], f"{after})"
