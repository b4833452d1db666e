"""The versioned JSON in which a plan and a part travel between machines."""

import json
from dataclasses import asdict
from typing import Any, TypeVar

import msgspec

VERSION = 1

T = TypeVar("T")


def encode(value: Any) -> bytes:
    """`value` is a dataclass."""
    return json.dumps({"version": VERSION, **asdict(value)}, separators=(",", ":")).encode()


def decode(data: bytes, kind: type[T]) -> T:
    """Raises ValueError."""
    found = json.loads(data)
    if (version := found.get("version") if isinstance(found, dict) else None) != VERSION:
        raise ValueError(f"it has format version {version}, and this mutaflow reads version {VERSION}")
    try:
        return msgspec.convert(found, kind)
    except msgspec.ValidationError as error:  # a ValueError only in newer releases of msgspec
        raise ValueError(error) from None
