"""The old wrapper around one run of Stryker.NET."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.compat import copies, translation
from mutaflow.languages.dotnet import stryker_config
from mutaflow.model.errors import Exit, GateFailed, UsageError
from mutaflow.pipeline.arguments import Parser
from mutaflow.pipeline.running import execute
from mutaflow.reports import digests, outputs
from mutaflow.stage import Context
from mutaflow.system.console import say, warn
from mutaflow.system.run import OUTPUT
from mutaflow.system.tree import stamp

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
class WrapperFlags:
    sln: str | None
    shim_project: str | None
    stryker_bin: str | None
    logfile: str | None
    stryker_concurrency: str | None


def run(flags: WrapperFlags, argv: Sequence[str]) -> Exit:
    own = WrapperFlags(**{name: getattr(flags, name) or os.environ.get(each) for name, each in VARIABLES.items()})
    theirs = parse_forwarded(argv, warn)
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
    with following_logs(tree.root / OUTPUT / "logs", log):
        code = execute(pipeline, ["changed", f"--since={since}"] if since else ["report"])
    if code in (Exit.OK, Exit.GATE_FAILED):
        copies.make(tree, reports)
    return code


def _variables(flags: WrapperFlags, own: WrapperFlags, concurrency: int | None) -> dict[str, str]:
    """Our own variables for the tool and the workers. A forwarded concurrency wins."""
    source = "--stryker-concurrency" if flags.stryker_concurrency else VARIABLES["stryker_concurrency"]
    explicit = worker_count(own.stryker_concurrency, source)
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


# The arguments that the old wrapper passed on to Stryker.NET.


_SETTINGS = {
    "project": ["-p"],
    "mutation-level": ["-l"],
    "test-runner": ["-t"],
    "configuration": [],
    "target-framework": [],
    "test-case-filter": [],
}
"""Flags that stand for the config key of the same name, with their short forms."""
_NEEDLESS = ("--reporter -r", "--verbosity -V", "--threshold-high", "--threshold-low")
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


@dataclass(frozen=True)
class Forwarded:
    config_file: str | None
    keys: Mapping[str, object]
    """As a config file would give them."""
    solution: str | None
    concurrency: int | None
    output: str | None
    since: str | None


def parse_forwarded(argv: Sequence[str], warn: Callable[[str], None]) -> Forwarded:
    given = vars(_parser().parse_args([_with_equals(each) for each in argv if each != "--"]))
    for flags in _UNSUPPORTED:
        if given[flags] is not None:
            warn(f"{flags.split()[0]} has no effect under mutaflow")
    keys = {key: given[key] for key in (*_SETTINGS, "mutate", "test-projects", "disable-bail") if given[key]}
    if given["break_at"] is not None:
        keys["thresholds"] = {"break": given["break_at"]}
    concurrency = worker_count(given["concurrency"], "--concurrency")
    return Forwarded(given["config_file"], keys, given["solution"], concurrency, given["output"], given["since"])


def worker_count(text: str | None, source: str) -> int | None:
    """A number of workers, from a flag or a variable."""
    if not text:
        return None
    if not text.strip().isdecimal() or int(text) < 1:
        raise UsageError(f'{source} is "{text}"', "Give a whole number of 1 or more.")
    return int(text)


def _parser() -> Parser:
    parser = Parser(prog="mutaflow stryker-net", add_help=False)
    for key, short in _SETTINGS.items():
        parser.add_argument(f"--{key}", *short, dest=key)
    for flags in ("--config-file -f", "--solution -s", "--concurrency -c", "--output -O", *_NEEDLESS):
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


def _with_equals(argument: str) -> str:
    """Stryker.NET also takes `--flag:value`."""
    flag, colon, value = argument.partition(":")
    return f"{flag}={value}" if colon and flag.startswith("-") and "=" not in flag else argument


# The old wrapper's one log, which people follow while the run goes on.


_SECONDS = 0.25


@contextmanager
def following_logs(folder: Path, logfile: Path) -> Iterator[None]:
    """Joins what is written meanwhile to the logs in `folder`, with a heading whenever another one speaks."""
    try:
        logfile.parent.mkdir(parents=True, exist_ok=True)
        sink = logfile.open("wb", buffering=0)
    except OSError as error:
        raise UsageError(f"{logfile} cannot be written: {error.strerror}", "Check --logfile and LOGFILE.") from None
    logs, done = _Logs(folder, logfile), threading.Event()

    def copy() -> None:
        with suppress(OSError):  # a full disk is for the run itself to report
            sink.write(logs.news())

    def follow() -> None:
        while not done.wait(_SECONDS):
            copy()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        copy()
        sink.close()


class _Logs:
    def __init__(self, folder: Path, but: Path) -> None:
        self._folder, self._but = folder, but.resolve()
        self._older = {log: stamp(log.stat()) for log in folder.glob("*.log")}
        self._read: dict[Path, int] = {}
        self._last: Path | None = None

    def news(self) -> bytes:
        pieces = []
        for log in sorted(self._folder.glob("*.log")):
            if log.resolve() == self._but or self._older.get(log) == stamp(log.stat()):
                continue
            with log.open("rb") as file:
                file.seek(self._read.get(log, 0))
                piece, self._read[log] = file.read(), file.tell()
            if piece and log != self._last:
                pieces.append(b"%s== %s\n" % (b"\n" if self._last else b"", log.name.encode()))
                self._last = log
            pieces.append(piece)
        return b"".join(pieces)
