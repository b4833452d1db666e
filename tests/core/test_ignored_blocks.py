from types import SimpleNamespace

import pytest
from core.records import record

from mutaflow.core.ignored_blocks import tried_blocks
from mutaflow.model.mutants import BLOCK_COVERED, BLOCK_IS_CHECKED, BLOCK_IS_UNCHECKED, Status, Verdict

BLOCK = record(2, 6, "Ignored", reason=BLOCK_COVERED)
SURVIVOR = record(3)


def tried(records, answer=Status.SURVIVED, fresh=(), before=()):
    """The verdict of each block that got a new one, and how many were tested for that."""
    asked = []

    def test(requests):
        asked.extend(requests)
        yield from ((request.mutant, Verdict(answer)) for request in requests)

    previous = [SimpleNamespace(by_file={"a.cs": before})]
    found = dict(tried_blocks(records, fresh, previous, test))
    return [block.verdict for block in found.values()], len(asked)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(Status.SURVIVED, BLOCK_IS_UNCHECKED), (Status.KILLED, BLOCK_IS_CHECKED), (Status.TIMEOUT, BLOCK_IS_CHECKED)],
)
def test_a_block_whose_mutants_all_survive_is_tested_and_stays_ignored(answer, reason):
    others = [record(1, 1, "Killed"), record(4, 4, "NoCoverage"), record(5, 5, "CompileError"), record(7, 7, "Killed")]
    assert tried([BLOCK, SURVIVOR, *others], answer) == ([Verdict(Status.IGNORED, reason=reason)], 1)


@pytest.mark.parametrize("status", ["Killed", "Timeout", None])
def test_a_block_with_a_detected_or_untested_mutant_is_not_tested(status):
    assert tried([BLOCK, SURVIVOR, record(4, 4, status)]) == ([], 0)


def test_nor_is_one_that_no_test_runs_or_that_the_user_ignores():
    assert tried([record(2, 6, "Ignored", reason=BLOCK_COVERED, tests=""), SURVIVOR]) == ([], 0)
    assert tried([record(2, 6, "Ignored", reason="by a comment"), SURVIVOR]) == ([], 0)


def test_what_was_found_is_kept_until_a_survivor_in_the_block_is_tested_again():
    before = [record(2, 6, "Ignored", reason=BLOCK_IS_CHECKED)]
    assert tried([BLOCK, SURVIVOR], before=before) == ([before[0].verdict], 0)
    [verdict], count = tried([BLOCK, SURVIVOR], fresh={SURVIVOR.key}, before=before)
    assert (verdict.reason, count) == (BLOCK_IS_UNCHECKED, 1)
