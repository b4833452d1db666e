"""Moving mutants and tests to today's positions after an edit that changed no token."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from difflib import SequenceMatcher

from mutaflow.core.reuse.snapshot import Anchor, Record, Snapshot
from mutaflow.core.reuse.survey import Survey
from mutaflow.model.mutants import Test
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Span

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


def at_todays_positions(snapshot: Snapshot, survey: Survey) -> Snapshot:
    """`snapshot` must be of the survey's own state."""
    texts = {file: survey.tree.hash(file) for file in snapshot.texts}
    edited = {file for file, known in snapshot.texts.items() if texts[file] != known}

    def moved_test(test: Test) -> Test:
        if test.file not in edited or test.key not in snapshot.test_tokens:
            return test
        start = survey.program.files[test.file].starts[snapshot.test_tokens[test.key]]
        return replace(test, line=survey.text(test.file).position(start).line)

    return replace(
        snapshot,
        records=[_moved(each, survey) if each.mutant.file in edited else each for each in snapshot.records],
        tests={key: moved_test(test) for key, test in snapshot.tests.items()},
        texts=texts,
    )


def _moved(record: Record, survey: Survey) -> Record:
    text = survey.text(record.mutant.file)
    span = span_of(survey.program.files[record.mutant.file], record.anchor)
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
