"""`mutaflow stryker-net`: the front end for users of the old wrapper around one run of Stryker.NET.

It reads the wrapper's flags and variables, and the arguments that the wrapper passed on to
Stryker.NET. It runs them as a pipeline, and puts the reports and the log where the wrapper did.
"""

import json
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.compat import copies, translation
from mutaflow.languages.dotnet.config import parse_config, tree_path
from mutaflow.model.errors import Exit, GateFailed, UsageError
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts
from mutaflow.pipeline.arguments import Parser
from mutaflow.pipeline.running import execute
from mutaflow.reports import merged, outputs
from mutaflow.stage import Context
from mutaflow.system.console import say, warn
from mutaflow.system.files import stat_key
from mutaflow.system.run import OUTPUT

VARIABLES = {
    "sln": "SLN",
    "shim_project": "SHIM_PROJECT",
    "stryker_bin": "STRYKER_BIN",
    "logfile": "LOGFILE",
    "stryker_concurrency": "STRYKER_MUTANT_CONCURRENCY",
}
"""The environment variable that is read where a flag is left out."""
_WHOLE_REPORTS = (outputs.MERGED_JSON, outputs.MERGED_HTML)


@dataclass(frozen=True)
class WrapperFlags:
    """The wrapper's own flags."""

    sln: str | None
    shim_project: str | None
    stryker_bin: str | None
    logfile: str | None
    stryker_concurrency: str | None


def run(typed: WrapperFlags, argv: Sequence[str]) -> Exit:
    """Carries out the wrapper's command line. `argv` has the arguments that were meant for Stryker.NET."""
    flags = _with_variables(typed)
    forwarded = parse_forwarded(argv, warn)
    os.environ.update(_our_variables(typed, flags, forwarded.concurrency))

    solution = forwarded.solution or flags.sln
    tree = translation.tree_here(solution)
    copies.remove_old(tree, _copies_in(forwarded.output, (*_WHOLE_REPORTS, *outputs.PARTIAL)))

    keys = dict(forwarded.keys)
    if flags.shim_project:
        keys["test-projects"] = flags.shim_project
    config = parse_config(tree, keys, "the command line", ".", warn)
    config = config.over(translation.config_from(tree, forwarded.config_file))
    since = _since(forwarded.since, is_gate=bool(config.break_at))

    pipeline = translation.pipeline_of(tree, translation.targets_for(tree, config, solution))
    pipeline = translation.building_first(pipeline, flags.sln)
    if threshold := config.break_at:
        pipeline = translation.followed_by(pipeline, "report", lambda context: _gate(context, threshold))

    copies.withdraw(tree, (*outputs.WHOLE, *outputs.REVIEW) if since else outputs.PARTIAL)
    log = Path(flags.logfile or f"{OUTPUT}/wrapper.log")
    pipeline.tree.leave_out([tree_path(tree, str(log))])
    with following_logs(tree.root / OUTPUT / "logs", log) as last_lines:
        code = execute(pipeline, ["changed", f"--since={since}"] if since else ["report"])
        has_a_score = code in (Exit.OK, Exit.GATE_FAILED)
        last_lines += closing_lines(_counts(tree.root, is_partial=bool(since)) if has_a_score else None)

    if has_a_score:
        copies.make(tree, _copies_in(forwarded.output, outputs.PARTIAL if since else _WHOLE_REPORTS))
    return code


def worker_count(text: str | None, source: str) -> int | None:
    """A number of workers, from the flag or the variable that `source` names."""
    if not text:
        return None
    if not text.strip().isdecimal() or int(text) < 1:
        raise UsageError(f'{source} is "{text}"', "Give a whole number of 1 or more.")
    return int(text)


def _with_variables(typed: WrapperFlags) -> WrapperFlags:
    values = {name: getattr(typed, name) or os.environ.get(variable) for name, variable in VARIABLES.items()}
    return WrapperFlags(**values)


