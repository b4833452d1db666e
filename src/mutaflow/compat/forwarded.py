"""The arguments that the old wrapper passed on to Stryker.NET."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mutaflow.model.errors import UsageError
from mutaflow.pipeline.arguments import Parser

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


def parse(argv: Sequence[str], warn: Callable[[str], None]) -> Forwarded:
    given = vars(_parser().parse_args([_with_equals(each) for each in argv if each != "--"]))
    for flags in _UNSUPPORTED:
        if given[flags] is not None:
            warn(f"{flags.split()[0]} has no effect under mutaflow")
    keys = {key: given[key] for key in (*_SETTINGS, "mutate", "test-projects", "disable-bail") if given[key]}
    if given["break_at"] is not None:
        keys["thresholds"] = {"break": given["break_at"]}
    concurrency = workers(given["concurrency"], "--concurrency")
    return Forwarded(given["config_file"], keys, given["solution"], concurrency, given["output"], given["since"])


def workers(text: str | None, source: str) -> int | None:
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
