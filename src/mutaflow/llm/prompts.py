"""The parts of a question: its text, from a template, and the schema of its answer."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from mutaflow.model.text import fence_around


def rendered(template: str, **values: object) -> str:
    """One of templates/, filled in. Its filter `fenced` is for the user's code."""
    return _environment().get_template(template).render(values)


def closed(**properties: object) -> dict[str, object]:
    """The schema of an object that has exactly these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_of(items: object) -> dict[str, object]:
    """The schema of a list of such items."""
    return {"type": "array", "items": items}


def _fenced(text: str) -> str:
    """A text as a code block, whose fence is longer than any run of backticks inside."""
    fence = fence_around(text)
    return f"{fence}\n{text.rstrip()}\n{fence}"


@cache
def _environment() -> Environment:
    loader = PackageLoader("mutaflow.templates", "")
    environment = Environment(
        loader=loader,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["fenced"] = _fenced
    return environment
