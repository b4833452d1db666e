"""Reading the JSON, YAML and XML files that people keep in a repository."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, ParseError

from mutaflow.model.errors import UsageError


def read_mapping(root: Path, path: str) -> Mapping[str, object]:
    return parse_mapping(_read(root, path), path)


def parse_mapping(data: bytes, path: str) -> Mapping[str, object]:
    """A YAML file by its suffix, else JSON, where comments and trailing commas are allowed."""
    import yaml

    try:
        value = (yaml.safe_load(data) or {}) if path.endswith((".yml", ".yaml")) else _json(data.decode("utf-8-sig"))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise _unreadable(path, error) from None
    return mapping(value, path)


def read_xml(root: Path, path: str) -> Element:
    """Tags come without their namespace."""
    from defusedxml.ElementTree import fromstring

    try:
        document = cast(Element, fromstring(_read(root, path)))
    except (ParseError, ValueError, LookupError) as error:
        raise _unreadable(path, error) from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    return document


def mapping(value: object, where: str) -> Mapping[str, object]:
    if not isinstance(value, dict):
        raise UsageError(f"{where} must hold keys with values", 'Write it as {"key": value}.')
    return {str(key): each for key, each in value.items()}


def texts(value: object, where: str) -> tuple[str, ...]:
    """One text, a list of them, or nothing."""
    values = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise UsageError(f"{where} must be a text or a list of texts", "Put each value in quotes.")
    return tuple(filter(None, values))


def break_threshold(config: Mapping[str, object], where: str) -> float | None:
    """The value of `thresholds.break`, which both Strykers' configs write in the same way."""
    threshold = mapping(config.get("thresholds") or {}, f'{where}: "thresholds"').get("break")
    if not isinstance(threshold, int | float | None):
        remedy = "Write one from 0 to 100, with no quotes."
        raise UsageError(f'{where}: "thresholds.break" is not a number', remedy)
    return threshold


def decoded(data: bytes) -> str:
    """The text of a UTF-8 file, without its BOM. A byte that is not UTF-8 is replaced."""
    return data.decode("utf-8-sig", "replace")


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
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
