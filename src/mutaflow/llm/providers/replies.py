"""A provider's raw reply, turned into types and into an Answer."""

from typing import Annotated, TypeVar

import msgspec

from mutaflow.llm.protocol import Answer

T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0)]
TRUNCATED = "the answer was truncated at its limit of tokens"
REFUSED = "the model refused"
NOT_JSON = "the answer is not a JSON object"
RETRIED_STATUSES = (408, 409, 429, *range(500, 600))


def decoded(text: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(text, type=shape)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def answer_in(text: str, cost: float) -> Answer:
    """A server that does not enforce the schema leaves the model free to put a Markdown fence around it."""
    value = decoded(text.strip().removeprefix("```json").strip("`"), dict[str, object])
    return Answer(value, cost, NOT_JSON if value is None else "")


def outage(failure: str, cost: float, retry_after: float | None = None) -> Answer:
    return Answer(None, cost, failure, reached=False, retry_after=retry_after)


def unreadable(text: str, worst: float) -> Answer:
    """What it cost is unknown, so it counts in full."""
    return outage(f"the reply is not the JSON that this provider sends: {text or 'it is empty'}", worst)


def timed_out(seconds: float, worst: float) -> Answer:
    """The service may yet finish, and bill it."""
    return outage(f"no answer came within `timeout` ({seconds:g} s)", worst)
