"""Writes exclusions into pipeline.yaml. It only inserts text, so comments and layout stay as they are."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from mutaflow.improve.exclusions import Exclusion
from mutaflow.model.errors import UsageError
from mutaflow.system.files import rewrite


def write(file: Path, exclusions: Sequence[Exclusion], scratch: Path) -> None:
    data = file.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    for each in exclusions:
        text = with_exclusion(text, each)
    rewrite(file, text.encode(encoding), scratch)


def with_exclusion(text: str, exclusion: Exclusion) -> str:
    """Refuses unless the result means what the text meant, with that one entry more."""
    wanted = json.loads(json.dumps(yaml.safe_load(text), default=str))
    with suppress(yaml.YAMLError, KeyError):
        wanted["targets"][exclusion.target].setdefault(exclusion.key, []).append(exclusion.entry)
        offset, addition = _addition(text, exclusion)
        edited = text[:offset] + addition.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[offset:]
        if _unordered(yaml.safe_load(edited), exclusion) == _unordered(wanted, exclusion):
            return edited
    raise UsageError(
        f'`{exclusion.key}` of target "{exclusion.target}" is shared through an anchor, so nothing was written',
        f"Add this to it yourself: {_entry(exclusion)}",
    )


def _addition(text: str, exclusion: Exclusion) -> tuple[int, str]:
    target = _fields(_fields(yaml.compose(text, yaml.SafeLoader))["targets"])[exclusion.target]
    fields, first_key = _fields(target), target.value[0][0]
    indent = " " * first_key.start_mark.column
    in_brackets = f"\n{indent}  {_entry(exclusion, ',')}\n{indent}  "
    if listed := fields.get(exclusion.key):
        if listed.flow_style:  # type: ignore[attr-defined]
            return text.index("[", listed.start_mark.index) + 1, in_brackets
        dash = " " * listed.start_mark.column
        return _end_of_line(text, listed.value[-1].end_mark.index), f"\n{dash}- {_entry(exclusion)}"
    if target.flow_style:  # type: ignore[attr-defined]
        return first_key.start_mark.index, f"{exclusion.key}: [{in_brackets}], "
    block = f"{exclusion.key}:\n{indent}  - {_entry(exclusion)}"
    if (project := fields.get("project")) and project.start_mark.index > first_key.start_mark.index:
        return _end_of_line(text, project.end_mark.index), f"\n{indent}{block}"
    return first_key.start_mark.index, f"{block}\n{indent}"


def _entry(exclusion: Exclusion, comma: str = "") -> str:
    return f"{json.dumps(exclusion.entry, ensure_ascii=False)}{comma}  # {exclusion.reason}"


def _fields(node: yaml.Node) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in node.value}


def _end_of_line(text: str, offset: int) -> int:
    return offset + len(text[offset:].partition("\n")[0].removesuffix("\r"))


def _unordered(document: object, exclusion: Exclusion) -> object:
    plain = json.loads(json.dumps(document, default=str))
    plain["targets"][exclusion.target][exclusion.key].sort(key=str)
    return plain
