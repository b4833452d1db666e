"""The HTML report: one file that holds the engine's viewer and a JSON report, and asks the network for nothing."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.system.run import Run

if TYPE_CHECKING:
    from jinja2 import Environment

_BLOCK = 1 << 20


def viewer(run: Run, target: Target) -> str:
    """Every engine ships the same viewer, so any target's will show them all."""
    return engine_for(target.engine).viewer(run, target)


@cache
def environment() -> "Environment":
    """For HTML: it escapes every value."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(loader=PackageLoader("mutaflow.templates", ""), autoescape=True, undefined=StrictUndefined)


def render(report: Path, script: str, headline: str, warning: str = "") -> Iterator[str]:
    """`warning` marks the report as partial, in its title and above its scores."""
    template = environment().get_template("report.html.j2")
    return template.generate(report=_inert(report), viewer=script, headline=headline, warning=warning)


def _inert(report: Path) -> Iterator[str]:
    """JSON has `<` only inside strings, where this escape means the same, and cannot end a script element."""
    with report.open(encoding="utf-8") as file:
        for block in iter(partial(file.read, _BLOCK), ""):
            yield block.replace("<", "\\u003c")
