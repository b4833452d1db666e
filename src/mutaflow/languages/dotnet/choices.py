"""How a target's tests are run, chosen from its evaluated projects and the user's settings."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import PurePosixPath
from typing import cast

from mutaflow.languages.dotnet import frameworks
from mutaflow.languages.dotnet.options import Options
from mutaflow.languages.dotnet.projects import Project
from mutaflow.languages.dotnet.toolchain import is_before, numbers
from mutaflow.model.config import Target
from mutaflow.model.limits import LONG, Limit
from mutaflow.system.tree import Tree

VSTEST_HOST = "microsoft.testplatform.testhost"
_MTP = "microsoft.testing.platform"
_IGNORING = ("ignore-mutations", "ignore-methods")
_ONLY_MAKES_MUTANTS = {
    "test-runner": "mtp",
    "coverage-analysis": "off",
    "concurrency": 1,
    "reporters": ["json", "dots"],
}


class Platform(StrEnum):
    VSTEST = "VSTest"
    MTP = "Microsoft.Testing.Platform"


def global_json_asks_for_mtp(tree: Tree, project: Project) -> bool:
    """Whether `dotnet test` runs on Microsoft.Testing.Platform in this project's folder."""
    import json5

    folder = tree.root.joinpath(PurePosixPath(project.path)).resolve().parent
    files = (above / "global.json" for above in (folder, *folder.parents) if above.is_relative_to(tree.top.resolve()))
    nearest = next((file for file in files if file.is_file()), None)
    try:
        return bool(nearest and json5.loads(nearest.read_text("utf-8-sig"))["test"]["runner"].lower() == _MTP)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def runs_under_vstest(project: Project, asks_for_mtp: bool) -> bool:
    """Whether the project's own `dotnet test` hands its tests to VSTest. `asks_for_mtp` is what global.json says."""
    framework = project.test_framework
    has_adapter = framework is frameworks.UNKNOWN or framework.adapter.lower() in project.packages
    # From version 2 on, Microsoft.Testing.Platform fails the VSTest target of SDK 10.
    refuses = numbers(project.packages.get(_MTP, "")) >= (2,) and numbers(project.sdk) >= (10,)
    leaves_vstest = project.is_mtp_application and (asks_for_mtp or project.redirects_to_mtp or refuses)
    return VSTEST_HOST in project.packages and has_adapter and not leaves_vstest


def platform_of(project: Project, options: Options, asks_for_mtp: bool) -> Platform | None:
    """The platform of the project's isolated runs, or None if its tests run on neither."""
    if not runs_under_vstest(project, asks_for_mtp):
        return Platform.MTP if project.is_mtp_application else None
    # Only MTP shows which test of a program reaches a mutant, but only VSTest reads all of its run settings.
    shows_more = project.test_framework.is_a_program and not project.run_settings
    is_wanted = shows_more or options.get("test-runner") == "mtp"
    return Platform.MTP if project.is_mtp_application and is_wanted else Platform.VSTEST


def why_not_hosted(target: Target, project: Project, options: Options) -> str:
    """Completes "because ...". It is empty where the warm host is to be tried."""
    if target.runner == "stock":
        return "the target has `runner: stock`"
    if options.get("coverage-analysis") == "off":
        return "`coverage-analysis` is off"
    return "" if project.test_framework.driver else f"it does not run {project.test_framework.name}"


def limit_of(options: Options) -> Limit:
    """The limit of a new process, which the user's Stryker settings can only raise."""
    milliseconds, ratio = (cast(float, options.get(key, 0)) for key in ("additional-timeout", "timeout-ratio"))
    return Limit(max(LONG.grace, milliseconds / 1000), max(LONG.factor, ratio))


def workers_of(options: Options, budget: int) -> int:
    return max(1, min(budget, cast(int, options.get("concurrency", budget))))


def filter_of(options: Options) -> str:
    return str(options.get("test-case-filter", ""))


def stryker_config(options: Options, version: str, *, carriers: bool) -> dict[str, object]:
    """The user's settings, for a run of Stryker that makes every mutant and tests none."""
    config = _without(options, ["test-case-filter"])
    if carriers:
        config = _without(config, _IGNORING) | {"mutation-level": "Standard"}
    if is_before(version, 5):
        config = _without(config, ["timeout-ratio"])
    return config | _ONLY_MAKES_MUTANTS


def _without(config: Options, keys: Iterable[str]) -> dict[str, object]:
    return {key: value for key, value in config.items() if key not in keys}