def _our_variables(typed: WrapperFlags, flags: WrapperFlags, forwarded_concurrency: int | None) -> dict[str, str]:
    """mutaflow's own variables for the tool and the workers. A forwarded `--concurrency` wins."""
    source = "--stryker-concurrency" if typed.stryker_concurrency else VARIABLES["stryker_concurrency"]
    own_concurrency = worker_count(flags.stryker_concurrency, source)
    if forwarded_concurrency and own_concurrency:
        warn(f"the forwarded --concurrency {forwarded_concurrency} overrides {source} {own_concurrency}")
    variables = {
        "MUTAFLOW_WORKERS": forwarded_concurrency or own_concurrency,
        "MUTAFLOW_STRYKER_NET": None if flags.stryker_bin == "dotnet" else flags.stryker_bin,
    }
    return {name: str(value) for name, value in variables.items() if value}


def _since(flag: str | None, *, is_gate: bool) -> str | None:
    """The git ref that a partial run starts from, or None for a whole run."""
    in_ci = os.environ.get("CI") == "true"
    since = flag or (None if in_ci else os.environ.get("STRYKER_SINCE_TARGET"))
    if since and is_gate:
        say(f"A threshold is about the whole project, so this run is not limited to the changes since {since}.")
        return None
    return since or None


def _copies_in(output: str | None, reports: Sequence[str]) -> dict[str, Path]:
    """Where Stryker.NET would put each report, given its `--output`."""
    return {path: Path(output, "reports", Path(path).name) for path in reports} if output else {}


def _gate(context: Context, threshold: float) -> None:
    score = merged.totals_of((context.root / outputs.AGGREGATE).read_bytes()).honest or 0
    if score < threshold:
        what = f"the honest score, {score:.2f}%, is below the threshold of {threshold:g}%"
        raise GateFailed(what, "Add tests.")


# The arguments that the wrapper passed on to Stryker.NET.

_CONFIG_FLAGS = {
    "project": ["-p"],
    "mutation-level": ["-l"],
    "test-runner": ["-t"],
    "configuration": [],
    "target-framework": [],
    "test-case-filter": [],
}
"""The flags that stand for the config key of the same name, with their short forms."""
_NEEDLESS_OPTIONS = ("--reporter -r", "--verbosity -V", "--threshold-high", "--threshold-low")
_NEEDLESS_SWITCHES = ("--log-to-file -L", "--diag", "--skip-version-check", "--break-on-initial-test-failure")
_UNSUPPORTED = (
    "--with-baseline",
    "--open-report -o",
    "--version -v",
    "--msbuild-path",
    "--dashboard-api-key",
    "--azure-fileshare-sas",
    "--s3-bucket-name",
    "--s3-endpoint",
    "--s3-region",
)
"""The flags that get a warning. The needless ones are taken in silence."""


@dataclass(frozen=True)
class Forwarded:
    """What the arguments for Stryker.NET say."""

    config_file: str | None
    keys: Mapping[str, object]
    """The flags that are settings, as a config file would give them."""
    solution: str | None
    concurrency: int | None
    output: str | None
    since: str | None


def parse_forwarded(argv: Sequence[str], warn: Callable[[str], None]) -> Forwarded:
    arguments = [_with_equals_sign(argument) for argument in argv if argument != "--"]
    given = vars(_stryker_parser().parse_args(arguments))
    for flags in _UNSUPPORTED:
        if given[flags] is not None:
            warn(f"{flags.split()[0]} has no effect under mutaflow")
    config_keys = (*_CONFIG_FLAGS, "mutate", "test-projects", "disable-bail")
    keys = {key: given[key] for key in config_keys if given[key]}
    if given["break_at"] is not None:
        keys["thresholds"] = {"break": given["break_at"]}
    return Forwarded(
        config_file=given["config_file"],
        keys=keys,
        solution=given["solution"],
        concurrency=worker_count(given["concurrency"], "--concurrency"),
        output=given["output"],
        since=given["since"],
    )


def _stryker_parser() -> Parser:
    parser = Parser(prog="mutaflow stryker-net", add_help=False)
    for key, short in _CONFIG_FLAGS.items():
        parser.add_argument(f"--{key}", *short, dest=key)
    for flags in ("--config-file -f", "--solution -s", "--concurrency -c", "--output -O", *_NEEDLESS_OPTIONS):
        parser.add_argument(*flags.split())
    parser.add_argument("--mutate", "-m", action="append")
    parser.add_argument("--test-project", "-tp", action="append", dest="test-projects")
    parser.add_argument("--disable-bail", action="store_true", dest="disable-bail")
    parser.add_argument("--break-at", "-b", type=int)
    parser.add_argument("--since", nargs="?", const="master")
    for flags in _NEEDLESS_SWITCHES:
        parser.add_argument(*flags.split(), action="store_true")
    for flags in _UNSUPPORTED:
        parser.add_argument(*flags.split(), nargs="?", const="", dest=flags)
    return parser


