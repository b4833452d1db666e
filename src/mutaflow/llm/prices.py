"""What tokens cost, and the most that a question can."""

import json
from typing import Annotated

from msgspec import Meta

from mutaflow.llm.protocol import Question
from mutaflow.model.validation import Keys

CACHE_WRITE_FACTOR = 2
"""The most that a token written to a prompt cache costs, as a multiple of a plain one."""
_FRAMING_TOKENS = 1000
"""For what a service adds to a question: roles, and its own instructions about the schema."""


class Prices(Keys, frozen=True):
    """Dollars for a million tokens."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6

    def worst_case(self, question: Question, framing: int = _FRAMING_TOKENS) -> float:
        """A token is never shorter than a byte."""
        text = question.system + question.prompt + json.dumps(question.schema)
        return self.of(len(text.encode(errors="replace")) + framing, question.max_tokens)


LISTED = {
    "claude-haiku-4-5": Prices(1, 5),
    "claude-haiku-4-5-20251001": Prices(1, 5),
    "claude-sonnet-4-5": Prices(3, 15),
    "claude-sonnet-4-6": Prices(3, 15),
    "claude-opus-4-5": Prices(5, 25),
    "claude-opus-4-6": Prices(5, 25),
}
