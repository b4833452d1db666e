"""The HTML report: one file that holds Stryker's viewer and a JSON report, and opens offline."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts
from mutaflow.system.run import Run

if TYPE_CHECKING:
    from jinja2 import Environment

_BLOCK = 1 << 20


def viewer(run: Run, target: Target) -> str:
    """The viewer's script. Every engine ships the same one, so any target's will show them all."""
    return engine_for(target.engine).viewer(run, target)


@cache
def environment() -> "Environment":
    """The Jinja environment for HTML, which escapes every value."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("mutaflow.templates", "")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)


def render(
    report: Path,
    script: str,
    headline: str,
    counts: Counts,
    warning: str = "",
) -> Iterator[str]:
    """The pieces of the page. A `warning` marks it as partial, in its title and above its score."""
    template = environment().get_template("report.html.j2")
    return template.generate(
        report=_escaped_for_a_script(report),
        viewer=script,
        headline=headline,
        has_timeouts=bool(counts[Status.TIMEOUT]),
        warning=warning,
    )


def _escaped_for_a_script(report: Path) -> Iterator[str]:
    """The report's text with no `<`, which could end a script element.

    JSON has one only inside a string, where the escape means the same.
    """
    with report.open(encoding="utf-8") as file:
        for block in iter(partial(file.read, _BLOCK), ""):
            yield block.replace("<", "\\u003c")
