"""Takes secrets out of what a test run says, before it reaches the journal, the ledger or a report.

Only tests' names and failure messages are masked. The user's code is left as it is, since positions and ids rest on it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from mutaflow.core.snapshot import Snapshot
from mutaflow.model.mutants import Coverage, Verdict
from mutaflow.system import secrets


def verdict_masker() -> Callable[[Verdict], Verdict]:
    mask = cache(secrets.masker())

    def masked(verdict: Verdict) -> Verdict:
        reason, killers = mask(verdict.reason), tuple(map(mask, verdict.killed_by))
        is_same = (reason, killers) == (verdict.reason, verdict.killed_by)
        return verdict if is_same else replace(verdict, reason=reason, killed_by=killers)

    return masked


def masked_snapshot(snapshot: Snapshot) -> Snapshot:
    """A test with a secret in its key counts as a new test in each session, which costs time and no truth."""
    mask, mask_verdict = cache(secrets.masker()), verdict_masker()
    has_secret_keys = any(mask(key) != key for key in snapshot.tests)

    @cache
    def mask_coverage(coverage: Coverage) -> Coverage:
        return replace(coverage, tests=frozenset(map(mask, coverage.tests))) if has_secret_keys else coverage

    tests = (
        replace(test, key=mask(test.key), name=mask(test.name), group=mask(test.group))
        for test in snapshot.tests.values()
    )
    return replace(
        snapshot,
        records=[
            record._replace(
                coverage=mask_coverage(record.coverage), verdict=record.verdict and mask_verdict(record.verdict)
            )
            for record in snapshot.records
        ],
        tests={test.key: test for test in tests},
        fingerprints={mask(key): value for key, value in snapshot.fingerprints.items()},
        test_tokens={mask(key): token for key, token in snapshot.test_tokens.items()},
    )
