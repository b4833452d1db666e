"""The `llm:` block of the extras stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from mutaflow.llm.block import Block, without_nulls
from mutaflow.llm.settings import Settings, settings_of
from mutaflow.model.errors import UsageError


@dataclass(frozen=True)
class Options:
    enabled: bool = False
    frozen: bool = False
    """Replay what is stored, and ask nothing."""
    functions_per_file: int = 10
    """The most new ones in one run."""
    proposals_per_function: int = 20
    """How many the model is asked for."""
    min_risk: float = 1.0
    min_yield: float = 0.1
    """Asking stops once the last `yield_window` calls gave fewer mutants than this, on average."""
    yield_window: int = 20
    settings: Settings = field(default_factory=Settings)


def options_of(given: object, where: str) -> Options:
    """`where` starts each error."""
    if not isinstance(given, Mapping):
        raise UsageError(f"{where} must be a mapping", "Write it like {enabled: true}.")
    block = Block(without_nulls(given), where)
    return Options(
        enabled=block.flag("enabled", Options.enabled),
        frozen=block.flag("frozen", Options.frozen),
        functions_per_file=block.whole("functions_per_file", Options.functions_per_file, 1),
        proposals_per_function=block.whole("proposals_per_function", Options.proposals_per_function, 1),
        min_risk=block.number("min_risk", Options.min_risk, 0),
        min_yield=block.number("min_yield", Options.min_yield, 0),
        yield_window=block.whole("yield_window", Options.yield_window, 1),
        settings=settings_of(given, where, [each.name for each in fields(Options) if each.name != "settings"]),
    )
