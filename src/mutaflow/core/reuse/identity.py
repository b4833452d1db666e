"""What makes a mutant the same one from run to run. Baselines hold these hashes: the recipe must never change."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from mutaflow.core.reuse.snapshot import Anchor
from mutaflow.model.program import CodeFile
from mutaflow.model.results import Identity
from mutaflow.model.text import Span, Text
from mutaflow.system.files import digest

_SHOWN = 80
_FORMATTERS_CHOICE = str.maketrans("'", '"', " ;,()")
"""Formatters add and drop these, and change quotes. Mutants that differ in nothing else are told apart by rank."""


class Identities:
    """Names the mutants of one file. Ask in source order, as that gives the rank among equals."""

    def __init__(self, text: Text, code: CodeFile) -> None:
        edges = [0, *(edge for token in zip(code.starts, code.ends, strict=True) for edge in token), len(text)]
        pieces = text.split(edges)
        self._tokens = pieces[1::2]
        self._gaps = pieces[0::2]
        """Gap n is the layout and comments before token n."""
        self._spaced = [f" {token}" if gap else token for gap, token in zip(self._gaps, self._tokens, strict=False)]
        self._text = text
        self._seen: Counter[str] = Counter()

    def next(self, declaration: str, mutator: str, span: Span, anchor: Anchor, replacement: str) -> Identity:
        if anchor.after_start or anchor.before_end or not self._tokens:
            original = self._text.cut(span)
        else:
            original = "".join(self._spaced[anchor.first : anchor.last + 1])
        if "//" in replacement or "/*" in replacement:
            replacement = _without_comments(replacement, self._gaps[anchor.first : anchor.last + 2])
        (original, bare_original), (replacement, bare_replacement) = _forms(original), _forms(replacement)
        equal = "\0".join((declaration, mutator, bare_original, bare_replacement))
        self._seen[equal] += 1
        return Identity(digest(f"{equal}\0{self._seen[equal]}")[:16], declaration, original, replacement)


@lru_cache(maxsize=1024)
def _forms(code: str) -> tuple[str, str]:
    """A short line for people, and the bare text that is hashed."""
    line = " ".join(code.split())
    return line if len(line) <= _SHOWN else f"{line[: _SHOWN - 3]}...", line.translate(_FORMATTERS_CHOICE)


def _without_comments(replacement: str, gaps: Sequence[str]) -> str:
    """Engines copy comments from the original into a replacement. The parser has told us what those are."""
    line = " ".join(replacement.split())
    comments = {" ".join(part.split()) for gap in gaps for part in (gap, *gap.splitlines())}
    for comment in sorted(comments, key=lambda each: (-len(each), each)):
        if comment.startswith("//") or (comment.startswith("/*") and comment.endswith("*/")):
            line = line.replace(comment, " ")
    return line
