"""Identity: what makes a mutant the same one from run to run, and where it stands after an edit.

Baselines hold the ids that are made here, so the recipe in `Identities` must never change.
The names of declarations, which each language's syntax gives, are part of that recipe too.
"""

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

_LONGEST_SHOWN = 80
_FORMATTERS_CHOICE = str.maketrans("'", '"', " ;,()")
"""Formatters add and drop these signs, and change quotes. So an id leaves them out."""
_WORDS_AND_SIGNS = re.compile(r"\w+|\s+|.")


class Identities:
    """Names the mutants of one file.

    Mutants that are equal in all else are told apart by their rank, so ask in source order.
    """

    def __init__(self, text: Text, code: CodeFile) -> None:
        tokens = zip(code.starts, code.ends, strict=True)
        pieces = text.split([0, *(edge for token in tokens for edge in token), len(text)])
        self._tokens = pieces[1::2]
        self._gaps = pieces[0::2]
        """Gap n is the layout and comments before token n."""
        pairs = zip(self._gaps, self._tokens, strict=False)
        self._spaced = [f" {token}" if gap else token for gap, token in pairs]
        self._text = text
        self._seen: Counter[str] = Counter()

    def next(
        self,
        declaration: str,
        mutator: str,
        span: Span,
        anchor: Anchor,
        replacement: str,
    ) -> Identity:
        if anchor.after_start or anchor.before_end or not self._tokens:
            original = self._text.cut(span)
        else:
            original = "".join(self._spaced[anchor.first : anchor.last + 1])
        if "//" in replacement or "/*" in replacement:
            replacement = _without_comments(replacement, self._gaps[anchor.first : anchor.last + 2])
        shown_original, bare_original = _forms(original)
        shown_replacement, bare_replacement = _forms(replacement)

        recipe = "\0".join((declaration, mutator, bare_original, bare_replacement))
        self._seen[recipe] += 1
        hashed = digest(f"{recipe}\0{self._seen[recipe]}")[:16]
        return Identity(hashed, declaration, shown_original, shown_replacement)


@lru_cache(maxsize=1024)
def _forms(code: str) -> tuple[str, str]:
    """The code as a short line for people, and as the bare text that is hashed."""
    line = " ".join(code.split())
    shown = line if len(line) <= _LONGEST_SHOWN else f"{line[: _LONGEST_SHOWN - 3]}..."
    return shown, line.translate(_FORMATTERS_CHOICE)


def _without_comments(replacement: str, gaps: Sequence[str]) -> str:
    """The replacement without the comments that the engine copied into it from the original."""
    line = " ".join(replacement.split())
    comments = {" ".join(part.split()) for gap in gaps for part in (gap, *gap.splitlines())}
    for comment in sorted(comments, key=lambda text: (-len(text), text)):
        if comment.startswith("//") or (comment.startswith("/*") and comment.endswith("*/")):
            line = line.replace(comment, " ")
    return line


# Positions after an edit that changed no token


def anchor_of(code: CodeFile, span: Span) -> Anchor:
    if not code.starts:
        return Anchor(0, span.start, 0, -span.end)
    first = max(0, bisect_right(code.starts, span.start) - 1)
    last = min(len(code.ends) - 1, bisect_left(code.ends, span.end))
    return Anchor(first, span.start - code.starts[first], last, code.ends[last] - span.end)


def span_of(code: CodeFile, anchor: Anchor) -> Span:
    if not code.starts:
        return Span(anchor.after_start, -anchor.before_end)
    start = code.starts[anchor.first] + anchor.after_start
    return Span(start, code.ends[anchor.last] - anchor.before_end)


def at_current_positions(snapshot: Snapshot, model: TargetModel) -> Snapshot:
    """Moves the mutants and tests to where they stand now. The two must be of the same state."""
    texts = {file: model.tree.hash(file) for file in snapshot.texts}
    edited = {file for file, known in snapshot.texts.items() if texts[file] != known}

    def moved_record(record: Record) -> Record:
        return _moved(record, model) if record.mutant.file in edited else record

    def moved_test(test: Test) -> Test:
        if test.file not in edited or test.key not in snapshot.test_tokens:
            return test
        start = model.program.files[test.file].starts[snapshot.test_tokens[test.key]]
        return replace(test, line=model.text(test.file).position(start).line)

    return replace(
        snapshot,
        records=list(map(moved_record, snapshot.records)),
        tests={key: moved_test(test) for key, test in snapshot.tests.items()},
        texts=texts,
    )


def _moved(record: Record, model: TargetModel) -> Record:
    text = model.text(record.mutant.file)
    span = span_of(model.program.files[record.mutant.file], record.anchor)
    original = record.original and text.cut(span)
    replacement = laid_out_anew(record.mutant.replacement, record.original, original)
    mutant = replace(record.mutant, location=text.location(span), replacement=replacement)
    return record._replace(mutant=mutant, original=original)


def laid_out_anew(replacement: str, before: str, after: str) -> str:
    """The replacement, in which the parts copied from `before` are laid out as in `after`."""
    if before == after:
        return replacement
    old, new, pieces = (_WORDS_AND_SIGNS.findall(text) for text in (before, after, replacement))
    copied = SequenceMatcher(None, old, pieces, autojunk=False).get_matching_blocks()[:-1]
    copied_pieces = (piece for block in copied for piece in old[block.a : block.a + block.size])
    if not any(piece[0].isalnum() for piece in copied_pieces):
        return replacement

    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for kind, start, end, new_start, new_end in reversed(edits):
        holders = [block for block in copied if block.a <= start and end <= block.a + block.size]
        if kind != "equal" and holders:
            shift = holders[-1].b - holders[-1].a
            pieces[start + shift : end + shift] = new[new_start:new_end]
    return "".join(pieces)
