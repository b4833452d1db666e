"""What makes a mutant the same one from run to run. Baselines hold these hashes: the recipe must never change."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from mutaflow.core.snapshot import Anchor, Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import Test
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


# Moving mutants and tests to today's positions after an edit that changed no token.


_WORDS_AND_SIGNS = re.compile(r"\w+|\s+|.")


def anchor_of(code: CodeFile, span: Span) -> Anchor:
    if not code.starts:
        return Anchor(0, span.start, 0, -span.end)
    first = max(0, bisect_right(code.starts, span.start) - 1)
    last = min(len(code.ends) - 1, bisect_left(code.ends, span.end))
    return Anchor(first, span.start - code.starts[first], last, code.ends[last] - span.end)


def span_of(code: CodeFile, anchor: Anchor) -> Span:
    if not code.starts:
        return Span(anchor.after_start, -anchor.before_end)
    return Span(code.starts[anchor.first] + anchor.after_start, code.ends[anchor.last] - anchor.before_end)


def at_current_positions(snapshot: Snapshot, target_model: TargetModel) -> Snapshot:
    """`snapshot` must be of the survey's own state."""
    texts = {file: target_model.tree.hash(file) for file in snapshot.texts}
    edited = {file for file, known in snapshot.texts.items() if texts[file] != known}

    def moved_test(test: Test) -> Test:
        if test.file not in edited or test.key not in snapshot.test_tokens:
            return test
        start = target_model.program.files[test.file].starts[snapshot.test_tokens[test.key]]
        return replace(test, line=target_model.text(test.file).position(start).line)

    return replace(
        snapshot,
        records=[_moved(each, target_model) if each.mutant.file in edited else each for each in snapshot.records],
        tests={key: moved_test(test) for key, test in snapshot.tests.items()},
        texts=texts,
    )


def _moved(record: Record, target_model: TargetModel) -> Record:
    text = target_model.text(record.mutant.file)
    span = span_of(target_model.program.files[record.mutant.file], record.anchor)
    original = record.original and text.cut(span)
    replacement = laid_out_anew(record.mutant.replacement, record.original, original)
    mutant = replace(record.mutant, location=text.location(span), replacement=replacement)
    return record._replace(mutant=mutant, original=original)


def laid_out_anew(replacement: str, before: str, after: str) -> str:
    """Makes the edits that led from `before` to `after` in the parts of the replacement that were copied from it."""
    if before == after:
        return replacement
    old, new, pieces = (_WORDS_AND_SIGNS.findall(text) for text in (before, after, replacement))
    copied = SequenceMatcher(None, old, pieces, autojunk=False).get_matching_blocks()[:-1]
    if not any(piece[0].isalnum() for block in copied for piece in old[block.a : block.a + block.size]):
        return replacement
    for kind, start, end, new_start, new_end in reversed(SequenceMatcher(None, old, new, autojunk=False).get_opcodes()):
        holders = [block for block in copied if block.a <= start and end <= block.a + block.size]
        if kind != "equal" and holders:
            shift = holders[-1].b - holders[-1].a
            pieces[start + shift : end + shift] = new[new_start:new_end]
    return "".join(pieces)
