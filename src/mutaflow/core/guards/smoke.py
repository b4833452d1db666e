"""The smoke gate: canaries before a long run, remembered until the tools, options or settings change."""

from pathlib import Path

from mutaflow.core.guards import canaries, record, refusals, sites
from mutaflow.core.reuse.ledger import Ledger
from mutaflow.core.reuse.survey import Survey, survey
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.system.console import red_flag, say
from mutaflow.system.files import digest_of, write_atomically
from mutaflow.system.run import Run


def before_a_run(run: Run, target: Target, tokens: int | None = None) -> None:
    """A short run goes without: the guards send for canaries if its verdicts give cause.

    `tokens` is the size of the run, where that is not the size of the sources.
    """
    today = survey(run, target)
    if has_passed(run, today) or Ledger(run.state, target.name).knows(today.state):
        return
    if tokens is None:
        tokens = sum(len(today.program.files[file].starts) for file in today.layout.sources)
    if today.engine.is_long(run, target, tokens):
        try:
            _attempt(run, today)
        except RunFailed:
            # If the project itself is broken, the run proper says so, with positions in the user's own text.
            say(f"{target.name}: the build or the tests failed with canaries in place; trying without")


def on_request(run: Run, target: Target) -> None:
    today = survey(run, target)
    refusals.require_sources(target, today.layout.sources, run.tree.files)
    _attempt(run, today)


def has_passed(run: Run, today: Survey) -> bool:
    marker = _marker(run, today.target)
    return marker.exists() and marker.read_bytes() == digest_of(today.setup).encode()


def remember_as_passed(run: Run, today: Survey) -> None:
    write_atomically(_marker(run, today.target), digest_of(today.setup))


def _attempt(run: Run, today: Survey) -> None:
    name, marker = today.target.name, _marker(run, today.target)
    marker.unlink(missing_ok=True)
    say(f"{name}: running canaries")
    try:
        proven = canaries.prove(run, today, sites.likely_covered(today))
    except Untrusted as refusal:
        red_flag(refusal.what)
        raise
    if proven:
        say(f"{name}: the canary that changes nothing survived, and the one that breaks its function died")
        record.passed(run, name, "Canaries", "one that changes nothing survived, and one that breaks its function died")
    else:
        say(f"{name}: no test ran a canary, so they prove nothing yet; the guards will judge the run itself")
    run.tree.require_unchanged(today.inputs)
    remember_as_passed(run, today)


def _marker(run: Run, target: Target) -> Path:
    return run.state / "smoke" / target.name
