"""Writing carriers: `(guard ? (mutated) : (original))`, or an `if` around statements. No line moves."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.hosts import InjectionSite, SiteForm
from mutaflow.languages.dotnet.extras.mutants import Spelling
from mutaflow.languages.dotnet.extras.source import CSharpFile
from mutaflow.languages.dotnet.syntax.directives import GUARD
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import ONLY_GUARDS

_SWITCH = "false"
_HEADS, _CLOSES, _CUTS, _OPENS = range(4)


class Placement(NamedTuple):
    host: InjectionSite
    spelling: Spelling


class _Edit(NamedTuple):
    span: Span
    order: tuple[object, ...]
    """Among edits at one offset, so that carriers nest."""
    text: str
    extra: Extra | None = None
    """Whose branch it is."""


@dataclass(frozen=True)
class InjectedFile:
    text: Text
    switches: Mapping[Extra, Span]
    _edits: Sequence[_Edit]
    _spans: Sequence[Span]
    """Of each edit, in the new text."""

    def origin(self, offset: int) -> Extra | int:
        """The extra in whose branch an offset lies, or else the offset in the user's text."""
        index = max(0, bisect_right(self._spans, offset, key=lambda span: span.start) - 1)
        edit, span = self._edits[index], self._spans[index]
        return edit.span.end + offset - span.end if offset >= span.end else edit.extra or edit.span.start


def write(source: CSharpFile, placed: Mapping[Extra, Placement]) -> InjectedFile:
    branches: dict[InjectionSite, list[tuple[str, Extra | None]]] = defaultdict(list)
    for extra, at in placed.items():
        branches[at.host].append((mutated(source, extra, at), extra))
    first = source.parsed.tokens[0].start
    edits = [_Edit(Span(first, first), (_HEADS,), ONLY_GUARDS)]
    edits = _in_order([*edits, *(edit for host in branches for edit in _edits(source, host, branches[host]))])
    parts, spans, switches, read, written = [], [], {}, 0, 0
    for edit in edits:
        parts += [source.text.cut(Span(read, edit.span.start)), edit.text]
        start = written + edit.span.start - read
        read, written = edit.span.end, start + len(Text(edit.text))
        spans.append(Span(start, written))
        if edit.extra:
            at_switch = start + edit.text.index(_SWITCH)
            switches[edit.extra] = Span(at_switch, at_switch + len(_SWITCH))
    whole = "".join(parts) + source.text.cut(Span(read, len(source.text)))
    return InjectedFile(source.text.replace(Span(0, len(source.text)), whole), switches, edits, spans)


def mutated(source: CSharpFile, extra: Extra, at: Placement) -> str:
    """The host's text with the replacement in it."""
    before, after = Span(at.host.span.start, extra.span.start), Span(extra.span.end, at.host.span.end)
    return source.flat(before) + at.spelling.of(extra) + source.flat(after)


def blank(source: CSharpFile, host: InjectionSite) -> list[tuple[Span, str]]:
    """The edits for a carrier whose mutant changes nothing."""
    return [(edit.span, edit.text) for edit in _in_order(list(_edits(source, host, [(source.flat(host.span), None)])))]


def _in_order(edits: Sequence[_Edit]) -> list[_Edit]:
    return sorted(edits, key=lambda each: (each.span.start, each.order))


def _edits(source: CSharpFile, host: InjectionSite, branches: Sequence[tuple[str, Extra | None]]) -> Iterator[_Edit]:
    start, end = host.span
    opening, last, closing = _frame(host)
    at_start, outer_first = Span(start, start), (_OPENS, -end, host.lead)
    yield _Edit(at_start, outer_first, opening)
    yield from (_Edit(at_start, outer_first, _branch(host, code), extra) for code, extra in branches)
    yield _Edit(at_start, outer_first, last)
    yield _Edit(Span(end, end), (_CLOSES, -start), closing)
    if host.form in (SiteForm.ARROW, SiteForm.GETTER):
        yield _Edit(source.token_before(start).span, (_CUTS,), "")


def _frame(host: InjectionSite) -> tuple[str, str, str]:
    """What goes before the branches, before the original, and after it."""
    if host.form is SiteForm.VALUE:
        return "(", f"{host.lead}(", "))"
    return (
        ("{ get { ", f"{{ {host.lead}", " } } }") if host.form is SiteForm.GETTER else ("{ ", f"{{ {host.lead}", " } }")
    )


def _branch(host: InjectionSite, code: str) -> str:
    throws = code.startswith("throw ")
    if host.form is SiteForm.VALUE:
        return f"{GUARD} ? {code if throws else f'{host.lead}({code})'} : "
    return f"if ({GUARD}) {{ {'' if throws else host.lead}{code} }} else "