def _with_equals_sign(argument: str) -> str:
    """The argument as argparse takes it. Stryker.NET also takes `--flag:value`."""
    flag, colon, value = argument.partition(":")
    return f"{flag}={value}" if colon and flag.startswith("-") and "=" not in flag else argument


# The wrapper's one log, which people follow while the run goes on.

_SECONDS_BETWEEN_COPIES = 0.25
_STRYKERS_SCORE = re.compile(rb"(?m)^.*(unable to calculate a mutation score|It looks like all).*\n")
"""Stryker only makes the mutants here, so what it says of their score is not about this run."""


def closing_lines(counts: Counts | None) -> list[str]:
    """The end of the log, in the words of Stryker.NET for which people search it."""
    if counts is None:
        return ["", "The run failed, so there is no mutation score"]
    statuses = (Status.NO_COVERAGE, Status.KILLED, Status.SURVIVED, Status.TIMEOUT)
    score = f"The final mutation score is {counts.honest or 0:.2f} %"
    ending = score if counts.scored else "No mutant was scored, so there is no mutation score"
    return ["", *(f"{status.value}: {counts[status]}" for status in statuses), ending]


def _counts(root: Path, *, is_partial: bool) -> Counts:
    if not is_partial:
        return merged.totals_of((root / outputs.AGGREGATE).read_bytes())
    report = root / outputs.PARTIAL_JSON  # which is not written where no mutant has changed
    files = json.loads(report.read_bytes())["files"].values() if report.exists() else ()
    return Counts(Counter(Status(mutant["status"]) for file in files for mutant in file["mutants"]))


@contextmanager
def following_logs(folder: Path, logfile: Path) -> Iterator[list[str]]:
    """Copies to `logfile` whatever is written meanwhile to the logs in `folder`.

    The lines that are added to the value come last.
    """
    try:
        logfile.parent.mkdir(parents=True, exist_ok=True)
        sink = logfile.open("wb", buffering=0)
    except OSError as error:
        what = f"{logfile} cannot be written: {error.strerror}"
        raise UsageError(what, "Check --logfile and LOGFILE.") from None
    logs = _LogFollower(folder, logfile)
    done = threading.Event()

    def copy() -> None:
        with suppress(OSError):  # a full disk is for the run itself to report
            sink.write(logs.new_text())

    def follow() -> None:
        while not done.wait(_SECONDS_BETWEEN_COPIES):
            copy()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    last_lines: list[str] = []
    try:
        yield last_lines
    finally:
        done.set()
        thread.join()
        copy()
        with suppress(OSError):
            sink.write("".join(f"{line}\n" for line in last_lines).encode())
        sink.close()


class _LogFollower:
    """Reads the logs of a folder as they grow, less those that an earlier run left."""

    def __init__(self, folder: Path, own_log: Path) -> None:
        self._folder = folder
        self._own_log = own_log.resolve()
        self._earlier = {log: stat_key(log.stat()) for log in folder.glob("*.log")}
        self._offsets: dict[Path, int] = {}
        self._last_log: Path | None = None

    def new_text(self) -> bytes:
        """What was written since the last call, with a heading wherever the log changes."""
        pieces = []
        for log in sorted(self._folder.glob("*.log")):
            if log.resolve() == self._own_log or self._earlier.get(log) == stat_key(log.stat()):
                continue
            with log.open("rb") as file:
                file.seek(self._offsets.get(log, 0))
                piece = file.read()
                self._offsets[log] = file.tell()
            if piece and log != self._last_log:
                gap = b"\n" if self._last_log else b""
                pieces.append(b"%s== %s\n" % (gap, log.name.encode()))
                self._last_log = log
            pieces.append(_STRYKERS_SCORE.sub(b"", piece))
        return b"".join(pieces)
