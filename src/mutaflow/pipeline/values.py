"""The kinds of value that pipeline.yaml has: names, paths and options."""

import json
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PureWindowsPath

from mutaflow.model.validation import Node
from mutaflow.stage import Option

MAX_NAME_BYTES = 100
_FORBIDDEN = '<>:"/\\|?*='
_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{number}" for port in ("com", "lpt") for number in range(1, 10))}
KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
}


def named(node: Node, kind: str) -> dict[str, Node]:
    """A mapping whose keys become the names of tasks, files and folders, on any system."""
    seen: dict[str, str] = {}
    for name, each in node.mapping().items():
        if fault := _fault_of(name):
            raise each.error(f'the {kind} name "{name}" {fault}', "Use letters, digits, - and _.")
        if (first := seen.setdefault(name.casefold(), name)) != name:
            raise each.error(f'the {kind} names "{first}" and "{name}" differ only in case', "Rename one of them.")
    return node.mapping()


def _fault_of(name: str) -> str | None:
    if odd := [character for character in name if character in _FORBIDDEN or not character.isprintable()]:
        return f"holds {odd[0]!r}"
    if not (name[:1].isalnum() or name.startswith("_")) or name.endswith((".", " ")):
        return "must start with a letter or digit, and not end with a dot or space"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"is longer than {MAX_NAME_BYTES} bytes"
    return "is a device on Windows" if name.partition(".")[0].lower() in _DEVICES else None


def path(node: Node) -> str:
    """A path or glob, in its shortest form."""
    text = node.text()
    if not text.strip() or "\0" in text or "\n" in text:
        raise node.mismatch("a path", "Write one, relative to this file's folder.")
    if "\\" in text:
        forward = text.replace("\\", "/")
        raise node.error(f'the path "{text}" has backslashes', f'Write "{forward}".')
    if PureWindowsPath(text).anchor:
        raise node.error(f'the path "{text}" is absolute', "Write it relative to this file's folder.")
    negation = "!" if text.startswith("!") else ""
    return negation + posixpath.normpath(text.removeprefix("!"))


def paths(node: Node | None) -> tuple[str, ...]:
    return tuple(map(path, node.items())) if node else ()


def options(node: Node, declared: Mapping[str, Option]) -> dict[str, object]:
    """A stage's `with:`, checked and filled in."""
    given = node.fields(declared)
    return {name: option(given[name], each) if name in given else each.default for name, each in declared.items()}


def option(node: Node, declared: Option) -> object:
    value = from_text(node.text(), declared) if node.rendered else node.plain()
    if not fits(value, declared):
        raise node.mismatch(wanted(declared), declared.help or "Correct the value.")
    return value


def from_text(text: str, declared: Option) -> object:
    """What a template's or a flag's text stands for."""
    if declared.type is not str:
        with suppress(ValueError):
            return json.loads(text.lower() if declared.type is bool else text, parse_constant=str)
    return text


def fits(value: object, declared: Option) -> bool:
    if type(value) is not declared.type and (type(value), declared.type) != (int, float):
        return False
    low, high = declared.minimum, declared.maximum
    return not isinstance(value, int | float) or ((low is None or value >= low) and (high is None or value <= high))


def wanted(declared: Option) -> str:
    bounds = {"at least": declared.minimum, "at most": declared.maximum}
    limits = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    return KINDS[declared.type] + (f" of {limits}" if limits else "")
