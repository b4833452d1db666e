"""The parts' shares of one target, as the snapshot that one machine would have reached."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from mutaflow.ci.parts.part import Share
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.model.errors import Untrusted


def joined(target: str, shares: Sequence[Share], known: Snapshot | None) -> Snapshot:
    """An owner's verdict comes first. `known` is what this machine's ledger has of the same state."""
    first, snapshots = shares[0].snapshot, [share.snapshot for share in shares]
    keys = {each.key for each in first.records}
    if any({each.key for each in other.records} != keys for other in snapshots):
        raise Untrusted(
            f'the parts listed different mutants of "{target}" from the same sources',
            "Give every part the same kind of machine, with the same tools.",
        )
    snapshots += [known] if known else []
    best: dict[Key, Record] = {each.key: each for other in snapshots for each in other.records if each.verdict}
    for share in shares:
        best |= {each.key: each for each in share.snapshot.records if each.verdict and each.key in share.own}
    tests = {key: test for other in snapshots for key, test in other.tests.items()}
    return replace(
        first,
        records=[best.get(each.key, each) for each in first.records],
        tests=tests,
        fingerprints={key: _fingerprint(key, snapshots) for key in tests},
        test_tokens={key: token for other in snapshots for key, token in other.test_tokens.items()},
        pace=_pace(shares),
    )


def _fingerprint(test: str, snapshots: Sequence[Snapshot]) -> str:
    """A test that ran other code on another machine gets none, so that no later run counts it as unaffected."""
    found = {each.fingerprints.get(test, "") for each in snapshots}
    return found.pop() if len(found) == 1 else ""


def _pace(shares: Sequence[Share]) -> Pace:
    paces, counts = [share.snapshot.pace for share in shares], [len(share.tested) for share in shares]
    return Pace(
        fmean(each.start_up for each in paces), fmean([x.mutant for x in paces], counts if any(counts) else None)
    )
