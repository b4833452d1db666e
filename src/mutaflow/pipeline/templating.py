"""Fills in the Jinja2 templates among the values of pipeline.yaml, in a sandbox."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mutaflow.model.config import Slice, Target
from mutaflow.model.validation import Node, suggestion
from mutaflow.system.run import OUTPUT

if TYPE_CHECKING:
    from jinja2 import Template

Variables = Mapping[str, object]


class _Named(str):
    """A variable that prints as its name, so that `{{ target }}` and `{{ target.name }}` both work."""

    def having(self, **attributes: str) -> _Named:
        vars(self).update(attributes, name=str(self))
        return self


def variables(root: Path, target: Target | None = None, slice: Slice | None = None) -> Variables:
    """The names that a template may use."""
    known: dict[str, object] = {"output": OUTPUT, "root": root.as_posix(), "env": dict(os.environ)}
    if target:
        known["target"] = _Named(target.name).having(engine=target.engine, project=target.project)
    if slice:
        known["slice"] = _Named(slice.name).having()
    return known


def render(node: Node, known: Variables) -> Node:
    """The node with every template in it filled in."""
    if isinstance(node.value, dict):
        return replace(node, value={key: render(part, known) for key, part in node.value.items()})
    if isinstance(node.value, list):
        return replace(node, value=[render(item, known) for item in node.value])
    if isinstance(node.value, str) and ("{{" in node.value or "{%" in node.value):
        text = _text(node, known)
        return replace(node, value=text, spelling=text, rendered=True)
    return node


def _text(node: Node, known: Variables) -> str:
    try:
        return _compiled(node.text()).render(known)
    except Exception as error:  # a template is a program, and may fail as any program does
        raise node.error(f"the template in {node.label} fails: {error}", _remedy(error, known)) from None


def _remedy(error: Exception, known: Variables) -> str:
    name, undefined, _ = str(error).partition(" is undefined")
    if not undefined:
        return "Correct it. For a variable that may be unset, write {{ env.NAME | default('value') }}."
    name = name.strip("'")
    if name in ("target", "slice"):
        return f"It needs `each: {name}` on the stage."
    return suggestion(name, known)


@cache
def _compiled(source: str) -> Template:
    from jinja2 import StrictUndefined, nodes
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
    parsed = environment.parse(source)
    if parsed.find((nodes.For, nodes.Macro, nodes.Pow, nodes.Mul)):  # type: ignore[arg-type]
        raise ValueError("loops, macros, * and ** are not allowed")
    return environment.from_string(parsed)
