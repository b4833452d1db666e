"""Takes secrets out of what a test run says, before it reaches the journal, the ledger or a report.

Only tests' names and failure messages are masked. The user's code is left as it is, since positions and ids rest on it.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.model.mutants import TESTED, Coverage, Verdict
from mutaflow.system import secrets
from mutaflow.system.tree import Tree

_WORD = re.compile(r"\\+[nrt]|\w{3,}")
"""An escaped line break is matched apart, so that it does not join the word after it."""
_LONGEST_LINE = 1_000_000


class _IgnoredWords:
    """The words that a git-ignored file of the workspace holds, and no other file does."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def masked(self, text: str) -> str:
        return _WORD.sub(lambda word: "[…]" if self._is_private(word[0]) else word[0], text)

    def _is_private(self, word: str) -> bool:
        return word in self._ignored and word not in self._public

    @cached_property
    def _ignored(self) -> set[str]:
        return {word for word in self._words_in(self._tree.git_ignored) if not word.startswith("\\")}

    @cached_property
    def _public(self) -> set[str]:
        others = self._tree.files.keys() - self._tree.git_ignored
        return self._ignored.intersection(self._words_in(others)) | secrets.words_of_masks()

    def _words_in(self, paths: Iterable[str]) -> Iterable[str]:
        for path in paths:
            with suppress(OSError), (self._tree.root / path).open(encoding="utf-8", errors="replace") as file:
                while line := file.readline(_LONGEST_LINE):
                    yield from _WORD.findall(line)


def verdict_masker(tree: Tree) -> Callable[[Verdict], Verdict]:
    """A failure message loses its secrets, and whatever else it quotes from a git-ignored file."""
    mask, ignored_words = cache(secrets.masker()), _IgnoredWords(tree)

    def masked(verdict: Verdict) -> Verdict:
        verdict = _without_secrets(verdict, mask)
        return replace(verdict, reason=ignored_words.masked(verdict.reason))

    return masked


def masked_snapshot(snapshot: Snapshot) -> Snapshot:
    """A test with a secret in its key counts as a new test in each session, which costs time and no truth."""
    mask = cache(secrets.masker())
    has_secret_keys = any(mask(key) != key for key in snapshot.tests)

    @cache
    def mask_coverage(coverage: Coverage) -> Coverage:
        return replace(coverage, tests=frozenset(map(mask, coverage.tests))) if has_secret_keys else coverage

    def mask_record(record: Record) -> Record:
        if record.status in TESTED and not has_secret_keys:  # it was masked as it arrived
            return record
        verdict = record.verdict and _without_secrets(record.verdict, mask)
        return record._replace(coverage=mask_coverage(record.coverage), verdict=verdict)

    recording = snapshot.recording
    if recording:
        clean = {mask(name): footprint for name, footprint in recording.clean.items()}
        recording = replace(recording, clean=clean)
    tests = (
        replace(test, key=mask(test.key), name=mask(test.name), group=mask(test.group))
        for test in snapshot.tests.values()
    )
    return replace(
        snapshot,
        records=list(map(mask_record, snapshot.records)),
        tests={test.key: test for test in tests},
        recording=recording,
        test_tokens={mask(key): token for key, token in snapshot.test_tokens.items()},
        left_out=tuple(map(mask, snapshot.left_out)),
    )


def _without_secrets(verdict: Verdict, mask: Callable[[str], str]) -> Verdict:
    reason, killers = mask(verdict.reason), tuple(map(mask, verdict.killed_by))
    is_same = (reason, killers) == (verdict.reason, verdict.killed_by)
    return verdict if is_same else replace(verdict, reason=reason, killed_by=killers)
