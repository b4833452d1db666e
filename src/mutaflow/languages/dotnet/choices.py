"""How a target is run, chosen from its evaluated projects and Stryker's version."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mutaflow.languages.dotnet.bench import Framework
from mutaflow.languages.dotnet.options import Options
from mutaflow.languages.dotnet.patterns import NOTHING
from mutaflow.languages.dotnet.projects import Graph, Project
from mutaflow.languages.dotnet.toolchain import is_before
from mutaflow.model.config import Target

_IGNORING = ("ignore-mutations", "ignore-methods")


@dataclass(frozen=True)
class Choice:
    platform: str
    """Stryker's `test-runner`: `vstest` or `mtp`."""
    platform_why: str
    not_hosted_why: str
    """Completes "because ..."; empty where the warm host is to be tried."""


def choose(target: Target, graph: Graph, options: Options, supports: Callable[[Framework], bool]) -> Choice:
    needs = next(filter(None, map(needs_mtp, graph.tests)), "")
    asked = "`test-runner` asks for it" if options.get("test-runner") == "mtp" else ""
    unsupported = [each.test_framework for each in graph.tests if not supports(each.test_framework)]
    if target.runner == "stock":
        stock = "the target has `runner: stock`, or is being audited"
    elif options.get("coverage-analysis") == "off":
        stock = "`coverage-analysis` is off"
    else:
        stock = f"it does not run {unsupported[0]}" if unsupported else ""
    return Choice("mtp" if needs or asked else "vstest", needs or asked, stock)


def needs_mtp(project: Project) -> str:
    """Why VSTest will not do for a test project, if it will not."""
    if project.test_framework is Framework.XUNIT3:
        return "no mutant is ever switched on for xunit.v3 under VSTest"
    if project.test_framework is Framework.TUNIT:
        return "TUnit runs on nothing else"
    if has_mtp(project) and "microsoft.testplatform.testhost" not in project.packages:
        return f"{project.path} has no VSTest host"
    return ""


def has_mtp(project: Project) -> bool:
    return "microsoft.testing.platform" in project.packages


def stryker_config(
    options: Options, choice: Choice, version: str, workers: int, *, carriers: bool
) -> dict[str, object]:
    """The user's settings, under those that true verdicts depend on. It selects no mutant yet."""
    config = dict(options)
    if carriers:
        config = _without(config, _IGNORING) | {"mutation-level": "Standard"}
    if is_before(version, 5):
        config = _without(config, ["timeout-ratio"])
    config = _without(config, ["test-runner"]) | ({"test-runner": "mtp"} if choice.platform == "mtp" else {})
    limit = options.get("concurrency")
    return config | {
        "concurrency": max(1, min(workers, limit)) if isinstance(limit, int) else workers,
        "mutate": [NOTHING],
        "reporters": ["json", "dots"],
        "break-on-initial-test-failure": True,
        "disable-mix-mutants": True,  # mutants that share a process share its static state
    }


def _without(config: Options, keys: Iterable[str]) -> dict[str, object]:
    return {key: value for key, value in config.items() if key not in keys}
