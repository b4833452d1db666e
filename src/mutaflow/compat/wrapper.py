"""The old wrapper around one run of Stryker.NET."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.compat import copies, forwarded, logfile, translation
from mutaflow.languages.dotnet import stryker_config
from mutaflow.model.errors import Exit, GateFailed
from mutaflow.pipeline.running import execute
from mutaflow.reports import digests, outputs
from mutaflow.stage import Context
from mutaflow.system.console import say, warn
from mutaflow.system.run import OUTPUT

VARIABLES = {
    "sln": "SLN",
    "shim_project": "SHIM_PROJECT",
    "stryker_bin": "STRYKER_BIN",
    "logfile": "LOGFILE",
    "stryker_concurrency": "STRYKER_MUTANT_CONCURRENCY",
}
"""The variable that stands in for each flag."""
_WHOLE = (outputs.MERGED_JSON, outputs.MERGED_HTML)


@dataclass(frozen=True)
class Settings:
    sln: str | None
    shim_project: str | None
    stryker_bin: str | None
    logfile: str | None
    stryker_concurrency: str | None


def run(flags: Settings, argv: Sequence[str]) -> Exit:
    own = Settings(**{name: getattr(flags, name) or os.environ.get(each) for name, each in VARIABLES.items()})
    theirs = forwarded.parse(argv, warn)
    os.environ.update(_variables(flags, own, theirs.concurrency))
    solution = theirs.solution or own.sln
    tree = translation.tree_here(solution)
    copies.prepare(tree, _copies_in(theirs.output, (*_WHOLE, *outputs.PARTIAL)))
    keys = {**theirs.keys, **({"test-projects": own.shim_project} if own.shim_project else {})}
    config = stryker_config.parse(tree, keys, "the command line", ".", warn)
    config = config.over(translation.config_from(tree, theirs.config_file))
    since = _since(theirs.since, is_gate=bool(config.break_at))
    reports = _copies_in(theirs.output, outputs.PARTIAL if since else _WHOLE)
    pipeline = translation.pipeline_of(tree, translation.targets_for(tree, config, solution))
    pipeline = translation.building_first(pipeline, own.sln)
    if least := config.break_at:
        pipeline = translation.followed_by(pipeline, "report", lambda context: _gate(context, least))
    copies.withdraw(tree, (*outputs.WHOLE, *outputs.REVIEW) if since else outputs.PARTIAL)
    log = Path(own.logfile or f"{OUTPUT}/wrapper.log")
    pipeline.tree.leave_out([stryker_config.relative(tree, str(log))])
    with logfile.following(tree.root / OUTPUT / "logs", log):
        code = execute(pipeline, ["changed", f"--since={since}"] if since else ["report"])
    if code in (Exit.OK, Exit.GATE_FAILED):
        copies.make(tree, reports)
    return code


def _variables(flags: Settings, own: Settings, concurrency: int | None) -> dict[str, str]:
    """Our own variables for the tool and the workers. A forwarded concurrency wins."""
    source = "--stryker-concurrency" if flags.stryker_concurrency else VARIABLES["stryker_concurrency"]
    explicit = forwarded.workers(own.stryker_concurrency, source)
    if concurrency and explicit:
        warn(f"the forwarded --concurrency {concurrency} overrides {source} {explicit}")
    tool = None if own.stryker_bin == "dotnet" else own.stryker_bin
    chosen = {"MUTAFLOW_WORKERS": concurrency or explicit, "MUTAFLOW_STRYKER_NET": tool}
    return {name: str(value) for name, value in chosen.items() if value}


def _since(flag: str | None, *, is_gate: bool) -> str | None:
    """The ref that a partial run starts from."""
    since = flag or (None if os.environ.get("CI") == "true" else os.environ.get("STRYKER_SINCE_TARGET"))
    if since and is_gate:
        say(f"A threshold is about the whole project, so this run is not limited to the changes since {since}.")
        return None
    return since or None


def _copies_in(output: str | None, reports: Sequence[str]) -> dict[str, Path]:
    return {path: Path(output, "reports", Path(path).name) for path in reports} if output else {}


def _gate(context: Context, least: float) -> None:
    score = digests.totals_of((context.root / outputs.AGGREGATE).read_bytes()).honest or 0
    if score < least:
        raise GateFailed(f"the honest score, {score:.2f}%, is below the threshold of {least:g}%", "Add tests.")
