"""Reads the bytes of a YAML file into nodes that know their lines, and refuses one that is too large."""

import math
from typing import Any

import yaml

from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Node, Scalar

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 50_000
MAX_CHARACTERS = 4_000_000
"""This limit and `MAX_VALUES` count every alias as what it stands for."""

_TAG = "tag:yaml.org,2002:"
_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "alias": 'Put a value that starts with * in quotes, like "**/*.cs".',
    "escape": "Write paths with forward slashes.",
    "'`'": "Remove the Markdown fence.",
    "single document": "Remove the second `---`.",
}
"""The remedy for a syntax error, by words in PyYAML's message."""


def parse(data: bytes, file: str) -> Node:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{file}:1: the file is larger than {MAX_BYTES // 1024} KiB", "Use globs in place of lists.")
    try:
        return _YamlReader(data, file).document()
    except yaml.MarkedYAMLError as error:
        raise _malformed(error, data, file) from None
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise UsageError(f"{file}:{line}: this is not text: {error.reason}", "Save the file as UTF-8.") from None


def _malformed(error: yaml.MarkedYAMLError, data: bytes, file: str) -> UsageError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    began = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    cause = f"{error.context}{began}, {error.problem}" if error.context else str(error.problem)
    return UsageError(f"{file}:{line}: this is not valid YAML: {cause}", _remedy(cause, data))


def _remedy(cause: str, data: bytes) -> str:
    for words, hint in _HINTS.items():
        if words in cause:
            return hint
    if "\N{NO-BREAK SPACE}".encode() in data:
        return "Replace the no-break spaces in the file."
    return "Check the indentation, brackets and quotes."


def _comment_after(node: yaml.Node) -> str:
    end = node.end_mark
    following = (end.buffer or "")[end.pointer : end.pointer + 500]
    rest = following.replace("\r", "\n").partition("\n")[0].lstrip(" ,]")
    return rest.strip("#\0 ") if rest.startswith("#") else ""


class _YamlReader(yaml.SafeLoader):
    """PyYAML's parser, with our nodes in place of Python's values."""

    def __init__(self, data: bytes, file: str) -> None:
        super().__init__(data)
        self._file = file
        self._depth = self._values = self._characters = 0

    def document(self) -> Node:
        top = self.get_single_node()
        if top is None:
            raise self._error(1, "the file is empty", "Delete it, and run `mutaflow init`.")
        return self._convert(top, top.start_mark.line + 1, "", 1)

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        self._require_shallow(self._depth, self.line + 1)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def _convert(self, node: yaml.Node, line: int, path: str, depth: int) -> Node:
        self._require_shallow(depth, line)
        self._values += 1
        self._characters += len(path) + len(node.value)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            what = f"with its aliases expanded, the file is over {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            raise self._error(line, what, "Use fewer aliases.")
        if not node.tag.startswith(_TAG) or node.tag.startswith(f"{_TAG}python"):
            raise self._error(line, f'the tag "{node.tag}" means nothing here', "Put a value with ! in quotes.")
        if isinstance(node, yaml.MappingNode):
            return Node(self._mapping(node, path, depth), self._file, line, path)
        if isinstance(node, yaml.SequenceNode):
            items = [self._convert(item, item.start_mark.line + 1, path, depth + 1) for item in node.value]
            return Node(items, self._file, line, path)
        return Node(self._scalar(node), self._file, line, path, node.value, comment=_comment_after(node))

    def _mapping(self, node: yaml.Node, path: str, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in node.value:
            line, name = key.start_mark.line + 1, key.value
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(line, "a key must be text", "Put a value that starts with {{ in quotes.")
            if key.tag == f"{_TAG}merge":
                source = self._convert(value, line, path, depth + 1)
                for mapping in source.value if isinstance(source.value, list) else [source]:
                    merged = mapping.mapping() | merged
            elif name in own:
                what = f'duplicate key "{name}", first given on line {own[name].line}'
                raise self._error(line, what, "Remove or rename one of the two.")
            else:
                own[name] = self._convert(value, line, f"{path}.{name}" if path else name, depth + 1)
        return merged | own

    def _scalar(self, node: yaml.Node) -> Scalar:
        """The value of a scalar. As in YAML 1.2, `off`, `no` and dates are text: Stryker has such options."""
        kind, text = node.tag.removeprefix(_TAG), str(node.value)
        if kind == "null":
            return None
        if kind == "bool":
            return {"true": True, "false": False}.get(text.lower(), text)
        try:
            number = {"int": int, "float": float}[kind](text)
            return number if math.isfinite(number) else text
        except (KeyError, ValueError, OverflowError):
            return text

    def _require_shallow(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            what = f"values are nested more than {MAX_DEPTH} deep"
            raise self._error(line, what, "Flatten them, and let no alias hold itself.")

    def _error(self, line: int, what: str, remedy: str) -> UsageError:
        return UsageError(f"{self._file}:{line}: {what}", remedy)
