"""The tools' versions on the machine that made the plan, which hold for all jobs of that build.

A CI service replaces its images gradually, so two jobs may differ by a patch of Node or .NET. Their
parts would not merge. Within one build, such a patch counts as the planner's. In any other run it
is another version, and no verdict outlives it.
"""

import re
from collections.abc import Mapping

from mutaflow.model.events import Warned
from mutaflow.system import store
from mutaflow.system.run import Run

Versions = Mapping[str, str]
"""Each tool's version. A tool that is installed side by side has several, with commas between."""

_FORMAT = 1
_RELEASE = re.compile(r"(\d+\.\d+)\.\d+")


def remember(run: Run, by_target: Mapping[str, Versions]) -> None:
    _record(run).save((_build(run), {name: dict(tools) for name, tools in by_target.items()}))


def forget(run: Run) -> None:
    _record(run).path.unlink(missing_ok=True)


def as_planned(run: Run, target: str, own: Versions) -> Versions:
    """This machine's versions, with the planner's in the place of those that are a patch away."""
    build, by_target = _record(run).load() or ("", {})
    planned = by_target.get(target, {})
    patched = {tool: version for tool, version in planned.items() if differ_by_a_patch(version, own.get(tool, ""))}
    if not patched or build != _build(run):
        return own
    for tool, version in patched.items():
        run.emit(Warned(f"{tool} is {own[tool]} here, and counts as the plan's {version}"))
    return {**own, **patched}


def differ_by_a_patch(one: str, other: str) -> bool:
    return one != other and _without_patches(one) == _without_patches(other)


def _without_patches(versions: str) -> set[str]:
    """A version that is no plain release, such as a preview, stays whole."""
    return {match[1] if (match := _RELEASE.fullmatch(version)) else version for version in versions.split(", ")}


def _build(run: Run) -> str:
    """What all jobs of one build share. In a service that we do not know, that is their files."""
    from mutaflow.system import services  # it loads the console, which `api` must not

    return services.build() or run.tree.digest()


def _record(run: Run) -> store.CachedRecord[tuple[str, dict[str, dict[str, str]]]]:
    path = run.state / "planned-tools.json"
    return store.CachedRecord(path, tuple[str, dict[str, dict[str, str]]], _FORMAT)
