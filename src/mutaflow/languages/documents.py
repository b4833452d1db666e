"""The parsers of the JSON, YAML and XML files that people keep in a repository.

Every command loads this module, so each parser is imported when it is first needed.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mutaflow.model.errors import UsageError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def read_mapping(root: Path, path: str) -> Mapping[str, object]:
    return parse_mapping(_read(root, path), path)


def parse_mapping(data: bytes, path: str) -> Mapping[str, object]:
    """The keys of a YAML or a JSON file. JSON may have comments and trailing commas."""
    import yaml

    try:
        value = (yaml.safe_load(data) or {}) if is_yaml(path) else _json(data)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise _unreadable(path, error) from None
    return mapping(value, path)


def is_yaml(path: str) -> bool:
    return path.endswith((".yml", ".yaml"))


def read_xml(root: Path, path: str) -> "Element":
    try:
        return parse_xml(_read(root, path))
    except ValueError as error:
        raise _unreadable(path, error) from None


def parse_xml(data: bytes) -> "Element":
    """The root of an XML document, whose tags lose their namespace. It raises ValueError."""
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        document = cast("Element", fromstring(data))
    except (ParseError, LookupError) as error:  # the latter is for an unknown encoding
        raise ValueError(str(error)) from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    return document


def mapping(value: object, where: str) -> Mapping[str, object]:
    if not isinstance(value, dict):
        raise UsageError(f"{where} must hold keys with values", 'Write it as {"key": value}.')
    return {str(key): item for key, item in value.items()}


def texts(value: object, where: str) -> tuple[str, ...]:
    """The texts in a value that may be one text, a list of them, or nothing."""
    values = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise UsageError(f"{where} must be a text or a list of texts", "Put each value in quotes.")
    return tuple(filter(None, values))


def break_threshold(config: Mapping[str, object], where: str) -> float | None:
    """The value of `thresholds.break`, which both Strykers' configs write in the same way."""
    threshold = mapping(config.get("thresholds") or {}, f'{where}: "thresholds"').get("break")
    if threshold is None:
        return None
    if not (isinstance(threshold, int | float) and 0 <= threshold <= 100):
        remedy = "Write one, with no quotes."
        raise UsageError(f'{where}: "thresholds.break" is not a number from 0 to 100', remedy)
    return threshold


def decoded(data: bytes) -> str:
    """The text of a UTF-8 file, without its BOM. A byte that is not UTF-8 is replaced."""
    return data.decode("utf-8-sig", "replace")


def _json(data: bytes) -> object:
    text = data.decode("utf-8-sig")
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        if not text:
            raise ValueError("it is empty") from None
        import json5  # hundreds of times slower, so only for the files that need it

        return json5.loads(text)


def _read(root: Path, path: str) -> bytes:
    try:
        return (root / path).read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}", "Check the path.") from None


def _unreadable(path: str, error: Exception) -> UsageError:
    if isinstance(error, UnicodeError):
        return UsageError(f"{path} is not UTF-8", "Save it as UTF-8.")
    cause = " ".join(str(error).replace("<string>:", "line ").split())
    return UsageError(f"{path} does not parse: {cause}", "Mend the file.")
