"""The `llm:` block of the extras stage.

It is checked as a command starts, so it imports nothing else of this package.
"""

from typing import Annotated

from msgspec import Meta

from mutaflow.llm.settings import KEYS, Settings
from mutaflow.model.validation import described

_Count = Annotated[int, Meta(ge=1)]
_Amount = Annotated[float, Meta(ge=0)]


class LlmMutantOptions(Settings, frozen=True):
    """The provider's settings, and how much a model is asked for mutants."""

    enabled: Annotated[
        bool,
        described("Off also means that stored proposals are not used."),
    ] = False
    frozen: Annotated[bool, described("Use the stored proposals, and ask no model.")] = False
    functions_per_file: Annotated[
        _Count,
        described("The most new functions of one file in one run."),
    ] = 10
    proposals_per_function: Annotated[_Count, described("How many the model is asked for.")] = 20
    min_risk: Annotated[_Amount, described("A function with less risk is not sent.")] = 1.0
    min_yield: Annotated[
        _Amount,
        described("Asking stops once a call gives fewer mutants, on average."),
    ] = 0.1
    yield_window: Annotated[
        _Count,
        described("How many of the last calls that average is of."),
    ] = 20

    @property
    def settings(self) -> Settings:
        """The provider's settings alone. Targets for which they are equal share one budget."""
        return Settings(**{key: getattr(self, key) for key in KEYS})
