"""A value of pipeline.yaml that knows its line, and can say what is wrong with it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from mutaflow.model.errors import UsageError, did_you_mean

Scalar = str | int | float | bool | None


def suggestion(wrong: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := did_you_mean(wrong, names) or did_you_mean(wrong.lower(), names):
        return close
    return f"Choose from: {', '.join(names)}." if names else "Remove it."


@dataclass(frozen=True)
class Node:
    value: dict[str, Node] | list[Node] | Scalar
    file: str
    line: int
    path: str = ""
    """The keys that lead here, such as `stages.verify.needs`."""
    spelling: str = ""
    """A scalar as it was written."""
    rendered: bool = False
    """Whether a template made it. Such text may stand for a number."""
    comment: str = ""
    """What follows a scalar on its line."""

    @property
    def label(self) -> str:
        return f'"{self.path}"' if self.path else "the file"

    def error(self, what: str, remedy: str = "") -> UsageError:
        return UsageError(f"{self.file}:{self.line}: {what}", remedy)

    def mismatch(self, wanted: str, remedy: str) -> UsageError:
        kinds: dict[type, str] = {dict: "a mapping", list: "a list", str: f'the text "{self.value}"'}
        found = "empty" if self.value is None else kinds.get(type(self.value), self.spelling)
        return self.error(f"{self.label} must be {wanted}, but is {found}", remedy)

    def mapping(self) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self.mismatch("a mapping", "Write `key: value` lines below it, or {} for none.")
        return self.value

    def fields(self, known: Collection[str], required: Sequence[str] = ()) -> dict[str, Node]:
        """A mapping with no other keys than these."""
        found = self.mapping()
        for key, node in found.items():
            if key not in known:
                raise node.error(f'{self.label} has the unknown key "{key}"', suggestion(key, known))
        for key in required:
            if key not in found:
                raise self.error(f'{self.label} lacks the key "{key}"', f"Add `{key}:` to it.")
        return found

    def items(self) -> list[Node]:
        if not isinstance(self.value, list):
            raise self.mismatch("a list", f"Write it in brackets: [{self.spelling}].")
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.mismatch("text", "Write one value, in quotes.")
        return self.value

    def choice(self, known: Collection[str]) -> str:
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
