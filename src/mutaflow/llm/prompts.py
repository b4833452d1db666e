"""What writing any question takes: its templates, fences for the user's code, and the schema of its answer."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


def rendered(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def closed(**properties: object) -> dict[str, object]:
    """The schema of an object that has exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(items: object) -> dict[str, object]:
    return {"type": "array", "items": items}


def _fenced(text: str) -> str:
    """Longer than any run of backticks inside, so that no text can end its own block."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"


@cache
def _environment() -> Environment:
    loader = PackageLoader("mutaflow.templates", "")
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["fenced"] = _fenced
    return environment
