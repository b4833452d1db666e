"""What a CI machine must set up for these targets, read from the repository's own files."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from mutaflow.languages.documents import read_mapping
from mutaflow.languages.dotnet.project_files import Projects
from mutaflow.model.config import Target
from mutaflow.system.tree import Tree

_DOTNET = "10.0.x"
"""Stryker.NET and our own helpers need it, whatever the project does."""
_NODE = "24.x"


def dotnet_sdks(tree: Tree, targets: Sequence[Target]) -> list[str]:
    """Ours, those that a global.json pins, and one for the runtime of each test project."""
    own, projects = [each for each in targets if each.engine == "dotnet"], Projects(tree)
    found = {_DOTNET} if own else set()
    for target in own:
        if path := _nearest(tree, target.project, "global.json"):
            sdk = read_mapping(tree.root, path).get("sdk")
            if isinstance(sdk, dict) and "version" in sdk:
                found.add(str(sdk["version"]))
        for tests in target.tests:
            named = (re.match(r"\s*net(\d+)\.0", each) for each in projects.read(tests).frameworks)
            if majors := [int(each[1]) for each in named if each]:
                found.add(f"{max(majors)}.0.x")
    return sorted(found, key=lambda version: [int(each) for each in re.findall(r"\d+", version)])


def node_version(tree: Tree, targets: Sequence[Target]) -> str:
    """Empty if no target needs Node."""
    own = [each for each in targets if each.engine == "js"]
    for path in filter(None, (_nearest(tree, each.project, ".nvmrc", ".node-version") for each in own)):
        if pinned := re.fullmatch(r"v?(\d+(\.\d+){0,2})", tree.read(path).decode("utf-8-sig", "replace").strip()):
            return pinned[1] if pinned[1].count(".") == 2 else f"{pinned[1]}.x"
    return _NODE if own else ""


def own_source(top: Path) -> str:
    """Where pip got this very mutaflow. Empty if CI cannot get it there: a bare name might be a stranger's package."""
    from urllib.request import url2pathname

    origin = json.loads(distribution("mutaflow").read_text("direct_url.json") or "{}")
    if not origin:
        return ""
    address = urlsplit(url := str(origin["url"]))
    if address.scheme == "file":
        path = Path(url2pathname(address.path)).resolve()
        return f"./{path.relative_to(top).as_posix()}".removesuffix("/.") if path.is_relative_to(top) else ""
    if address.password or (address.username and address.scheme.startswith("http")):  # the file is to be committed
        url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def _nearest(tree: Tree, start: str, *names: str) -> str | None:
    """The first file with one of these names, in `start` or above."""
    place = (tree.root / start).resolve()
    candidates = (tree.relative(folder / name) for folder in (place, *place.parents) for name in names)
    return next((path for path in candidates if path in tree.files), None)
