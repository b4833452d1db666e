"""The one validator of settings: pipeline.yaml, a stage's `with:` and flags, and Stryker's keys.

What a setting may be is written as a type, and msgspec decides whether a value fits it. msgspec's
messages name no line and no remedy, so they are never shown. When a value does not fit, we walk
down to the innermost part that does not, and word the error from that part's type:

    pipeline.yaml:14: "stages.verify.with" has the unknown key "minscore". Did you mean "min_score"?
"""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from mutaflow.model.errors import UsageError, did_you_mean

T = TypeVar("T")
Scalar = str | int | float | bool | None

KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
}
"""The kinds of value that YAML has, in the words of our errors."""


@dataclass(frozen=True)
class Node:
    """A value that knows where it was written."""

    value: dict[str, Node] | list[Node] | Scalar
    source: str
    """The file's name, or a phrase such as `the command line`."""
    line: int = 0
    """0 if the source has no lines."""
    path: str = ""
    """The keys that lead here, such as `stages.verify.needs`."""
    spelling: str = ""
    """A scalar as it was written."""
    rendered: bool = False
    """Whether a template made it. Such text may stand for a value of another kind."""
    comment: str = ""
    """The comment that follows a scalar on its line."""

    @classmethod
    def of(cls, data: object, source: str, path: str = "", line: int = 0) -> Node:
        """The node of plain data. Data that came from pipeline.yaml keeps its place there."""
        if isinstance(data, _LocatedDict | _LocatedList):
            return data.node
        if isinstance(data, Mapping):
            prefix = f"{path}." if path else ""
            keys = {str(key): cls.of(part, source, f"{prefix}{key}", line) for key, part in data.items()}
            return cls(keys, source, line, path)
        if isinstance(data, list | tuple):
            return cls([cls.of(item, source, path, line) for item in data], source, line, path)
        if not isinstance(data, Scalar) or (isinstance(data, float) and not math.isfinite(data)):
            return cls(str(data), source, line, path, str(data))
        return cls(data, source, line, path, data if isinstance(data, str) else json.dumps(data))

    @property
    def label(self) -> str:
        return f'"{self.path}"' if self.path else "the file"

    def error(self, what: str, remedy: str = "") -> UsageError:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return UsageError(f"{place}: {what}", remedy)

    def mismatch(self, wanted: str, remedy: str, *, quote: bool = True) -> UsageError:
        """The error for a value of the wrong kind. Without `quote`, it does not repeat the value."""
        if not quote:
            return self.error(f"{self.label} must be {wanted}", remedy)
        if self.value is None or self.value == []:
            found = "empty"
        elif isinstance(self.value, str):
            found = f'the text "{self.value}"'
        else:
            found = KINDS[type(self.value)] if isinstance(self.value, dict | list) else self.spelling
        return self.error(f"{self.label} must be {wanted}, but is {found}", remedy)

    def mapping(self) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise _mismatch(self, dict)
        return self.value

    def items(self) -> list[Node]:
        if not isinstance(self.value, list):
            raise _mismatch(self, list)
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise _mismatch(self, str)
        return self.value

    def choice(self, known: Collection[str]) -> str:
        """Text that is one of these names."""
        if self.text() not in known:
            raise self.error(f'{self.label} cannot be "{self.value}"', suggestion(self.text(), known))
        return self.text()

    def plain(self) -> object:
        """The value with no lines, as JSON can hold it."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def located(self) -> object:
        """Like `plain`, but `Node.of` leads from a mapping or a list back to this node.

        So a block that only its own stage checks, such as `llm:`, still has errors with lines.
        """
        data = self.plain()
        if not isinstance(data, dict | list):
            return data
        located = _LocatedDict(data) if isinstance(data, dict) else _LocatedList(data)
        located.node = self
        return located

    def nearest(self, keys: Iterable[str | int]) -> Node:
        """The value that these keys lead to, or the last one on the way that exists."""
        node = self
        for key in keys:
            if isinstance(node.value, dict) and key in node.value:
                node = node.value[str(key)]
            elif isinstance(node.value, list) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
            else:
                break
        return node


class _LocatedDict(dict[str, object]):
    node: Node


class _LocatedList(list[object]):
    node: Node


class Keys(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of a mapping that has certain keys, and no others."""


def described(description: str = "", *, wanted: str = "", remedy: str = "") -> msgspec.Meta:
    """An annotation with the words for a type: for the JSON schema, and for an error.

    `wanted` completes "must be". A list that has it is named as a whole, whichever item is wrong.
    """
    return msgspec.Meta(description=description or None, extra={"wanted": wanted, "remedy": remedy})


def fits(value: object, kind: Any) -> bool:
    """Whether plain data is of this type."""
    try:
        msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeEncodeError, OverflowError, SystemError):
        return False  # msgspec 0.20 wraps its overflow in a SystemError
    return True


def check(node: Node, kind: Any, *, quote: bool = True) -> Node:
    """Raises UsageError unless the node is of this type. Returns it with its templates' text read.

    Pass `quote=False` where a wrong value may be a secret that was pasted in the wrong place.
    """
    node = _with_rendered_text_read(node, kind)
    if not fits(node.plain(), kind):
        raise _mistake(node, kind, quote)
    return node


def convert(node: Node, kind: type[T], *, quote: bool = True) -> T:
    """The node as a value of this type. It raises as `check` does."""
    return msgspec.convert(check(node, kind, quote=quote).plain(), kind)


