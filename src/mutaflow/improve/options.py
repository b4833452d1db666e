"""The `with:` of the improve stage, and what a command line adds to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from mutaflow.llm.settings import Settings, settings_of
from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Node, check, described

MOST_ROUNDS = 5
CLEAN_RUNS = 3
_Paths = Annotated[
    list[str],
    described(wanted="a list of paths", remedy="Write it like [src/Rules]."),
]


@dataclass(frozen=True)
class ImproveOptions:
    """The checked `with:` and flags of the improve stage."""

    llm: Settings
    paths: tuple[str, ...] = ()
    rounds: int = MOST_ROUNDS
    patience: int = 0
    """How many rounds in a row may kill nothing. One more such round ends the work on a file."""
    clean_runs: int = CLEAN_RUNS
    apply: bool = False
    retry: bool = False
    discard: bool = False
    names_a_provider: bool = True
    """Whether the user chose a provider. If not, `llm` has defaults, and nothing is asked."""

    def require_provider(self) -> None:
        if not self.names_a_provider:
            raise UsageError(
                "`improve` has no provider, and no code is sent anywhere by default",
                "Give the improve stage `with: {llm: {provider: anthropic}}` in pipeline.yaml, "
                "or pass --provider. With no provider, `mutaflow survivors` lists the work, "
                "and `mutaflow check` tests it.",
            )


def options_of(
    given: Mapping[str, object],
    flags: Mapping[str, object],
    where: str,
) -> ImproveOptions:
    """Checks what the stage's `OPTIONS` leave open: the `llm:` block, and the items of `paths`.

    `where` starts an error about a value that is not one of pipeline.yaml.
    """
    llm = given.get("llm")
    llm = llm if isinstance(llm, Mapping) else {}
    paths = check(Node.of(given.get("paths") or [], where, "paths"), _Paths)

    def number(key: str, default: int) -> int:
        value = given.get(key)
        return value if isinstance(value, int) else default

    return ImproveOptions(
        llm=settings_of(llm, where, Settings),
        paths=tuple(path.text() for path in paths.items()),
        rounds=number("rounds", ImproveOptions.rounds),
        patience=number("patience", ImproveOptions.patience),
        clean_runs=number("clean_runs", ImproveOptions.clean_runs),
        apply=bool(flags.get("apply")),
        retry=bool(flags.get("retry")),
        discard=bool(flags.get("discard")),
        names_a_provider=bool(llm.get("provider") or llm.get("command")),
    )