def from_text(text: str, kind: Any) -> object:
    """The value that a flag's or a template's text stands for where this type is wanted."""
    if not fits(text, kind):
        is_boolean = text.strip().lower() in ("true", "false")
        with suppress(ValueError, RecursionError):
            return json.loads(text.lower() if is_boolean else text, parse_constant=str)
    return text


def wanted(kind: Any) -> str:
    """A type in words that complete "must be", such as `a whole number of at least 1`."""
    shape = _Shape.of(kind)
    if words := shape.hint("wanted"):
        return words
    if shape.base is Literal:
        return f"one of {', '.join(map(str, shape.arguments))}"
    if shape.base is Union:
        return " or ".join(map(wanted, shape.arguments))
    limits = [f"at least {meta.ge:g}" for meta in shape.metas if meta.ge is not None]
    limits += [f"at most {meta.le:g}" for meta in shape.metas if meta.le is not None]
    return KINDS[shape.base] + (f" of {' and '.join(limits)}" if limits else "")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = list(known)
    if close := did_you_mean(wrong, names) or did_you_mean(wrong.lower(), names):
        return close
    return f"Choose from: {', '.join(names)}." if names else "Remove it."


@dataclass(frozen=True)
class _Shape:
    """A type, taken apart."""

    base: Any
    """One of `KINDS`, `Literal`, `Union` or `Any`."""
    arguments: tuple[Any, ...]
    metas: tuple[msgspec.Meta, ...]
    fields: Mapping[str, msgspec.structs.FieldInfo] | None = None
    """The keys of a `Keys` class."""

    @classmethod
    def of(cls, kind: Any, metas: tuple[msgspec.Meta, ...] = ()) -> _Shape:
        origin, arguments = get_origin(kind) or kind, get_args(kind)
        if origin is Annotated:
            return cls.of(arguments[0], (*metas, *arguments[1:]))
        if origin in (Union, UnionType):
            members = tuple(member for member in arguments if member not in (NoneType, msgspec.UnsetType))
            return cls(Union, members, metas) if members[1:] else cls.of(members[0], metas)
        if isinstance(origin, type) and issubclass(origin, msgspec.Struct):
            return cls(dict, (), metas, _fields_of(origin))
        return cls(list if origin is tuple else origin, arguments, metas)

    def hint(self, name: str) -> str:
        """The `wanted` or the `remedy` that `described` gave the type."""
        return next((meta.extra[name] for meta in self.metas if meta.extra and meta.extra[name]), "")

    def parts(self, node: Node) -> Iterator[tuple[str | int, Node, Any]]:
        """The key or index, the node and the type of each part of a node that this type has a place for."""
        if isinstance(node.value, dict) and self.fields is not None:
            yield from ((key, part, self.fields[key].type) for key, part in node.value.items() if key in self.fields)
        elif isinstance(node.value, dict) and self.base is dict and self.arguments:
            yield from ((key, part, self.arguments[1]) for key, part in node.value.items())
        elif isinstance(node.value, list) and self.base is list and self.arguments:
            yield from ((index, part, self.arguments[0]) for index, part in enumerate(node.value))


@lru_cache(maxsize=64)  # each load of a pipeline makes new types for the options of its stages
def _fields_of(struct: type[msgspec.Struct]) -> Mapping[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}


def _with_rendered_text_read(node: Node, kind: Any) -> Node:
    if node.rendered:
        value = from_text(node.text(), kind)
        return node if isinstance(value, str) else Node.of(value, node.source, node.path, node.line)
    if not isinstance(node.value, dict | list):
        return node
    parts: Any = node.value.copy()
    for key, part, part_kind in _Shape.of(kind).parts(node):
        parts[key] = _with_rendered_text_read(part, part_kind)
    return replace(node, value=parts)


def _mistake(node: Node, kind: Any, quote: bool) -> UsageError:
    """The error for a node that does not fit its type. It is about the innermost part that is wrong."""
    shape = _Shape.of(kind)
    if isinstance(node.value, dict) and shape.fields is not None:
        for key, part in node.value.items():
            if key not in shape.fields:
                return part.error(f'{node.label} has the unknown key "{key}"', suggestion(key, shape.fields))
        for key, field in shape.fields.items():
            if field.required and key not in node.value:
                return node.error(f'{node.label} lacks the key "{key}"', f"Add `{key}:` to it.")

    for place, part, part_kind in () if shape.hint("wanted") else shape.parts(node):
        if not fits(part.plain(), part_kind):
            path = f"{part.path}[{place}]" if isinstance(place, int) else part.path
            return _mistake(replace(part, path=path), part_kind, quote)

    if shape.base is Literal and isinstance(node.value, str):
        choices = map(str, shape.arguments)
        return node.error(f'{node.label} cannot be "{node.value}"', suggestion(node.value, choices))
    return _mismatch(node, kind, quote)


def _mismatch(node: Node, kind: Any, quote: bool = True) -> UsageError:
    shape = _Shape.of(kind)
    usual_remedies = {
        dict: "Write `key: value` lines below it, or {} for none.",
        list: f"Write it in brackets: [{node.spelling if quote else '...'}].",
        str: "Write one value, in quotes.",
    }
    remedy = shape.hint("remedy") or usual_remedies.get(shape.base, "Correct the value.")
    return node.mismatch(wanted(kind), remedy, quote=quote)
